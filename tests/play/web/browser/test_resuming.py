"""Matches outlive the server and the tab, and a browser can list, resume and delete its own."""

import errno
import json
import os

import pytest
from playwright.sync_api import expect

from mexitrain_env import Rules, load_bot

from ..web import game_where, seated
from .driving import (
    AWAITS_PERSON,
    after,
    assert_shows,
    choose_file,
    key_of,
    labels,
    must_draw_then_pass,
    press,
    sit_down,
)

pytestmark = pytest.mark.slow

SMALL = Rules(players=2, max_pip=6)


def arrange(page):
    page.locator(".held").first.focus()
    for key in ("Shift+ArrowRight", "f"):
        page.keyboard.press(key)
    return labels(page, ".held .tile")


def open_list(page):
    press(page, "Menu")
    press(page, "Unfinished matches")


def test_the_tab_goes_on_after_a_restart_with_the_same_seat_and_hand(page, host):
    game = game_where(Rules(players=3), lambda game: game.round == 2 and game.seat == 1 and game.history[2])
    choose_file(page, json.dumps(seated(game, "greedy", None, "champion")).encode())
    press(page, "Play on")
    step, _ = after(page, None)
    arranged = arrange(page)
    host.stop()
    press(page, "Hint")
    expect(page.locator("#notice")).to_contain_text("does not answer")
    host.start()
    expect(page.locator("#notice")).to_be_hidden()

    new_tab = page.context.new_page()
    new_tab.goto("/")
    for tab in (page, new_tab):
        assert after(tab, None) == [step, "person"]
        assert_shows(tab, game, seat=1)
        assert labels(tab, ".held .tile") == arranged
        assert tab.locator(".plate .name").all_text_contents() == ["greedy", "You", "champion", "Mexican"]


def test_a_new_match_keeps_the_last_which_can_be_resumed_or_deleted(page, host):
    game = game_where(Rules(), must_draw_then_pass)
    sit_down(page, game)
    arranged, first = arrange(page), key_of(page)
    press(page, "New match")
    expect(page.locator("#kept")).to_contain_text("Unfinished matches (1)")
    page.get_by_label("Players").select_option("2")
    press(page, "Deal")
    expect(page.locator(".train")).to_have_count(3)
    arrange(page)

    open_list(page)
    titles = ["Round 1 of 13, against Easy", "Round 1 of 13, against Easy, Medium and Champion"]
    expect(page.locator("#matches li b")).to_have_text(titles)
    press(page, "Resume")
    expect(page.locator(".train")).to_have_count(5)
    assert_shows(page, game)
    assert labels(page, ".held .tile") == arranged

    open_list(page)
    press(page, "Delete")
    press(page, "Keep it")
    press(page, "Delete")
    press(page, "Delete for good")
    expect(page.locator("#matches li b")).to_have_text(titles[:1])
    expect(page.locator("#board")).to_be_hidden()
    assert not list(host.folder.glob(f"*/{first}.json"))

    page.context.clear_cookies()
    page.reload()
    press(page, "Cancel")
    press(page, "Unfinished matches")
    expect(page.locator("#matches .none")).to_be_visible()


def test_a_full_disk_and_a_bot_that_has_gone_are_told_and_lose_nothing(page, host, monkeypatch):
    def full(_descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    host.restart(mine=load_bot("easy"))
    choose_file(page, json.dumps(seated(game_where(SMALL, must_draw_then_pass), None, "mine")).encode())
    press(page, "Play on")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        press(page, "Draw")
        expect(page.locator("#notice")).to_contain_text("disk is full")
    press(page, "Draw")
    expect(page.locator("#notice")).to_be_hidden()

    host.restart()
    press(page, "Pass")
    expect(page.locator("#prompt")).to_contain_text("The rival 'mine' is not on offer.")


def test_a_damaged_match_is_named_and_can_be_deleted(page, host):
    sit_down(page, game_where(SMALL, must_draw_then_pass))
    host.restart()
    (path,) = host.folder.glob(f"*/{key_of(page)}.json")
    path.write_bytes(path.read_bytes()[:200])
    page.reload()
    expect(page.locator("#setup-error")).to_contain_text("its file is damaged")
    press(page, "Unfinished matches (1)")
    expect(page.locator("#matches li")).to_contain_text("A damaged match")
    press(page, "Delete")
    press(page, "Delete for good")
    expect(page.locator("#matches .none")).to_be_visible()


def test_a_reload_keeps_stepping_through_and_a_record_between_rounds_has_its_summary(page):
    game = game_where(SMALL, lambda game: game.round == 1)
    choose_file(page, json.dumps(game.to_record()).encode())
    last = len(game.history[0])
    page.get_by_label("Step back").click()
    for _ in range(2):
        expect(page.locator("#prompt b")).to_have_text(f"Step {last - 1} of {last}")
        page.reload()
    press(page, "Play on")
    expect(page.locator("#summary .eyebrow")).to_have_text("Round 1 of 7")
    press(page, "Next round")
    after(page, last)
    page.reload()
    expect(page.locator(AWAITS_PERSON)).to_be_attached()
    expect(page.locator("#round")).to_have_text("Round 2 of 7")
