"""A MaskablePPO `.zip` as a player.

SB3's own `load` unpickles, which runs whatever the file's author likes. A stock `MlpPolicy` or a
`ScorerPolicy` needs none of that: the archive's JSON says what it is, and torch can read its weights as
plain tensors.
"""

from __future__ import annotations

import base64
import copy
import dataclasses
import hashlib
import io
import itertools
import os
import pickletools
import warnings
import zipfile
from typing import Any

from mexitrain_env import MexitrainError
from mexitrain_env.bots.bot import Bot
from mexitrain_env.bots.faults import FAULTS, describe_fault
from mexitrain_env.bots.layouts import rules_of
from mexitrain_env.bots.loading import import_from
from mexitrain_env.bots.model import Model, digest
from mexitrain_env.bots.network_policy import bot_of
from mexitrain_env.errors import missing_extra
from mexitrain_env.files import PathLike, parse_json, read_bytes

from .inert_pickle import floats_in, read_inert
from .spaces import layout_of_spaces
from .statistics import looks_raw, statistics_of, warn_of_no_normalizer
from .weights import NotPlain, activation_named, rival_from_mlp, rival_from_scorer

MAX_ZIP_BYTES = 512_000_000

_STOCK_POLICY = ["sb3_contrib.common.maskable.policies", "MaskableActorCriticPolicy"]
_SCORER_POLICY = ["mexitrain_training.sb3.policy", "ScorerPolicy"]
_STOCK_EXTRACTOR = "<class 'stable_baselines3.common.torch_layers.FlattenExtractor'>"

# A zip does not name its algorithm. Each has a setting that those after it lack.
_OTHER_ALGORITHMS = {
    "n_quantiles": "QRDQN",
    "exploration_fraction": "DQN",
    "cg_max_steps": "TRPO",
    "n_delta": "ARS",
    "top_quantiles_to_drop_per_net": "TQC",
    "target_entropy": "SAC",
    "policy_delay": "TD3 or DDPG",
    "clip_range": "PPO",
    "gae_lambda": "A2C",
}


def read_zip(path: PathLike, name: str, trust: bool, normalizer: Any) -> Bot:
    """Even with `trust`, the file's code is run only if its network cannot be converted."""
    archive = _Archive(path)
    statistics = None if normalizer is None else statistics_of(normalizer, archive.layout)
    scaling = statistics and statistics.now()
    try:
        player = bot_of(name, dataclasses.replace(archive.to_rival(), normalizer=scaling))
    except NotPlain as error:
        if not trust:
            raise MexitrainError(
                f"{path}: {error}, so only SB3 can load it, by running the code inside the file. If you "
                "trust where it came from, pass --trust (trust=True in Python)"
            ) from None
        model = archive.load_model()
        from ..policies.torch_policy import TorchPolicy

        player = TorchPolicy(model, None, name, copy.deepcopy(statistics))
        player.checksum = digest(archive.checksum, scaling.tensors) if scaling else archive.checksum
    if normalizer is None and archive.was_normalized():
        player.notes = warn_of_no_normalizer(name)
    return player


