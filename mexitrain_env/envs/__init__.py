"""The environments: PettingZoo's AEC env, Gymnasium's single and vector envs, and `Batch`."""
