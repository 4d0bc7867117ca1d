"""The page explains the rules, the rivals, a hint, and why a tile will not go."""

from playwright.sync_api import expect

from mexitrain_env import Rules, load_bot
from mexitrain_env.core.declarations import RULES, SWITCHES

from ..web import Thoughtful, game_where
from .driving import after, labels, on_server, press, restart_with, sit_down, with_a_choice


def test_the_rules_come_from_their_declaration(page, seeded):
    assert labels(page, "#house-rules input", "name") == list(SWITCHES)
    page.get_by_text("How strong is each?").click()
    expect(page.locator("#setup .ladder")).to_contain_text("Wins 41%")

    page.get_by_label("Free doubles").check()
    page.get_by_label("Strict doubles").check()
    press(page, "Deal")
    expect(page.locator("#setup-error")).to_contain_text("free_doubles")
    expect(page.locator("#setup-error")).to_contain_text("strict_doubles")

    press(page, "Tabletop")
    press(page, "Deal")
    after(page, None)
    game = on_server(page)
    assert game.rules == Rules.tabletop()
    layer = ["You", "Easy", "Medium", "Champion"][game.view(0).engine_laid_by]
    expect(page.locator("#layer")).to_have_text(f"{layer} laid the engine.")
    press(page, "Rules")
    assert page.locator("#rules dd").all_text_contents() == [RULES[name].help for name in game.rules.switches]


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

    press(page, "Hint")
    expect(page.locator("#hint")).to_contain_text("not a chance of winning")
    ranking = [str(move) for move, _ in load_bot("champion").rank(game.view(0))]
    assert labels(page, "#hints button", "data-move") == ranking
    page.locator("#adviser").select_option("sage")
    expect(page.locator("#hint p")).to_have_text(
        "Pips against the best. The ± gives a 95% interval. Easy has no 9."
    )
    assert page.locator("#hints b").all_text_contents()[:2] == ["0.0", "-1.0 ± 0.5"]
