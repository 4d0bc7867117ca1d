"""The manual's examples run, and its links lead somewhere."""

import re
import shlex

import click
import pytest
from click.testing import CliRunner

from mexitrain_env.cli.main import main
from tests.support import ROOT

PAGES = [ROOT / "README.md", ROOT / "checkpoints" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = main.list_commands(click.Context(main))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


# tests/training/policies runs own-network.md.
@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "python") and p.stem != "own-network"], ids=lambda p: p.name
)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), namespace)


def test_commands_in_the_manual_and_the_help_use_flags_that_exist():
    texts = [block for page in PAGES for block in blocks(page, "(?:sh|bash|console)")]
    for name in COMMANDS:
        texts.append(CliRunner().invoke(main, [name, "--help"]).stdout)
        assert re.search(rf"^\s+mexitrain {name}\b", texts[-1], re.MULTILINE), f"{name} --help has no example"
    lines = [line for text in texts for line in re.findall(r"^\s*(?:\$ )?mexitrain (.+)", text, re.MULTILINE)]
    assert len(lines) > 30
    for line in lines:
        name, *words = shlex.split(line.rstrip("\\"), comments=True)
        flags = {
            flag
            for option in main.get_command(None, name).params
            for flag in option.opts + option.secondary_opts
        }
        assert {word for word in words if word.startswith("--")} <= flags | {"--help"}, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], (
                f"{path}#{anchor}"
            )
