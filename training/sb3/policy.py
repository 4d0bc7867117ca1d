"""A MaskablePPO policy whose one small scorer is shared by all actions.

Users' zips hold the path of `ScorerPolicy`, its `layout=` and the names of its weights, so these must stay.
"""

from __future__ import annotations

from typing import Any

from mexitrain_env import MexitrainError, Rules
from mexitrain_env.bots.layouts import Spaces
from mexitrain_env.bots.model import Model
from mexitrain_env.encoding.layout import Layout
from mexitrain_env.errors import missing_extra

try:
    import torch
    from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
    from torch import nn
except ImportError as error:
    raise missing_extra("ScorerPolicy", "train") from error

from ..networks import WhitenedMLP, mlp
from ..policies.move_scorer import ILLEGAL_SCORE, WITH_ROWS, legal_rows, whitened_scorer
from ..policies.weights import model_from_scorer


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
    """A policy that scores each legal move from its row: `MaskablePPO(ScorerPolicy, envs)`.

    The actor is a `MoveScorer`'s network, and the critic reads the mean of the legal moves' rows. Both have
    ReLU layers, as wide as `net_arch` says. The rows are decorrelated first, so it needs no `VecNormalize`.

    Args:
        observation_space: The env's space. Its observation must be "planner", "features" or "full".
        action_space: The env's action space.
        *arguments: The other arguments of `MaskableActorCriticPolicy`.
        layout: The env's `layout`. If it is given, the network reads the rows without decorrelating them,
            and learns more slowly.
        **keywords: The keyword arguments of `MaskableActorCriticPolicy`, such as `net_arch`.

    Raises:
        MexitrainError: If the observation has no row for each move, or another activation is asked for.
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
        self.layout = layout_with_rows(observation_space, action_space, "ScorerPolicy")
        if layout not in (None, self.layout):
            raise MexitrainError(f"layout is {layout}, but the env's is {self.layout}. Leave it out")
        if layout is None and keywords.get("activation_fn", nn.ReLU) is not nn.ReLU:
            raise MexitrainError("ScorerPolicy's activation is always ReLU. Leave activation_fn out")
        keywords["activation_fn"] = nn.ReLU
        super().__init__(observation_space, action_space, *arguments, **keywords)

    def to_model(self, rules: Rules) -> Model:
        """Return a copy of the actor that a rival file can hold, marked as trained under `rules`."""
        return model_from_scorer(self.state_dict(), rules, self.layout.observation, {})

    # The next two methods compute what the stock ones do. Those build a torch distribution three times over,
    # which costs more than this network does.

    def forward(
        self, obs: torch.Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Return an action for each observation, its value, and the action's log probability."""
        log_probabilities, values = self._log_probabilities_and_values(obs, action_masks)
        if deterministic:
            actions = log_probabilities.argmax(1, keepdim=True)
        else:
            totals = log_probabilities.softmax(1).cumsum(1)
            actions = torch.searchsorted(
                totals, (1 - torch.rand_like(values, dtype=totals.dtype)) * totals[:, -1:]
            )
        return actions[:, 0], values, log_probabilities.gather(1, actions)[:, 0]

    def evaluate_actions(
        self, obs: torch.Tensor, actions: torch.Tensor, action_masks: Any = None
    ) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Return each observation's value, the log probability of its action, and the policy's entropy."""
        log_probabilities, values = self._log_probabilities_and_values(obs, action_masks)
        entropy = -(log_probabilities.softmax(1) * log_probabilities).sum(1)
        return values, log_probabilities.gather(1, actions.long().reshape(-1, 1))[:, 0], entropy

    def _log_probabilities_and_values(
        self, obs: torch.Tensor, masks: Any
    ) -> tuple[torch.Tensor, torch.Tensor]:
        features = self.extract_features(obs)
        if isinstance(features, tuple):  # The actor and the critic have separate extractors.
            logits, values = (
                self.mlp_extractor.forward_actor(features[0]),
                self.mlp_extractor.forward_critic(features[1]),
            )
        else:
            logits, values = self.mlp_extractor(features)
        if masks is not None:
            allowed = torch.as_tensor(masks, dtype=torch.bool, device=logits.device).reshape(logits.shape)
            logits = logits.where(allowed, ILLEGAL_SCORE)
        return logits.log_softmax(1), values

    def _build(self, lr_schedule: Any) -> None:
        given: Any = self.net_arch
        widths = {part: given.get(part, []) if isinstance(given, dict) else given for part in ("pi", "vf")}
        self.mlp_extractor = _Scorer(self.layout, widths, self._given_layout is None)  # type: ignore[assignment]
        self.action_net = self.value_net = nn.Identity()  # type: ignore[assignment]
        self.optimizer = self.optimizer_class(self.parameters(), lr=lr_schedule(1), **self.optimizer_kwargs)  # type: ignore[call-arg]

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"layout": self._given_layout}


def layout_with_rows(observation_space: Any, action_space: Any, reader: str) -> Layout:
    """Return the layout of an env's spaces. `reader` names what needs a row for each move, if it has none."""
    layout = Spaces(
        observation_space.shape, *(getattr(action_space, name, None) for name in ("n", "mexitrain"))
    ).layout("the env")
    if layout.observation not in WITH_ROWS:
        raise MexitrainError(
            f"{reader} needs a row for each move, which the {layout.observation} observation "
            f"lacks. Make the env with one of these as its observation: {', '.join(WITH_ROWS)}"
        )
    return layout
