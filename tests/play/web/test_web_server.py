"""`mexitrain serve`: starting, stopping, and whom it answers."""

import importlib.util
import re
import signal
import socket
import sys

import httpx
import pytest
from click.testing import CliRunner

from mexitrain_env.bots.model_file import save_rival
from mexitrain_env.cli.main import main
from mexitrain_env.play.offer import Registry
from mexitrain_env.play.web.service import EXAMPLE_REQUEST
from tests.support import untrained_rival

from .web import new_client, refusal, running


def failure(*arguments):
    result = CliRunner().invoke(main, ["serve", *map(str, arguments)])
    assert result.exit_code == 1 and isinstance(result.exception, SystemExit)
    assert len(result.output.splitlines()) == 1
    return result.output


def test_it_prints_an_address_that_answers_and_stops_cleanly():
    command = [sys.executable, "-m", "mexitrain_env", "serve", "--port", "0", "--max-games", "7"]
    with running(command) as server:
        address = re.fullmatch(r"Play at (http://127\.0\.0\.1:\d+)\n", server.stdout.readline())[1]
        with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
            assert "<title>Mexican Train</title>" in client.get("/").text
            assert client.post("/v1/move", json=EXAMPLE_REQUEST).json()["move"]
        server.send_signal(signal.SIGINT)
        assert server.wait(60) == 0
        assert "up to 7 live games" in server.stdout.read()
        assert "Traceback" not in server.stderr.read()


def test_a_port_in_use_says_so():
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        assert f"port {port} is in use" in failure("--port", port)


def test_an_empty_host_is_not_taken_for_every_address():
    assert "--host is empty" in failure("--host", "")


def test_it_names_the_extra_that_it_needs(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert 'pip install ".[web]"' in failure()


def test_a_bad_rival_stops_it_with_one_line(tmp_path):
    path = tmp_path / "mine.safetensors"
    save_rival(path, untrained_rival())
    assert "already a rival named 'Champion'" in failure("--port", 0, "--rival", f"Champion={path}")
    assert "already a rival named 'mine'" in failure("--port", 0, "--rival", path, "--rival", path)
    assert "printable characters" in failure("--port", 0, "--rival", f"={path}")
    assert "a file that exists" in failure("--port", 0, "--rival", tmp_path / "absent")
    whole = path.read_bytes()
    for damaged in (b"", whole[:-50], whole[:-1] + bytes([whole[-1] ^ 1]), b"some other file"):
        path.write_bytes(damaged)
        assert str(path) in failure("--port", 0, "--rival", path)


def test_a_run_folder_is_named_after_itself(tmp_path):
    save_rival(tmp_path / "lr=0.3" / "rival.safetensors", untrained_rival())
    assert Registry([f"{tmp_path}/lr=0.3/"]).suggested == ["lr=0.3"]


def test_a_built_in_rival_can_be_suggested_or_renamed():
    offer = Registry([" Strategist-v1", "Grandpa=champion"])
    assert offer.suggested == ["strategist", "Grandpa"]
    assert offer.players[offer.name_of("grandpa")].checksum == offer.players["champion"].checksum


@pytest.fixture(scope="module")
def client():
    return new_client(host_names=["Table.test"])


@pytest.mark.parametrize("host", ["localhost:8000", "127.0.0.1:8000", "[::1]:8000", "table.TEST"])
def test_it_answers_to_addresses_and_known_names(client, host):
    response = client.get("/", headers={"host": host})
    assert response.status_code == 200
    assert "default-src 'self'" in response.headers["content-security-policy"]


@pytest.mark.parametrize("host", ["other.test", "localhost.other.test", "127.0.0.1.other.test", "[", ""])
def test_it_refuses_other_names(client, host):
    assert "--allow-host" in refusal(client.get("/v1/rivals", headers={"host": host}), 400)


@pytest.mark.parametrize("path", ["/v1/move", "/page/games", "/page/records", "/page/games/any/steps"])
def test_another_sites_page_cannot_post(client, path):
    for headers in ({}, {"content-type": "text/plain"}, {"content-type": "text/plain; application/json"}):
        assert "Content-Type" in refusal(client.post(path, content=b"{}", headers=headers), 415)
    asking = {"origin": "http://other.test", "access-control-request-method": "POST"}
    assert "access-control-allow-origin" not in client.options(path, headers=asking).headers
