"""Ctrl-C and SIGTERM, sent to a real process."""

import json
import signal
import sys
import time

import click
import pytest
from numba.core import event

from mexitrain_env import signals
from mexitrain_env.cli import result_display
from mexitrain_env.cli.main import main
from mexitrain_env.evaluation import evaluate
from mexitrain_env.evaluation.arena import Arena
from tests.forked import Forked, get_stuck, wait_until

ENDLESS = ["eval", "greedy", "--against", "random", "--matches", 900_000_000, "--json"]


@pytest.fixture(autouse=True)
def loaded(monkeypatch):
    """Load the kernels once, before the forks."""
    evaluate("greedy", "random", matches=8)
    monkeypatch.setattr(result_display, "SECONDS_BETWEEN_LINES", 0)
    monkeypatch.setattr(signals, "GRACE", 0.05)


def after_batches(monkeypatch, count, act):
    play, played = Arena.play, []

    def play_or_act(arena, deals):
        if len(played) == count:
            act()
        played.append(deals)
        return play(arena, deals)

    monkeypatch.setattr(Arena, "play", play_or_act)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_prints_and_writes_what_has_been_measured(number, folder):
    with Forked([*ENDLESS, "--csv", "so-far.csv"]) as command:
        command.wait_until(lambda: command.stderr.count("Played") > 1)
        command.send(number)
        command.send(number)  # As `timeout` does: once to its child, and once to the group.
        assert command.wait() == 128 + number and "Traceback" not in command.stderr
        data = json.loads(command.stdout)
    assert data["interrupted"] and 0 < data["matches"] < 900_000_000
    assert str(data["margin"]) in (folder / "so-far.csv").read_text()


def compile_for_ever():
    with event.trigger_event("numba:compile"):
        get_stuck()


@pytest.mark.parametrize(("batches", "act"), [(0, get_stuck), (1, compile_for_ever)])
def test_ctrl_c_does_not_wait_for_the_first_deal(batches, act, monkeypatch):
    after_batches(monkeypatch, batches, act)
    with Forked([*ENDLESS, "--baseline", "random"]) as command:
        command.wait_until(lambda: "stuck" in command.stderr)
        command.send(signal.SIGINT)
        assert command.wait() == 130 and "nothing was measured" in command.stderr


def test_results_are_waited_for(monkeypatch):
    after_batches(monkeypatch, 1, lambda: get_stuck(0.6))
    with Forked(ENDLESS) as command:
        command.wait_until(lambda: "stuck" in command.stderr)
        command.send(signal.SIGINT)
        time.sleep(0.2)
        command.send(signal.SIGTERM)  # Only a second Ctrl-C gives them up.
        assert (
            command.wait() == 130
            and "Traceback" not in command.stderr
            and json.loads(command.stdout)["matches"] >= 4
        )


def test_a_second_ctrl_c_waits_for_nothing(monkeypatch):
    after_batches(monkeypatch, 1, get_stuck)
    with Forked(ENDLESS) as command:
        command.wait_until(lambda: "stuck" in command.stderr)
        wait_until(lambda: command.send(signal.SIGINT) or command.wait(0.2) is not None)
        assert command.wait() == -signal.SIGINT


def fail_when_interrupted():
    try:
        print("stuck", file=sys.stderr)
        time.sleep(600)
    except KeyboardInterrupt:
        raise SystemError("as a library may") from None


@pytest.mark.parametrize("load", [get_stuck, fail_when_interrupted])
def test_any_other_command_stops_too(load, monkeypatch):
    monkeypatch.setattr(type(main), "get_command", lambda *_: click.Command("other", callback=load))
    with Forked(["other"]) as command:
        command.wait_until(lambda: "stuck" in command.stderr)
        command.send(signal.SIGINT)
        assert (
            command.wait() == 130 and "Interrupted." in command.stderr and "Traceback" not in command.stderr
        )


def test_a_ctrl_c_that_python_drops_still_stops_the_run(cli, folder):
    (folder / "dropping.py").write_text(
        "import signal, time\n"
        "class Callback:\n    def __del__(self):\n        signal.raise_signal(signal.SIGTERM)\n"
        "Callback()\nfor _ in range(600):\n    time.sleep(0.05)\n"
    )
    assert "nothing was measured" in cli("eval", "dropping:Bot", status=143).stderr
