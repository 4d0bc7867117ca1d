import shutil
import subprocess
import sys

import pytest

from mexitrain_env import Game, load_bot
from mexitrain_env.bots.compiled import CompiledBot
from mexitrain_env.bots.loading import SHIPPED_RIVALS, load_rival
from mexitrain_env.bots.run_folder import BEST_RIVAL, checkpoint_path, list_checkpoints
from tests.bots.test_rival_files import FIXTURE
from tests.game.probes import refused


@pytest.mark.parametrize("name", ["strategist", " Strategist ", "STRATEGIST-V1"])
def test_a_plain_name_means_the_first_version(name):
    assert (load_bot(name).name, load_bot(name).checksum) == ("strategist-v1", None)


@pytest.mark.parametrize("name", SHIPPED_RIVALS)
def test_the_shipped_rivals_play(name):
    view = Game(seed=1).view(0)
    assert load_bot(name.title()).choose(view) in view.legal_moves()


@pytest.mark.parametrize(
    ("bot", "reason"),
    [
        ("stratgist", "unknown bot 'stratgist'. Did you mean 'strategist'?"),
        ("runs/none.safetensors", "or give the path of a file that exists"),
        *((odd, "unknown bot") for odd in ("", "a\0b", "x" * 5000)),
        *((odd, "a bot is a name or a path") for odd in (None, 3, ["greedy"])),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_bad_name_says_why(bot, reason):
    with refused(reason):
        load_bot(bot)


def test_a_heuristic_bot_has_no_network_and_no_other_name():
    with refused("greedy is hand-written and has no network"):
        load_rival("greedy")
    with refused("unknown heuristic bot 'clever'"):
        CompiledBot("clever")


def test_a_run_folder_gives_its_best_rival_but_never_hides_a_built_in_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "greedy").mkdir()
    with refused("greedy: has no rival.safetensors"):
        load_bot("./greedy")
    shutil.copy(FIXTURE, tmp_path / "greedy" / BEST_RIVAL)
    assert load_bot("./greedy").checksum == load_bot(FIXTURE).checksum
    assert load_bot("greedy").name == "greedy-v1"


def test_checkpoints_are_listed_by_their_steps(tmp_path):
    paths = {steps: checkpoint_path(tmp_path, steps) for steps in (1000, 900, 20)}
    paths[20].parent.mkdir()
    for path in [*paths.values(), paths[20].with_name("step-notes.safetensors")]:
        path.touch()
    assert list(list_checkpoints(tmp_path).items()) == sorted(paths.items())


def test_a_rival_plays_without_torch():
    program = (
        "import sys; from mexitrain_env import Game, load_bot;"
        "print(load_bot(sys.argv[1]).choose(Game(seed=1).view(0)), 'torch' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", program, FIXTURE], text=True, timeout=600)
    assert printed == f"{load_bot(FIXTURE).choose(Game(seed=1).view(0))} False\n"
