"""sb3-contrib's MaskablePPO, driven by a recipe. A step is one decision of the learner that had a choice."""

from __future__ import annotations

from typing import Any

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import safe_mean
from torch import nn

from mexitrain_env.bots.bot import Bot
from mexitrain_env.bots.model import Model
from mexitrain_env.bots.model_file import TrainerState
from mexitrain_env.errors import MexitrainError

from ..fine_tuning import warming_up
from ..recipe import SB3Recipe
from ..run import Run
from ..run_folder import Start
from ..seeds import seed_for
from ..torch_state import diverged, load_arrays, load_layers, state_arrays
from .policy import ScorerPolicy
from .vec_env import MexicanTrainVecEnv
from .zip_file import rival_from_mlp


def train(recipe: SB3Recipe, opponents: Bot, start: Start, run: Run, device: torch.device) -> None:
    """Train until the recipe's steps."""
    model = build_model(recipe, opponents, device, start.state.values["steps"] if start.state else 0)
    policy, actor = model.policy, _actor_of(model)

    def report(scalars: dict[str, float]) -> None:
        state = TrainerState({}, state_arrays(policy, policy.optimizer))
        run.advance(model.num_timesteps, rival_of(model, recipe), state, scalars)

    if start.state:
        load_arrays(policy, policy.optimizer, start.state.tensors)
    elif start.rival:
        load_layers(actor, start.rival.layers)
        report({})
    while model.num_timesteps < recipe.steps:
        # One rollout and its update at a time, so that the policy is whole whenever it is saved.
        steps = model.num_timesteps
        try:
            with warming_up(actor.parameters(), recipe, steps):
                model.learn(model.n_envs * model.n_steps, log_interval=None, reset_num_timesteps=False)  # type: ignore[arg-type]
        except ValueError as error:  # Torch refuses to build a distribution from NaN.
            raise (error if isinstance(error, MexitrainError) else diverged(steps)) from None
        if not all(weights.isfinite().all() for weights in policy.parameters()):
            raise diverged(steps)
        reward = safe_mean([episode["r"] for episode in model.ep_info_buffer or ()])
        report({**model.logger.name_to_value, "rollout/ep_rew_mean": reward})


def build_model(recipe: SB3Recipe, opponents: Bot, device: torch.device, steps_done: int) -> MaskablePPO:
    settings, ppo = recipe.sb3, recipe.ppo
    env = MexicanTrainVecEnv(
        settings.games,
        opponents=opponents,
        observation=settings.observation,
        on_illegal="raise",
        threads=recipe.threads,
        rules=recipe.rules.to_rules(),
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


def _actor_of(model: MaskablePPO) -> nn.Module:
    """The part of the policy that becomes the rival."""
    policy: Any = model.policy
    if isinstance(model.policy, ScorerPolicy):
        return policy.mlp_extractor.scorer
    return nn.Sequential(policy.mlp_extractor.policy_net, policy.action_net)


def rival_of(model: MaskablePPO, recipe: SB3Recipe) -> Model:
    rules = recipe.rules.to_rules()
    if isinstance(model.policy, ScorerPolicy):
        return model.policy.to_rival(rules)
    return rival_from_mlp(model.policy.state_dict(), "tanh", rules, recipe.sb3.observation, {})
