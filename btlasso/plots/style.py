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
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy
from numpy.typing import ArrayLike

from ..arrays import Floats

INK, MUTED, FAINT, ACCENT = "#1f2933", "#66717e", "#d5dae0", "#1f5fa8"
GREY = "#aab2bc"  # lines in the background, and those of items without an effect
# Dark enough to be read as text. The first six suit colour-blind readers.
PALETTE = (
    *("#0072b2", "#d55e00", "#009e73", "#b8508f", "#b58500", "#3a3a3a", "#3f9fd0", "#7b4fb5"),
    *("#c0273b", "#5f8f1f", "#8c5a3c", "#0f8b94", "#27408b", "#e0709a", "#7d7d20", "#e08a2e"),
    *("#1f6140", "#7a86a1", "#7d1f5c", "#a58ad6"),
)
# Text properties that stop `$` and `_` from being read as mathematics.
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
CENTRED: dict[str, Any] = {"ha": "center", "va": "center_baseline"}
NAME_SIZE = 8.0  # points
MOST_NAMES = 150  # in one panel; past this, only the extremes are named
EXTREMES = 25  # named at each end, where there are too many to name
_LINE_SPACING = 1.25  # in units of the font size
_LONGEST_NAME = 48  # characters
_TITLE_SIZE = 10.0
# East Asian fonts of Windows, macOS and Linux; matplotlib's own font lacks these scripts.
_EAST_ASIAN_FONTS = (
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Arial Unicode MS", "PingFang SC"),
    *("Hiragino Sans", "Noto Sans CJK JP", "WenQuanYi Micro Hei", "Droid Sans Fallback"),
)
_FIRST_EAST_ASIAN = "\u2e80"
_BELOW_TICKS = 18.0  # points from a panel's foot to its label
_LEADER = 16.0  # points from a panel's edge to its names


class Chart(Figure):
    """A figure that shows itself in a notebook or a window, although pyplot does not own it."""

    def draw(self, renderer: RendererBase) -> None:
        """Draw, with further fonts for names in other scripts."""
        for text in self.findobj(Text):
            _add_fallback_fonts(text.get_fontproperties(), text.get_text())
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


def _add_fallback_fonts(font: FontProperties, text: str) -> None:
    """Let a font fall back on the installed East Asian ones, if the text may need them."""
    if max(text, default="") >= _FIRST_EAST_ASIAN:
        installed = filter(set(get_font_names()).__contains__, _EAST_ASIAN_FONTS)
        font.set_family([*dict.fromkeys([*font.get_family(), *installed])])
        font.set_weight("normal")  # few of them have a bold face


def _new_figure(width: float, height: float, label: str = "") -> Figure:
    """An empty figure, in inches, that lays out its own axes. `label` says what it shows."""
    layout = ConstrainedLayoutEngine(h_pad=0.08, w_pad=0.08)
    return Chart((width, height), facecolor="white", layout=layout, label=label)


def single_panel(
    ax: Axes | None, width: float, height: float, title: str, remark: str = "", label: str = ""
) -> tuple[Figure, Axes]:
    """The caller's axes, or those of a new figure, with a title and in the shared look."""
    if ax is None:
        ax = _new_figure(width, height, label or title).add_subplot(facecolor="white")
    start_panel(ax, title, remark.strip())
    return cast(Figure, ax.get_figure(root=True)), ax


def placed_panel(
    ax: Axes | None, width: float, height: float, title: str, remark: str, names: Sequence[str] = ()
) -> tuple[Figure, Axes]:
    """As `single_panel`, but new axes have this size themselves, and room for `names` beside."""
    left, top = 0.9, 0.5
    size = left + width + 0.35 + names_width(names), top + height + 0.45
    ax = ax or placed_panels(*size, [(left, top, width, height)], title, []).axes[0]
    return single_panel(ax, *size, title, remark)


def side_by_side(
    width: float, height: float, label: str, titles: Sequence[str], **sharing: Any
) -> Figure:
    """A figure with a panel for each title, in one row."""
    figure = _new_figure(width, height, label)
    figure.subplots(1, len(titles), **sharing)
    for ax, title in zip(figure.axes, titles, strict=True):
        start_panel(ax, title)
    return figure


def placed_panels(
    width: float, height: float, boxes: Iterable[Sequence[float]], label: str, footnotes: list[str]
) -> Figure:
    """A figure with axes in each box: left, top, width and height, in inches from the top left.

    With the sizes known beforehand, this draws in half the time that a layout engine takes.
    The lines of `footnotes` are added below the `height`.
    """
    height += 0.1 + 0.14 * len(footnotes)
    figure = Chart((width, height), facecolor="white", label=label)
    figure.set_layout_engine("none")
    look = {"transform": figure.dpi_scale_trans, "color": MUTED, "size": NAME_SIZE, **LITERAL}
    figure.text(0.15, 0.1, "\n".join(footnotes), **look)
    for x, y, w, h in boxes:
        box = x / width, 1 - (y + h) / height, w / width, h / height
        ax = figure.add_axes(box, facecolor="white")
        below = offset_copy(ax.transAxes, figure, y=-_BELOW_TICKS, units="points")
        ax.xaxis.set_label_coords(0.5, 0, below)
    return figure


