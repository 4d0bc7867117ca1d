"""A MaskablePPO `.zip` as a player.

SB3's own `load` unpickles, which runs whatever the file's author likes. A stock `MlpPolicy` needs none
of that: the archive's JSON says what it is, and torch can read its weights as plain tensors.
"""

from __future__ import annotations

import base64
import hashlib
import io
import itertools
import os
import pickletools
import warnings
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np

from mexitrain_env import Bot, MexitrainError, Move, Rules, View
from mexitrain_env.bots.chooser import Chooser
from mexitrain_env.bots.faults import FAULTS, describe_fault
from mexitrain_env.bots.network import MAX_LAYERS, MAX_WIDTH
from mexitrain_env.bots.player import Player
from mexitrain_env.bots.rival import Rival
from mexitrain_env.core.table import MAX_PLAYERS, Array
from mexitrain_env.encoding.layout import Layout
from mexitrain_env.encoding.observers import OBSERVERS
from mexitrain_env.errors import missing_extra, shown
from mexitrain_env.files import PathLike, parse_json, read_bytes
from mexitrain_env.game.rules import SETS

MAX_ZIP_BYTES = 512_000_000

LAYOUTS = tuple(itertools.starmap(Layout, itertools.product(OBSERVERS, range(2, MAX_PLAYERS + 1), SETS)))

_STOCK_POLICY = ["sb3_contrib.common.maskable.policies", "MaskableActorCriticPolicy"]
_STOCK_EXTRACTOR = "<class 'stable_baselines3.common.torch_layers.FlattenExtractor'>"
_TANH = "<class 'torch.nn.modules.activation.Tanh'>"
_ACTIVATIONS = {_TANH: "tanh", "<class 'torch.nn.modules.activation.ReLU'>": "relu"}
_HIDDEN = "mlp_extractor.policy_net."
_CRITIC = ("mlp_extractor.value_net.", "value_net.")


class _NeedsTrust(MexitrainError):
    def __init__(self, message: str) -> None:
        super().__init__(
            f"{message}, so only SB3 can load it, by running the code inside the file. If you trust where "
            "it came from, pass --trust to eval or tournament (trust=True in Python). It cannot be exported"
        )


def read_zip(path: PathLike) -> Rival:
    """Convert a stock `MlpPolicy`, without unpickling anything."""
    try:
        return _Archive(path).to_rival()
    except _NeedsTrust as error:
        raise MexitrainError(f"{path}: {error}") from None


def load_trusted(path: PathLike) -> Player:
    """Load any MaskablePPO model. The file's code is run only if it cannot be converted."""
    archive = _Archive(path)
    try:
        return Bot(os.fspath(path), archive.to_rival(), seed=0)
    except _NeedsTrust:
        return Chooser(_TrustedModel(archive), None, None)


def rival_from_mlp(
    state_dict: Mapping[str, Any],
    activation: str,
    rules: Rules,
    observation: str,
    provenance: Mapping[str, Any],
) -> Rival:
    """The actor of a stock `MlpPolicy`, from its `state_dict()`. The arrays are copies."""
    hidden = sum(name.startswith(_HIDDEN) for name in state_dict) // 2
    modules = [*(f"{_HIDDEN}{2 * index}" for index in range(hidden)), "action_net"]
    names = [(f"{module}.weight", f"{module}.bias") for module in modules]
    actors = {name for name in state_dict if not name.startswith(_CRITIC)}
    if strange := actors.symmetric_difference(itertools.chain(*names)):
        raise MexitrainError(f"its weights are not those of a stock MlpPolicy: see {shown(min(strange))}")
    layers = tuple((_as_array(state_dict[weight]), _as_array(state_dict[bias])) for weight, bias in names)
    slices = tuple(Layout(observation, rules.players, rules.max_pip).slices)
    return Rival("flat_mlp", activation, layers, slices, rules, observation, dict(provenance))


def _as_array(tensor: Any) -> Array:
    return np.array(tensor.detach().cpu().float().numpy(), order="C")


