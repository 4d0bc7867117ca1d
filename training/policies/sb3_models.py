"""The actor inside a Stable-Baselines3 model. Only someone who has such a model imports this."""

from __future__ import annotations

from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.policies import BaseModel
from stable_baselines3.common.torch_layers import FlattenExtractor
from torch import nn

from mexitrain_env import MexitrainError, Rules
from mexitrain_env.bots.model import Model

from ..sb3.policy import ScorerPolicy
from ..sb3.spaces import layout_of_spaces
from ..sb3.weights import NotPlain, activation_named, rival_from_mlp


class Actor(nn.Module):
    """What a maskable policy's deterministic `predict` decides by."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        policy = model if isinstance(model, BaseModel) else model.policy
        if not isinstance(policy, MaskableActorCriticPolicy):
            raise MexitrainError(
                f"{type(model).__name__} is not MaskablePPO. Give as_policy the part of it that turns "
                "observations into a score for each action, such as a DQN's q_net, or wrap a function of "
                "your own in a mexitrain_env.Policy"
            )
        self.policy, self.training = policy, policy.training
        spaces = policy.observation_space.shape, getattr(policy.action_space, "n", None)
        self.layout = layout_of_spaces(*spaces, type(model).__name__)
        self.gives_actions = self._overrides("predict", "_predict")
        self._has_own_distribution = self._overrides("get_distribution", "_get_action_dist_from_latent")

    def forward(self, observations: torch.Tensor, masks: Any = None) -> torch.Tensor:
        policy: Any = self.policy
        if self.gives_actions:
            seen = observations.cpu().numpy()
            return torch.as_tensor(policy.predict(seen, deterministic=True, action_masks=masks)[0])
        if self._has_own_distribution:
            return policy.get_distribution(observations, masks).distribution.logits
        # As SB3's own get_distribution does, less the distribution, which costs more than a small network.
        features = BaseModel.extract_features(policy, observations, policy.pi_features_extractor)
        return policy.action_net(policy.mlp_extractor.forward_actor(features))

    def to_rival(self, rules: Rules) -> Model:
        policy = self.policy
        if type(policy.pi_features_extractor) is not FlattenExtractor:
            raise NotPlain("has a custom features extractor")
        if type(policy) is ScorerPolicy:
            return policy.to_rival(rules)
        if type(policy) is not MaskableActorCriticPolicy:
            raise NotPlain("has a custom policy class")
        activation = activation_named(policy.activation_fn)
        return rival_from_mlp(policy.state_dict(), activation, rules, self.layout.observation, {})

    def _overrides(self, *methods: str) -> bool:
        kind = type(self.policy)
        return any(getattr(kind, name) is not getattr(MaskableActorCriticPolicy, name) for name in methods)
