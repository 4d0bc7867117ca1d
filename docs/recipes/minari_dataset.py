"""Record the champion's play as a Minari dataset, with the action masks that offline RL needs."""

import gymnasium
import minari

from mexitrain_env import Rules

EPISODES = 1000
DATASET_ID = "mexican_train/champion-v0"  # It is saved under ~/.minari, or under $MINARI_DATASETS_PATH.


def record(episodes: int = EPISODES, seed: int = 0) -> minari.MinariDataset:
    env = gymnasium.make("mexitrain_env:MexicanTrain-v0", rules=Rules(players=4), on_illegal="raise")
    collector = minari.DataCollector(env, record_infos=True)  # The masks are in the infos.
    for episode in range(episodes):
        collector.reset(seed=seed + episode)
        terminated = False
        while not terminated:
            action = env.unwrapped.scores("champion").argmax()
            _, _, terminated, _, _ = collector.step(action)
    dataset = collector.create_dataset(
        DATASET_ID,
        eval_env=env,
        algorithm_name="champion",
        description="Single rounds of Mexican Train, played by the champion against three strategists.",
    )
    collector.close()
    return dataset


if __name__ == "__main__":
    record()
    dataset = minari.load_dataset(DATASET_ID)
    first = dataset[0]
    masks = first.infos["action_mask"]  # As with the observations, row t is what action t was chosen from.
    print(f"{dataset.total_steps:,} steps. The first episode has masks of shape {masks.shape}.")
    print(dataset.recover_environment().unwrapped.rules)