class _Archive:
    """The parts of a `.zip` that can be read safely."""

    def __init__(self, path: PathLike) -> None:
        self.name = os.fspath(path)
        self.content = read_bytes(path, MAX_ZIP_BYTES)
        self.checksum = hashlib.sha256(self.content).hexdigest()
        members: list[str] = []
        try:
            with _open_zip(self.content) as archive:
                members = archive.namelist()
                text, self._weights = (_member(archive, name) for name in ("data", "policy.pth"))
            _open_zip(self._weights).close()  # torch's format is a zip too, and could hide a huge one.
            self._data = parse_json(text, self.name)
            self._policy = _names_in(self._data["policy_class"])
            self._options = dict(self._data.get("policy_kwargs") or {})
            spaces = self._data["observation_space"].get("_shape"), self._data["action_space"].get("n")
            algorithm = self._other_algorithm()
        except Exception:  # The decompressors and parsers each fail in their own ways.
            if any(member.endswith("/data.pkl") for member in members):
                raise MexitrainError(
                    f"{self.name}: was written by torch, and does not say what its network reads. Load it "
                    "into your module, and give that to as_policy or save_rival (mexitrain_training.policies)"
                ) from None
            raise self._damaged() from None
        if algorithm:
            raise MexitrainError(
                f"{self.name}: was saved by {algorithm}, and only MaskablePPO's zips can be loaded. Load it "
                "yourself, and wrap a function that scores the actions in a mexitrain_env.Policy, which "
                "plays the best legal one. A command takes that as module:attribute"
            )
        self.layout = layout_of_spaces(*spaces, self.name)

    def to_rival(self) -> Model:
        if self._policy not in (_STOCK_POLICY, _SCORER_POLICY):
            raise NotPlain("has a custom policy class")
        if self._options.get("features_extractor_class", _STOCK_EXTRACTOR) != _STOCK_EXTRACTOR:
            raise NotPlain("has a custom features extractor")
        steps = self._data.get("num_timesteps")
        provenance = {
            "trainer": "MaskablePPO",
            "steps": steps if isinstance(steps, int) else None,
            "source": os.path.basename(self.name),
            "source_sha256": self.checksum,
            "note": "The zip shows only the players and the set. The other rules here are defaults.",
        }
        described = rules_of(self.layout), self.layout.observation, provenance
        is_scorer = self._policy == _SCORER_POLICY
        activation = None if is_scorer else activation_named(self._options.get("activation_fn"))
        weights = self._read_weights()
        try:
            if activation is None:
                return rival_from_scorer(weights, *described)
            return rival_from_mlp(weights, activation, *described)
        except NotPlain:
            raise
        except MexitrainError as error:
            raise MexitrainError(f"{self.name}: {error}") from None

    def was_normalized(self) -> bool:
        """SB3 keeps an original observation under any VecNormalize, even one that scales only rewards."""
        if self._data.get("_last_original_obs") is None:
            return False
        try:
            return not looks_raw(floats_in(read_inert(_pickle_in(self._data["_last_obs"]))), self.layout)
        except Exception:
            return True

    def load_model(self) -> Any:
        """This runs the file's code."""
        try:
            from sb3_contrib import MaskablePPO
        except ImportError:
            raise missing_extra("loading a MaskablePPO .zip", "train") from None
        import_from(os.curdir)
        # Only training needs these. Pickled functions break between versions of Python, and a seed would
        # restart the caller's global random streams.
        unused = {"learning_rate": 0.0, "lr_schedule": None, "clip_range": 0.0, "n_envs": 1, "seed": None}
        try:
            return MaskablePPO.load(
                io.BytesIO(self.content), device="cpu", custom_objects=unused | {"_last_original_obs": None}
            )
        except FAULTS as error:
            raise MexitrainError(
                f"{self.name}: SB3 could not load it: {describe_fault(error)}. "
                "The module that defines its policy must be installed or in the current folder"
            ) from error

    def _other_algorithm(self) -> str | None:
        if self._policy[:1] == ["sb3_contrib.common.recurrent.policies"]:
            return "RecurrentPPO"
        algorithm = next((name for key, name in _OTHER_ALGORITHMS.items() if key in self._data), None)
        # MaskablePPO has PPO's settings, and differs in its policy and its buffer.
        classes = [self._policy, _names_in(self._data.get("rollout_buffer_class"))]
        unmasked = any(names and names[0].startswith("stable_baselines3.") for names in classes)
        return None if algorithm == "PPO" and not unmasked else algorithm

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

    def _damaged(self) -> MexitrainError:
        return MexitrainError(
            f"{self.name}: is not a whole MaskablePPO model: it is cut off, damaged, of another kind or over "
            f"{MAX_ZIP_BYTES // 1_000_000} MB unpacked. Save it again with model.save(path)"
        )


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


def _pickle_in(entry: dict[str, Any]) -> bytes:
    return base64.b64decode(entry[":serialized:"])


def _names_in(entry: dict[str, Any] | None) -> list[str]:
    """The first strings in a pickle, by disassembly. A class that is stored by name has exactly two."""
    arguments = (argument for _, argument, _ in pickletools.genops(_pickle_in(entry))) if entry else ()
    return list(itertools.islice((argument for argument in arguments if isinstance(argument, str)), 3))
