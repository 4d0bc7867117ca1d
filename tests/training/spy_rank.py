"""`mexitrain train` for one rank, which then reports what it dealt, learned and wrote."""

import json
import os
import sys
from pathlib import Path

from mexitrain_env import Rules
from mexitrain_env.cli.main import main
from mexitrain_training.run import Run
from mexitrain_training.selfplay import trainer

models, seeds, saves = [], [], []
build, play, save = trainer.ActorCritic, trainer.play_rounds, Run.save
trainer.ActorCritic = lambda settings: models.append(build(settings)) or models[-1]
trainer.play_rounds = lambda roster, rounds, threads: (
    seeds.append(rounds.seeds.tolist()) or play(roster, rounds, threads)
)
Run.save = lambda *arguments: saves.append(save(*arguments)) or saves[-1]

main(sys.argv[2:], standalone_mode=False)
report = {"weights": models[0].to_rival(Rules()).checksum, "seeds": seeds, "saves": len(saves)}
Path(sys.argv[1], f"rank-{os.environ['RANK']}.json").write_text(json.dumps(report))
