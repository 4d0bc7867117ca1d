"""Sample whole episodes through RLlib's PettingZoo adapter and masking module, without starting Ray."""

import numpy as np
from gymnasium import spaces
from pettingzoo.utils import BaseWrapper
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module import MultiRLModuleSpec, RLModuleSpec
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.rllib.examples.rl_modules.classes.action_masking_rlm import ActionMaskingTorchRLModule
from ray.tune import register_env

import mexitrain_env


class ForRLlib(BaseWrapper):
    """RLlib's masking module reads the key "observations", and a float mask."""

    def observation_space(self, agent: str) -> spaces.Space:
        vector = self.env.observation_space(agent)["observation"]
        return spaces.Dict(observations=vector, action_mask=spaces.Box(0, 1, (self.env.layout.actions,)))

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        seen = self.env.observe(agent)
        return {"observations": seen["observation"], "action_mask": seen["action_mask"].astype(np.float32)}


register_env("mexican_train", lambda keywords: PettingZooEnv(ForRLlib(mexitrain_env.env(**keywords))))
shared = RLModuleSpec(ActionMaskingTorchRLModule)
config = (  # RLlib's env check steps unmasked actions, so it is turned off.
    PPOConfig()
    .environment("mexican_train", env_config={"rounds": 2, "on_illegal": "raise"}, disable_env_checking=True)
    .env_runners(num_env_runners=0)
    .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
    .rl_module(rl_module_spec=MultiRLModuleSpec(rl_module_specs={"shared": shared}))
)
episodes = MultiAgentEnvRunner(config).sample(num_episodes=3)
