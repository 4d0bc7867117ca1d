"""A MaskablePPO policy whose one small scorer is shared by all actions."""

from __future__ import annotations

from typing import Any

from mexitrain_env import MexitrainError, Rules
from mexitrain_env.bots.model import Model
from mexitrain_env.encoding.layout import Layout
from mexitrain_env.errors import missing_extra

try:
    import torch
    from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
    from torch import nn
except ImportError as error:
    raise missing_extra("ScorerPolicy", "train") from error

from ..policies.move_scorer import WITH_ROWS, legal_rows, whitened_scorer
from ..selfplay.networks import WhitenedMLP
from ..torch_state import mlp
from .spaces import layout_of_spaces
from .weights import rival_from_scorer


class _Scorer(nn.Module):
    """In SB3's terms an MLP extractor, whose latent vectors are already the logits and the value."""

    def __init__(self, layout: Layout, widths: dict[str, list[int]], whiten: bool) -> None:
        super().__init__()
        self.latent_dim_pi, self.latent_dim_vf = layout.actions, 1
        self._layout, width = layout, len(layout.columns)
        self._counts = slice(layout.slices["pending"].start, layout.slices["hand_sizes"].stop)
        self.scorer = (
            whitened_scorer(layout.observation, widths["pi"]) if whiten else mlp(width, widths["pi"])
        )
        self.critic = mlp(width + self._counts.stop - self._counts.start, widths["vf"])

    def forward(self, observations: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        places, rows = legal_rows(observations, self._layout)
        return self._logits(observations, places, rows), self._value(observations, places[0], rows)

    def forward_actor(self, observations: torch.Tensor) -> torch.Tensor:
        return self._logits(observations, *legal_rows(observations, self._layout))

    def forward_critic(self, observations: torch.Tensor) -> torch.Tensor:
        return self(observations)[1]

    def _logits(
        self, observations: torch.Tensor, places: tuple[torch.Tensor, ...], rows: torch.Tensor
    ) -> torch.Tensor:
        logits = observations.new_zeros(observations.shape[0], self.latent_dim_pi)
        return logits.index_put(places, self.scorer(rows).flatten())

    def _value(self, observations: torch.Tensor, games: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
        sums = observations.new_zeros(len(observations), rows.shape[1]).index_add(0, games, rows)
        mean_row = sums / sums[:, :1].clamp(min=1)
        if isinstance(self.scorer, WhitenedMLP):
            mean_row = (mean_row - self.scorer.mean) @ self.scorer.whitening.T
        return self.critic(torch.cat([mean_row, observations[:, self._counts]], 1))


class ScorerPolicy(MaskableActorCriticPolicy):
    """`MaskablePPO(ScorerPolicy, envs)`, on the planner or the features observation.

    The actor is a MoveScorer's network, and the critic reads the mean of the legal moves' rows. Both have
    ReLU layers, as wide as `net_arch` says. The rows are decorrelated first, so it needs no VecNormalize.
    Giving the env's `layout` asks for the first release's network, which reads the rows as they are.
    """

    def __init__(
        self,
        observation_space: Any,
        action_space: Any,
        *arguments: Any,
        layout: Layout | None = None,
        **keywords: Any,
    ) -> None:
        self._given_layout = layout
        self.layout = layout_of_spaces(observation_space.shape, getattr(action_space, "n", None), "the env")
        if layout not in (None, self.layout):
            raise MexitrainError(f"layout is {layout}, but the env's is {self.layout}. Leave it out")
        if self.layout.observation not in WITH_ROWS:
            raise MexitrainError(
                f"ScorerPolicy needs a row for each move, which the {self.layout.observation} observation "
                f"lacks. Make the env with one of these as its observation: {', '.join(WITH_ROWS)}"
            )
        if layout is None and keywords.get("activation_fn", nn.ReLU) is not nn.ReLU:
            raise MexitrainError("ScorerPolicy's activation is always ReLU. Leave activation_fn out")
        keywords["activation_fn"] = nn.ReLU
        super().__init__(observation_space, action_space, *arguments, **keywords)

    def to_rival(self, rules: Rules) -> Model:
        return rival_from_scorer(self.state_dict(), rules, self.layout.observation, {})

    def _build(self, lr_schedule: Any) -> None:
        given: Any = self.net_arch
        widths = {part: given.get(part, []) if isinstance(given, dict) else given for part in ("pi", "vf")}
        self.mlp_extractor = _Scorer(self.layout, widths, self._given_layout is None)  # type: ignore[assignment]
        self.action_net = self.value_net = nn.Identity()  # type: ignore[assignment]
        self.optimizer = self.optimizer_class(self.parameters(), lr=lr_schedule(1), **self.optimizer_kwargs)  # type: ignore[call-arg]

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"layout": self._given_layout}
