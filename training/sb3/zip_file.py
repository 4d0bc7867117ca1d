"""Loads a MaskablePPO `.zip` as a player.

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
from pathlib import Path
from typing import Any

from mexitrain_env import MexitrainError
from mexitrain_env.bots.bot import Bot
from mexitrain_env.bots.faults import FAULTS, describe_fault
from mexitrain_env.bots.layouts import Spaces, rules_of
from mexitrain_env.bots.loading import import_from
from mexitrain_env.bots.model import Model, digest
from mexitrain_env.bots.network_policy import bot_of
from mexitrain_env.bots.run_folder import statistics_beside
from mexitrain_env.core.table import Array
from mexitrain_env.errors import missing_extra
from mexitrain_env.files import parse_json, read_bytes

try:
    import torch
except ImportError as error:
    raise missing_extra("Reading a MaskablePPO zip", "train") from error

from ..policies.inert_pickle import floats_in, read_inert
from ..policies.normalizers import TrainingInputs, statistics_of
from ..policies.torch_policy import TorchPolicy
from ..policies.weights import (
    NotPlain,
    activation_named,
    model_from_mlp,
    model_from_scorer,
    not_maskable,
    uncompiled,
)

MAX_ZIP_BYTES = 512_000_000

_SB3_PACKAGES = ("stable_baselines3.", "sb3_contrib.")
_STOCK_POLICY = ["sb3_contrib.common.maskable.policies", "MaskableActorCriticPolicy"]
_SCORER_POLICY = ["mexitrain_training.sb3.policy", "ScorerPolicy"]
_STOCK_EXTRACTOR = "<class 'stable_baselines3.common.torch_layers.FlattenExtractor'>"


def read_zip(path: Path, name: str, trust: bool, normalizer: Any) -> Bot:
    """Load a zip for `load_bot`. Even with `trust`, its code runs only if its network cannot be converted."""
    archive = _Archive(path)
    normalizer = statistics_beside(path) if normalizer is None else normalizer
    statistics = None if normalizer is None else copy.deepcopy(statistics_of(normalizer, archive.layout))
    archive.training_inputs().check(
        archive.name, archive.layout, statistics, was_given=normalizer is not None
    )
    scaling = statistics and statistics.now()
    try:
        player = bot_of(name, dataclasses.replace(archive.to_model(), normalizer=scaling))
    except NotPlain as error:
        if not trust:
            raise MexitrainError(
                f"{path}: {error}, so only SB3 can load it, by running the code inside the file. If you "
                "trust where it came from, pass --trust (trust=True in Python)"
            ) from None
        player = TorchPolicy(archive.load_model(), None, name, statistics or normalizer)
        player.checksum = digest(archive.checksum, scaling.tensors) if scaling else archive.checksum
    player.observation, player.recorded_rules = archive.layout.observation, archive.rules
    return player


class _Archive:
    """The parts of a `.zip` that can be read safely."""

    def __init__(self, path: Path) -> None:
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
            observations, actions = self._data["observation_space"], self._data["action_space"]
            record = actions.get("mexitrain") or observations.get("mexitrain")
            spaces = Spaces(observations.get("_shape"), actions.get("n"), record)
            is_maskable = self._is_maskable()
        except Exception:  # The decompressors and parsers each fail in their own ways.
            if any(member.endswith("/data.pkl") for member in members):
                raise MexitrainError(
                    f"{self.name}: was written by torch, and does not say what its network reads. Load it "
                    "into your module, and give that to as_policy or save_rival (mexitrain_training.policies)"
                ) from None
            raise self._damaged() from None
        if not is_maskable:
            raise not_maskable(f"{self.name}: its algorithm")
        self.layout, self.rules = spaces.layout(self.name), spaces.recorded(self.name)[0]

    def to_model(self) -> Model:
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
        }
        if self.rules is None:
            provenance["note"] = "The zip shows only the players and the set. The other rules are defaults."
        described = self.rules or rules_of(self.layout), self.layout.observation, provenance
        is_scorer = self._policy == _SCORER_POLICY
        activation = None if is_scorer else activation_named(self._options.get("activation_fn"))
        weights = self._read_weights()
        try:
            if activation is None:
                return model_from_scorer(weights, *described)
            return model_from_mlp(weights, activation, *described)
        except NotPlain:
            raise
        except MexitrainError as error:
            raise MexitrainError(f"{self.name}: {error}") from None

    def training_inputs(self) -> TrainingInputs:
        # SB3 keeps an original observation under any VecNormalize, even one that scales only rewards.
        had_vec_normalize = self._data.get("_last_original_obs") is not None
        is_unbounded = "inf" in str(self._data["observation_space"].get("low"))
        last, original = map(self._observations, ("_last_obs", "_last_original_obs"))
        return TrainingInputs(last, original, had_vec_normalize or is_unbounded)

    def load_model(self) -> Any:
        """Load the model with SB3, which runs the file's code."""
        try:
            from sb3_contrib import MaskablePPO
        except ImportError:
            raise missing_extra("Loading a MaskablePPO zip", "train") from None

        class Loader(MaskablePPO):
            def set_parameters(self, saved: Any, *_arguments: Any, **_keywords: Any) -> None:  # type: ignore[override]
                """Load only the policy, which SB3 itself refuses if it was saved under torch.compile."""
                self.policy.load_state_dict(uncompiled(saved["policy"]))

        import_from(os.curdir)
        # Only training needs these. Pickled functions break between versions of Python, and a seed would
        # restart the caller's global random streams.
        unused = {"learning_rate": 0.0, "lr_schedule": None, "clip_range": 0.0, "n_envs": 1, "seed": None}
        try:
            return Loader.load(io.BytesIO(self.content), device="cpu", custom_objects=unused)
        except FAULTS as error:
            raise MexitrainError(
                f"{self.name}: SB3 could not load it: {describe_fault(error)}. "
                "The module that defines its policy must be installed or in the current folder"
            ) from error

    def _is_maskable(self) -> bool:
        """A zip does not name its algorithm, but MaskablePPO has PPO's settings with classes of its own."""
        classes = (self._policy, _names_in(self._data.get("rollout_buffer_class")))
        of_sb3 = [names[0] for names in classes if names and names[0].startswith(_SB3_PACKAGES)]
        is_ppo = "clip_range" in self._data and "_last_lstm_states" not in self._data
        return is_ppo and all(".maskable." in module for module in of_sb3)

    def _observations(self, key: str) -> Array | None:
        """Return a batch of observations that the model kept, if there is one and it can be read."""
        try:
            return floats_in(read_inert(_pickle_in(self._data[key]))).reshape(-1, self.layout.size)
        except Exception:
            return None

    def _read_weights(self) -> dict[str, Any]:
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
    """Read one member. Only stored and deflated ones are read, since the others unpack without a limit."""
    member = archive.getinfo(name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise NotImplementedError
    with archive.open(member) as file:
        return file.read(member.file_size)


def _pickle_in(entry: dict[str, Any]) -> bytes:
    return base64.b64decode(entry[":serialized:"])


def _names_in(entry: dict[str, Any] | None) -> list[str]:
    """Return the first strings in a pickle, without loading it. For a class, they are its module and name."""
    arguments = (argument for _, argument, _ in pickletools.genops(_pickle_in(entry))) if entry else ()
    return list(itertools.islice((argument for argument in arguments if isinstance(argument, str)), 3))
