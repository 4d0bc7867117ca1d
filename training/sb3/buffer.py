"""A rollout buffer for MaskablePPO that stores only the legal moves' rows.

SB3 saves the buffer's class in a model's zip, so this import path must not change.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from gymnasium import spaces

from mexitrain_env.core.table import Array
from mexitrain_env.errors import missing_extra

try:
    import torch
    from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer, MaskableRolloutBufferSamples
except ImportError as error:
    raise missing_extra("LegalMovesBuffer", "train") from error

from .policy import layout_with_rows


class LegalMovesBuffer(MaskableRolloutBuffer):
    """A faster and smaller rollout buffer: `MaskablePPO(..., rollout_buffer_class=LegalMovesBuffer)`.

    An observation has a row for each action, and the rows of illegal actions, about 19 in 20, are zeros.
    This buffer leaves them out, and puts them back in each minibatch. Any policy can use it, and learns
    exactly what it would from the stock buffer.

    Args:
        buffer_size: The number of steps in each env.
        observation_space: The env's observation space.
        action_space: The env's action space.
        *args: The other arguments of `MaskableRolloutBuffer`.
        **kwargs: Its keyword arguments.

    Raises:
        MexitrainError: If the observation has no row for each move.
    """

    def __init__(
        self, buffer_size: int, observation_space: Any, action_space: Any, *args: Any, **kwargs: Any
    ) -> None:
        self._layout = layout = layout_with_rows(observation_space, action_space, "LegalMovesBuffer")
        self._moves = layout.slices["moves"]
        # The parent class stores the rest of each observation.
        rest = spaces.Box(-np.inf, np.inf, (layout.size - (self._moves.stop - self._moves.start),))
        super().__init__(buffer_size, rest, action_space, *args, **kwargs)

    def reset(self) -> None:
        """Empty the buffer."""
        super().reset()
        self._rows: list[Array] = []
        # For each step, env and action, the index of its row among those stored, or -1.
        self._row_index = np.full((self.buffer_size, self.n_envs, self._layout.actions), -1, np.int32)

    def add(self, obs: Array, *args: Any, **kwargs: Any) -> None:  # type: ignore[override]
        """Store one step of every env. The arguments are those of `MaskableRolloutBuffer.add`."""
        rows = obs[:, self._moves].reshape(self.n_envs, *self._layout.shapes["moves"])
        # Not the action mask: under VecNormalize, the rows of illegal actions are not zeros.
        kept = rows[..., 0] != 0
        self._row_index[self.pos][kept] = sum(map(len, self._rows)) + np.arange(kept.sum())
        self._rows.append(rows[kept])
        super().add(np.delete(obs, self._moves, axis=1), *args, **kwargs)
        if self.full:
            self._rows = [np.concatenate(self._rows)]
            self._row_index = self.swap_and_flatten(self._row_index)

    def _get_samples(self, batch_inds: Array, env: Any = None) -> MaskableRolloutBufferSamples:  # type: ignore[override]
        samples, moves = super()._get_samples(batch_inds, env), self._moves
        observations = torch.zeros(len(batch_inds), self._layout.size, device=self.device)
        observations[:, : moves.start] = samples.observations[:, : moves.start]
        observations[:, moves.stop :] = samples.observations[:, moves.start :]
        row_index = self._row_index[batch_inds]
        places = np.nonzero(row_index >= 0)
        rows = observations[:, moves].unflatten(1, self._layout.shapes["moves"])
        rows[places] = self.to_torch(self._rows[0][row_index[places]], copy=False)
        return samples._replace(observations=observations)
