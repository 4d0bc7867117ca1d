"""sb3-contrib's MaskablePPO, driven by a recipe. A step is one decision of the learner that had a choice."""

from __future__ import annotations

from typing import Any

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule, safe_mean
from torch import nn

from mexitrain_env.bots.bot import Bot
from mexitrain_env.bots.model import Model
from mexitrain_env.bots.model_file import TrainerState
from mexitrain_env.errors import MexitrainError

from .config import SB3Recipe, seed_for
from .fine_tuning import warming_up
from .networks import WhitenedMLP, load_arrays, load_layers, state_arrays
from .policies.weights import model_from_mlp
from .run import Diverged, Run
from .run_folder import Start
from .sb3.buffer import LegalMovesBuffer
from .sb3.policy import ScorerPolicy
from .sb3.vec_env import MexicanTrainVecEnv


def train(
    recipe: SB3Recipe, opponents: Bot, start: Start, run: Run, device: torch.device, threads: int
) -> None:
    """Train until the recipe's steps, or until the run's callback says to stop.

    Args:
        recipe: The recipe.
        opponents: The player in every other seat.
        start: Where training begins.
        run: What logs and saves.
        device: Where the networks run.
        threads: The threads for the games.
    """
    model = build_model(recipe, opponents, device, start.steps, threads)
    policy, actor = model.policy, _actor_of(model)

    def report(scalars: dict[str, float]) -> bool:
        state = TrainerState({}, state_arrays(policy, policy.optimizer))
        return run.advance(model.num_timesteps, model_of(model, recipe), state, scalars)

    if start.state:
        load_arrays(policy, policy.optimizer, start.state.tensors)
    elif start.rival:
        if isinstance(actor, WhitenedMLP):
            actor.load_plain_layers(start.rival.layers)
        else:
            load_layers(actor, start.rival.layers)
        report({})

    # One rollout and its update at a time, so that the policy is whole whenever it is saved.
    while (steps := model.num_timesteps) < recipe.steps:
        left = 1 - steps / recipe.steps
        model.lr_schedule = ConstantSchedule(recipe.ppo.learning_rate * left)
        if (final := recipe.sb3.final_entropy_weight) is not None:
            model.ent_coef = recipe.ppo.entropy_weight * left + final * (1 - left)
        try:
            with warming_up(actor.parameters(), recipe, steps):
                model.learn(model.n_envs * model.n_steps, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        except ValueError as error:  # Torch refuses to build a distribution from NaN.
            raise (error if isinstance(error, MexitrainError) else Diverged(steps)) from None
        if not all(weights.isfinite().all() for weights in policy.parameters()):
            raise Diverged(steps)
        reward = safe_mean([episode["r"] for episode in model.ep_info_buffer or ()])
        if not report({**model.logger.name_to_value, "rollout/ep_rew_mean": reward}):
            return


def build_model(
    recipe: SB3Recipe, opponents: Bot, device: torch.device, steps_done: int, threads: int = 1
) -> MaskablePPO:
    """Return a new model and its env. `steps_done` seeds them, so that a resumed run gets new deals."""
    settings, ppo = recipe.sb3, recipe.ppo
    env = MexicanTrainVecEnv(
        settings.games,
        opponents=opponents,
        observation=settings.observation,
        on_illegal="raise",
        threads=threads,
        rules=recipe.rules.to_rules(),
    )
    network: dict[str, Any] = {"net_arch": {"pi": recipe.network.hidden, "vf": recipe.network.critic_hidden}}
    if settings.policy == "scorer" and not recipe.network.whiten:
        network["layout"] = env.layout
    model = MaskablePPO(
        ScorerPolicy if settings.policy == "scorer" else "MlpPolicy",
        env,
        policy_kwargs=network,
        rollout_buffer_class=None if settings.observation == "basic" else LegalMovesBuffer,
        learning_rate=ppo.learning_rate,
        n_steps=settings.steps_per_game,
        batch_size=settings.games * settings.steps_per_game // ppo.minibatches,
        n_epochs=ppo.epochs,
        gamma=1.0,
        gae_lambda=ppo.gae_lambda,
        clip_range=ppo.clip_range,
        ent_coef=ppo.entropy_weight,
        max_grad_norm=ppo.max_grad_norm,
        stats_window_size=1000,
        seed=seed_for(recipe.seed, "sb3", steps_done) % 2**32,
        device=device,
    )
    model.num_timesteps = steps_done
    model.set_logger(Logger(None, []))
    env.seed(seed_for(recipe.seed, "deals", steps_done))
    return model


def model_of(model: MaskablePPO, recipe: SB3Recipe) -> Model:
    """Return a copy of the model's actor that a rival file can hold."""
    rules = recipe.rules.to_rules()
    if isinstance(model.policy, ScorerPolicy):
        return model.policy.to_model(rules)
    return model_from_mlp(model.policy.state_dict(), "tanh", rules, recipe.sb3.observation, {})


def _actor_of(model: MaskablePPO) -> nn.Module:
    policy: Any = model.policy
    if isinstance(model.policy, ScorerPolicy):
        return policy.mlp_extractor.scorer
    return nn.Sequential(policy.mlp_extractor.policy_net, policy.action_net)
