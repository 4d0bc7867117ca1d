"""The pydantic base for every document that people type or store. It accepts any unambiguous spelling."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from .errors import MexitrainError, shown, unknown_name


def plain_name(name: Any) -> Any:
    """Normalize a key, so that ` Max-Pip ` and `max pip` both become `max_pip`."""
    return re.sub(r"[\s_-]+", "_", name.strip().lower()) if isinstance(name, str) else name


def _not_a_switch(value: Any) -> Any:
    if isinstance(value, bool):
        raise MexitrainError(f"needs a number, not {str(value).lower()}")
    return value


def _whole_number(value: Any) -> Any:
    if isinstance(value, str):
        if re.fullmatch(r"\s*\d{1,3}([.,]\d{3})+\s*", value):
            raise MexitrainError(f"{shown(value)} can be read two ways. Write it without separators")
        if re.fullmatch(r"\s*\d[\d_]{0,30}(\.\d{0,30})?[eE]\+?\d{1,2}\s*", value):
            exact = Decimal(value)  # A float would change the digits of a long seed.
            return int(exact) if exact == int(exact) else value
    if isinstance(value, float) and 2**53 < abs(value) < math.inf:
        raise MexitrainError(f"{shown(value)} may be a number that has lost digits. Write it in quotes")
    return _not_a_switch(value)


def _trimmed(value: Any) -> Any:
    return value.strip() if isinstance(value, str) else value


AnyCase = BeforeValidator(plain_name)
Count = Annotated[int, BeforeValidator(_whole_number)]
Number = Annotated[float, BeforeValidator(_not_a_switch)]
Switch = Annotated[bool, BeforeValidator(_trimmed)]


class Schema(BaseModel):
    """A mapping whose keys may come in any letter case, and in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        plain: dict[str, Any] = {}
        for key, value in data.items():
            name = plain_name(key)
            if name not in cls.model_fields:
                raise unknown_name("key", name, cls.model_fields)
            if name in plain:
                raise MexitrainError(f"the key '{name}' is given twice. Keep one")
            plain[name] = value
        return plain

    @classmethod
    def read(cls, data: Any, source: str) -> Self:
        """Validate plain data, or raise a one-line MexitrainError that names the source, key and cause."""
        try:
            return cls.model_validate(data)
        except ValidationError as errors:
            raise MexitrainError(f"{source}: {_describe(errors.errors()[0])}") from None


def check_format(data: Any, name: str, newest: int, source: str) -> None:
    """Refuse a foreign or newer file before its keys are read, since they may mean something else."""
    header = {plain_name(key): value for key, value in data.items()} if isinstance(data, Mapping) else {}
    if plain_name(header.get("format")) != plain_name(name):
        raise MexitrainError(f"{source}: is not a {name.replace('-', ' ')} file. Is it the right file?")
    version = header.get("version")
    if isinstance(version, int | float) and version > newest:
        raise MexitrainError(
            f"{source}: has format version {shown(version)}, and this release reads up to {newest}. "
            "Upgrade mexitrain"
        )


def _describe(error: Mapping[str, Any]) -> str:
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in error["loc"]).lstrip(".")
    if error["type"] == "value_error":
        cause = str(error["ctx"]["error"])
    elif error["type"] == "missing":
        cause = "is missing. Add it"
    elif error["type"] == "model_type":
        cause = f"should be a table of keys and values, not {shown(error['input'])}"
    else:
        cause = f"{error['msg'].removeprefix('Input ')}, not {shown(error['input'])}"
    return f"{key}: {cause}" if key else cause
