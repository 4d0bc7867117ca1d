"""Record the champion's play as a Minari dataset, with the action masks that offline RL needs."""

import gymnasium
import minari
import numpy as np
from minari.data_collector import EpisodeBuffer

from mexitrain_env import Rules

EPISODES = 1000
DATASET_ID = "mexican_train/champion-v0"  # It is saved under ~/.minari, or under $MINARI_DATASETS_PATH.


def play(env: gymnasium.Env, seed: int) -> EpisodeBuffer:
    observation, info = env.reset(seed=seed)
    observations, masks, actions, rewards, terminations = [observation], [info["action_mask"]], [], [], []
    while not any(terminations):
        actions.append(env.unwrapped.scores("champion").argmax())
        observation, reward, terminated, _, info = env.step(actions[-1])
        observations.append(observation)
        masks.append(info["action_mask"])
        rewards.append(reward)
        terminations.append(terminated)
    return EpisodeBuffer(
        seed=seed,
        observations=np.stack(observations),
        actions=np.array(actions),
        rewards=rewards,
        terminations=terminations,
        truncations=[False] * len(actions),
        infos={"action_mask": np.stack(masks)},  # Row t is the mask that action t was chosen from.
    )


if __name__ == "__main__":
    env = gymnasium.make("mexitrain_env:MexicanTrain-v0", rules=Rules(players=4), on_illegal="raise")
    minari.create_dataset_from_buffers(
        DATASET_ID,
        [play(env, seed) for seed in range(EPISODES)],
        env=env,
        eval_env=env,
        algorithm_name="champion",
        description="Single rounds of Mexican Train, played by the champion against three strategists.",
    )
    dataset = minari.load_dataset(DATASET_ID)
    print(f"{dataset.total_steps:,} steps under {dataset.recover_environment().unwrapped.rules}")
