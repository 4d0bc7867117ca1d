"""Reading within limits, and writing over what the user already has."""

import os
import random
import stat
import sys
import tomllib
from pathlib import Path

import pytest

from mexitrain_env import MexitrainError
from mexitrain_env.files import check_output, check_writable, parse_toml, write_atomically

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


def test_a_folder_that_denies_writes_is_tried_only_once(tmp_path, monkeypatch):
    attempts = []

    def deny(path, *_, **__):
        attempts.append(Path(path).parent)
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(os, "open", deny)
    with pytest.raises(MexitrainError, match="cannot be written: Access is denied"):
        check_writable(tmp_path / "new" / "file")
    assert attempts == [tmp_path]


@pytest.mark.parametrize(
    ("content", "options", "refusal"),
    [
        (None, {}, None),
        (b"", {}, None),
        (b"name,margin", {"is_earlier_output": lambda head: head.startswith(b"name,")}, None),
        (b"weights", {"is_earlier_output": lambda head: head.startswith(b"name,")}, "not an earlier output"),
        (b"weights", {}, "already exists. Choose another name, or add --force"),
        (b"weights", {"force": True}, None),
        (b"weights", {"force": True, "sources": ["missing", "link"]}, "is the file being read"),
    ],
)
def test_an_output_replaces_only_what_it_may(content, options, refusal, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("link").symlink_to("out")
    if content is not None:
        Path("out").write_bytes(content)
    if refusal:
        with pytest.raises(MexitrainError, match=refusal):
            check_output("out", **options)
    else:
        check_output("out", **options)
    assert {path.name: path.read_bytes() for path in Path().glob("[!l]*")} == (
        {} if content is None else {"out": content}
    )


@pytest.mark.parametrize("part", ["a", "1", '"a.b"', "'#'", " a\t", '"\\""'])
@pytest.mark.parametrize("line", ["{} = 1", "[{}]", "[[{}]]", "x = {{ {} = 1 }}", 'x = """a""""\n{} = 1'])
def test_a_deep_toml_key_is_refused_before_it_is_parsed(part, line, monkeypatch):
    monkeypatch.delattr(tomllib, "loads")
    with pytest.raises(MexitrainError, match="is not valid TOML: it nests deeper than 16"):
        parse_toml(line.format(".".join([part] * 1000)), "deep.toml")


def test_dots_in_strings_and_comments_are_not_taken_for_keys():
    rng, dots, parsed = random.Random(0), "a." * 20, 0
    for _ in range(3000):
        quote = rng.choice(['"', "'", '"""', "'''"])
        inside = "".join(rng.choices([dots, '"', "'", "\\", '\\"', "\\\\", "#", "\n", " "], k=4))
        text = f"x = [{quote}{inside}{quote}, {'1.5, ' * 20}] # {dots}\n"
        try:
            expected = tomllib.loads(text)
        except tomllib.TOMLDecodeError:
            with pytest.raises(MexitrainError, match="not valid TOML"):
                parse_toml(text, "file")
        else:
            assert parse_toml(text, "file") == expected
            with pytest.raises(MexitrainError, match="nests deeper"):
                parse_toml(f"{text}{dots}a = unparsable", "file")
            parsed += 1
    assert parsed > 500
