"""Players that are named as `module:attribute`. This runs code, so it is only for names that a user gave."""

from __future__ import annotations

import importlib
import os
import pkgutil
import re
import sys
from typing import Any

from ..errors import MexitrainError
from .faults import FAULTS, describe_fault

_IMPORT_PATH = re.compile(r"(?:[\w.]+|.+\.py):[\w.]+")


def names_code(bot: object) -> bool:
    """Would loading this name import a module?"""
    return isinstance(bot, str) and not os.path.exists(bot) and bool(_IMPORT_PATH.fullmatch(bot.strip()))


def import_attribute(name: str) -> Any:
    path, _, attribute = name.rpartition(":")
    folder, module = os.path.split(path.removesuffix(".py"))
    import_from(folder)
    try:
        return pkgutil.resolve_name(f"{module}:{attribute}")
    except FAULTS as error:
        raise MexitrainError(
            f"{name}: cannot be imported: {describe_fault(error)}. "
            "Write module:attribute, for a module that is installed or in the current folder"
        ) from error


def import_from(folder: str) -> None:
    """Unlike `python -m`, an installed command does not look in the current folder by itself."""
    if os.path.abspath(folder) not in sys.path:
        sys.path.insert(0, os.path.abspath(folder))
    importlib.invalidate_caches()