class _Archive:
    """The parts of a `.zip` that can be read safely."""

    def __init__(self, path: PathLike) -> None:
        self.name = os.fspath(path)
        self.content = read_bytes(path, MAX_ZIP_BYTES)
        self.checksum = hashlib.sha256(self.content).hexdigest()
        try:
            with _open_zip(self.content) as archive:
                text, self._weights = (_member(archive, name) for name in ("data", "policy.pth"))
            _open_zip(self._weights).close()  # torch's format is a zip too, and could hide a huge one.
            self._data = parse_json(text, self.name)
            self._policy = _names_in(self._data["policy_class"][":serialized:"])
            self._options = dict(self._data.get("policy_kwargs") or {})
            spaces = dict(self._data["observation_space"]), dict(self._data["action_space"])
        except Exception:  # The decompressors and parsers each fail in their own ways.
            raise self._damaged() from None
        if self._policy[:1] and self._policy[0].startswith("stable_baselines3."):
            raise MexitrainError(
                f"{self.name}: was saved by an algorithm that takes no action masks. Train with MaskablePPO"
            )
        self.layout = self._find_layout(*spaces)

    def to_rival(self) -> Rival:
        activation = self._stock_activation()
        state_dict = self._read_weights()
        widths = [
            max(tensor.shape, default=0) for name, tensor in state_dict.items() if _is_hidden_bias(name)
        ]
        if len(widths) >= MAX_LAYERS or max(widths, default=0) > MAX_WIDTH:
            raise _NeedsTrust(f"has more than {MAX_LAYERS - 1} hidden layers, or one wider than {MAX_WIDTH}")
        steps = self._data.get("num_timesteps")
        provenance = {
            "trainer": "MaskablePPO",
            "steps": steps if isinstance(steps, int) else None,
            "source": os.path.basename(self.name),
            "source_sha256": self.checksum,
            "note": "The zip shows only the players and the set. The other rules here are defaults.",
        }
        try:
            return rival_from_mlp(state_dict, activation, self._rules(), self.layout.observation, provenance)
        except MexitrainError as error:
            raise MexitrainError(f"{self.name}: {error}") from None

    def _find_layout(self, observations: dict[str, Any], actions: dict[str, Any]) -> Layout:
        """No two tables or observations have the same sizes."""
        shape, count = observations.get("_shape"), str(actions.get("n"))
        fitting = [layout for layout in LAYOUTS if str(layout.actions) == count]
        for layout in fitting:
            if shape == [layout.size]:
                return layout
        sizes = ", ".join(f"{layout.size} ({_in_words(layout)})" for layout in fitting)
        seen = f"an observation of shape {shown(shape)}" if shape else "an observation that is not one vector"
        mismatch = (
            f"reads {seen}, but with its {count} actions the env gives {sizes}"
            if fitting
            else f"has {count[:20]} actions and {seen}, which fits no table of this game"
        )
        raise MexitrainError(
            f"{self.name}: {mismatch}. Train on MexicanTrain-v0, with no wrapper that changes its spaces"
        )

    def _stock_activation(self) -> str:
        if self._policy != _STOCK_POLICY:
            raise _NeedsTrust("has a custom policy class")
        if self._options.get("features_extractor_class", _STOCK_EXTRACTOR) != _STOCK_EXTRACTOR:
            raise _NeedsTrust("has a custom features extractor")
        activation = str(self._options.get("activation_fn", _TANH))
        if activation not in _ACTIVATIONS:
            raise _NeedsTrust("has an activation other than Tanh or ReLU")
        return _ACTIVATIONS[activation]

    def _read_weights(self) -> dict[str, Any]:
        try:
            import torch
        except ImportError:
            raise missing_extra("reading a MaskablePPO .zip", "train") from None
        try:
            with warnings.catch_warnings(action="ignore"):
                weights = dict(torch.load(io.BytesIO(self._weights), map_location="cpu", weights_only=True))
            # A tensor with strides of zero can claim any size at all.
            claimed = sum(tensor.numel() for tensor in weights.values())
            plain = all(
                isinstance(name, str) and tensor.is_floating_point() and tensor.layout == torch.strided
                for name, tensor in weights.items()
            )
        except Exception:
            raise self._damaged() from None
        if not plain or claimed > len(self._weights):
            raise self._damaged()
        return weights

    def _rules(self) -> Rules:
        players, max_pip = self.layout.players, self.layout.max_pip
        try:
            return Rules(players, max_pip)
        except MexitrainError:  # This table has no usual hand size.
            return Rules(players, max_pip, hand_size=3)

    def _damaged(self) -> MexitrainError:
        return MexitrainError(
            f"{self.name}: is not a whole MaskablePPO model: it is cut off, damaged, of another kind or over "
            f"{MAX_ZIP_BYTES // 1_000_000} MB unpacked. Save it again with model.save(path)"
        )


class _TrustedModel:
    """A model that SB3 has loaded, playing its most likely legal action."""

    def __init__(self, archive: _Archive) -> None:
        try:
            from sb3_contrib import MaskablePPO
        except ImportError:
            raise missing_extra("loading a MaskablePPO .zip", "train") from None
        self.name, self.checksum, self._layout = archive.name, archive.checksum, archive.layout
        # Only training needs these, and pickled functions break between versions of Python.
        unused = {"learning_rate": 0.0, "lr_schedule": None, "clip_range": 0.0, "n_envs": 1}
        try:
            self._model = MaskablePPO.load(io.BytesIO(archive.content), device="cpu", custom_objects=unused)
        except FAULTS as error:
            raise MexitrainError(
                f"{self.name}: SB3 could not load it: {describe_fault(error)}. "
                "The module that defines its policy must be installed or in the current folder"
            ) from error

    def check_table(self, rules: Rules) -> None:
        here = Layout(self._layout.observation, rules.players, rules.max_pip)
        if here != self._layout:
            raise MexitrainError(
                f"{self.name}: it reads {_in_words(self._layout)}, but this table has {rules.players} "
                f"players with a double-{rules.max_pip} set. Use its table, or train it for this one"
            )

    def choose(self, view: View) -> Move:
        self.check_table(view.rules)
        moves = view.legal_moves()
        if len(moves) == 1:
            return moves[0]
        observation, mask = view.observe(self._layout.observation)
        action, _ = self._model.predict(observation, action_masks=mask.astype(bool), deterministic=True)
        return view.move_of(action)


def _open_zip(content: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(member.file_size for member in archive.infolist()) > MAX_ZIP_BYTES:
        raise zipfile.LargeZipFile
    return archive


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Deflate stops at the size that the archive declares. The other methods unpack without a limit."""
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise NotImplementedError
    with archive.open(member) as file:
        return file.read(member.file_size)


def _names_in(serialized: str) -> list[str]:
    """The first strings in a pickle, by disassembly. A class that is stored by name has exactly two."""
    arguments = (argument for _, argument, _ in pickletools.genops(base64.b64decode(serialized)))
    return list(itertools.islice((argument for argument in arguments if isinstance(argument, str)), 3))


def _is_hidden_bias(name: str) -> bool:
    return name.startswith(_HIDDEN) and name.endswith(".bias")


def _in_words(layout: Layout) -> str:
    return (
        f"the {layout.observation} observation of {layout.players} players with a double-{layout.max_pip} set"
    )
