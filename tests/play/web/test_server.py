"""`mexitrain serve`: starting, stopping, and whom it answers."""

import contextlib
import importlib.util
import re
import signal
import socket
import sys

import httpx
import platformdirs
import pytest
from click.testing import CliRunner
from fastapi.testclient import TestClient

from mexitrain_env.bots.model_file import write_model
from mexitrain_env.cli.main import main
from mexitrain_env.play.registry import Registry
from mexitrain_env.play.web import server
from mexitrain_env.play.web.service import EXAMPLE_REQUEST
from tests.support import untrained_model

from .web import get, new_client, refusal, running, send_step


def failure(*arguments):
    result = CliRunner().invoke(main, ["serve", *map(str, arguments)])
    assert result.exit_code == 1 and isinstance(result.exception, SystemExit)
    assert len(result.output.splitlines()) == 1
    return result.output


@contextlib.contextmanager
def serving(folder):
    command = [sys.executable, "-m", "mexitrain_env", "serve", "--port", "0", "--data-dir", str(folder)]
    with running(command) as process:
        address = re.fullmatch(r"Play at (http://127\.0\.0\.1:\d+)\n", process.stdout.readline())[1]
        with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
            yield process, client


@pytest.fixture
def served(monkeypatch):
    """`serve` starts, and then hands over a client for its app in place of running it."""

    def serve(*arguments, asking=lambda client: None):
        answers = []
        monkeypatch.setattr(
            server, "run", lambda app, _: answers.append(asking(TestClient(app, base_url="http://localhost")))
        )
        result = CliRunner().invoke(main, ["serve", "--port", "0", *map(str, arguments)])
        assert result.exit_code == 0, result.output
        return result.output, answers[0]

    return serve


@pytest.mark.slow
def test_a_match_outlives_a_kill_and_ctrl_c_and_a_hang_up_stop_it_cleanly(tmp_path):
    with serving(tmp_path) as (process, client):
        assert "<title>Mexican Train</title>" in client.get("/").text
        assert client.post("/v1/move", json=EXAMPLE_REQUEST).json()["move"]
        frame = client.post("/page/games", json={}).json()
        frame = send_step(client, frame, frame["legal"][0]["move"]).json()
        process.kill()
    for stop in (signal.SIGINT, signal.SIGHUP):
        with serving(tmp_path) as (process, client):
            assert get(client, frame).json() == frame
            process.send_signal(stop)
            assert process.wait(60) == 0
            assert f"saved in {tmp_path}" in process.stdout.read()
            assert process.stderr.read() == ""


def test_a_folder_that_is_taken_or_is_a_file_says_so(tmp_path):
    first = new_client(folder=tmp_path)
    first.store.open()
    assert "another mexitrain serve is already using" in failure("--port", 0, "--data-dir", tmp_path)
    (tmp_path / "notes").write_text("mine")
    assert "It is not a folder" in failure("--port", 0, "--data-dir", tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"


def test_the_move_service_runs_while_another_server_has_the_default_folder(served, tmp_path, monkeypatch):
    monkeypatch.delenv("MEXITRAIN_DATA_DIR", raising=False)
    monkeypatch.setattr(platformdirs, "user_data_path", lambda *_: tmp_path)
    first = new_client(folder=tmp_path / "matches")
    first.store.open()

    def ask(client):
        assert client.post("/v1/move", json=EXAMPLE_REQUEST).json()["move"]
        reason = refusal(client.post("/page/games", json={}), 503)
        first.store.close()
        assert client.post("/page/games", json={}).status_code == 200
        return reason

    output, reason = served(asking=ask)
    assert "another mexitrain serve" in output and "another mexitrain serve" in reason
    assert str(tmp_path) not in reason and len(list(tmp_path.glob("matches/*/*.json"))) == 1


def test_a_temperature_makes_each_named_rival_sample_and_leaves_the_built_in_ones_alone(served):
    def moves(client):
        names = ("greedy", "greedy:temperature=50", "hot")
        answers = [
            [client.post("/v1/move", json=EXAMPLE_REQUEST | {"rival": name}).json() for _ in range(20)]
            for name in names
        ]
        assert {answer["ranking"][0]["move"] for each in answers for answer in each} == {"4-4@0"}
        return [len({answer["move"] for answer in each}) > 1 for each in answers]

    arguments = "--rival", "greedy", "--rival", "hot=greedy", "--temperature", 50
    assert served(*arguments, asking=moves)[1] == [False, True, True]
    assert "none is given" in failure("--temperature", 1)
    assert "0 or more" in failure("--port", 0, "--rival", "easy", "--temperature", -1)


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
    write_model(path, untrained_model())
    assert "already a rival named 'Champion'" in failure("--port", 0, "--rival", f"Champion={path}")
    assert "already a rival named 'mine'" in failure("--port", 0, "--rival", path, "--rival", path)
    assert "printable characters" in failure("--port", 0, "--rival", f"={path}")
    assert "a file that exists" in failure("--port", 0, "--rival", tmp_path / "absent")
    whole = path.read_bytes()
    for damaged in (b"", whole[:-50], whole[:-1] + bytes([whole[-1] ^ 1]), b"some other file"):
        path.write_bytes(damaged)
        assert str(path) in failure("--port", 0, "--rival", path)


def test_a_run_folder_is_named_after_itself(tmp_path):
    write_model(tmp_path / "lr=0.3" / "rival.safetensors", untrained_model())
    assert Registry([f"{tmp_path}/lr=0.3/"]).suggested == ["lr=0.3"]


def test_a_setting_is_no_part_of_a_files_name(tmp_path):
    write_model(path := tmp_path / "mine.safetensors", untrained_model())
    registry = Registry([f"{path}:temperature=2", f"hot={path}:temperature=3", "easy:temperature=0.5"])
    temperatures = {name: registry.players[name].temperature for name in [*registry.suggested, "easy"]}
    assert temperatures == {"mine": 2, "hot": 3, "easy:temperature=0.5": 0.5, "easy": 0}


def test_a_built_in_rival_can_be_suggested_or_renamed():
    registry = Registry(
        [" Strategist-v1", "Grandpa=champion", "grandmaster:budget=5000", "gm=grandmaster:budget=9000"]
    )
    assert registry.suggested == ["strategist", "Grandpa", "grandmaster:budget=5000", "gm"]
    assert registry.players[registry.name_of("grandpa")].checksum == registry.players["champion"].checksum
    assert [registry.players[name].budget for name in registry.suggested[2:]] == [5000, 9000]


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
