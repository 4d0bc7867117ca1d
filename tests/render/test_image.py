import io

import numpy as np
import pytest
from PIL import Image, ImageSequence
from scipy import ndimage

from mexitrain_env import Game, Rules, Tile, View
from mexitrain_env.render.gif import encode_gif
from mexitrain_env.render.image import render_image
from mexitrain_env.render.palette import PIP_COLOURS
from mexitrain_env.render.sprites import domino
from tests.render.test_text import POSITION
from tests.support import TABLES, TABLETOP_TABLES, positions


def spots(pixels, colour):
    return ndimage.label((np.asarray(pixels)[..., :3] == colour).all(axis=-1))[1]


@pytest.mark.parametrize("upright", [False, True])
def test_each_half_has_its_number_of_pips_in_a_colour_of_its_own(upright):
    assert len(set(PIP_COLOURS)) == 19
    for number, colour in enumerate(PIP_COLOURS):
        pixels = np.asarray(domino(Tile(number, 0), 32, upright))
        near, far = np.split(pixels, 2, axis=0 if upright else 1)
        assert (spots(near, colour), spots(far, colour)) == (number, 0)


def test_the_table_shows_the_pips_of_every_tile_that_lies_face_up():
    view = View.from_dict(POSITION)
    others = [Tile.parse(tile) for tile in ["6-0", "6-1", "6-2", "4-4", "2-2", "1-1"]]
    # Halves that show each number from 1 to 6, in the hub, on the trains and in the hands.
    for hands, halves in [(None, [1, 1, 4, 1, 4, 2]), ([view.hand, others], [4, 4, 4, 3, 4, 5])]:
        pixels = render_image(view, hands)
        assert [spots(pixels, PIP_COLOURS[number]) / number for number in range(1, 7)] == halves


@pytest.mark.parametrize("change", [{"open_trains": []}, {"totals": [7, 1]}, {"to_move": 1}])
def test_markers_scores_and_the_mover_show(change):
    assert (render_image(View.from_dict(POSITION)) != render_image(View.from_dict(POSITION | change))).any()


@pytest.mark.parametrize("rules", [*TABLES, TABLETOP_TABLES[-1], Rules(players=2, max_pip=18, hand_size=94)])
def test_the_shape_is_fixed_and_nothing_runs_off_the_edge(rules):
    first = None
    for step, game in enumerate(positions(rules, seed=2)):
        if step % 15 == 0:
            pixels = render_image(game.view(0), [game.hand(seat) for seat in range(rules.players)])
            first = pixels.copy() if first is None else first
            assert (pixels.dtype, pixels.shape) == (np.uint8, first.shape)
            assert (pixels[:, -4:] == first[:, -4:]).all()
            pixels[:] = 0  # It is the caller's own.
    assert (first.shape[0] % 16, first.shape[1] % 16, first.shape[2]) == (0, 0, 3)


@pytest.mark.slow
def test_a_gif_plays_back_the_frames_that_it_was_given():
    views = [game.view(0) for game in positions(Rules(), seed=0)][::10]
    frames = [(render_image(view), 100 + 10 * place) for place, view in enumerate(views)]
    with Image.open(io.BytesIO(encode_gif(frames))) as gif:
        for shown, (pixels, milliseconds) in zip(ImageSequence.Iterator(gif), frames, strict=True):
            assert shown.info["duration"] == milliseconds
            assert abs(np.asarray(shown.convert("RGB"), int) - pixels).max() < 64


def test_a_notebook_shows_a_view_without_the_hidden_tiles_and_a_game_with_them():
    game = Game(Rules(players=2, max_pip=5, hand_size=4), seed=0)
    other = game.resample(0, seed=1)
    with Image.open(io.BytesIO(game.view(0)._repr_png_())) as picture:
        assert picture.format == "PNG" and np.array_equal(picture, render_image(game.view(0)))
    assert game.view(0)._repr_png_() == other.view(0)._repr_png_()
    assert game._repr_png_() != other._repr_png_()
