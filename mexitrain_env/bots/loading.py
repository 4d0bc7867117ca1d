"""Loads a player from a name, a path or `module:attribute`."""

from __future__ import annotations

import importlib
import os
import pkgutil
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

from ..errors import MexitrainError, shown, unknown_name
from ..files import PathLike
from ..game.checks import check_seed, check_switch
from .bot import Bot, check_temperature
from .chooser import Chooses, as_bot
from .compiled import HEURISTICS, CompiledBot
from .faults import FAULTS, describe_fault
from .model import Model
from .network_policy import bot_of, shipped_bot
from .run_folder import BEST_RIVAL, main_policy, policy_files, statistics_beside

BotLike: TypeAlias = PathLike | Chooses | Callable[[], Chooses]

# A plain name always means this version. A stronger bot will get a name of its own.
PLAIN_NAMES = {"random": "random-v1", "greedy": "greedy-v1", "strategist": "strategist-v1"}
SHIPPED_RIVALS = ("easy", "medium", "champion")
BUILT_IN = (*PLAIN_NAMES, *SHIPPED_RIVALS, "grandmaster")

_SETTING = re.compile(r"[\w -]+=[^/\\]*")
# A number or a setting's name after the colon is a mistyped setting, and not an attribute.
_IMPORT_PATH = re.compile(r"(?:[\w.]+|.+\.py):(?!\d|temperature$|budget$)[\w.]+")


def load_bot(
    bot: PathLike,
    seed: int | None = None,
    *,
    trust: bool = False,
    normalizer: Any = None,
    temperature: float = 0.0,
) -> Bot:
    """Load a player by its name or path.

    Never pass a name that came from a record or a request, because `module:attribute` imports that module.

    Args:
        bot: A built-in name such as `"champion"`; the path of a rival file, an ONNX export, a
            MaskablePPO zip (with or without `.zip`), a run folder or an SB3 `CheckpointCallback` folder; or
            `module:attribute`. A built-in name wins over a path, so write `./champion` for a folder of that
            name. Settings may follow, as in `"runs/a:temperature=1"` and `"grandmaster:budget=50000"`.
        seed: The seed of the random stream that the player's `choose` draws from.
        trust: Whether a zip with a custom policy may run the code inside it.
        normalizer: The `VecNormalize` or Gymnasium `NormalizeObservation` wrapper that a zip was trained
            under, or the file that the wrapper was pickled to.
        temperature: If above 0, the player samples from the softmax of its scores divided by this.

    Returns:
        The player. If its file records the rules that it was trained under, they are its `recorded_rules`.

    Raises:
        MexitrainError: If the name is unknown, the file is damaged or of another kind, or a zip needs
            `trust` or a `normalizer` that was not given.
    """
    if not isinstance(bot, str | os.PathLike):
        raise MexitrainError(
            f"a bot is a name or a path, not {shown(bot)}. Choose from: {', '.join(BUILT_IN)}"
        )
    check_switch("trust", trust)
    name, written = split_settings(bot)
    settings = _read_settings(name, written) if written else {}
    if path := file_of(bot):
        player = _read_file(path, name, trust, normalizer)
        player.file = path.absolute()
    elif not (is_built_in(bot) or names_code(bot)):
        raise _not_found(name)
    elif normalizer is not None:
        raise MexitrainError(f"{name}: takes no normalizer. Give one only with a MaskablePPO zip")
    elif is_built_in(bot):
        player = _built_in(name.strip().lower(), settings.get("budget"))
    else:
        player = as_bot(_import_attribute(name.strip()), name.strip())
    if "temperature" not in settings:
        player = _sampling(player, temperature)
    elif check_temperature(name, temperature) in (0, settings["temperature"]):
        player = player.with_temperature(settings["temperature"])
    else:
        raise MexitrainError(f"{bot}: is given another temperature too, {shown(temperature)}. Keep one")
    if seed is not None:
        player.reseed(check_seed(seed))
    return player


def resolve(bot: BotLike, trust: bool = False, normalizer: Any = None, temperature: float = 0.0) -> Bot:
    """Like `load_bot`, but also take a player, an object with `choose(view)`, or a factory of one."""
    if isinstance(bot, str | os.PathLike):
        return load_bot(bot, trust=trust, normalizer=normalizer, temperature=temperature)
    if normalizer is not None:
        raise MexitrainError(
            f"{shown(bot)} takes no normalizer here. Give it with a zip's path, or to as_policy"
        )
    return _sampling(as_bot(bot), temperature)


def load_model(bot: PathLike) -> Model:
    """Return the `Model` behind a name or a path, and refuse a player that has none."""
    player = load_bot(bot)
    if player.model is None:
        fault = "is hand-written and has no network" if player.is_compiled else "is not a plain network"
        raise MexitrainError(f"{os.fspath(bot).strip()} {fault}. Choose from: {', '.join(SHIPPED_RIVALS)}")
    return player.model


def is_built_in(bot: object) -> bool:
    """Return whether this is a built-in player's name, with or without settings after it."""
    return isinstance(bot, str) and split_settings(bot)[0].strip().lower() in (*BUILT_IN, *HEURISTICS)


def names_code(bot: object) -> bool:
    """Return whether loading this name would import a module."""
    name = split_settings(bot)[0] if isinstance(bot, str) else ""
    return not os.path.exists(name) and bool(_IMPORT_PATH.fullmatch(name.strip()))


