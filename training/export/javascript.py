"""Exporting a rival as one ES module: the modules in `js/`, bundled, followed by its weights."""

from __future__ import annotations

import base64
import json
import re
from importlib import resources

from mexitrain_env import MexitrainError, __version__
from mexitrain_env.bots.model import Model
from mexitrain_env.core.table import Array
from mexitrain_env.encoding.feature_names import PLANNER_FEATURES
from mexitrain_env.game.rules import ALL_SETS, PRESETS, RULES, SWITCHES

_OBSERVATIONS = ("basic", "planner")  # Those that observation.js implements.

_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w.]+)";\n+', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)

_TEMPLATE = """\
// A Mexican Train rival, exported by mexitrain {version}. The code is under the MIT licence.
// It exports chooseMove(view, {{ temperature, random }}), rankMoves(view), networkInputs(view) and RIVAL.

{code}
export const RIVAL = {description};

export const {{ chooseMove, rankMoves, networkInputs }} = createPlayer({{
  rival: RIVAL,
  ruleBook: {rule_book},
  plannerFeatures: {planner_features},
  normalizer: {normalizer},
  layers: {layers},
}});
"""


def javascript_module(rival: Model) -> bytes:
    """Return a self-contained ES module that plays as a rival does.

    Args:
        rival: A move scorer, or a flat MLP that reads the `basic` or `planner` observation.

    Returns:
        The module's source, in UTF-8.

    Raises:
        MexitrainError: If the rival reads another observation.
    """
    if rival.observation not in (None, *_OBSERVATIONS):
        raise MexitrainError(
            f"JavaScript has the {' and '.join(_OBSERVATIONS)} observations, and this MLP reads the "
            f"{rival.observation} one. Export it as .onnx or .safetensors, which a page can play through the "
            "move service (mexitrain serve), or train a move scorer"
        )
    conflicts = {name: RULES[name].conflicts for name in SWITCHES}
    return _TEMPLATE.format(
        version=__version__,
        code=_bundle("player.js", set()),
        description=json.dumps(rival.describe()),
        rule_book=json.dumps({"sets": ALL_SETS, "switches": conflicts, "presets": PRESETS}),
        planner_features=json.dumps(list(PLANNER_FEATURES)),
        normalizer=json.dumps(_normalizer_of(rival)),
        layers=json.dumps([[_in_base64(array) for array in layer] for layer in rival.layers]),
    ).encode()


def _bundle(name: str, included: set[str]) -> str:
    """Join a module and all that it imports into one scope, so their top-level names must be unique."""
    if name in included:
        return ""
    included.add(name)
    source = (resources.files(__package__) / "js" / name).read_text("utf-8")
    imported = "".join(_bundle(other, included) for other in _IMPORT.findall(source))
    return imported + _EXPORT.sub("", _IMPORT.sub("", source)) + "\n"


def _normalizer_of(rival: Model) -> list[str] | None:
    """Return the means, the spreads and the clip. A move scorer needs only those of the moves' rows."""
    if rival.normalizer is None or rival.layout is None:
        return None
    read = slice(None) if rival.observation else rival.layout.slices["moves"]
    parts = rival.normalizer.mean[read], rival.normalizer.spread[read], rival.normalizer.clip
    return [_in_base64(part) for part in parts]


def _in_base64(array: Array) -> str:
    return base64.b64encode(array.astype("<f4").tobytes()).decode()
