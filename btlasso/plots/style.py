"""The look that all figures share: canvases, panels, titles and names that stay legible.

Everything is set on the artists, so no rcParams change, and pyplot never owns a figure.
"""

import io
from collections.abc import Iterable, Sequence
from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, get_font_names
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy
from numpy.typing import ArrayLike

from ..arrays import Floats

INK, MUTED, FAINT, ACCENT = "#1f2933", "#66717e", "#d5dae0", "#1f5fa8"
# Dark enough to be read as text. The first six suit colour-blind readers.
PALETTE = (
    *("#0072b2", "#d55e00", "#009e73", "#b8508f", "#b58500", "#3a3a3a", "#3f9fd0", "#7b4fb5"),
    *("#c0273b", "#5f8f1f", "#8c5a3c", "#0f8b94", "#27408b", "#e0709a", "#7d7d20", "#e08a2e"),
    *("#1f6140", "#7a86a1", "#7d1f5c", "#a58ad6"),
)
# Text properties that stop `$` and `_` from being read as mathematics.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
NAME_SIZE = 8.0  # points
MOST_NAMES = 150  # in one panel; past this, only the extremes are named
_LINE_SPACING = 1.25  # in units of the font size
_LONGEST_NAME = 48  # characters
_TITLE_SIZE = 10.0
_WIDEST_GRID = 15.0  # inches
# What Windows, macOS and Linux have for the scripts that matplotlib's own font lacks.
_WIDER_FONTS = (
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Arial Unicode MS", "PingFang SC"),
    *("Hiragino Sans", "Noto Sans CJK JP", "WenQuanYi Micro Hei", "Droid Sans Fallback"),
)
_FIRST_RARE_LETTER = "\u2e80"  # where the East Asian scripts begin
_LEADER = 16.0  # points from a panel's edge to its names


class Chart(Figure):
    """A figure that shows itself in a notebook or a window, although pyplot does not own it."""

    def draw(self, renderer: RendererBase) -> None:
        """Draw, with further fonts for names in other scripts."""
        for text in self.findobj(Text):
            _widen(text.get_fontproperties(), text.get_text())
        super().draw(renderer)

    def show(self, warn: bool = True) -> None:
        """Open the figure as ``pyplot.show()`` would."""
        from matplotlib import pyplot

        pyplot.figure(self)
        pyplot.show()

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png")
        return buffer.getvalue()


def _widen(font: FontProperties, text: str) -> None:
    """Let a font fall back on the installed wider ones, if the text may need them."""
    if max(text, default="") >= _FIRST_RARE_LETTER:
        installed = filter(set(get_font_names()).__contains__, _WIDER_FONTS)
        font.set_family([*dict.fromkeys([*font.get_family(), *installed])])
        font.set_weight("normal")  # few of them have a bold face


def new_figure(width: float, height: float, label: str = "") -> Figure:
    """An empty figure, in inches, that lays out its own axes. `label` says what it shows."""
    return Chart((width, height), facecolor="white", layout="constrained", label=label)


def single_panel(
    ax: Axes | None, width: float, height: float, label: str = ""
) -> tuple[Figure, Axes]:
    """The caller's axes, or those of a new figure, in the shared look."""
    if ax is None:
        ax = new_figure(width, height, label).add_subplot(facecolor="white")
    style_axes(ax)
    return cast(Figure, ax.get_figure(root=True)), ax


def panel_grid(
    heights: Sequence[float], width: float, *, left: float, right: float, top: float, label: str
) -> tuple[Figure, list[Axes]]:
    """A figure with a panel for each height, each placed in the column that is shortest so far.

    All is in inches, with margins around each panel. The sizes are known beforehand, so this
    draws in half the time that a layout engine would take.
    """
    bottom, footer, cell = 0.6, 0.2, left + width + right
    columns = len(heights) if len(heights) <= 3 else int(np.ceil(np.sqrt(len(heights))))
    filled = np.zeros(max(1, min(columns, int(_WIDEST_GRID / cell))))
    corners = []
    for height in heights:
        column = int(filled.argmin())
        corners.append((column * cell + left, filled[column] + top + height))
        filled[column] += top + height + bottom
    across, down = len(filled) * cell, filled.max() + footer
    figure = Chart((across, down), facecolor="white", label=label)
    figure.set_layout_engine("none")
    axes = [
        figure.add_axes((x / across, 1 - y / down, width / across, height / down))
        for (x, y), height in zip(corners, heights, strict=True)
    ]
    for ax in axes:
        ax.set_facecolor("white")
        style_axes(ax)
    return figure, axes


