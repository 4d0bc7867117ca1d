"""A result as one HTML page that needs no other file, no script and no network."""

from __future__ import annotations

import base64
import json
from collections.abc import Sequence
from importlib import resources
from typing import Any, NamedTuple

from ..errors import printable
from .tables import Summary, Table

# Every release has written this line of report.html, after its styles and its title.
_SIGNATURE = b'<p class="kicker">Mexican Train evaluation</p>'


class Section(NamedTuple):
    """A part of the page: a plot in SVG, with its caption and the tables behind it."""

    heading: str
    caption: str
    plot: bytes
    tables: Sequence[Table] = ()


def to_html(summary: Summary, sections: Sequence[Section], data: dict[str, Any]) -> str:
    """Return the page. ``data`` is embedded in it as a JSON file to download."""
    import jinja2  # It takes longer to import than many an evaluation takes to play.

    environment = jinja2.Environment(
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        finalize=printable,
    )
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    template = environment.from_string((resources.files(__package__) / "report.html").read_text("utf-8"))
    return template.render(summary._asdict(), sections=sections, data=json.dumps(data).encode())


def is_report(start: bytes) -> bool:
    """Return whether a file that starts with these bytes is a page that ``to_html`` made."""
    return _SIGNATURE in start
