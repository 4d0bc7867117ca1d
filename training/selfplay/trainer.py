"""Self-play PPO with the move scorer. A step is one decision of the learner that had a choice."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import torch
from torch import nn

from mexitrain_env import signals
from mexitrain_env.bots.bot import Bot
from mexitrain_env.bots.model import Model
from mexitrain_env.bots.model_file import TrainerState
from mexitrain_env.errors import MexitrainError

from ..config import SelfPlayRecipe, seed_for
from ..distributed import Ranks
from ..fine_tuning import warming_up
from ..networks import load_arrays, state_arrays
from ..run import Diverged, Run
from ..run_folder import Start
from .matchmaking import Matchmaker
from .ppo import ActorCritic, minibatches, ppo_loss
from .rollout import Rollout, advantages_of, play_rounds

_ROUNDS_TO_WHITEN_ON = 1024


def train(
    recipe: SelfPlayRecipe, bots: Sequence[Bot], start: Start, run: Run | None, ranks: Ranks, threads: int
) -> None:
    """Train until the recipe's steps, or until the run's callback says to stop.

    Args:
        recipe: The recipe.
        bots: The players that its `opponents.bots` names.
        start: Where training begins.
        run: What logs and saves. Only rank 0 has one.
        ranks: The processes that train together.
        threads: The threads that this process may keep busy. The result does not depend on them.
    """
    rules, ppo, settings = recipe.rules.to_rules(), recipe.ppo, recipe.selfplay
    torch.manual_seed(recipe.seed)
    model = ActorCritic(recipe.network).to(ranks.device)
    optimiser = torch.optim.Adam(model.parameters(), ppo.learning_rate, betas=(0.9, 0.99), fused=True)
    matchmaker = Matchmaker(recipe, bots)
    steps, update = start.steps, start.state.values["update"] if start.state else 0

    def report(scalars: dict[str, float]) -> bool:
        if run is None:
            return True
        state = TrainerState({"update": update}, state_arrays(model, optimiser) | matchmaker.state_arrays())
        return run.advance(steps, model.to_model(rules), state, scalars)

    if start.state:
        load_arrays(model, optimiser, start.state.tensors)
        matchmaker.load_arrays(start.state.tensors, model.to_model(rules))
    else:
        _initialise(model, start.rival, matchmaker, recipe, threads)
        if start.rival:
            report({})
    synchronised = nn.parallel.DistributedDataParallel(model) if ranks.count > 1 else model

    def draw_rollout(number: int, threads: int) -> Callable[[], Rollout]:
        """Draw this rank's share of an update's rounds, and return the function that plays them."""
        seed = seed_for(recipe.seed, "update", number, ranks.rank)
        rounds = matchmaker.draw_rounds(-(-settings.rounds_per_update // ranks.count), seed)
        return functools.partial(play_rounds, matchmaker.players(), rounds, threads, rules)

    # Players that run in Python would only contend with torch for the GIL.
    in_background = threads > 1 and all(bot.is_compiled for bot in bots)
    with ThreadPoolExecutor(1) as background:
        next_rollout = draw_rollout(update, threads)
        while steps < recipe.steps:
            # 1. Play. With `overlap`, the next rollout starts now, so its policy is one update behind.
            rollout = next_rollout()
            if settings.overlap:
                matchmaker.set_learner(model.to_model(rules), update + 1)
                next_rollout = draw_rollout(update + 1, threads - in_background)
                if in_background:
                    next_rollout = _start_rollout(background, next_rollout)

            # 2. The critic turns each seat's margin into an advantage for each of its decisions.
            with torch.no_grad():
                values = model.critic(torch.as_tensor(rollout.critic_features, device=ranks.device))
            advantages = advantages_of(rollout.decisions, values.cpu().numpy(), ppo.gae_lambda)
            batches = list(
                minibatches(rollout, values.cpu().numpy(), advantages, ppo.minibatches, ranks.device)
            )

            # 3. PPO. Under torchrun, backward() also averages the ranks' gradients.
            left = 1 - steps / recipe.steps
            optimiser.param_groups[0]["lr"] = ppo.learning_rate * left
            entropy_weight = ppo.entropy_weight * left + settings.final_entropy_weight * (1 - left)
            losses = []
            with warming_up(model.scorer.parameters(), recipe, steps):
                for batch in batches * ppo.epochs:
                    loss, parts = ppo_loss(synchronised, batch, ppo.clip_range, entropy_weight)
                    optimiser.zero_grad()
                    loss.backward()
                    for network in model.children():
                        if not nn.utils.clip_grad_norm_(network.parameters(), ppo.max_grad_norm).isfinite():
                            raise Diverged(steps)
                    optimiser.step()
                    losses.append(parts)

            # 4. Count, log and save.
            steps, update = steps + max(ranks.total(len(rollout.decisions)), 1), update + 1
            if not settings.overlap:
                matchmaker.set_learner(model.to_model(rules), update)
                next_rollout = draw_rollout(update, threads)
            go_on = report({name: sum(parts[name] for parts in losses) / len(losses) for name in losses[0]})
            if ranks.total(not go_on):
                return


def _start_rollout(executor: ThreadPoolExecutor, play: Callable[[], Rollout]) -> Callable[[], Rollout]:
    """Begin a rollout in the background, and return the function that waits for it.

    Ctrl-C inside the executor could leave one of its locks held. So a signal that arrives during either
    call is deferred, and stops the run when the current update ends.
    """
    with signals.deferred():
        future = executor.submit(play)
    return signals.deferred()(future.result)


def _initialise(
    model: ActorCritic, init: Model | None, matchmaker: Matchmaker, recipe: SelfPlayRecipe, threads: int
) -> None:
    """Load any starting policy, and fit both networks' whitening to rounds that the new policy plays."""
    rules = recipe.rules.to_rules()
    if init:
        model.scorer.load_plain_layers(init.layers)
    matchmaker.set_learner(model.to_model(rules), update=0)
    rounds = matchmaker.draw_rounds(_ROUNDS_TO_WHITEN_ON, seed_for(recipe.seed, "whitening"))
    sample = play_rounds(matchmaker.players(), rounds, threads, rules)
    if len(sample.decisions) < 2:
        raise MexitrainError("rules: at this table a player almost never has a choice. Raise rules.hand_size")
    if recipe.network.whiten:
        model.scorer.whiten(torch.as_tensor(sample.move_features, device=model.scorer.mean.device))
        model.critic.whiten(torch.as_tensor(sample.critic_features, device=model.critic.mean.device))
    if init:
        model.scorer.load_plain_layers(init.layers)  # Again, since the whitening has changed its inputs.
    matchmaker.learner = model.to_model(rules)
