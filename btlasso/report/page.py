"""Sections of text, tables and figures as self-contained HTML."""

from __future__ import annotations

import base64
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cache
from typing import TYPE_CHECKING

import pandas as pd

from ..errors import counted
from .tables import format_table

if TYPE_CHECKING:
    from jinja2 import Environment
    from matplotlib.figure import Figure

DPI = 150
_LIMITS = {
    "open_entries": 8,  # a longer list is folded
    "open_letters": 160,  # an entry of twice this length shows only its start
    "open_rows": 25,  # a longer table is folded, and shows only its first rows
    "first_rows": 10,
    "most_rows": 2_000,  # a longer table is cut, to keep the page quick to open
}


@dataclass(frozen=True)
class Picture:
    """A figure that has been drawn, so that a page and a PNG file can share the work."""

    png: bytes
    description: str
    inches: tuple[float, float]

    @classmethod
    def of(cls, figure: Figure | Picture) -> Picture:
        """Draw a figure. Its label becomes the description."""
        if isinstance(figure, Picture):
            return figure
        from matplotlib import rc_context

        buffer = io.BytesIO()
        # At this resolution, hinting hardly shows, but takes a sixth of the time. Lighter
        # compression than the default costs a tenth more bytes, and is clearly quicker.
        with rc_context({"text.hinting": "no_hinting"}):
            figure.savefig(buffer, format="png", dpi=DPI, pil_kwargs={"compress_level": 3})
        width, height = figure.get_size_inches()
        return cls(buffer.getvalue(), str(figure.get_label()), (width, height))

    @property
    def url(self) -> str:
        """The image as a data URL."""
        return f"data:image/png;base64,{base64.b64encode(self.png).decode()}"


@dataclass(frozen=True, eq=False)
class Section:
    """A part of a report. All its text is plain text, not HTML.

    The `answer` is the main finding, set large above the `paragraphs`. Then come `tables`, `lists`
    by caption, and `figures`. Long tables and lists fold away, and if it is `folded` all do.
    """

    title: str
    paragraphs: Sequence[str] = ()
    tables: Sequence[pd.DataFrame] = ()
    figures: Sequence[Figure | Picture] = ()
    _: KW_ONLY
    answer: str = ""
    lists: Mapping[str, Sequence[str]] = field(default_factory=dict)
    folded: bool = False


def render_page(title: str, sections: Iterable[Section]) -> str:
    """One HTML page that needs no other file, script or network."""
    return _templates().get_template("page.html").render(title=title, sections=list(sections))


def render_fragment(sections: Iterable[Section]) -> str:
    """HTML for a notebook cell, whose styles touch nothing outside it."""
    return _templates().get_template("sections.html").render(sections=list(sections))


@cache
def _templates() -> Environment:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("btlasso.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(picture=Picture.of, columns=format_table, counted=counted)
    environment.globals.update(_LIMITS, zip=zip)
    return environment
