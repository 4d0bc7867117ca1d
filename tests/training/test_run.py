"""What a run does from one update to the next."""

import dataclasses

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from mexitrain_env import load_bot
from mexitrain_env.bots.model_file import TrainerState, read_checkpoint, write_model
from mexitrain_env.bots.run_folder import list_checkpoints
from mexitrain_env.evaluation import Estimate, evaluate
from mexitrain_training.selfplay import trainer
from mexitrain_training.selfplay.matchmaking import Matchmaker
from tests.training.tiny import assert_same_state, newest, recipe_with, train

pytestmark = pytest.mark.slow  # Most of these train a network first.


def test_the_rival_is_the_best_checkpoint_and_is_picked_on_deals_of_its_own(tmp_path, monkeypatch):
    margins, seeds = [1.0, 3.0, 2.0], set()

    def rigged(*bots, **settings):
        seeds.add(settings["seed"])
        result = evaluate(*bots, **settings)
        return dataclasses.replace(
            result, overall=result.overall | {"margin": Estimate(margins.pop(0), 0, 4)}
        )

    monkeypatch.setattr("mexitrain_training.run.evaluate", rigged)
    train("selfplay", tmp_path)
    checksums = [load_bot(path).checksum for path in list_checkpoints(tmp_path).values()]
    assert checksums.index(load_bot(tmp_path).checksum) == 1
    assert len(seeds) == 1 and seeds.pop() > 2**32


def test_the_curve_and_the_summary_use_separate_deals_that_depend_on_the_runs_seed(tmp_path, monkeypatch):
    seeds = []

    def spy(*bots, **settings):
        seeds.append(settings["seed"])
        return evaluate(*bots, **settings)

    monkeypatch.setattr("mexitrain_training.run.evaluate", spy)
    monkeypatch.setattr("mexitrain_env.evaluation.evaluate", spy)
    for name, seed in {"a": 0, "b": 1, "a again": 0}.items():
        train("selfplay", tmp_path / name, f"seed={seed}", "steps=1")
    first, second, again = np.array_split(seeds, 3)
    assert len({*first}) == 2 and {*first}.isdisjoint(second) and (first == again).all()


@pytest.mark.parametrize("recipe", ["selfplay", "quick"])
def test_the_learning_rate_falls_in_a_straight_line(recipe, tmp_path, monkeypatch):
    step, rates = torch.optim.Adam.step, []
    monkeypatch.setattr(
        torch.optim.Adam, "step", lambda self: rates.append(self.param_groups[0]["lr"]) or step(self)
    )
    train(recipe, tmp_path, "steps=1500", "evaluation.every=1", "ppo.learning_rate=0.01")
    began_at = [0, *list_checkpoints(tmp_path)][:-1]
    assert list(dict.fromkeys(rates)) == pytest.approx([0.01 * (1 - steps / 1500) for steps in began_at])


def test_self_play_whitens_takes_snapshots_and_moves_its_entropy_weight(tmp_path, monkeypatch):
    loss, weights = trainer.ppo_loss, []
    monkeypatch.setattr(trainer, "ppo_loss", lambda *given: weights.append(given[-1]) or loss(*given))
    train("selfplay", tmp_path, "steps=3000", "evaluation.every=1", "selfplay.overlap=false")
    checkpoints, tensors = list_checkpoints(tmp_path), newest(tmp_path)[1].tensors
    began_at = [0, *checkpoints][:-1]
    assert list(dict.fromkeys(weights)) == pytest.approx(np.interp(began_at, [0, 3000], [0.3, 0.04]))
    assert tensors["model.scorer.mean"].any() and tensors["model.critic.mean"].any()
    after_two_updates = read_checkpoint(checkpoints[began_at[2]])[0]
    np.testing.assert_equal(tensors["snapshots.1.layers.0.weight"], after_two_updates.layers[0][0])


def test_the_sb3_trainer_moves_its_entropy_weight(tmp_path, monkeypatch):
    update, weights = MaskablePPO.train, []
    monkeypatch.setattr(MaskablePPO, "train", lambda self: weights.append(self.ent_coef) or update(self))
    train("quick", tmp_path, "steps=1024", "ppo.entropy_weight=0.5", "sb3.final_entropy_weight=0.1")
    assert weights == pytest.approx([0.5, 0.4, 0.3, 0.2])


@pytest.mark.parametrize("overlap", ["true", "false"])
def test_self_play_learns_the_same_weights_on_any_number_of_threads(overlap, tmp_path):
    for threads in (1, 3):
        train("selfplay", tmp_path / str(threads), f"threads={threads}", f"selfplay.overlap={overlap}")
    assert_same_state(tmp_path / "1", tmp_path / "3")


def test_varied_tables_take_their_share_of_the_rounds():
    recipe = recipe_with("medium", ["selfplay.varied_tables=0.3", "rules.hand_size=3"])
    tables = Matchmaker(recipe, []).draw_rounds(4000, seed=0).tables
    assert (tables["hand_size"] != 3).mean() == pytest.approx(0.3, abs=0.03)


def test_tensorboard_drops_what_was_logged_after_the_checkpoint_that_a_run_resumes_from(tmp_path):
    train("selfplay", tmp_path)
    for path in list(list_checkpoints(tmp_path).values())[1:]:
        path.unlink()
    train("selfplay", tmp_path, "--resume")
    events = EventAccumulator(str(tmp_path / "tensorboard")).Reload()
    assert [event.step for event in events.Scalars("strength/margin")] == list(list_checkpoints(tmp_path))


def test_a_checkpoint_that_cannot_be_resumed_from_is_named(tmp_path):
    train("selfplay", tmp_path, "steps=1")
    (path,), (rival, state) = list_checkpoints(tmp_path).values(), newest(tmp_path)
    newer = TrainerState(state.values | {"version": 2}, state.tensors)
    for spoil, said in [
        (lambda: path.write_bytes(path.read_bytes()[:-9]), "Move it away"),
        (lambda: write_model(path, rival), "without the trainer's state"),
        (lambda: write_model(path, rival, newer), "a newer release"),
    ]:
        spoil()
        refusal = train("selfplay", tmp_path, "--resume").stderr
        assert path.name in refusal and said in refusal
