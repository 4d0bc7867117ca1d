"""A MaskablePPO policy whose one small scorer is shared by all actions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from torch import nn

from mexitrain_env import Rules
from mexitrain_env.bots.rival import Rival
from mexitrain_env.encoding.feature_names import PLANNER_FEATURES, PLANNER_WIDTH
from mexitrain_env.encoding.layout import Layout

from ..torch_state import layers_of, mlp

_FEATURES = tuple(PLANNER_FEATURES)
_LEGAL = _FEATURES.index("legal")


class _Scorer(nn.Module):
    """In SB3's terms an MLP extractor, whose latent vectors are already the logits and the value."""

    def __init__(self, layout: Layout, hidden: Sequence[int], critic_hidden: Sequence[int]) -> None:
        super().__init__()
        self.latent_dim_pi, self.latent_dim_vf = layout.actions, 1
        self._moves = layout.slices["moves"]
        self._counts = slice(layout.slices["pending"].start, layout.slices["hand_sizes"].stop)
        self.scorer = mlp(PLANNER_WIDTH, hidden)
        self.critic = mlp(PLANNER_WIDTH + self._counts.stop - self._counts.start, critic_hidden)

    def forward(self, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        games, actions = (observations[:, self._moves][:, _LEGAL::PLANNER_WIDTH] > 0).nonzero(as_tuple=True)
        # About one action in twenty is legal, and only those rows go through the network.
        rows = observations[:, self._moves].unflatten(1, (-1, PLANNER_WIDTH))[games, actions]
        logits = observations.new_zeros(len(observations), self.latent_dim_pi)
        sums = observations.new_zeros(len(observations), PLANNER_WIDTH).index_add(0, games, rows)
        mean_row = sums / sums[:, _LEGAL, None].clamp(min=1)
        value = self.critic(torch.cat([mean_row, observations[:, self._counts]], 1))
        return logits.index_put((games, actions), self.scorer(rows).squeeze(1)), value

    def forward_actor(self, observations: torch.Tensor) -> torch.Tensor:
        return self(observations)[0]

    def forward_critic(self, observations: torch.Tensor) -> torch.Tensor:
        return self(observations)[1]


class ScorerPolicy(MaskableActorCriticPolicy):
    """For the planner observation. Give the env's `layout` in `policy_kwargs`."""

    def __init__(self, *arguments: Any, layout: Layout, **keywords: Any) -> None:
        self._layout = layout
        super().__init__(*arguments, **keywords)

    def _build(self, lr_schedule: Any) -> None:
        widths: Any = self.net_arch
        self.mlp_extractor = _Scorer(self._layout, widths["pi"], widths["vf"])  # type: ignore[assignment]
        self.action_net = self.value_net = nn.Identity()  # type: ignore[assignment]
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5)

    def to_rival(self, rules: Rules) -> Rival:
        scorer: Any = self.mlp_extractor.scorer
        return Rival("move_scorer", "relu", layers_of(scorer), _FEATURES, rules)
