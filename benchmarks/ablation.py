"""Train the selfplay recipe with one part changed at a time, and compare the results over three seeds.

python benchmarks/ablation.py [FOLDER]

Finished runs in FOLDER are kept, so an interrupted benchmark goes on where it stopped.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any

from mexitrain_env.evaluation import Estimate, compare
from mexitrain_training import train

# Only the last checkpoint is saved, so none is picked for its luck.
SHARED = {"steps": 600_000, "evaluation.every": 1e9, "evaluation.matches": 4}
SHARED |= {"ppo.gae_lambda": 0.6, "ppo.minibatches": 16, "selfplay.rounds_per_update": 1024}
SHARED |= {"selfplay.snapshot_every": 50}
CHANGES: dict[str, dict[str, Any]] = {
    "None": {},
    "Only the 20 planner features": {"network.reads": ["planner"]},
    "No features about opponents' tiles": {"network.without": ["rivals"]},
    "A critic that sees no hands": {"network.critic_sees_hands": False},
    "No whitening": {"network.whiten": False},
    "Pure self-play": {"opponents": {"current": 1}},
}
TRAINING_SEEDS = (1, 2, 3)
MATCHES, EVALUATION_SEED = 4000, 2


def trained(folder: Path, change: dict[str, Any], seed: int) -> Path:
    return train("selfplay", f"{folder}-{seed}", SHARED | change | {"seed": seed}, resume=True).best


def in_words(estimate: Estimate) -> str:
    return f"{estimate.value:+.2f} ± {estimate.half_width:.2f}"


def main(folder: str) -> None:
    runs = {
        name: [trained(Path(folder, str(row)), change, seed) for seed in TRAINING_SEEDS]
        for row, (name, change) in enumerate(CHANGES.items())
    }
    result = compare(runs, against="strategist", matches=MATCHES, seed=EVALUATION_SEED)
    print("| Change | Margin | Difference |\n| --- | ---: | ---: |")
    for name in CHANGES:
        difference = "" if name == "None" else in_words(result.difference[name, "None"])
        print(f"| {name} | {in_words(result.margin[name])} | {difference} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", nargs="?", default="runs/ablation", help="where the runs are kept")
    main(parser.parse_args().folder)
