"""Playing a match in the page."""

import json

import pytest
from playwright.sync_api import expect

from mexitrain_env import Game, Rules, load_bot

from ..web import game_where
from .driving import (
    AWAITS_PERSON,
    HOLD_LONG_TIMERS,
    after,
    assert_shows,
    choose_file,
    click_on,
    download,
    labels,
    must_draw_then_pass,
    on_server,
    own_moves,
    press,
    requests_to,
    restart_with,
    sit_down,
    step_of,
    with_a_choice,
)

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>"
RIVAL_MARKUP = "<i>rival &amp;"


def test_a_whole_quick_match_by_mouse(page, seeded):
    page.evaluate("performance.setResourceTimingBufferSize(1000)")
    page.get_by_label("Quick match").check()
    page.get_by_label("Players").select_option("2")
    page.get_by_label("Set").select_option("6")
    page.get_by_label("Tiles each").fill("3")
    page.get_by_label("Rival in seat 2").select_option("strategist")
    page.get_by_role("button", name="Deal", exact=True).click()
    step, waiting_for = after(page, None)
    assert_shows(page, on_server(page))
    summaries = 0
    while waiting_for != "nobody":
        if waiting_for == "deal":
            expect(page.locator("#summary")).to_be_visible()
            points = page.locator("#summary li:not(.heading) .points").all_text_contents()
            assert list(map(int, points)) == sorted(on_server(page).scores[summaries])
            summaries += 1
            page.locator("#summary").get_by_role("button", name="Next round").click()
        elif click_on(page, ".held.playable"):
            click_on(page, ".train.target .end")
        else:
            click_on(page, "#actions .primary")
        step, waiting_for = after(page, step)

    game = on_server(page)
    assert game.over and summaries == 3 and game.rules == Rules(players=2, max_pip=6, hand_size=3, rounds=4)
    names = ["You", "Strategist"]
    expect(page.locator("#summary h2")).to_contain_text(names[game.winners[0]])
    assert requests_to(page, "/page/games/") == int(step), "each move is fetched and shown by itself"

    assert Game.from_record(download(page, "Download")).to_record() == game.to_record()
    page.locator("#summary").get_by_role("button", name="Score sheet").click()
    sheet = page.locator("#scores td").all_text_contents()
    assert sheet == [str(score) for row in [*game.scores, game.totals] for score in row]


def test_a_round_by_keyboard_alone_with_every_rule_that_combines(page, seeded):
    keys = page.keyboard
    page.get_by_label("Players").select_option("2")
    page.get_by_label("Set").select_option("6")
    page.get_by_label("Quick match").press("Space")
    for box in page.locator("#house-rules input:not([name=free_doubles])").all():
        box.press("Space")
    page.get_by_role("button", name="Deal", exact=True).press("Enter")
    step, waiting_for = after(page, None)
    while "Round 1" in page.text_content("#round"):
        if waiting_for == "deal":
            expect(page.locator("#summary")).to_be_visible()
        if page.locator(".held:focus").count():
            keys.press("Enter")
        keys.press("Enter")
        step, waiting_for = after(page, step)
    game = on_server(page)
    assert len(game.scores) == 1 and game.rules == Rules(2, 6, None, 4, *[True] * 7)


def test_keys_choose_arrange_and_play_and_a_reload_keeps_it_all(page):
    game = game_where(Rules(), with_a_choice)
    sit_down(page, game)
    keys, tiles = page.keyboard, list(map(str, game.hand(0)))
    page.locator(".held").first.focus()
    for key in ("ArrowRight", "Shift+ArrowRight", "f"):
        keys.press(key)
    arranged = [tiles[0], tiles[2], "-".join(reversed(tiles[1].split("-"))), *tiles[3:]]
    assert labels(page, ".held .tile") == arranged

    page.reload()
    expect(page.locator(AWAITS_PERSON)).to_be_attached()
    assert_shows(page, game)
    assert labels(page, ".held .tile") == arranged

    keys.press("ArrowDown")
    tile = labels(page, ".held.playable", "data-tile")[1]
    plays = [move for move in game.legal_moves() if str(move.tile.high_first()) == tile]
    keys.press("Enter")
    assert set(labels(page, ".train.target", "data-train")) == {str(play.train) for play in plays}
    keys.press("Escape")
    assert labels(page, ".train.target") == [] and labels(page, ".held:focus", "data-tile") == [tile]
    step = step_of(page)
    keys.press("m" if plays[-1].train == "m" else str(plays[-1].train + 1))
    after(page, step)
    assert own_moves(on_server(page)) == [*own_moves(game), str(plays[-1])]


