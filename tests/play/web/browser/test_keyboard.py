"""Where the focus goes, and which keys are shortcuts."""

import pytest
from playwright.sync_api import expect

from mexitrain_env import Rules

from ..web import game_where
from .driving import (
    HOLD_LONG_TIMERS,
    after,
    must_draw_then_pass,
    on_server,
    press,
    requests_to,
    sit_down,
    step_of,
    with_a_choice,
)

pytestmark = pytest.mark.slow


def assert_focus_is_at_hand(page):
    assert page.evaluate("document.activeElement.matches('.held, #actions button:enabled')")


def test_no_shortcut_fires_in_the_hints_list_and_the_hint_closes_two_ways(page):
    game = game_where(Rules(), lambda game: with_a_choice(game) and game.legal_moves()[0].train == "m")
    sit_down(page, game)
    page.locator(f'[data-tile="{game.legal_moves()[0].tile.high_first()}"]').click()
    page.keyboard.press("h")
    page.get_by_label("Hint from").press("m")
    expect(page.get_by_label("Hint from")).to_have_value("medium")
    for key in "1nsh":
        page.keyboard.press(key)
    expect(page.locator("#hints button").first).to_be_visible()
    assert requests_to(page, "/steps") == 0 and on_server(page).history == game.history
    assert page.locator("dialog[open]").count() == 0

    page.keyboard.press("Escape")
    expect(page.locator("#hint")).to_be_hidden()
    assert_focus_is_at_hand(page)
    press(page, "Hint")
    page.get_by_label("Close the hint").press("Enter")
    expect(page.locator("#hint")).to_be_hidden()
    assert_focus_is_at_hand(page)


def test_the_focus_comes_back_from_a_train_that_was_clicked(page):
    game = game_where(Rules(), with_a_choice)
    sit_down(page, game)
    step = step_of(page)
    page.locator(".held.playable").first.click()
    page.locator(".target .strip").first.click()
    after(page, step)
    assert_focus_is_at_hand(page)


def test_the_focus_stays_at_hand_through_dialogs_and_the_opponents_turns(page):
    sit_down(page, game_where(Rules(), must_draw_then_pass))
    page.evaluate("localStorage['mexitrain.pace'] = 1800")
    page.evaluate(HOLD_LONG_TIMERS)
    for name in ("Menu", "Rules", "Scores"):
        press(page, name)
        page.keyboard.press("Escape")
        expect(page.locator("#actions :focus")).to_have_text("Draw")

    # The answer to the draw replaces the button while a dialog is open.
    page.evaluate(
        "for (const button of ['[data-move]', '[data-do=rules]']) document.querySelector(button).click()"
    )
    expect(page.locator("#actions .primary")).to_have_text("Pass")
    page.keyboard.press("Escape")
    expect(page.locator("#actions :focus")).to_have_text("Pass")

    page.keyboard.press("Enter")
    expect(page.locator("#rack")).to_have_attribute("data-waiting-for", "rival")
    assert_focus_is_at_hand(page)
