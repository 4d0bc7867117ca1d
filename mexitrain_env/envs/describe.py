"""Observations and actions in words, for people who are debugging a policy."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ..core.table import Array
from ..encoding.feature_names import FEATURE_LIMIT
from ..encoding.layout import Layout
from ..encoding.observations import KINDS, TILES_PER_TOTAL
from ..errors import MexitrainError, shown
from ..game.checks import check_action
from ..game.notation import full_set
from ..game.state import PHASES


def describe_action(layout: Layout, action: Any, observation: Any = None) -> str:
    """Say in words what an action does.

    Args:
        layout: The env's `layout`.
        action: The action's number.
        observation: The mover's observation. With it, the words name the tile.

    Returns:
        A phrase such as `"play 12-5 on my train"`.

    Raises:
        MexitrainError: If the action or the observation does not fit the layout.
    """
    action = check_action(action, _check_layout(layout).actions)
    ends = None if observation is None else _parts(layout, observation)["ends"]
    return _action_in_words(layout, action, ends)


def describe_observation(layout: Layout, observation: Any) -> str:
    """Put an observation into words.

    Args:
        layout: The env's `layout`.
        observation: One observation vector, or the PettingZoo env's dict.

    Returns:
        Text with an entry for each slice. "Seat +1" is the seat that plays after the observer.

    Raises:
        MexitrainError: If the observation does not fit the layout.
    """
    parts = _parts(_check_layout(layout), observation)
    tiles = full_set(layout.max_pip)
    seats = ["me", *(f"seat +{places}" for places in range(1, layout.players))]
    trains = [_train(layout, slot) for slot in range(layout.players + 1)]
    tile_scale = len(tiles) / FEATURE_LIMIT
    lacks = [_marked(range(layout.max_pip + 1), shares == 1, " ") for shares in parts["lacks"]]
    lines = {
        "hand": _marked(tiles, parts["hand"], " "),
        "table": _marked(tiles, parts["table"], " "),
        "ends": _each(trains, parts["ends"].argmax(axis=1)),
        "pending": _marked(trains, parts["pending"]),
        "markers": _marked(trains[:-1], parts["markers"]),
        "to_move": _marked(seats, parts["to_move"]),
        "hand_sizes": _each(seats, _counts(parts["hand_sizes"], tile_scale)),
        "totals": _each(seats, _counts(parts["totals"], TILES_PER_TOTAL * layout.max_pip)),
        "lacks": _each(seats[1:], lacks),
        "engine": parts["engine"].argmax(),
        "phase": _marked(PHASES, parts["phase"]),
        "boneyard": _counts(parts["boneyard"], tile_scale)[0],
        "rounds_left": _counts(parts["rounds_left"], layout.max_pip)[0],
        "first_turn": "yes" if parts["first_turn"][0] else "no",
    }
    text = [f"{name}: {words}" for name, words in lines.items()]
    for name in (name for name in parts if name not in lines):
        text += _WORDS.get(name, _as_numbers)(layout, parts, name)
    return "\n".join(text)


def _as_moves(layout: Layout, parts: dict[str, Array], name: str) -> list[str]:
    legal = np.flatnonzero(parts[name].any(axis=1))
    text = [f"{name}:" if len(legal) else f"{name}: none"]
    for action in legal.tolist():
        row = zip(layout.columns, parts[name][action], strict=True)
        features = " ".join(f"{column}={value:.2g}" for column, value in row if value and column != "legal")
        text += [f"  {action}: {_action_in_words(layout, action, parts['ends'])}", f"      {features}"]
    return text


def _as_history(layout: Layout, parts: dict[str, Array], name: str) -> list[str]:
    rows = [row for row in parts[name].astype(int).tolist() if row[0]]
    text = [f"{name}:" if rows else f"{name}: none"]
    for kind, seat, slot, near, far in rows:
        play = f" {near}-{far} on {_train(layout, slot)}" if KINDS[kind] == "play" else ""
        text.append(f"  {f'seat +{seat}' if seat else 'me'}: {KINDS[kind]}{play}")
    return text


def _as_numbers(_layout: Layout, parts: dict[str, Array], name: str) -> list[str]:
    return [f"{name}: {' '.join(f'{value:.2g}' for value in parts[name].ravel())}"]


_WORDS = {"moves": _as_moves, "history": _as_history}


def _action_in_words(layout: Layout, action: int, ends: Array | None) -> str:
    slot, far = divmod(action, layout.max_pip + 1)
    if slot > layout.players:
        return ("draw", "pass", "knock")[far]
    if ends is None:
        return f"play on {_train(layout, slot)}, leaving {far} open"
    return f"play {ends[slot].argmax()}-{far} on {_train(layout, slot)}"


def _check_layout(layout: Any) -> Layout:
    if not isinstance(layout, Layout):
        raise MexitrainError(f"the first argument must be env.unwrapped.layout, not {shown(layout)}")
    return layout


def _parts(layout: Layout, observation: Any) -> dict[str, Array]:
    vector = np.asarray(observation.get("observation") if isinstance(observation, Mapping) else observation)
    if vector.shape != (layout.size,) or vector.dtype.kind != "f":
        raise MexitrainError(
            f"give one observation of {layout.size} floats, not {vector.dtype} of shape {vector.shape}"
        )
    return {name: vector[layout.slices[name]].reshape(shape) for name, shape in layout.shapes.items()}


def _train(layout: Layout, slot: int) -> str:
    return {0: "my train", layout.players: "the Mexican train"}.get(slot, f"seat +{slot}'s train")


def _marked(names: Iterable[object], flags: Array, separator: str = ", ") -> str:
    return separator.join(str(name) for name, flag in zip(names, flags, strict=True) if flag) or "none"


def _each(names: Iterable[str], values: Iterable[object]) -> str:
    return ", ".join(f"{name} {value}" for name, value in zip(names, values, strict=True))


def _counts(values: Array, scale: float) -> list[int]:
    return [round(value * scale) for value in values.tolist()]
