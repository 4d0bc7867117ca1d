"""sb3-contrib's MaskablePPO, driven by a recipe. A step is one decision of the learner that had a choice."""

from __future__ import annotations

import threading
from typing import Any

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import safe_mean

from mexitrain_env.bots.rival import Rival
from mexitrain_env.bots.rival_file import TrainerState
from mexitrain_env.errors import MexitrainError

from ..recipe import SB3Recipe
from ..run import Run
from ..seeds import seed_for
from ..torch_state import diverged, load_arrays, state_arrays
from .policy import ScorerPolicy
from .vec_env import MexicanTrainVecEnv
from .zip_file import rival_from_mlp


def train(
    recipe: SB3Recipe, state: TrainerState | None, run: Run, device: torch.device, stop: threading.Event
) -> int:
    """Train until the recipe's steps or a stop, and return the steps."""
    model = build_model(recipe, device, state.values["steps"] if state else 0)
    policy = model.policy
    if state:
        load_arrays(policy, policy.optimizer, state.tensors)
    stopping = False
    while model.num_timesteps < recipe.steps and not stopping:
        # One rollout and its update at a time, so that the policy is whole whenever it is saved.
        steps = model.num_timesteps
        try:
            model.learn(model.n_envs * model.n_steps, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        except ValueError as error:  # Torch refuses to build a distribution from NaN.
            raise (error if isinstance(error, MexitrainError) else diverged(steps)) from None
        if not all(weights.isfinite().all() for weights in policy.parameters()):
            raise diverged(steps)
        reward = safe_mean([episode["r"] for episode in model.ep_info_buffer or ()])
        run.log(model.num_timesteps, {**model.logger.name_to_value, "rollout/ep_rew_mean": reward})
        stopping = stop.is_set()
        if run.checkpoint_due or stopping:
            run.save(rival_of(model, recipe), TrainerState({}, state_arrays(policy, policy.optimizer)))
    return model.num_timesteps


def build_model(recipe: SB3Recipe, device: torch.device, steps_done: int) -> MaskablePPO:
    settings, ppo = recipe.sb3, recipe.ppo
    env = MexicanTrainVecEnv(
        settings.games,
        opponents=settings.opponents,
        observation=settings.observation,
        on_illegal="raise",
        threads=recipe.threads,
        **recipe.rules.model_dump(),
    )
    network: dict[str, Any] = {"net_arch": {"pi": recipe.network.hidden, "vf": recipe.network.critic_hidden}}
    model = MaskablePPO(
        ScorerPolicy if settings.policy == "scorer" else "MlpPolicy",
        env,
        policy_kwargs=network | ({"layout": env.layout} if settings.policy == "scorer" else {}),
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
    # SB3's own progress starts again with every call to learn().
    rollout = settings.games * settings.steps_per_game
    model.lr_schedule = lambda _: ppo.learning_rate * (1 - (model.num_timesteps - rollout) / recipe.steps)
    model.num_timesteps = steps_done
    model.set_logger(Logger(None, []))
    env.seed(seed_for(recipe.seed, "deals", steps_done))
    return model


def rival_of(model: MaskablePPO, recipe: SB3Recipe) -> Rival:
    rules = recipe.rules.to_rules()
    if isinstance(model.policy, ScorerPolicy):
        return model.policy.to_rival(rules)
    return rival_from_mlp(model.policy.state_dict(), "tanh", rules, recipe.sb3.observation, {})
