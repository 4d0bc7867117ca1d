"""The page, in headless Chromium, against a server on loopback."""

import functools
import json
import re
import shutil
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from mexitrain_env import Game, Rules, load_bot
from mexitrain_env.bots.rival_file import save_rival
from mexitrain_env.play.offer import Offer
from mexitrain_env.play.web import page_routes, server
from tests.support import require, untrained_rival

from .web import game_where
from .web_page import (
    AWAITS_PERSON,
    PATIENCE_MS,
    after,
    assert_shows,
    choose_file,
    click_on,
    labels,
    must_draw_then_pass,
    on_server,
    own_moves,
    sit_down,
    step_of,
    with_a_choice,
)

MARKUP = "<img src=x onerror=alert(1)>"
RIVAL_MARKUP = "<i>rival</i> &amp;"


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    chromium = require(next(filter(None, map(shutil.which, names)), None), "Chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        # No name resolves, so the browser can reach nothing but the server's address.
        offline = [
            "--disable-background-networking",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ]
        yield playwright.chromium.launch(
            executable_path=chromium, args=[*offline, "--no-proxy-server", "--disable-gpu"]
        )


@pytest.fixture(scope="module")
def address(browser, tmp_path_factory):
    path = tmp_path_factory.mktemp("rivals") / "rival.safetensors"
    save_rival(path, untrained_rival())
    offer = Offer([f"{RIVAL_MARKUP}={path}"])
    server.warm_up(offer)
    running = server.new_server(server.create_app(offer, max_games=100))
    with server.listen("127.0.0.1", 0) as listener:
        thread = threading.Thread(target=running.run, args=[[listener]], daemon=True)
        thread.start()
        yield server.address_of(listener)
        running.should_exit = True
        thread.join()


@pytest.fixture
def page(browser, address):
    """A fresh visitor, at the instant pace. A script error or a foreign request fails the test."""
    storage = {"origin": address, "localStorage": [{"name": "mexitrain.pace", "value": "0"}]}
    context = browser.new_context(
        base_url=address,
        viewport={"width": 1120, "height": 700},
        reduced_motion="reduce",
        storage_state={"origins": [storage]},
    )
    context.set_default_timeout(PATIENCE_MS)
    faults = []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda message: "Security Policy" in message.text and faults.append(message.text))
    context.on("request", lambda request: address in request.url or faults.append(request.url))
    page = context.new_page()
    page.goto("/")
    expect(page.locator("#setup")).to_be_visible()
    yield page
    context.close()
    assert faults == []


@pytest.fixture
def seeded(monkeypatch):
    """The page cannot choose a seed, and a failure should come back on the next run."""
    monkeypatch.setattr(page_routes, "Game", functools.partial(Game, seed=1))


def test_a_whole_quick_match_by_mouse(page, seeded):
    frames = []
    page.on("response", lambda response: "/page/games" in response.url and frames.append(response))
    page.get_by_label("Quick match").check()
    for seat in (2, 3, 4):
        page.get_by_label(f"Rival in seat {seat}").select_option("strategist")
    page.get_by_role("button", name="Deal").click()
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
    assert game.over and summaries == 3 and game.rules == Rules(rounds=4)
    names = ["You", "Strategist A", "Strategist B", "Strategist C"]
    expect(page.locator("#summary h2")).to_contain_text(names[game.winners[0]])
    assert len(frames) == int(step) + 1, "each move is fetched and shown by itself"

    with page.expect_download() as download:
        page.locator("#summary").get_by_role("button", name="Download").click()
    assert Game.load(download.value.path()).to_record() == game.to_record()
    page.locator("#summary").get_by_role("button", name="Score sheet").click()
    sheet = page.locator("#scores td").all_text_contents()
    assert sheet == [str(score) for row in [*game.scores, game.totals] for score in row]


def test_a_match_by_keyboard_alone_with_every_house_rule(page, seeded):
    keys = page.keyboard
    page.get_by_label("Players").select_option("2")
    page.get_by_label("Set").select_option("6")
    page.get_by_label("Quick match").press("Space")
    for box in page.locator("#house-rules input").all():
        box.press("Space")
    page.get_by_role("button", name="Deal").press("Enter")
    step, waiting_for = after(page, None)
    while waiting_for != "nobody":
        if waiting_for == "deal":
            expect(page.locator("#summary")).to_be_visible()
        if page.locator(".held:focus").count():
            keys.press("Enter")
        keys.press("Enter")
        step, waiting_for = after(page, step)
    game = on_server(page)
    assert game.over and game.rules == Rules(2, 6, None, 4, True, True, True, True)


def test_keys_choose_arrange_and_play_and_a_reload_keeps_it_all(page):
    game = game_where(Rules(), with_a_choice)
    sit_down(page, game)
    keys, tiles = page.keyboard, list(map(str, game.hand(0)))
    for key in ("ArrowRight", "ArrowRight", "Shift+ArrowRight", "f"):
        keys.press(key)
    arranged = [tiles[0], tiles[2], "-".join(reversed(tiles[1].split("-"))), *tiles[3:]]
    assert labels(page, ".held .tile") == arranged

    page.reload()
    expect(page.locator(AWAITS_PERSON)).to_be_attached()
    assert_shows(page, game)
    assert labels(page, ".held .tile") == arranged

    keys.press("ArrowDown")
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


