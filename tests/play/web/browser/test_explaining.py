"""The page explains the rules, the rivals, a hint, and why a tile will not go."""

import pytest
from playwright.sync_api import expect

from mexitrain_env import Rules, load_bot
from mexitrain_env.game.rules import RULES, SWITCHES

from ..web import Thoughtful, game_where
from .driving import (
    after,
    click_on,
    labels,
    on_server,
    own_moves,
    press,
    restart_with,
    sit_down,
    with_a_choice,
)

pytestmark = pytest.mark.slow


def test_the_rules_come_from_their_declaration(page, seeded):
    assert labels(page, "#house-rules input", "name") == list(SWITCHES)
    page.get_by_text("How strong is each?").click()
    expect(page.locator("#setup .ladder")).to_contain_text("Wins 41%")

    press(page, "Tabletop")
    press(page, "Deal")
    after(page, None)
    game = on_server(page)
    assert game.rules == Rules.tabletop()
    layer = ["You", "Easy", "Medium", "Champion"][game.view(0).engine_laid_by]
    expect(page.locator("#layer")).to_have_text(f"{layer} laid the engine.")
    press(page, "Rules")
    extra = page.locator("#extra-rules dd").all_text_contents()
    assert extra == [RULES[name].help for name in game.rules.switches]
    for words in ("If you can play, you must", "A round ends when", "Blocked means", "A double is dead if"):
        expect(page.locator("#rules")).to_contain_text(words)


def test_the_form_speaks_in_its_own_labels_and_conflicting_rules_disable_each_other(page):
    free, strict = (page.get_by_label(title, exact=True) for title in ("Free doubles", "Strict doubles"))
    for on, off, title in ((free, strict, "Free doubles"), (strict, free, "Strict doubles")):
        on.check()
        expect(off).to_be_disabled()
        expect(page.locator("#house-rules")).to_contain_text(f"Not with {title}.")
        on.uncheck()
        expect(off).to_be_enabled()

    error = page.locator("#setup-error")
    page.get_by_label("Tiles each").fill("40")
    press(page, "Deal")
    expect(error).to_have_text(
        "Tiles each needs a whole number from 1 to 22 for 4 players with a double-12 set."
    )
    page.get_by_label("Players").select_option("2")
    expect(error).to_be_hidden()

    page.get_by_label("Players").select_option("6")
    page.get_by_label("Set").select_option("2")
    press(page, "Deal")
    expect(error).to_contain_text("too few tiles")
    page.get_by_label("Players").select_option("2")
    expect(error).to_contain_text("from 1 to 2")
    page.get_by_label("Tiles each").fill("2")
    page.get_by_label("Quick match").check()
    press(page, "Deal")
    after(page, None)
    assert on_server(page).rules == Rules(players=2, max_pip=2, hand_size=2, rounds=3)


def test_the_form_starts_from_the_rules_that_a_served_bot_records(page, host, seeded):
    def trained_under(rules):
        bot = load_bot("greedy")
        bot.recorded_rules = rules
        return bot

    rules = Rules(players=3, max_pip=9, rounds=2, knock=True)
    host.restart(mine=trained_under(rules))
    page.reload()
    expect(page.locator("#recorded")).to_have_text("These are the rules that mine was trained under.")
    press(page, "Deal")
    after(page, None)
    assert on_server(page).rules == rules

    host.restart(mine=trained_under(rules), other=trained_under(Rules(players=5)))
    page.reload()
    after(page, None)
    press(page, "New match")
    expect(page.get_by_label("Players")).to_have_value("4")
    expect(page.locator("#recorded button")).to_have_count(2)
    press(page, "Use its rules")
    expect(page.get_by_label("Players")).to_have_value("5")


