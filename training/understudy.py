"""Distil the champion into the grandmaster's small network, and replace that network's weights.

python -m mexitrain_training.understudy
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import torch
from safetensors.torch import save_file
from torch import nn

from mexitrain_env import Game, Rules, View, load_bot
from mexitrain_env.bots.search import distilled
from mexitrain_env.bots.search.distilled import HIDDEN, MOVE_WIDTH, SITUATION_WIDTH
from mexitrain_env.core.table import Array
from mexitrain_env.game.notation import encode_move
from mexitrain_env.game.rules import HOUSE_RULES

DECISIONS, HELD_OUT, EPOCHS, BATCH, MAX_MOVES = 200_000, 10_000, 14, 512, 8
SEED = 7_000_000  # of the first deal. No benchmark uses these seeds.


def champions_decisions() -> Iterator[tuple[View, int]]:
    """Yield each view with a choice, and the index of the champion's move, from rounds among champions."""
    champion, rng = load_bot("champion"), np.random.default_rng(SEED)
    for seed in range(SEED, 2 * SEED):
        rules = Rules()
        if rng.random() < 0.3:
            table = {"players": int(rng.integers(2, 9)), "max_pip": int(rng.choice([9, 12, 15]))}
            rules = Rules.from_dict(table | {name: rng.random() < 0.3 for name in HOUSE_RULES})
        game = Game(rules, seed, only_round=seed % rules.round_count)
        while not game.over:
            moves, choice = game.legal_moves(), 0
            if len(moves) > 1:
                view = game.view(game.seat)
                choice = moves.index(champion.choose(view))
                if len(moves) <= MAX_MOVES:
                    yield view, choice
            game.play(moves[choice])


def examples() -> list[torch.Tensor]:
    """Return each decision's inputs, its number of legal moves, and the index of the champion's move."""
    inputs = np.zeros((DECISIONS, SITUATION_WIDTH + MAX_MOVES * MOVE_WIDTH), np.float32)
    counts, choices = np.zeros((2, DECISIONS), np.int64)
    for row, (view, choice) in zip(range(DECISIONS), champions_decisions(), strict=False):
        moves: Array = np.array([encode_move(move) for move in view.legal_moves()], np.int64)
        distilled.write_inputs(view.state.table, view.state.hand, moves, inputs[row])
        counts[row], choices[row] = len(moves), choice
    return [torch.from_numpy(array) for array in (inputs, counts, choices)]


class Network(nn.Module):
    """The distilled policy in torch: one hidden layer that scores each legal move."""

    def __init__(self) -> None:
        super().__init__()
        self.situation = nn.Linear(SITUATION_WIDTH, HIDDEN)
        self.move = nn.Linear(MOVE_WIDTH, HIDDEN, bias=False)
        self.output = nn.Linear(HIDDEN, 1, bias=False)

    def forward(self, inputs: torch.Tensor, counts: torch.Tensor) -> torch.Tensor:
        """Return the logits, which are -inf past each decision's legal moves."""
        moves = inputs[:, SITUATION_WIDTH:].unflatten(1, (MAX_MOVES, MOVE_WIDTH))
        hidden = self.situation(inputs[:, None, :SITUATION_WIDTH]) + self.move(moves)
        scores = self.output(hidden.relu()).squeeze(2)
        return scores.masked_fill(torch.arange(MAX_MOVES) >= counts[:, None], -torch.inf)


def main() -> None:
    """Train by behaviour cloning, report the agreement on held-out decisions, and save the weights."""
    torch.manual_seed(SEED)
    torch.set_num_threads(1)
    inputs, counts, choices = examples()
    network = Network()
    batches = [rows for _ in range(EPOCHS) for rows in torch.randperm(DECISIONS - HELD_OUT).split(BATCH)]
    optimizer = torch.optim.AdamW(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.02, total_steps=len(batches))
    for rows in batches:
        optimizer.zero_grad()
        nn.functional.cross_entropy(network(inputs[rows], counts[rows]), choices[rows]).backward()
        optimizer.step()
        schedule.step()

    scores, choices = network(inputs[-HELD_OUT:], counts[-HELD_OUT:]).detach(), choices[-HELD_OUT:]
    agreement, loss = (
        (scores.argmax(1) == choices).float().mean(),
        nn.functional.cross_entropy(scores, choices),
    )
    print(
        f"In {HELD_OUT:,} other choices it makes {agreement:.1%} of the champion's moves: log loss {loss:.3f}"
    )
    tensors = {name: getattr(network, name).weight.T for name in ("situation", "move", "output")}
    tensors["biases"] = network.situation.bias
    save_file(
        {name: tensor.detach().contiguous() for name, tensor in tensors.items()}, str(distilled.WEIGHTS_FILE)
    )


if __name__ == "__main__":
    main()
