"""Start `mexitrain train` again and again, kill it at a random moment each time, and print how each ended."""

import importlib
import multiprocessing
import random
import sys
import time
from pathlib import Path

from mexitrain_env.bots.run_folder import list_checkpoints
from mexitrain_env.cli.main import main

KILLS = 6

if __name__ == "__main__":
    for module in (
        "mexitrain_training.launch",
        "mexitrain_training.sb3.trainer",
        "torch._dynamo",
        "scipy.stats",
    ):
        importlib.import_module(module)  # Once, before the forks.
    words, rng = sys.argv[1:], random.Random(0)
    run = Path(words[words.index("--out") + 1])
    for attempt in range(KILLS):
        before = len(list_checkpoints(run))
        process = multiprocessing.get_context("fork").Process(target=main, args=(words,))
        process.start()
        # The first is killed while it starts, and the others while they save after every update.
        while attempt and len(list_checkpoints(run)) == before and process.is_alive():
            time.sleep(0.002)
        time.sleep(rng.uniform(0, 0.03))
        process.kill()
        process.join()
        print(process.exitcode, flush=True)
