"""A result as one HTML page that needs no other file, no script and no network."""

from __future__ import annotations

import base64
import json
from importlib import resources
from pathlib import Path

from ..findings import Findings
from . import grids

# Every release has written this line of page.html, after its styles and its title.
_SIGNATURE = b'<p class="kicker">Mexican Train evaluation</p>'
_SIGNED_WITHIN = 100_000


def to_html(result: Findings) -> str:
    # Jinja, and the plots' Matplotlib, take longer to import than many an evaluation takes to play.
    import jinja2

    from .sections import sections_of

    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"base64": lambda data: base64.b64encode(data).decode(), "plain": grids.plain}
    template = environment.from_string((resources.files(__package__) / "page.html").read_text("utf-8"))
    return template.render(
        title=grids.title_of(result),
        facts=grids.facts_of(result),
        verdict=grids.verdict_of(result),
        notes=result.conditions.notes,
        sections=sections_of(result),
        checksums=grids.checksums_of(result),
        data=json.dumps(result.to_dict()).encode(),
    )


def is_report(path: Path) -> bool:
    """Whether this file is a page that `to_html` made."""
    with open(path, "rb") as file:
        return _SIGNATURE in file.read(_SIGNED_WITHIN)
