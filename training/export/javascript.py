"""A rival as one ES module: its weights, followed by the .js files of this folder.

Those files share the module's one scope, so they import nothing from each other.
"""

from __future__ import annotations

import base64
import json
from importlib import resources

from mexitrain_env import MexitrainError, __version__
from mexitrain_env.bots.model import Model
from mexitrain_env.core.table import Array
from mexitrain_env.encoding.feature_names import PLANNER_FEATURES
from mexitrain_env.game.rules import PRESETS, RULES, SWITCHES

from .description import describe

_SOURCES = (
    "table.js",
    "schema.js",
    "view.js",
    "view_checks.js",
    "chain.js",
    "lookahead.js",
    "beliefs.js",
    "hand_features.js",
    "table_features.js",
    "features.js",
    "observation.js",
    "player.js",
)

_OBSERVATIONS = ("basic", "planner")  # those that observation.js has

_HEAD = """\
// A Mexican Train rival, exported by mexitrain {version}. The code is under the MIT licence.
// It exports chooseMove(view), rankMoves(view), networkInputs(view) and RIVAL.

export const RIVAL = {description};

const PLANNER_FEATURES = {planner_features};

// Each optional rule with those that it contradicts, and the names that stand for several.
const SWITCHES = {switches};
const PRESETS = {presets};

// Each layer's weights, an output's row after another, and its biases.
const LAYERS = {layers};

// The statistics that scale the inputs, if it was trained under any.
const NORMALIZER = {normalizer};
"""


def javascript_module(rival: Model) -> bytes:
    if rival.observation not in (None, *_OBSERVATIONS):
        raise MexitrainError(
            f"JavaScript has the {' and '.join(_OBSERVATIONS)} observations, and this MLP reads the "
            f"{rival.observation} one. Export it as .onnx or .safetensors, which a page can play through the "
            "move service (mexitrain serve), or train a move scorer"
        )
    layers = [[_in_base64(array) for array in layer] for layer in rival.layers]
    head = _HEAD.format(
        version=__version__,
        description=json.dumps(describe(rival)),
        planner_features=json.dumps(list(PLANNER_FEATURES)),
        switches=json.dumps({name: RULES[name].conflicts for name in SWITCHES}),
        presets=json.dumps(PRESETS),
        layers=json.dumps(layers, indent=2),
        normalizer=json.dumps(_normalizer_of(rival), indent=2),
    )
    sources = [(resources.files(__package__) / name).read_text("utf-8") for name in _SOURCES]
    return "\n".join([head, *sources]).encode()


def _normalizer_of(rival: Model) -> list[str] | None:
    """The means, the spreads and the clip. A move scorer needs only those of the actions' rows."""
    if rival.normalizer is None or rival.layout is None:
        return None
    read = slice(None) if rival.observation else rival.layout.slices["moves"]
    parts = rival.normalizer.mean[read], rival.normalizer.spread[read], rival.normalizer.clip
    return [_in_base64(part) for part in parts]


def _in_base64(array: Array) -> str:
    return base64.b64encode(array.astype("<f4").tobytes()).decode()
