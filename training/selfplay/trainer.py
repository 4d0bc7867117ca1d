"""Self-play PPO with the move scorer. A step is one decision of the learner that had a choice."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from mexitrain_env.bots.bot import Bot
from mexitrain_env.bots.model_file import TrainerState

from ..fine_tuning import warming_up
from ..ranks import Ranks
from ..recipe import SelfPlayRecipe
from ..run import Run
from ..run_folder import Start
from ..seeds import seed_for
from ..torch_state import diverged, load_arrays, state_arrays
from .matchmaking import Matchmaker
from .minibatches import Minibatch, minibatches
from .networks import ActorCritic
from .rollout import Rollout, advantages_of, play_rounds

_ROUNDS_TO_WHITEN_ON = 1024


def train(recipe: SelfPlayRecipe, bots: Sequence[Bot], start: Start, run: Run | None, ranks: Ranks) -> None:
    """Train until the recipe's steps. Only rank 0 has a `run`."""
    rules, ppo = recipe.rules.to_rules(), recipe.ppo
    torch.manual_seed(recipe.seed)
    model = ActorCritic(recipe.network).to(ranks.device)
    optimiser = torch.optim.Adam(model.parameters(), ppo.learning_rate, betas=(0.9, 0.99), fused=True)
    matchmaker = Matchmaker(recipe, bots)

    def play(rounds: int, *purpose: object) -> Rollout:
        drawn = matchmaker.draw_rounds(rounds, seed_for(recipe.seed, *purpose))
        return play_rounds(matchmaker.roster(model.to_rival(rules)), drawn, recipe.threads)

    def report(scalars: dict[str, float]) -> None:
        if run:
            arrays = state_arrays(model, optimiser) | matchmaker.state_arrays()
            run.advance(steps, model.to_rival(rules), TrainerState({"update": update}, arrays), scalars)

    if state := start.state:
        steps, update = state.values["steps"], state.values["update"]
        load_arrays(model, optimiser, state.tensors)
        matchmaker.load_arrays(state.tensors, model.to_rival(rules))
    else:
        steps, update = 0, 0
        if start.rival:
            model.scorer.load_layers(start.rival.layers)
        matchmaker.remember(model.to_rival(rules), update)
        if recipe.network.whiten:
            sample = play(_ROUNDS_TO_WHITEN_ON, "whitening")
            model.scorer.whiten(torch.as_tensor(sample.move_features, device=ranks.device))
            model.critic.whiten(torch.as_tensor(sample.critic_features, device=ranks.device))
        if start.rival:
            model.scorer.load_layers(start.rival.layers)  # Again, since the whitening has changed its inputs.
            report({})
    in_step = nn.parallel.DistributedDataParallel(model) if ranks.count > 1 else model

    while steps < recipe.steps:
        # 1. Each rank plays its share of the rounds, on deals of its own.
        rollout = play(-(-recipe.selfplay.rounds_per_update // ranks.count), "update", update, ranks.rank)

        # 2. The critic turns each seat's margin into an advantage for each of its decisions.
        with torch.no_grad():
            values = model.critic(torch.as_tensor(rollout.critic_features, device=ranks.device)).cpu().numpy()
        advantages = advantages_of(rollout.decisions, values, ppo.gae_lambda)

        # 3. PPO. Under torchrun, backward() also averages the ranks' gradients.
        remaining = 1 - steps / recipe.steps
        optimiser.param_groups[0]["lr"] = ppo.learning_rate * remaining
        entropy_weight = ppo.entropy_weight * remaining + recipe.selfplay.final_entropy_weight * (
            1 - remaining
        )
        batches = list(minibatches(rollout, values, advantages, ppo.minibatches, ranks.device))
        measured = []
        with warming_up(model.scorer.parameters(), recipe, steps):
            for batch in batches * ppo.epochs:
                loss, parts = ppo_loss(in_step, batch, ppo.clip_range, entropy_weight)
                optimiser.zero_grad()
                loss.backward()
                norms = [
                    nn.utils.clip_grad_norm_(half.parameters(), ppo.max_grad_norm)
                    for half in model.children()
                ]
                if not torch.stack(norms).isfinite().all():
                    raise diverged(steps)
                optimiser.step()
                measured.append(parts)

        # 4. Count, log and save.
        steps, update = steps + max(ranks.total(len(rollout.decisions)), 1), update + 1
        matchmaker.remember(model.to_rival(rules), update)
        report({name: float(np.mean([parts[name] for parts in measured])) for name in measured[0]})


def ppo_loss(
    model: nn.Module, batch: Minibatch, clip_range: float, entropy_weight: float
) -> tuple[torch.Tensor, dict[str, float]]:
    scores, values = model(batch.move_features, batch.critic_features)
    count = max(len(values), 1)

    # A softmax over each decision's own legal moves.
    owner = batch.decision_of_move
    highest = torch.zeros_like(batch.advantage).scatter_reduce(
        0, owner, scores.detach(), "amax", include_self=False
    )
    shifted = scores - highest[owner]
    log_probabilities = (
        shifted - torch.zeros_like(batch.advantage).index_add(0, owner, shifted.exp()).log()[owner]
    )
    entropy = -(log_probabilities.exp() * log_probabilities).sum() / count

    ratio = (log_probabilities[batch.chosen_move] - batch.old_log_probability).exp()
    clipped = ratio.clamp(1 - clip_range, 1 + clip_range)
    policy_loss = -torch.minimum(ratio * batch.advantage, clipped * batch.advantage).sum() / count
    value_loss = (values - batch.value_target).square().sum() / count

    parts = {
        "train/policy_loss": policy_loss.item(),
        "train/value_loss": value_loss.item(),
        "train/entropy": entropy.item(),
        "train/clip_fraction": (ratio != clipped).sum().item() / count,
    }
    return policy_loss - entropy_weight * entropy + value_loss, parts