def test_a_tile_can_be_dragged_and_the_hint_goes_with_the_move(page):
    game = game_where(Rules(), with_a_choice)
    sit_down(page, game)
    press(page, "Hint")
    expect(page.locator("#hints")).to_be_visible()
    step, play = step_of(page), game.legal_moves()[0]
    page.drag_and_drop(f'[data-tile="{play.tile.high_first()}"]', f'[data-train="{play.train}"] .track')
    after(page, step)
    assert own_moves(on_server(page)) == [*own_moves(game), str(play)]
    expect(page.locator("#hints")).to_be_hidden()


def test_opponents_move_one_by_one_at_the_chosen_pace(page):
    page.emulate_media(reduced_motion="no-preference")
    sit_down(page, game_where(Rules(), must_draw_then_pass))
    page.get_by_role("button", name="Menu").click()
    page.get_by_label("Rivals' pace").select_option(label="Slow")
    page.keyboard.press("Escape")
    page.evaluate(HOLD_LONG_TIMERS)
    step = step_of(page)
    for key, made in (("d", 1), ("p", 2)):
        page.keyboard.press(key)
        expect(page.locator("#rack")).to_have_attribute("data-step", str(step + made))
    assert page.evaluate("[...held.values()].map((timer) => timer.ms)") == [1800]
    assert sum(map(len, on_server(page).history)) == step + 2
    page.evaluate("[...held.values()][0].call()")
    expect(page.locator("#rack")).to_have_attribute("data-step", str(step + 3))


def test_a_double_click_plays_once(page):
    game = game_where(Rules(), must_draw_then_pass)
    sit_down(page, game)
    page.locator("#actions .primary").hover()
    page.mouse.down()
    page.mouse.up()
    # The worst case: the answer is so quick that the second click lands on the next button.
    expect(page.locator("#actions .primary:hover")).to_have_text("Pass")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.keyboard.press("h")
    expect(page.locator("#hints")).to_be_visible()
    assert own_moves(on_server(page)) == [*own_moves(game), "draw"]


def test_a_record_is_downloaded_after_a_warning_and_loads_to_step_through(page):
    game = game_where(Rules(), with_a_choice)
    sit_down(page, game)
    page.get_by_role("button", name="Menu").click()
    page.get_by_role("button", name="Download the record").click()
    expect(page.locator("#reveal")).to_contain_text("every rival's hand")
    assert requests_to(page, "reveal") == 0
    record = download(page, "Download anyway")
    assert record.items() > game.to_record().items()
    saved = json.dumps(record).encode()

    page.get_by_role("button", name="New match or load a record").click()
    choose_file(page, saved[:100])
    expect(page.locator("#setup-error")).to_contain_text("Record: is not valid JSON")
    choose_file(page, saved)
    expect(page.locator("#stepper")).to_be_visible()
    page.keyboard.press("Home")
    replay = Game(game.rules, int(game.to_record()["seed"]))
    for step, (_, move) in enumerate(game.history[0][:4]):
        expect(page.locator("#prompt b")).to_have_text(f"Step {step} of {len(game.history[0])}")
        assert len(labels(page, ".strip .tile")) == sum(map(len, replay.view(0).trains.values()))
        replay.play(move)
        page.get_by_role("button", name="Step on").click()
    page.get_by_role("button", name="Play on", exact=True).click()
    expect(page.locator(AWAITS_PERSON)).to_be_attached()
    assert_shows(page, game)


def test_names_stay_text(page, host):
    restart_with(page, host, **{RIVAL_MARKUP: load_bot("easy")})
    page.get_by_label("Rival in seat 2").select_option(RIVAL_MARKUP)
    page.get_by_label("Your name").fill(MARKUP)
    choose_file(
        page,
        json.dumps(
            game_where(Rules(2, 6, rounds=1, dealt_engine=True), lambda game: game.over).to_record()
        ).encode(),
    )
    page.get_by_role("button", name="Done").click()
    page.locator("#summary").get_by_role("button", name="Score sheet").click()
    for place in ("#trains", "#standings", "aside .log", "#summary", "#scores"):
        for name in (MARKUP, RIVAL_MARKUP):
            expect(page.locator(place)).to_contain_text(name)
    assert page.locator("i, img:not(h1 img)").count() == 0


def test_every_face_has_its_number_of_pips_in_its_own_colour(page):
    assert [page.locator(f"#pips-{number} circle").count() for number in range(19)] == list(range(19))
    sit_down(page, Game(Rules(players=2, max_pip=18, hand_size=90), 0))
    faces = page.locator(".held .half").evaluate_all(
        """all => all.map(half =>
            [half.textContent, half.querySelector("use").href.baseVal, getComputedStyle(half).color])"""
    )
    assert all(face == f"#pips-{number}" for number, face, _ in faces)
    assert len({colour for *_, colour in faces}) == len(set(map(tuple, faces))) == 19


def test_the_docs_page_describes_the_service_and_can_call_it(page):
    page.goto("/docs")
    expect(page.locator("#ViewSchema")).to_contain_text("hand_sizes")
    page.get_by_role("button", name="Send").first.click()
    expect(page.locator("pre").first).to_contain_text('"ranking"')
