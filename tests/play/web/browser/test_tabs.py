"""Several tabs, a server that goes away, and records that bring their opponents back."""

import json

import pytest
from playwright.sync_api import expect

from mexitrain_env import Rules, load_bot

from ..web import Faulty, game_where, seated
from .driving import (
    AWAITS_PERSON,
    HOLD_LONG_TIMERS,
    after,
    assert_shows,
    choose_file,
    download,
    must_draw_then_pass,
    on_server,
    own_moves,
    press,
    restart_with,
    sit_down,
    step_of,
)

pytestmark = pytest.mark.slow


@pytest.fixture
def game(page):
    game = game_where(Rules(), must_draw_then_pass)
    sit_down(page, game)
    return game


def test_a_stale_tab_catches_up_and_acts_only_on_the_match_that_it_shows(page, game):
    stale = page.context.new_page()
    stale.goto("/")
    expect(stale.locator("#actions .primary")).to_have_text("Draw")
    press(page, "Draw")
    expect(page.locator("#actions .primary")).to_have_text("Pass")
    press(stale, "Draw")
    expect(stale.locator("#notice")).to_contain_text("moved on in another tab, so this move was not made")
    game.play("draw")
    assert_shows(stale, game)

    other = game_where(Rules(players=3), must_draw_then_pass)
    sit_down(page, other)
    press(stale, "Pass")
    expect(stale.locator("#notice")).to_be_hidden()
    assert own_moves(on_server(stale)) == [*own_moves(game), "pass"]

    page.reload()
    press(page, "Draw")
    expect(page.locator("#actions .primary")).to_have_text("Pass")
    assert own_moves(on_server(page)) == [*own_moves(other), "draw"]


def test_a_lost_answer_is_not_blamed_on_another_tab(page, game):
    def lose_the_answer(route):
        route.fetch()
        route.abort()

    page.evaluate(HOLD_LONG_TIMERS)
    page.route("**/steps*", lose_the_answer, times=1)
    press(page, "Draw")
    expect(page.locator("#notice")).to_contain_text("does not answer")
    press(page, "Draw")
    expect(page.locator("#notice")).to_contain_text("Your last move had already reached the server")
    assert own_moves(on_server(page)) == [*own_moves(game), "draw"]


def test_the_notice_of_silence_goes_when_the_server_is_back(page, game):
    page.route("**/steps*", lambda route: route.abort(), times=1)
    press(page, "Draw")
    expect(page.locator("#notice")).to_contain_text("does not answer")
    expect(page.locator("#notice")).to_be_hidden()
    assert_shows(page, game)


def test_a_record_brings_back_its_seating_or_asks_for_a_rival_that_is_gone(page, host, seeded):
    restart_with(page, host, mine=load_bot("medium"))
    page.get_by_label("Your name").fill("Ana")
    for seat, rival in ((2, "greedy"), (3, "mine"), (4, "greedy")):
        page.get_by_label(f"Rival in seat {seat}").select_option(rival)
    press(page, "Deal")
    after(page, None)
    press(page, "Menu")
    press(page, "Download the record")
    record = download(page, "Download anyway")

    restart_with(page, host)
    choose_file(page, json.dumps(record).encode())
    expect(page.locator("#rivals")).to_contain_text("The rival 'mine' is not on offer")
    page.get_by_label("Who plays seat 3").select_option("easy")
    press(page, "Seat them")
    press(page, "Play on")
    expect(page.locator(AWAITS_PERSON)).to_be_attached()
    assert page.locator(".plate .name").all_text_contents() == [
        "Ana",
        "Greedy A",
        "Easy",
        "Greedy B",
        "Mexican",
    ]


def test_the_person_keeps_a_seat_from_the_terminal_and_can_replace_a_rival_that_fails(page, host):
    host.restart(mine=Faulty("raises"))
    game = game_where(Rules(players=2), lambda game: game.seat == 0 and len(game.history[0]) > 8)
    choose_file(page, json.dumps(seated(game, "mine", None)).encode())
    press(page, "Play on")
    expect(page.locator("#notice")).to_contain_text("The rival mine raised FileNotFoundError")
    step = step_of(page)
    press(page, "Change rivals")
    page.get_by_label("Who plays seat 1").select_option("greedy")
    press(page, "Seat them")
    after(page, step)
    now = on_server(page)
    assert now.history[0][:step] == game.history[0] and now.seat == 1
    assert_shows(page, now, seat=1)