def start_panel(ax: Axes, title: str, subtitle: str = "") -> None:
    """Give axes a literal title and the shared look: two light spines and a few small ticks."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set(color=MUTED, linewidth=0.6)
    ax.tick_params(color=MUTED, labelcolor=INK, labelsize=NAME_SIZE, length=2.5, width=0.6)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.label.set(color=INK, fontsize=9, **LITERAL)
    pad = 18 if subtitle else 7
    ax.set_title(literal(title), y=1, pad=pad, color=INK, weight="bold", **LITERAL)
    ax.title.set(x=0, horizontalalignment="left", fontsize=_TITLE_SIZE)
    if subtitle:
        above = offset_copy(ax.transAxes, ax.get_figure(root=True), y=7, units="points")
        ax.text(0, 1, subtitle, transform=above, color=MUTED, size=NAME_SIZE, **LITERAL)


def place_ticks(count: int) -> list[int]:
    """Round ticks for the places 1 to `count`, starting with the first."""
    ticks = MaxNLocator(10, integer=True, steps=[1, 2, 5, 10]).tick_values(0, count)
    return sorted({1, *(int(tick) for tick in ticks if 1 < tick <= count)})


def draw_band(
    ax: Axes, x: Floats, lower: Floats, upper: Floats, colour: str, opacity: float = 0.15
) -> None:
    """Shade between two curves. A single point gets a bar, since its band would have no width."""
    if len(x) == 1:
        ax.vlines(x, lower, upper, color=colour, alpha=opacity, linewidth=12)
    else:
        ax.fill_between(x, lower, upper, color=colour, alpha=opacity, linewidth=0)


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
        _add_fallback_fonts(font, name)
        return text_to_path.get_text_width_height_descent(name, font, False)[0]

    longest = sorted({literal(name) for name in names}, key=len)[-20:]
    return max(map(width, longest), default=0) / 72


def title_width(titles: Iterable[str]) -> float:
    """The inches that the widest title needs."""
    return names_width(titles) * _TITLE_SIZE / NAME_SIZE


def nameable(count: int) -> np.ndarray:
    """The positions in a ranking that get a name: all, or of too many the first and the last."""
    return np.arange(count) if count <= MOST_NAMES else np.r_[:EXTREMES, count - EXTREMES : count]


def name_size(count: int) -> float:
    """The font size of a column of `count` names. Long columns are set smaller."""
    return NAME_SIZE if count <= 40 else 6.0


def names_height(count: int) -> float:
    """The inches that a column of `count` names needs."""
    return count * name_size(count) * _LINE_SPACING / 72


def rows_height(count: int) -> float:
    """The inches that `count` named rows need, with a little air between them."""
    return 1.2 * names_height(count)


def name_rows(ax: Axes, names: Sequence[object], *, shown: bool = True) -> None:
    """Lay out the rows 0, 1, ... of a panel from the top down, and name them if `shown`."""
    rows = [row for row, name in enumerate(names) if shown and name != ""]
    ax.tick_params(axis="y", length=0, labelsize=name_size(len(names)))
    ax.set_yticks(rows, [literal(names[row]) for row in rows], **LITERAL)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.spines["left"].set_visible(False)


def write_beside_rows(ax: Axes, texts: Sequence[str], heading: str = "") -> None:
    """Write a column of numbers to the right of the rows 0, 1, ..."""
    beside = offset_copy(ax.get_yaxis_transform(), ax.get_figure(root=True), x=8, units="points")
    look: dict[str, Any] = {"transform": beside, "size": name_size(len(texts)), **LITERAL}
    for row, text in enumerate(texts):
        ax.text(1, row, text, color=INK, va="center_baseline", **look)
    if heading:
        ax.text(1, -0.6, heading, color=MUTED, va="bottom", **look)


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
        size = min(name_size(len(self.texts)), height / max(len(self.texts), 1) / _LINE_SPACING)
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
    # With the gaps subtracted, the positions need only be in rising order. Pushing names up
    # gives such an order and so does pushing them down; their mean moves names both ways.
    packed = wanted[order] - steps
    rising = (np.maximum.accumulate(packed) + np.minimum.accumulate(packed[::-1])[::-1]) / 2
    placed = np.clip(rising, gap / 2, 1 - gap * (len(wanted) - 0.5)) + steps
    return placed[np.argsort(order)]