def split_settings(bot: PathLike) -> tuple[str, list[str]]:
    """Split a name such as `champion:temperature=1` into the bot and its `key=value` settings."""
    name, settings = os.fspath(bot), []
    if isinstance(bot, str) and not any(map(os.path.exists, (name, f"{name}.zip"))):
        parts = name.split(":")
        while len(parts) > 1 and _SETTING.fullmatch(parts[-1]):
            settings.append(parts.pop())
        name = ":".join(parts)
    return name, settings


def file_of(bot: PathLike) -> Path | None:
    """Return the file that `load_bot` reads for a path, or None if the name leads to no file."""
    name = split_settings(bot)[0]
    if not name or is_built_in(bot) or names_code(bot):
        return None
    if os.path.isdir(name) and (path := main_policy(Path(name))):
        return path
    # SB3's `model.save(name)` adds the suffix, and its `load` finds the file without it.
    return next((Path(path) for path in (name, f"{name}.zip") if os.path.isfile(path)), None)


def files_behind(bot: str) -> list[Path]:
    """Return the files that no output may replace: a player's own, its statistics and the rest of its run."""
    name, file = split_settings(bot)[0], file_of(bot)
    return [*filter(None, (file, file and statistics_beside(file))), *policy_files(Path(name))]


def short_name(bot: str, *, after_run: bool = True) -> str:
    """Return a path without its folders, suffix and settings, or the attribute of a `module:attribute`.

    With `after_run`, `runs/a/rival.safetensors` is named `a`, after its run, and not `rival`.
    """
    name = split_settings(bot)[0].strip()
    if names_code(name):
        return name.rpartition(":")[2]
    path = Path(os.path.abspath(name))
    if after_run and path.name == BEST_RIVAL:
        path = path.parent
    has_suffix = path.suffix[1:2].isalpha() and not path.is_dir()  # The ".2" of "v1.2" is no suffix.
    return (path.stem if has_suffix else path.name).strip()


def import_from(folder: str) -> None:
    """Put a folder on `sys.path`. Unlike `python -m`, an installed command leaves out the current one."""
    if os.path.abspath(folder) not in sys.path:
        sys.path.insert(0, os.path.abspath(folder))
    importlib.invalidate_caches()


def _sampling(player: Bot, temperature: float) -> Bot:
    """The default of 0 keeps any temperature that the player already has."""
    return player.with_temperature(temperature) if check_temperature(player.name, temperature) else player


def _not_found(name: str) -> MexitrainError:
    if os.path.isdir(name):
        return MexitrainError(
            f"{name}: has no {BEST_RIVAL} and no SB3 checkpoint. Give a run folder that has saved one"
        )
    if is_built_in(before := name.rpartition(":")[0]) or os.path.exists(before):
        return MexitrainError(
            f"{shown(name)}: write a setting with its name and its value, as in champion:temperature=1 or "
            "grandmaster:budget=50000"
        )
    return MexitrainError(f"{unknown_name('bot', name, BUILT_IN)}; or give the path of a file that exists")


def _built_in(name: str, budget: int | None) -> Bot:
    if name == "grandmaster":
        from .search import Grandmaster  # It is slow to import, and most programs never need it.

        return Grandmaster() if budget is None else Grandmaster(budget=budget)
    return shipped_bot(name) if name in SHIPPED_RIVALS else CompiledBot(PLAIN_NAMES.get(name, name))


def _read_settings(name: str, written: list[str]) -> dict[str, Any]:
    from ..schema import Count, Number, Schema  # Pydantic is slow to import.

    class Settings(Schema):
        temperature: Number = 0.0
        budget: Count = 0

    given = dict(setting.split("=", 1) for setting in written)
    if len(given) < len(written):
        raise MexitrainError(f"{name}: a setting is given twice. Keep one")
    settings = Settings.read(given, name).model_dump(exclude_unset=True)
    if "budget" in settings and name.strip().lower() != "grandmaster":
        raise MexitrainError(f"{name}: only the grandmaster has a budget. Leave it out")
    return settings


def _import_attribute(name: str) -> Any:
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


def _read_file(path: Path, name: str, trust: bool, normalizer: Any) -> Bot:
    # The readers are slow to import, and a table of heuristic bots never needs them.
    from .model_file import read_model
    from .onnx import read_onnx

    kind = _kind_of(path)
    if kind == "zip":
        # A zip needs torch, so the training package reads it. This package never imports that one.
        return pkgutil.resolve_name("mexitrain_training.sb3.zip_file:read_zip")(path, name, trust, normalizer)
    player = read_onnx(path, name) if kind == "onnx" else bot_of(name, read_model(path))
    if normalizer is not None:
        raise MexitrainError(
            f"{name}: takes no normalizer: an exported file holds the statistics that it was exported with. "
            "Give one only with a MaskablePPO zip"
        )
    return player


def _kind_of(path: Path) -> str:
    """Tell a file's format by its first bytes, or else by its suffix, so that the right reader refuses it."""
    try:
        with open(path, "rb") as file:
            start = file.read(9)
    except OSError:
        start = b""
    if start[8:] == b"{" and not any(start[4:8]):  # the length of a JSON header, and its first character
        return "safetensors"
    if start.startswith(b"PK\3\4"):
        return "zip"
    if start.startswith(b"\x08"):  # protobuf's first field, which is ONNX's version
        return "onnx"
    return path.suffix.lower().removeprefix(".")
