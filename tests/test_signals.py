"""Ctrl-C, SIGTERM and a hang-up, sent to a real process."""

import json
import signal
import sys
import time

import click
import pytest

from mexitrain_env import signals
from mexitrain_env.cli.main import main
from mexitrain_env.evaluation import evaluate
from mexitrain_env.evaluation.arena import Arena
from tests.forked import Forked, wait_until

pytestmark = pytest.mark.slow

ENDLESS = ["eval", "greedy", "--against", "random", "--matches", 900_000_000, "--json"]
STOPS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


def wait(seconds=600):
    print("waiting", file=sys.stderr)
    time.sleep(seconds)


def run_as_command(monkeypatch, function, prepare=None):
    monkeypatch.setattr(type(main), "get_command", lambda *_: click.Command("other", callback=function))
    return Forked(["other"], prepare)


def stop(command, number=signal.SIGINT):
    command.wait_until(lambda: "waiting" in command.stderr)
    command.send(number)


def after_batches(monkeypatch, count, act):
    evaluate("greedy", "random", matches=8)  # Load the kernels before the fork.
    play, played = Arena.play, []

    def play_or_act(arena, deals):
        if len(played) == count:
            act()
        played.append(deals)
        return play(arena, deals)

    monkeypatch.setattr(Arena, "play", play_or_act)


@pytest.mark.parametrize("number", STOPS)
def test_a_signal_prints_and_writes_what_has_been_measured(number, tmp_path, monkeypatch):
    after_batches(monkeypatch, 2, lambda: wait(0))
    with Forked([*ENDLESS, "--csv", tmp_path / "so-far.csv"]) as command:
        stop(command, number)
        command.send(number)  # As `timeout` does: once to its child, and once to the group.
        assert command.wait() == 128 + number and "Traceback" not in command.stderr
        data = json.loads(command.stdout)
    assert data["interrupted"] and 0 < data["matches"] < 900_000_000
    assert str(data["margin"]) in (tmp_path / "so-far.csv").read_text()


def test_ctrl_c_does_not_wait_for_the_first_deal(monkeypatch):
    after_batches(monkeypatch, 0, wait)
    with Forked([*ENDLESS, "--baseline", "random"]) as command:
        stop(command)
        assert command.wait() == 130 and "nothing was measured" in command.stderr


def fail_when_interrupted():
    try:
        wait()
    except KeyboardInterrupt:
        raise SystemError("as a library may") from None


@pytest.mark.parametrize("function", [wait, fail_when_interrupted])
def test_any_other_command_stops_without_a_traceback(function, monkeypatch):
    with run_as_command(monkeypatch, function) as command:
        stop(command)
        assert command.wait() == 130
        assert "Interrupted." in command.stderr and "Traceback" not in command.stderr


@pytest.mark.parametrize("number", STOPS)
def test_a_first_signal_stops_at_the_next_safe_point_and_saves(number, monkeypatch):
    def work():
        with signals.saving_if_stopped(lambda: print("saved")), signals.deferred():
            wait(0)
            wait_until(signals.requested)
            print("finished the update")
            signals.check()

    with run_as_command(monkeypatch, work) as command:
        stop(command, number)
        assert (command.wait(), command.stdout) == (128 + number, "finished the update\nsaved\n")


def test_a_second_ctrl_c_stops_at_once(monkeypatch):
    with run_as_command(monkeypatch, signals.deferred()(wait)) as command:
        stop(command)
        assert command.wait(0.3) is None
        command.send(signal.SIGINT)
        assert command.wait() == -signal.SIGINT


def test_a_hang_up_stays_ignored_under_nohup(monkeypatch):
    with run_as_command(monkeypatch, wait, lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)) as command:
        stop(command, signal.SIGHUP)
        assert command.wait(0.3) is None
