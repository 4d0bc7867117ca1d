"""Tune the selfplay recipe with Optuna, which prunes the trials that fall behind."""

import itertools
from pathlib import Path

import optuna

from mexitrain_env.evaluation import evaluate
from mexitrain_training import train

SETTINGS = {"steps": 1e6, "evaluation.every": 250_000, "evaluation.matches": 1000}
TUNING_SEED = 1001  # These deals pick the winner, so report its strength on others.


def sweep(folder: Path, trials: int = 20, settings: dict = SETTINGS) -> optuna.Study:
    def objective(trial: optuna.Trial) -> float:
        def report(_steps: int, metrics: dict[str, float]) -> None:
            if "strength/margin" in metrics:
                # Trials are evaluated at slightly different steps, so count the checkpoints instead.
                trial.report(metrics["strength/margin"], step=next(checkpoints))
                if trial.should_prune():
                    raise optuna.TrialPruned  # The run is saved first.

        checkpoints = itertools.count()
        suggested = {
            "ppo.learning_rate": trial.suggest_float("learning_rate", 3e-4, 3e-2, log=True),
            "ppo.gae_lambda": trial.suggest_float("gae_lambda", 0.3, 1.0),
            "ppo.entropy_weight": trial.suggest_float("entropy_weight", 0.01, 1.0, log=True),
        }
        out = folder / f"trial-{trial.number}"
        result = train("selfplay", out, settings | suggested, callback=report, progress=False)
        return evaluate(result.best, matches=4 * settings["evaluation.matches"], seed=TUNING_SEED).margin

    study = optuna.create_study(
        direction="maximize",
        sampler=optuna.samplers.TPESampler(seed=0),
        pruner=optuna.pruners.MedianPruner(n_startup_trials=2),
    )
    study.optimize(objective, n_trials=trials)
    return study


if __name__ == "__main__":
    print(sweep(Path("runs/sweep")).best_params)
