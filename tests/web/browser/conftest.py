"""Headless Chromium, and a server on loopback."""

import functools
import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright

from mexitrain_env import Game
from mexitrain_env.play.web import page_routes, server
from tests.support import require

from ..web import offer_with
from .driving import PATIENCE_MS


class Server:
    """It can be stopped, and started again at the same address with other rivals."""

    def __init__(self):
        self._port = 0
        self.start()

    def start(self, **players):
        listener = server.listen("127.0.0.1", self._port)
        self._port, self.address = listener.getsockname()[1], server.address_of(listener)
        self._running = server.new_server(server.create_app(offer_with(**players), max_games=100))
        self._thread = threading.Thread(target=self._running.run, args=[[listener]], daemon=True)
        self._thread.start()

    def stop(self):
        self._running.should_exit = True
        self._thread.join(PATIENCE_MS / 1000)

    def restart(self, **players):
        self.stop()
        self.start(**players)


@pytest.fixture(scope="package")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    chromium = require(next(filter(None, map(shutil.which, names)), None), "Chromium")
    server.warm_up(offer_with())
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


@pytest.fixture
def host(browser):
    running = Server()
    yield running
    running.stop()


@pytest.fixture
def page(browser, host):
    """A fresh visitor, at the instant pace. A script error or a foreign request fails the test."""
    storage = {"origin": host.address, "localStorage": [{"name": "mexitrain.pace", "value": "0"}]}
    context = browser.new_context(
        base_url=host.address,
        viewport={"width": 1120, "height": 700},
        reduced_motion="reduce",
        storage_state={"origins": [storage]},
    )
    context.set_default_timeout(PATIENCE_MS)
    faults = []
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda message: "Security Policy" in message.text and faults.append(message.text))
    context.on("request", lambda request: host.address in request.url or faults.append(request.url))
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