def test_the_draw_for_the_engine_and_the_first_turn_are_told(page):
    def drew_and_waited(game):
        return game.seat == 0 and game.history[0] and not own_moves(game) and len(game.hand(0)) > 16

    game = game_where(
        Rules.tabletop(), lambda game: drew_and_waited(game) and not game.view(0).pending_double
    )
    sit_down(page, game)
    drew = f"{len(game.hand(0)) - 15} tiles"
    expect(page.locator("#prompt")).to_contain_text(f"so the players drew for it: you drew {drew}.")
    expect(page.locator("#prompt")).to_contain_text("In your first turn, only your own train counts.")
    expect(page.locator("aside .log li").last).to_contain_text(f"You drew {drew}")
    expect(page.locator("aside .log li")).to_have_count(len(game.history[0]) + 1)

    def chain_has_ended(game):
        return game.seat == 0 and game.view(0).phase == "chain" and len(game.legal_moves()) == 1

    sit_down(page, game_where(Rules.tabletop(), chain_has_ended))
    expect(page.locator("#prompt")).to_contain_text("Only your own train counts. Nothing more fits there.")


def test_a_dead_double_a_blocked_round_and_the_double_blank_are_told(page):
    def stuck(game):
        view = game.view(0)
        if game.seat != 0 or game.over or view.pending_double is None:
            return False
        laid = [tile for tiles in view.trains.values() for tile in tiles]
        holds_blank = any((0, 0) in game.hand(seat) for seat in range(3))
        return holds_blank and sum(view.ends[view.pending_double] in tile for tile in laid) == 7

    rules = Rules(players=3, max_pip=6, rounds=1, strict_doubles=True, double_blank_50=True)
    sit_down(page, game_where(rules, stuck))
    expect(page.locator("#prompt b")).to_contain_text("is dead")
    expect(page.locator(".cover")).to_have_text("Dead double")
    expect(page.locator("aside .log")).to_contain_text("a dead double that nobody can cover")
    step, waiting_for = after(page, None)
    while waiting_for == "person":
        click_on(page, "#actions .primary")
        step, waiting_for = after(page, step)
    expect(page.locator("#summary .why")).to_have_text("The boneyard is empty, and nobody can play.")
    expect(page.locator('#summary li:has([aria-label="0-0"])')).to_contain_text("The double blank counts 50.")
    press(page, "Score sheet")
    expect(page.locator("#scores").get_by_text("the double blank counts 50")).to_be_visible()


def test_a_tapped_tile_says_why_it_will_not_go_and_a_hint_what_it_means(page, host):
    def stopped_by_a_closed_train(game):
        view = game.view(0)
        fitting = {move.tile.high_first() for move in view.legal_moves() if move.tile}
        matching = [tile for tile in view.hand if tile not in fitting and view.ends[1] in tile]
        return with_a_choice(game) and view.pending_double is None and matching

    restart_with(page, host, sage=Thoughtful())
    game = game_where(Rules(), stopped_by_a_closed_train)
    sit_down(page, game)
    tile = stopped_by_a_closed_train(game)[0]
    page.locator(f'[data-tile="{tile}"]').click()
    expect(page.locator("#prompt b")).to_have_text(f"The {tile} cannot be played")
    expect(page.locator("#prompt")).to_contain_text("Easy's train is closed.")
    page.locator(".held.playable").first.click()
    page.locator('[data-train="1"] .track').click()
    expect(page.locator("#prompt")).to_contain_text("cannot go there Easy's train is closed.")

    page.keyboard.press("Escape")
    for dragged, verdict in ((tile, "cannot be played"), (game.legal_moves()[0].tile, "cannot go there")):
        page.drag_and_drop(f'[data-tile="{dragged.high_first()}"]', '[data-train="1"] .track')
        expect(page.locator("#prompt")).to_contain_text(f"{verdict} Easy's train is closed.")

    press(page, "Hint")
    expect(page.locator("#hint")).to_contain_text("not a chance of winning")
    ranking = [str(move) for move, _ in load_bot("champion").rank(game.view(0))]
    assert labels(page, "#hints button", "data-move") == ranking
    page.locator("#adviser").select_option("sage")
    expect(page.locator("#hint .belief")).to_have_text("Easy has no 9.")
    assert page.locator("#hints b").all_text_contents()[:2] == ["best", "about 1 pip worse"]
