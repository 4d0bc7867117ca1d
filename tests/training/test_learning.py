import numpy as np
import pytest
import torch
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from mexitrain_env import Rules, env, load_bot
from mexitrain_env.bots.compiled import CompiledBot
from mexitrain_env.bots.model_file import write_model
from mexitrain_env.evaluation import evaluate
from mexitrain_training.export import network_inputs
from mexitrain_training.sb3_trainer import build_model, model_of
from mexitrain_training.selfplay.ppo import ActorCritic
from tests.support import positions
from tests.training.tiny import TINY, recipe_with, train

LONG_ENOUGH = {
    "selfplay": ["steps=40000", "evaluation.every=20000", "selfplay.rounds_per_update=64"],
    "quick": ["steps=24576", "evaluation.every=12288", "sb3.games=128", "ppo.learning_rate=0.01"],
}


@pytest.mark.slow
@pytest.mark.parametrize("recipe", LONG_ENOUGH)
def test_a_short_run_learns_and_leaves_a_whole_run_folder(recipe, tmp_path):
    run = tmp_path / "mon entraînement"
    result = train(recipe, run, *LONG_ENOUGH[recipe])
    assert result.exit_code == 0
    assert "against strategist" in result.stdout
    # Random play scores about -8 here, and greedy play 0.
    assert evaluate(run, "greedy", matches=100, seed=1).margin_ci[0] > 8

    assert recipe_with(run / "config.toml") == recipe_with(recipe, [*TINY[recipe], *LONG_ENOUGH[recipe]])
    assert Image.open(run / "learning-curve.png").width > 500
    events = EventAccumulator(str(run / "tensorboard")).Reload()
    assert {"train/value_loss", "time/steps_per_second", "strength/margin"} <= set(events.Tags()["scalars"])
    assert len(events.Scalars("strength/margin")) == len(list((run / "checkpoints").iterdir())) == 2


@pytest.mark.parametrize("recipe", ["quick", "mlp"])
def test_an_exported_rival_plays_the_moves_of_its_sb3_policy(recipe, tmp_path):
    settings = recipe_with(recipe, TINY[recipe])
    model = build_model(settings, load_bot("strategist"), torch.device("cpu"), 0).learn(512)
    write_model(tmp_path / "rival.safetensors", model_of(model, settings))
    bot, table = load_bot(tmp_path / "rival.safetensors"), env(rounds=2, observation=settings.sb3.observation)
    choices = 0
    for seed in range(3):
        table.reset(seed=seed)
        game = table.unwrapped.game
        while not game.over:
            seen, ranking = table.last()[0], dict(bot.rank(game.view(game.seat)))
            action = model.predict(seen["observation"], action_masks=seen["action_mask"], deterministic=True)[
                0
            ]
            table.step(action)
            played = next(moves for moves in reversed(game.history) if moves)[-1][1]
            assert ranking[played] == pytest.approx(max(ranking.values()), abs=1e-5)
            choices += len(ranking) > 1
    assert choices > 150


def test_an_exported_rival_scores_moves_as_its_whitened_torch_policy_does():
    model = ActorCritic(recipe_with("selfplay", ["network.without=['hurry', 'legal']"]).network)
    views = [game.view(game.seat) for seed in range(3) for game in positions(Rules(), seed)]
    everything = CompiledBot("all", ActorCritic(recipe_with("selfplay").network).to_model(Rules()))
    rows = [torch.tensor(network_inputs(everything, view)) for view in views]
    model.scorer.whiten(torch.cat(rows))
    bot = CompiledBot("exported", model.to_model(Rules()))
    for view, features in zip(views, rows, strict=True):
        ranking = dict(bot.rank(view))
        expected = model.scorer(features).detach().numpy()
        np.testing.assert_allclose([ranking[move] for move in view.legal_moves()], expected, atol=1e-4)
