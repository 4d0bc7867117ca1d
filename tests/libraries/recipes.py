"""Runs the scripts of docs/libraries.md as they stand."""

import re
import runpy

from tests.support import ROOT


def recipes():
    """Each section's script, by its heading."""
    sections = re.split(r"^## ", (ROOT / "docs" / "libraries.md").read_text(encoding="utf-8"), flags=re.M)[1:]
    return {
        section.splitlines()[0]: "".join(re.findall(r"^```python\n(.*?)^```", section, re.M | re.S))
        for section in sections
    }


def run_recipe(heading, folder, monkeypatch):
    """Run one as the main program, in a folder, and return its globals."""
    script = folder / "recipe.py"
    script.write_text(recipes()[heading], encoding="utf-8")
    monkeypatch.chdir(folder)
    return runpy.run_path(str(script), run_name="__main__")
