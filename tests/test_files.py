"""Writing over what the user already has."""

import os
import stat
import sys

import pytest

from mexitrain_env import MexitrainError
from mexitrain_env.files import check_writable, write_atomically

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX links, pipes and modes")


@pytest.mark.parametrize("exists", [True, False])
def test_a_link_stays_and_its_file_is_written(exists, tmp_path):
    link, file = tmp_path / "link", tmp_path / "elsewhere" / "file"
    link.symlink_to("elsewhere/file")
    if exists:
        write_atomically(file, b"old")
    write_atomically(link, b"new")
    assert link.is_symlink() and file.read_bytes() == b"new"


def test_a_pipe_stays_and_its_reader_gets_the_content(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    check_writable(pipe)  # It must not open the pipe, which has no reader yet.
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_atomically(pipe, b"new")
        assert reader.read() == b"new"
    assert pipe.is_fifo()


def test_a_file_that_is_named_by_its_descriptor_keeps_what_it_has(tmp_path):
    with open(tmp_path / "log", "ab", buffering=0) as log:
        log.write(b"before, ")
        write_atomically(f"/dev/fd/{log.fileno()}", b"new")
        log.write(b", after")
    assert (tmp_path / "log").read_bytes() == b"before, new, after"


@pytest.mark.parametrize("mode", [0o600, 0o666, 0o750])
def test_a_file_keeps_its_permissions(mode, tmp_path):
    write_atomically(file := tmp_path / "file", b"old")
    file.chmod(mode)
    write_atomically(file, b"new")
    assert (stat.S_IMODE(file.stat().st_mode), file.read_bytes()) == (mode, b"new")


@pytest.mark.parametrize(
    "name", ["folder", "file/inside", "loop", "x" * 300, "protected"], ids=lambda name: name[:12]
)
def test_what_cannot_be_written_is_refused_beforehand_and_left_alone(name, tmp_path, monkeypatch):
    (tmp_path / "folder").mkdir()
    (tmp_path / "loop").symlink_to("loop")
    for file in ("file", "protected"):
        (tmp_path / file).write_text("mine")
    monkeypatch.setattr(os, "access", lambda path, _: path.name != "protected")  # Root may write anything.
    for attempt in (check_writable, lambda path: write_atomically(path, b"new")):
        with pytest.raises(MexitrainError, match="cannot be written"):
            attempt(tmp_path / name)
    assert sorted(os.listdir(tmp_path)) == ["file", "folder", "loop", "protected"]
    assert (tmp_path / "protected").read_text() == "mine" and (tmp_path / "loop").is_symlink()
