"""Panels with a row for each item, which hold a dot and an interval."""

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from . import style

_GAP, _ABOVE, _BELOW = 0.3, 0.4, 0.55  # inches around a panel
_MIDDLE_ROWS = 16  # the height of the band that the unnamed items share
_DENSE = 2_000  # past this many rows, the marks are drawn very small, and as a bitmap


class Rows:
    """Where items lie in a panel, from the top down.

    Up to `style.MOST_NAMES` items, each has a named row. Of more, the first and the last keep
    theirs, and all others are drawn close together in a band between them.
    Dotted lines part the `components`, the groups of items that never met.
    """

    def __init__(self, items: pd.Index, components: ArrayLike = ()) -> None:
        self.items = items
        self.named = np.zeros(len(items), bool)
        self.named[style.nameable(len(items))] = True
        self.n_unnamed = int((~self.named).sum())
        self.names = list(self.items[self.named])
        self.y = np.arange(len(items), dtype=float)
        if self.n_unnamed:
            first = style.EXTREMES
            self.y[~self.named] = np.linspace(first, first + _MIDDLE_ROWS - 1, self.n_unnamed)
            self.y[-first:] = first + _MIDDLE_ROWS + np.arange(first)
            self.names[first:first] = [""] * _MIDDLE_ROWS
            self.names[first + _MIDDLE_ROWS // 2] = f"{self.n_unnamed:,} more"
        group = np.asarray(components)
        self.borders = ((self.y[:-1] + self.y[1:]) / 2)[np.flatnonzero(group[1:] != group[:-1])]

    @property
    def height(self) -> float:
        """The inches that the panel needs."""
        return 0.15 + style.rows_height(len(self.names))

    @property
    def names_width(self) -> float:
        """The inches that the names need."""
        return style.names_width(self.names) * style.name_size(len(self.names)) / style.NAME_SIZE

    @property
    def remarks(self) -> list[str]:
        """What a reader must be told about the layout, if anything."""
        remarks = []
        if self.n_unnamed:
            n, ends = len(self.items), style.EXTREMES
            remarks.append(f"All {n:,} are drawn; the first and last {ends} are named.")
        if len(self.borders):
            remarks.append("Dotted lines part groups that never met.")
        return remarks

    def draw(self, ax: Axes, values: pd.DataFrame, column: str, *, names: bool = True) -> None:
        """Draw a row of `values` for each item: a dot at `column`, and ``lower`` to ``upper``."""
        across = partial(ax.hlines, xmin=0, xmax=1, transform=ax.get_yaxis_transform(), zorder=0.5)
        across(self.y[self.named], color=style.FAINT, linewidth=0.4, alpha=0.6)
        across(self.borders, color=style.MUTED, linewidth=0.6, linestyle=":")
        _draw_marks(ax, self.y[self.named], values[self.named], column, size=1)
        if self.n_unnamed:
            top = style.EXTREMES - 0.5
            ax.axhspan(top, top + _MIDDLE_ROWS, color=style.FAINT, alpha=0.25, lw=0, zorder=0)
            size = 0.4 if self.n_unnamed <= _DENSE else 0.2
            _draw_marks(ax, self.y[~self.named], values[~self.named], column, size)
        style.name_rows(ax, self.names, shown=names)


def strips_of_panels(
    strips: Sequence[tuple[Rows, Collection[str]]],
    label: str,
    numbers: float = 0,
    remarks: Sequence[str] = (),
) -> Figure:
    """A figure with a line of panels for each strip: the rows that they share, and their titles.

    The first strip leaves `numbers` inches free on its right.
    """
    left = 0.25 + max(rows.names_width for rows, _ in strips)
    across = max(len(strip) for _, strip in strips)
    titles = [title for _, strip in strips for title in strip]
    width = max({1: 4.8, 2: 3.2}.get(across, 2.1), style.title_width(titles))
    inner = across * (width + _GAP)
    boxes, top = [], 0.0
    for rows, strip in strips:
        top += _ABOVE
        boxes += [(left + k * (width + _GAP), top, width, rows.height) for k in range(len(strip))]
        top += rows.height + _BELOW
    if numbers:
        boxes[0] = (left, boxes[0][1], min(inner - _GAP - numbers, 4.8), boxes[0][3])
    footnotes = dict.fromkeys(remark for rows, _ in strips for remark in rows.remarks)
    figure = style.placed_panels(left + inner, top, boxes, label, [*footnotes, *remarks])
    for ax, title in zip(figure.axes, titles, strict=True):
        style.start_panel(ax, title)
    return figure


def _draw_marks(ax: Axes, y: np.ndarray, values: pd.DataFrame, column: str, size: float) -> None:
    # Rasterized, or a PDF would hold 100,000 separate dots.
    plot = partial(ax.plot, color=style.ACCENT, rasterized=len(y) > _DENSE)
    if "lower" in values:
        # One line broken by NaNs draws much faster than a line for each row.
        x = values[["lower", "upper"]].assign(gap=np.nan).to_numpy(float).ravel()
        plot(x, y.repeat(3), lw=1.6 * size**2, alpha=0.45, solid_capstyle="butt")
    plot(values[column].to_numpy(float), y, "o", markersize=4.2 * size, mew=0)
