"""Games recorded by another program, move for move."""

import json

import pytest

from mexitrain_env import Game, Rules, Tile
from tests.core.reference import Match
from tests.support import DATA

GAMES = {
    f"{name}:{number}": json.loads(line)
    for name in ("conformance", "conformance-tabletop")
    for number, line in enumerate((DATA / f"{name}.jsonl").read_text().splitlines(), 1)
}
every_game = pytest.mark.parametrize("recorded", GAMES.values(), ids=GAMES)


@every_game
def test_the_engine_plays_the_recorded_game(recorded):
    game = Game(Rules(**recorded["rules"]), deals=recorded["deals"])
    for seat, move, legal in recorded["steps"]:
        assert (game.seat, sorted(map(str, game.legal_moves()))) == (seat, legal.split())
        game.play(move)
    assert game.over
    assert game.scores == recorded["scores"]


@every_game
def test_the_reference_engine_plays_it_too(recorded):
    deals = [[Tile.parse(tile).high_first() for tile in deal] for deal in recorded["deals"]]
    match = Match(Rules(**recorded["rules"]), deals)
    for seat, move, legal in recorded["steps"]:
        assert (match.seat, match.legal) == (seat, legal.split())
        match.play(move)
    assert match.over
    assert match.scores == recorded["scores"]
