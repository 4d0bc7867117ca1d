"""Driving the page and reading it, for the browser tests."""

import json
from pathlib import Path

from playwright.sync_api import expect

from mexitrain_env import Game
from mexitrain_env.bots.loading import BUILT_IN

PATIENCE_MS = 60_000
AWAITS_PERSON = (
    '#rack:is([data-waiting-for="person"], [data-waiting-for="deal"], [data-waiting-for="nobody"])'
)

# Playwright's own waits poll ever more slowly, which adds up over a whole match.
UNTIL_SHOWN = """([selector, patience]) => new Promise((resolve, reject) => {
    const look = () => {
        const rack = document.querySelector(selector);
        if (rack) resolve([rack.dataset.step, rack.dataset.waitingFor]);
        else document.addEventListener("frameshown", look, { once: true });
    };
    look();
    setTimeout(() => reject(new Error(`never shown: ${selector}`)), patience);
})"""
CENTRE_OF = """selector => {
    const box = document.querySelector(selector)?.getBoundingClientRect();
    return box && [box.x + box.width / 2, box.y + box.height / 2];
}"""
HOLD_LONG_TIMERS = """{
    const [set, clear] = [setTimeout, clearTimeout];
    let id = 0;
    window.held = new Map();
    window.setTimeout = (call, ms) => (ms >= 1000 ? (held.set(--id, { call, ms }), id) : set(call, ms));
    window.clearTimeout = (timer) => held.delete(timer) || clear(timer);
    null;
}"""


def requests_to(page, part):
    urls = page.evaluate("performance.getEntriesByType('resource').map((entry) => entry.name)")
    return sum(part in url for url in urls)


def choose_file(page, content):
    page.set_input_files(
        "#record-file", {"name": "game.json", "mimeType": "application/json", "buffer": content}
    )


def press(page, name):
    page.locator(f'button:text-is("{name}"):visible').last.click()


def restart_with(page, host, **players):
    """Without a reload: opening the form is enough for it to learn what is now on offer."""
    host.restart(**players)
    page.keyboard.press("Escape")
    page.keyboard.press("n")
    expect(page.locator("#seats select").first.locator("option")).to_have_count(len(BUILT_IN) + len(players))


def download(page, button):
    with page.expect_download() as started:
        press(page, button)
    return json.loads(Path(started.value.path()).read_bytes())


def sit_down(page, game):
    """Load a game's record, and play on from where it stands."""
    choose_file(page, json.dumps(game.to_record()).encode())
    press(page, "Play on")
    expect(page.locator(AWAITS_PERSON)).to_be_attached()


def key_of(page):
    return json.loads(page.evaluate("sessionStorage['mexitrain.game']"))


def on_server(page):
    return Game.from_record(page.request.get(f"/page/games/{key_of(page)}/record?reveal=true").json())


def own_moves(game):
    return [str(move) for moves in game.history for seat, move in moves if seat == 0]


def step_of(page):
    return int(page.locator("#rack").get_attribute("data-step"))


def after(page, step):
    """Wait for the next step at which the person has something to do, and say what that is."""
    return page.evaluate(UNTIL_SHOWN, [f'{AWAITS_PERSON}:not([data-step="{step}"])', PATIENCE_MS])


def labels(page, selector, attribute="aria-label"):
    return page.locator(selector).evaluate_all(
        "(all, name) => all.map(one => one.getAttribute(name))", attribute
    )


def assert_shows(page, game, seat=0):
    view = game.view(seat)
    for train, tiles in view.trains.items():
        row = f'.train[data-train="{train}"]'
        assert labels(page, f"{row} .strip .tile") == list(map(str, tiles))
        assert page.text_content(f"{row} .end") == str(view.ends[train])
    assert labels(page, ".train:has(.marker)", "data-train") == list(map(str, view.open_trains))
    assert labels(page, "#hub .tile") == [f"{view.engine}-{view.engine}"]
    assert page.text_content("#boneyard b") == str(view.boneyard)
    assert sorted(labels(page, ".held", "data-tile")) == sorted(map(str, view.hand))
    fitting = {str(move.tile.high_first()) for move in view.legal_moves() if move.tile}
    assert set(labels(page, ".held.playable", "data-tile")) == fitting
    assert page.locator("aside .log li").count() == len(game.history[-1])


def with_a_choice(game):
    return (
        game.seat == 0 and len(game.history[0]) > 12 and len({move.tile for move in game.legal_moves()}) > 1
    )


def must_draw_then_pass(game):
    if game.seat != 0 or list(map(str, game.legal_moves())) != ["draw"]:
        return False
    drawn = game.clone()
    drawn.play("draw")
    return list(map(str, drawn.legal_moves())) == ["pass"]


def click_on(page, selector):
    """A real click on the first match, if there is one, without the wait for a still picture."""
    centre = page.evaluate(CENTRE_OF, selector)
    if centre:
        page.mouse.click(*centre)
    return centre
