"""The actor and the training env of a live Stable-Baselines3 model. Only such a model imports this."""

from __future__ import annotations

from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import BaseModel
from stable_baselines3.common.torch_layers import FlattenExtractor
from torch import nn

from mexitrain_env import Rules
from mexitrain_env.bots.layouts import Spaces
from mexitrain_env.bots.model import Model
from mexitrain_env.encoding.layout import Layout

from .normalizers import Statistics, TrainingInputs, statistics_of
from .weights import NotPlain, activation_named, model_from_mlp, not_maskable, unwrapped


class Actor(nn.Module):
    """Computes the logits by which a maskable policy's deterministic `predict` decides.

    Args:
        model: A MaskablePPO model, or its policy.

    Raises:
        MexitrainError: If it is of another algorithm, or its spaces are not this game's.
    """

    def __init__(self, model: Any) -> None:
        super().__init__()
        name, policy = (
            type(model).__name__,
            model if isinstance(model, BaseModel) else unwrapped(model.policy),
        )
        if not isinstance(policy, MaskableActorCriticPolicy):
            raise not_maskable(name)
        self.policy, self.training = policy, policy.training
        self.layout = Spaces.of(policy).layout(name)
        self._gives_actions = self._overrides("predict", "_predict")
        self._has_own_distribution = self._overrides("get_distribution", "_get_action_dist_from_latent")

    def forward(self, observations: torch.Tensor, masks: Any = None) -> torch.Tensor:
        """Return the logits, or the actions if the policy overrides `predict`."""
        policy: Any = self.policy
        if self._gives_actions:
            seen = observations.cpu().numpy()
            return torch.as_tensor(policy.predict(seen, deterministic=True, action_masks=masks)[0])
        if self._has_own_distribution:
            return policy.get_distribution(observations, masks).distribution.logits
        # This is SB3's get_distribution without the distribution, which costs more than a small network.
        features = BaseModel.extract_features(policy, observations, policy.pi_features_extractor)
        return policy.action_net(unwrapped(policy.mlp_extractor).forward_actor(features))

    def to_model(self, rules: Rules) -> Model:
        """Return the actor's layers as a `Model`, or raise `NotPlain`."""
        policy: Any = self.policy
        if type(unwrapped(policy.pi_features_extractor)) is not FlattenExtractor:
            raise NotPlain("has a custom features extractor")
        if "to_model" in vars(type(policy)):  # ScorerPolicy, but not a subclass, which may compute otherwise
            return policy.to_model(rules)
        if type(policy) is not MaskableActorCriticPolicy:
            raise NotPlain("has a custom policy class")
        activation = activation_named(policy.activation_fn)
        return model_from_mlp(policy.state_dict(), activation, rules, self.layout.observation, {})

    def _overrides(self, *methods: str) -> bool:
        kind = type(self.policy)
        return any(getattr(kind, name) is not getattr(MaskableActorCriticPolicy, name) for name in methods)


def training_env(model: Any, normalizer: Any, name: str) -> tuple[Rules | None, Layout, Statistics | None]:
    """Return the rules, the layout and the statistics that a model, or one of its networks, was trained with.

    Raises:
        MexitrainError: If it needs statistics, and neither `normalizer` nor its own env has them.
    """
    layout = Spaces.of(model).layout(name)
    # A loaded model keeps its first spaces when it trains on, so the env that it has now comes first.
    rules, recorded = Spaces.of(getattr(model, "env", None)).recorded(name)
    rules = rules if recorded == layout else Spaces.of(model).recorded(name)[0]

    own = model.get_vec_normalize_env() if hasattr(model, "get_vec_normalize_env") else None
    source = own if normalizer is None else normalizer
    statistics = None if source is None else statistics_of(source, layout)
    is_unbounded = not model.observation_space.is_bounded()
    last, original = (getattr(model, f"_last_{kind}", None) for kind in ("obs", "original_obs"))
    inputs = TrainingInputs(last, original, original is not None or is_unbounded)
    if statistics and source is own and not is_unbounded:
        inputs.refuse_new_wrapper(name, layout, statistics)
        return rules, layout, statistics  # Its network is being fed by this very wrapper, and by no other.
    # The model's own VecNormalize says nothing about a NormalizeObservation inside it.
    was_given = normalizer is not None or (own is not None and not is_unbounded)
    inputs.check(name, layout, statistics, was_given=was_given)
    return rules, layout, statistics