def style_axes(ax: Axes) -> None:
    """Give axes the shared look: two light spines and a few small ticks."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set(color=MUTED, linewidth=0.6)
    ax.tick_params(color=MUTED, labelcolor=INK, labelsize=NAME_SIZE, length=2.5, width=0.6)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.label.set(color=INK, fontsize=9, **LITERAL)


def set_title(ax: Axes, title: str, subtitle: str = "") -> None:
    """Head a panel with literal text."""
    pad = 18 if subtitle else 7
    ax.set_title(literal(title), y=1, pad=pad, color=INK, weight="bold", **LITERAL)
    ax.title.set(x=0, horizontalalignment="left", fontsize=_TITLE_SIZE)
    if subtitle:
        above = offset_copy(ax.transAxes, ax.get_figure(root=True), y=7, units="points")
        ax.text(0, 1, subtitle, transform=above, color=MUTED, size=NAME_SIZE, **LITERAL)


def set_footnote(figure: Figure, text: str) -> None:
    """Write a line at the foot of a `panel_grid`."""
    figure.text(0.15, 0.1, text, transform=figure.dpi_scale_trans, color=MUTED, size=8, **LITERAL)


def colours(count: int) -> list[str]:
    """The first `count` colours of the palette, which repeats."""
    return [PALETTE[position % len(PALETTE)] for position in range(count)]


def literal(name: object) -> str:
    """A name on one line and of bounded length. Draw it with the properties in `LITERAL`."""
    text, half = " ".join(str(name).split()), _LONGEST_NAME // 2
    return text if len(text) <= _LONGEST_NAME else f"{text[:half]}…{text[1 - half :]}"


def names_width(names: Iterable[object]) -> float:
    """The inches that the widest name needs, even in bold."""

    def width(name: str) -> float:
        font = FontProperties(size=NAME_SIZE, weight="bold")
        _widen(font, name)
        return text_to_path.get_text_width_height_descent(name, font, False)[0]

    longest = sorted({literal(name) for name in names}, key=len)[-20:]
    return max(map(width, longest), default=0) / 72


def panel_width(titles: Sequence[str]) -> float:
    """The inches that each panel of a grid gets: less when they are many, but enough for titles."""
    return max(2.9 if len(titles) > 2 else 4.0, names_width(titles) * _TITLE_SIZE / NAME_SIZE)


def names_height(count: int) -> float:
    """The inches that a column of `count` names needs. Long columns are set smaller."""
    return count * _name_size(count) * _LINE_SPACING / 72


def name_rows(ax: Axes, names: Sequence[object]) -> None:
    """Name the rows 0, 1, ... of a panel from the top down."""
    size = _name_size(len(names))
    ax.tick_params(axis="y", length=0, labelsize=size)
    ax.set_yticks(range(len(names)), [literal(name) for name in names], **LITERAL)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.spines["left"].set_visible(False)


def name_lines(
    ax: Axes, names: Sequence[object], ends: ArrayLike, line_colours: Sequence[str]
) -> list[Text]:
    """Write names beside the right edge, each as near its line's end as overlap allows."""
    beside = offset_copy(ax.transAxes, ax.get_figure(root=True), x=_LEADER, units="points")
    texts = [
        ax.text(1, 0.5, literal(name), transform=beside, color=colour, va="center", **LITERAL)
        for name, colour in zip(names, line_colours, strict=True)
    ]
    leaders = _Leaders(texts, np.asarray(ends, float), line_colours)
    ax.add_collection(leaders, autolim=False)
    leaders.arrange()
    return texts


def _name_size(count: int) -> float:
    return NAME_SIZE if count <= 40 else 6.0


class _Leaders(LineCollection):
    """The strokes from line ends to their names.

    They place the names anew at each draw, so a figure may be resized or rescaled.
    """

    def __init__(self, texts: list[Text], ends: Floats, line_colours: Sequence[str]) -> None:
        super().__init__([], colors=line_colours, linewidths=0.4, alpha=0.7, clip_on=False)
        self.set_in_layout(False)
        self.texts, self.ends = texts, ends

    def arrange(self) -> None:
        ax = cast(Axes, self.axes)
        width, height = np.multiply(ax.bbox.size, 72 / ax.figure.dpi)
        size = min(_name_size(len(self.texts)), height / max(len(self.texts), 1) / _LINE_SPACING)
        low, high = ax.get_ylim()
        wanted = np.clip((self.ends - low) / (high - low), 0, 1)
        placed = _spread(wanted, size * _LINE_SPACING / height)
        for text, y in zip(self.texts, placed, strict=True):
            text.set_y(y)
            text.set_fontsize(size)
        near, far = 1 + 2 / width, 1 + (_LEADER - 2) / width
        self.set_transform(ax.transAxes)
        self.set_segments([[(near, a), (far, b)] for a, b in zip(wanted, placed, strict=True)])

    def draw(self, renderer: RendererBase) -> None:
        self.arrange()
        super().draw(renderer)


def _spread(wanted: Floats, gap: float) -> Floats:
    """Positions in [0, 1] that keep their order, lie `gap` apart and move as little as they can."""
    order = np.argsort(-wanted, kind="stable")[::-1]  # ties read from the top down
    steps = gap * np.arange(len(wanted))
    # Less the gaps, positions only have to rise: take the middle of pushing up and pushing down.
    packed = wanted[order] - steps
    rising = (np.maximum.accumulate(packed) + np.minimum.accumulate(packed[::-1])[::-1]) / 2
    placed = np.empty_like(wanted)
    placed[order] = np.clip(rising, gap / 2, 1 - gap * (len(wanted) - 0.5)) + steps
    return placed
