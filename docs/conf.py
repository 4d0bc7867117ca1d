"""Sphinx's settings. The source folder is the repository, so that links work on the site and in Markdown."""

import shutil
from pathlib import Path

from sphinx.application import Sphinx

from mexitrain_env import __version__

project = "mexitrain"
release = __version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

root_doc = "README"
include_patterns = ["*.md", "docs/*.md", "checkpoints/*.md"]
myst_heading_anchors = 4
myst_enable_extensions = ["html_image"]

default_role = "py:obj"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_ivar = True

html_theme = "furo"
html_show_copyright = False
html_copy_source = False

SIDEBAR = {
    "Getting started": "docs/install docs/tutorial",
    "Training": "docs/environments docs/libraries docs/own-network docs/training docs/openspiel",
    "Evaluating": "docs/evaluation docs/reporting docs/exploitability checkpoints/README docs/grandmaster",
    "Playing": "docs/rules docs/terminal docs/browser",
    "Embedding": "docs/games docs/rivals docs/javascript docs/move-service",
    "Reference": "docs/api docs/performance docs/architecture CONTRIBUTING CHANGELOG",
}


def add_sidebar(_app: Sphinx, page: str, source: list[str]) -> None:
    """Add the table of contents here, since its directives would clutter the README."""
    for caption, pages in SIDEBAR.items() if page == root_doc else ():
        source[0] += "\n".join(
            ["\n```{toctree}", ":hidden:", f":caption: {caption}", *pages.split(), "```\n"]
        )


def add_index_page(app: Sphinx, error: Exception | None) -> None:
    if error is None:
        shutil.copyfile(Path(app.outdir, f"{root_doc}.html"), Path(app.outdir, "index.html"))


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_sidebar)
    app.connect("build-finished", add_index_page)
