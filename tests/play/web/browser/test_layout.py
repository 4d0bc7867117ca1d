"""Whatever a turn needs is in sight, on a low laptop and on a phone either way up."""

import json
import re

import pytest
from playwright.sync_api import expect

from mexitrain_env import Game, Rules

from ..web import Faulty, game_where, seated
from .driving import assert_shows, choose_file, must_draw_then_pass, press, sit_down

pytestmark = pytest.mark.slow

SCREENS = [(1366, 657), (844, 390), (390, 844)]
CROWDED = Rules(players=8, max_pip=18, hand_size=22)

# Each must be what a tap near its top and its foot would hit. Disabled ends let a tap through to their track.
OUT_OF_SIGHT = """selector => {
    const all = [...document.querySelectorAll(selector)].filter((one) => one.checkVisibility());
    const isHit = (one, share) => {
        const box = one.getBoundingClientRect();
        const hit = document.elementFromPoint(box.x + box.width * share, box.y + box.height * share);
        return one.contains(hit) || (one.disabled && hit === one.parentNode);
    };
    const hidden = all.filter((one) => !isHit(one, 0.15) || !isHit(one, 0.85));
    return all.length ? hidden.map((one) => one.outerHTML) : null;
}"""
BOXES = "all => all.map((one) => one.getBoundingClientRect().toJSON())"
DIALOGS = ["summary", "scores", "log", "rules", "rivals", "menu", "matches", "setup"]
DIALOGS_WITH_HIDDEN_PARTS = f"""{DIALOGS}.filter((id) => {{
    document.querySelector("dialog[open]").close();
    document.querySelector(`[data-do="${{id}}"]`).click();
    return ({OUT_OF_SIGHT})(`#${{id}} :is(h2, .buttons button)`)?.length !== 0;
}})"""


def on_each_screen(page, screens=SCREENS):
    for width, height in screens:
        page.set_viewport_size({"width": width, "height": height})
        page.evaluate("new Promise(requestAnimationFrame)")
        assert page.evaluate("[document.documentElement.scrollWidth, scrollY]") == [width, 0]
        yield width, height


def assert_in_sight(page, *selectors):
    for selector in selectors:
        assert page.evaluate(OUT_OF_SIGHT, selector) == [], (page.viewport_size, selector)


def test_the_ends_the_hand_and_the_buttons_are_in_sight_together(page):
    def crowded(game):
        return must_draw_then_pass(game) and len(game.hand(0)) >= 20 and len(game.history[-1]) > 12

    game = game_where(CROWDED, crowded)
    sit_down(page, game)
    assert_shows(page, game)
    for _ in on_each_screen(page):
        assert_in_sight(page, ".end", ".held", "#actions button", "#prompt", "#hub", ".bar button")
        sides = page.locator(".strip .half, .held .half").evaluate_all(
            "all => all.map(one => one.offsetWidth)"
        )
        assert min(sides) >= 24
    press(page, "Hint")
    expect(page.locator("#hints button")).to_be_visible()
    for _ in on_each_screen(page):
        assert_in_sight(page, ".end", ".held", "#actions button", "#hints button", "#hint p")


def test_a_long_train_shows_its_double_and_unfolds(page):
    def must_cover(game):
        view = game.view(0)
        return game.seat == 0 and view.pending_double == "m" and len(view.trains["m"]) > 10

    page.set_viewport_size({"width": 360, "height": 640})
    game = game_where(CROWDED, must_cover)
    sit_down(page, game)
    expect(page.locator("#prompt")).to_contain_text(f"Cover the double {game.view(0).ends['m']}")
    assert_in_sight(page, ".pending .cover", ".pending .end", ".pending .strip .tile:last-child", "#actions")
    first = page.locator(".pending .strip .tile").first
    expect(first).not_to_be_in_viewport()
    page.get_by_role("button", name=re.compile("Show the whole train")).last.click()
    assert 0 < first.bounding_box()["x"] < 200


def test_the_stepper_keeps_its_place_and_every_dialog_its_buttons(page):
    game = game_where(Rules(players=8, max_pip=9, rounds=1), lambda game: game.over)
    choose_file(page, json.dumps(game.to_record()).encode())
    last = len(game.history[0])
    expect(page.locator("#prompt b")).to_have_text(f"Step {last} of {last}")
    for _ in on_each_screen(page):
        places = []
        for key, step in (("Home", 0), ("ArrowRight", 1), ("End", last)):
            page.keyboard.press(key)
            expect(page.locator("#prompt b")).to_have_text(f"Step {step} of {last}")
            places.append(page.locator("#stepper button").evaluate_all(BOXES))
        assert places[0] == places[1] == places[2]
        assert_in_sight(page, "#stepper button")
    page.evaluate("for (const _ of Array(5)) document.querySelector('[data-seek=back]').click()")
    expect(page.locator("#prompt b")).to_have_text(f"Step {last - 5} of {last}")

    press(page, "Done")
    expect(page.locator("#summary")).to_be_visible()
    for _ in on_each_screen(page):
        assert page.evaluate(DIALOGS_WITH_HIDDEN_PARTS) == []


def test_a_notice_covers_nothing_and_closes(page, host):
    host.restart(mine=Faulty("raises"))
    game = game_where(Rules(), lambda game: game.seat == 1 and len(game.history[0]) > 8)
    choose_file(page, json.dumps(seated(game, None, "mine", "easy", "easy")).encode())
    press(page, "Play on")
    expect(page.locator("#notice")).to_contain_text("The match is kept")
    for _ in on_each_screen(page):
        assert_in_sight(page, ".plate", ".end", ".held", ".bar button", "#notice p", "#notice button")
    page.get_by_label("Close this notice").click()
    expect(page.locator("#notice")).to_be_hidden()


def test_a_large_hand_takes_the_room_that_the_trains_can_spare(page):
    page.set_viewport_size({"width": 1366, "height": 657})
    for players, tiles, least in ((2, 45, 34), (4, 47, 34), (2, 90, 26)):
        sit_down(page, Game(Rules(players=players, max_pip=18, hand_size=tiles), 0))
        expect(page.locator(".held")).to_have_count(tiles)
        assert_in_sight(page, ".end", ".held", "#hub")
        assert page.locator(".held .half").first.bounding_box()["width"] >= least


def test_eight_hands_are_shown_whole_and_so_are_the_summary_and_the_totals(page):
    game = game_where(Rules(players=8, max_pip=18, hand_size=20, rounds=9), lambda game: game.over)
    page.set_viewport_size({"width": 1366, "height": 657})
    choose_file(page, json.dumps(game.to_record()).encode())
    page.get_by_label("First step").click()
    expect(page.locator(".shown .tile")).to_have_count(7 * 20)
    assert_in_sight(page, ".shown .tile", ".end")
    press(page, "Done")
    expect(page.locator("#summary")).to_be_visible()
    for _ in on_each_screen(page, SCREENS[:2]):
        assert_in_sight(page, "#summary .total", "#summary .tile")
    press(page, "Score sheet")
    assert_in_sight(page, "#scores tfoot td", "#scores thead th", "#scores .now td")
