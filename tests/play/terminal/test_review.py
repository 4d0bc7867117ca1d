import json
import re
from pathlib import Path

import pytest

from mexitrain_env import Game, Rules, load_bot
from mexitrain_env.bots.bot import Advice
from mexitrain_env.play.terminal.replay import scenes_of
from mexitrain_env.play.terminal.review import find_mistakes
from tests.render.test_text import tiles_in

BUDGET = 20_000
ENTRY = r"\d\. Step (\d+): .* chose (\S+)\. Better was (\S+)\.\nLoss: (\S+) ± (\S+) pips\n"


def match(seat_1):
    """A round in which seat 1 moves by this function of its view."""
    game, bot = Game(Rules(players=2, rounds=1), 4), load_bot("strategist")
    while not game.over:
        game.play((seat_1 if game.seat else bot.choose)(game.view(game.seat)))
    return game


def worst_move(view):
    return load_bot("champion").rank(view)[-1][0]


def test_only_losses_beyond_their_error_are_kept_and_the_costliest_comes_first():
    game, calls = match(worst_move), []
    scenes = list(scenes_of(game, seat=1))
    verdicts = iter([(3.0, 1.0), (3.0, 3.5), (9.0, 8.0), (1e-4, 0.0)])

    class Searcher:
        def advise(self, view):
            assert view.seat == view.to_move == 1
            loss, error = next(verdicts, (0.0, 1.0))
            best, *others = [move for move, _ in load_bot("champion").rank(view)]
            return Advice(
                [(best, 0), *((move, -loss) for move in others)], "", [None, *[error] * len(others)]
            )

    mistakes = find_mistakes(scenes, Searcher(), lambda *counts: calls.append(counts))
    assert [(mistake.loss, mistake.error) for mistake in mistakes] == [(9, 8), (3, 1)]
    assert len(calls) >= 4 and calls == [(number + 1, len(calls)) for number in range(len(calls))]


@pytest.mark.slow
def test_each_entry_has_the_searchs_figures_and_a_step_that_opens_its_position(cli):
    game = match(worst_move)
    seating = [{"name": "Bot", "rival": "strategist"}, {"name": "Ana"}]
    Path("game.json").write_text(json.dumps(game.to_record() | {"seating": seating}))
    output = cli("replay", "game.json", "--review", "--budget", BUDGET, "--top", 2)
    entries, scenes = list(re.finditer(ENTRY, output)), list(scenes_of(game, seat=1))
    assert len(entries) == 2 and "Ana (1) chose" in output and "Reviewing decision 1 of" in output
    for entry in entries:
        step, made, better, loss, error = entry.groups()
        view = scenes[int(step)].view
        advice = load_bot(f"grandmaster:budget={BUDGET}").advise(view)
        scores = {str(move): score for move, score in advice.moves}
        assert (made, better) == (str(worst_move(view)), str(advice.moves[0][0]))
        assert float(error) <= float(loss) == round(-scores[made], 1)
        position = output[entry.end() :].split("\n\n")[0]
        assert tiles_in(position) == tiles_in(str(view))
        assert position in cli("replay", "game.json", "--step", step, "--seat", 1)


@pytest.mark.slow
def test_the_searchs_own_moves_are_not_listed(cli):
    match(load_bot(f"grandmaster:budget={BUDGET}").choose).save("game.json")
    output = cli("replay", "game.json", "--review", "--seat", 1, "--budget", BUDGET)
    assert "none was worse" in output and "Step" not in output


def test_a_game_with_no_moves(cli):
    Game(seed=0).save("game.json")
    assert "Seat 0 made 0 decisions" in cli("replay", "game.json", "--review")
