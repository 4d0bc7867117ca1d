"""Train the selfplay recipe with one part changed at a time, and measure each result on the same deals.

python benchmarks/ablation.py
"""

from __future__ import annotations

import tempfile
from pathlib import Path

from strength import show

from mexitrain_env.evaluation import evaluate
from mexitrain_training.launch import launch
from mexitrain_training.recipe_files import load_recipe

# Only the last checkpoint is saved, so none is picked for its luck.
SHARED = ["steps=3e6", "evaluation.every=1e9", "evaluation.matches=4"]
CHANGES = {
    "none": [],
    "none, with another seed": ["seed=1"],
    "only the 20 planner features": ["network.reads=['planner']"],
    "no hand or hurry features": ["network.without=['hand', 'hurry']"],
    "no features about rivals' tiles": ["network.without=['rivals']"],
    "a critic that sees no hands": ["network.critic_sees_hands=false"],
    "no whitening": ["network.whiten=false"],
    "entropy weight 0.01 throughout": ["ppo.entropy_weight=0.01", "selfplay.final_entropy_weight=0.01"],
    "pure self-play": ["opponents={current=1}"],
}
MATCHES, SEED = 8000, 2


def main() -> None:
    print("| Change | Margin | Matches won |\n| --- | ---: | ---: |")
    for name, overrides in CHANGES.items():
        with tempfile.TemporaryDirectory() as run:
            launch(load_recipe("selfplay", SHARED + overrides), Path(run))
            show(name, evaluate(run, "strategist", matches=MATCHES, seed=SEED))


if __name__ == "__main__":
    main()
