"""Headless Chromium, and a server on loopback."""

import functools
import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright

from mexitrain_env import Game
from mexitrain_env.play.web import page_routes, server
from mexitrain_env.play.web.store import MatchStore
from tests.support import require

from ..web import registry_with
from .driving import PATIENCE_MS

# Without a GPU, painting takes most of a test's time. Layout and hit testing go on without it.
UNPAINTED = """{
    const sheet = new CSSStyleSheet();
    sheet.replaceSync("body, dialog, ::backdrop { opacity: 0 !important; animation: none !important }");
    document.adoptedStyleSheets = [sheet];
}"""


class Server:
    """It can be stopped, and started again at the same address with other bots."""

    def __init__(self, folder):
        self._port, self.folder = 0, folder
        self.start()

    def start(self, **players):
        self.players = players
        listener = server.listen("127.0.0.1", self._port)
        self._port, self.address = listener.getsockname()[1], server.address_of(listener)
        registry = registry_with(**players)
        self._store = MatchStore(self.folder, registry, 100)
        self._running = server.new_server(server.create_app(registry, self._store))
        self._thread = threading.Thread(target=self._running.run, args=[[listener]], daemon=True)
        self._thread.start()

    def stop(self):
        self._running.should_exit = True
        self._thread.join(PATIENCE_MS / 1000)
        self._store.close()

    def restart(self, **players):
        self.stop()
        self.start(**players)


@pytest.fixture(scope="package")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    chromium = require(next(filter(None, map(shutil.which, names)), None), "Chromium")
    server.warm_up(registry_with())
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


@pytest.fixture(scope="package")
def host(tmp_path_factory):
    running = Server(tmp_path_factory.mktemp("matches"))
    yield running
    running.stop()


@pytest.fixture(scope="package")
def context(browser, host):
    """One for all the tests, since a new one costs more than most of them."""
    context = browser.new_context(base_url=host.address)
    context.set_default_timeout(PATIENCE_MS)
    context.add_init_script(UNPAINTED)
    context.new_page()
    return context


@pytest.fixture
def page(context, host):
    """A fresh visitor, at the instant pace. A script error or a blocked foreign request fails the test."""
    faults = []
    listeners = {
        "weberror": lambda error: faults.append(error.error),
        "console": lambda message: "Security Policy" in message.text and faults.append(message.text),
    }
    for event, listener in listeners.items():
        context.on(event, listener)
    page = context.pages[0]
    page.set_viewport_size({"width": 1120, "height": 700})
    page.emulate_media(reduced_motion="reduce")
    page.goto("/")
    expect(page.locator("#setup")).to_be_visible()
    page.evaluate("localStorage['mexitrain.pace'] = 0")
    yield page
    for other in context.pages[1:]:
        other.close()
    page.evaluate("localStorage.clear(); sessionStorage.clear()")
    page.goto("/v1/rivals")
    context.clear_cookies()
    if host.players:
        host.restart()
    for event, listener in listeners.items():
        context.remove_listener(event, listener)
    assert faults == []


@pytest.fixture
def seeded(monkeypatch):
    """The page cannot choose a seed, and a failure should come back on the next run."""
    monkeypatch.setattr(page_routes, "Game", functools.partial(Game, seed=7))