def test_the_hint_ranks_the_moves_and_a_tile_can_be_dragged(page):
    game = game_where(Rules(), with_a_choice)
    sit_down(page, game)
    page.get_by_role("button", name="Hint").click()
    expect(page.locator("#hints")).to_be_visible()
    ranking = [move for move, _ in load_bot("champion").rank(game.view(0))]
    assert labels(page, "#hints button", "data-move") == list(map(str, ranking))

    step, play = step_of(page), game.legal_moves()[0]
    page.drag_and_drop(f'[data-tile="{play.tile.high_first()}"]', f'[data-train="{play.train}"] .track')
    after(page, step)
    assert own_moves(on_server(page)) == [*own_moves(game), str(play)]
    expect(page.locator("#hints")).to_be_hidden()


def test_rivals_move_one_by_one_at_the_chosen_pace(page):
    page.emulate_media(reduced_motion="no-preference")
    page.clock.install()
    sit_down(page, game_where(Rules(), must_draw_then_pass))
    page.get_by_role("button", name="Menu").click()
    page.get_by_label("Rivals' pace").select_option(label="Slow")
    page.keyboard.press("Escape")
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 3600)
    step = step_of(page)
    for key, made in (("d", 1), ("p", 2)):
        page.keyboard.press(key)
        expect(page.locator("#rack")).to_have_attribute("data-step", str(step + made))
    page.clock.run_for(1700)
    assert sum(map(len, on_server(page).history)) == step + 2
    page.clock.run_for(200)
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


def test_a_stale_tab_cannot_play_and_catches_up(page):
    game = game_where(Rules(), must_draw_then_pass)
    sit_down(page, game)
    stale = page.context.new_page()
    stale.goto("/")
    expect(stale.locator("#actions .primary")).to_have_text("Draw")
    page.get_by_role("button", name="Draw").click()
    expect(page.locator("#actions .primary")).to_have_text("Pass")
    stale.get_by_role("button", name="Draw").click()
    expect(stale.locator("#notice")).to_contain_text("your move was not made")
    game.play("draw")
    assert on_server(page).history == game.history
    assert_shows(stale, game)

    page.keyboard.press("n")
    expect(page.locator("#replacing")).to_be_visible()
    other = game_where(Rules(players=3), with_a_choice)
    sit_down(page, other)
    stale.get_by_role("button", name="Pass").click()
    expect(stale.locator(".train")).to_have_count(4)
    assert_shows(stale, other)


def test_a_record_is_downloaded_after_a_warning_and_loads_to_step_through(page):
    game = game_where(Rules(), with_a_choice)
    sit_down(page, game)
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.get_by_role("button", name="Menu").click()
    page.get_by_role("button", name="Download the record").click()
    expect(page.locator("#reveal")).to_contain_text("every rival's hand")
    assert asked == []
    with page.expect_download() as download:
        page.get_by_role("button", name="Download anyway").click()
    saved = Path(download.value.path()).read_bytes()
    assert json.loads(saved) == game.to_record()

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


def test_names_stay_text(page):
    page.get_by_label("Your name").fill(MARKUP)
    choose_file(
        page, json.dumps(game_where(Rules(2, 6, rounds=1), lambda game: game.over).to_record()).encode()
    )
    page.get_by_role("button", name="Done").click()
    page.locator("#summary").get_by_role("button", name="Score sheet").click()
    for place in ("#trains", "#standings", "aside .log", "#summary", "#scores"):
        for name in (MARKUP, RIVAL_MARKUP):
            expect(page.locator(place)).to_contain_text(name)
    assert page.locator("i, img:not(h1 img)").count() == 0


def test_it_says_when_the_server_is_silent_or_has_lost_the_game(page):
    sit_down(page, game_where(Rules(), must_draw_then_pass))
    page.route("**/steps*", lambda route: route.abort(), times=1)
    page.get_by_role("button", name="Draw").click()
    expect(page.locator("#notice")).to_contain_text("does not answer")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#notice")).to_be_hidden()

    page.evaluate("""localStorage['mexitrain.game'] = '"from-before-a-restart"'""")
    page.reload()
    expect(page.locator("#setup-error")).to_contain_text("no longer has this game")


def test_a_crowded_table_fits_a_phone(page):
    def crowded(game):
        view = game.view(0)
        return game.seat == 0 and view.pending_double == "m" and len(view.trains["m"]) > 10

    page.set_viewport_size({"width": 360, "height": 740})
    game = game_where(Rules(players=8, max_pip=18, hand_size=22), crowded)
    sit_down(page, game)
    assert_shows(page, game)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("#prompt")).to_contain_text(f"Cover the double {game.view(0).ends['m']}")
    for shown in (".pending .cover", ".pending .end", ".pending .strip .tile:last-child", "#hub", "#actions"):
        expect(page.locator(shown)).to_be_in_viewport(ratio=0.95)
    sides = page.locator(".strip .tile, .held .tile").evaluate_all("all => all.map(tile => tile.offsetWidth)")
    assert min(sides) >= 28

    first = page.locator(".pending .strip .tile").first
    expect(first).not_to_be_in_viewport()
    page.get_by_role("button", name=re.compile("Show the whole train")).last.click()
    assert 0 < first.bounding_box()["x"] < 100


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
    expect(page.locator("#ViewDocument")).to_contain_text("hand_sizes")
    page.get_by_role("button", name="Send").first.click()
    expect(page.locator("pre").first).to_contain_text('"ranking"')
