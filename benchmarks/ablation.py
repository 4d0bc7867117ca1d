"""Train the selfplay recipe with one part changed at a time, and compare the results over three seeds.

python benchmarks/ablation.py [FOLDER]

Finished runs in FOLDER are kept, so an interrupted benchmark goes on where it stopped.
"""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

from mexitrain_env.evaluation import compare
from mexitrain_training import train

# Only the last checkpoint is saved, so none is picked for its luck.
SHARED = {"steps": 1e6, "evaluation.every": 1e9, "evaluation.matches": 4}
CHANGES: dict[str, dict[str, Any]] = {
    "None": {},
    "Only the 20 planner features": {"network.reads": ["planner"]},
    "No features about opponents' tiles": {"network.without": ["rivals"]},
    "A critic that sees no hands": {"network.critic_sees_hands": False},
    "No whitening": {"network.whiten": False},
    "An entropy weight of 0.01 throughout": {
        "ppo.entropy_weight": 0.01,
        "selfplay.final_entropy_weight": 0.01,
    },
    "Pure self-play": {"opponents": {"current": 1}},
}
TRAINING_SEEDS = (1, 2, 3)
MATCHES, EVALUATION_SEED = 4000, 2


def main(folder: str = "runs/ablation") -> None:
    runs = {
        name: [
            train(
                "selfplay", Path(folder, f"{row}-{seed}"), SHARED | change | {"seed": seed}, resume=True
            ).best
            for seed in TRAINING_SEEDS
        ]
        for row, (name, change) in enumerate(CHANGES.items())
    }
    result = compare(runs, against="strategist", matches=MATCHES, seed=EVALUATION_SEED)
    print("| Change | Margin | Difference |\n| --- | ---: | ---: |")
    for name in CHANGES:
        difference = (
            "" if name == "None" else "{:+.2f} ({:+.2f} to {:+.2f})".format(*result.difference[name, "None"])
        )
        print(f"| {name} | {'{:+.2f} ({:+.2f} to {:+.2f})'.format(*result.margin[name])} | {difference} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
