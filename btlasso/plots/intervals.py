"""Figures of estimates and their uncertainty: intervals, shared groups and ranks."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from . import style
from .blocks import EXTREMES, nameable, split_blocks

_ROW_SPACING = 1.15  # in units of a line of names


def plot_intervals(
    table: pd.DataFrame,
    *,
    terms: str | Iterable[str] | None = None,
    share_y: bool = False,
    per_unit: bool = False,
) -> Figure:
    """Draw estimates with their intervals: a panel per block, the largest estimate on top.

    Parameters
    ----------
    table
        Columns ``term``, ``item``, ``estimate`` and, for intervals, ``lower`` and ``upper``.
        A ``component`` column numbers groups of items that never met, from the largest down.
    terms
        The panels, in order. By default, every term but ``"Threshold"``.
    share_y
        Give the estimates the same range in all panels, as in the path plot.
    per_unit
        Label the estimates as effects per original unit.
    """
    blocks = split_blocks(table.reset_index(drop=True), terms)
    shown = {term: _rows_to_show(rows) for term, rows in blocks.items()}
    figure, axes = style.panel_grid(
        [0.15 + _ROW_SPACING * style.names_height(len(rows)) for rows, _ in shown.values()],
        width=style.panel_width(list(blocks)),
        left=0.25 + style.names_width(item for rows, _ in shown.values() for item in rows["item"]),
        right=0.25,
        top=0.5 if any(remark for _, remark in shown.values()) else 0.35,
        label="Estimates",
    )
    for ax, (term, (rows, remark)) in zip(axes, shown.items(), strict=True):
        style.set_title(ax, term, remark)
        ax.axvline(0, color=style.MUTED, linewidth=0.6, zorder=1)
        _draw_rows(ax, np.arange(len(rows)), rows, "estimate")
        for row in np.flatnonzero(np.diff(rows["part"])):
            ax.axhline(row + 0.5, color=style.MUTED, linewidth=0.6, linestyle=":")
        style.name_rows(ax, list(rows["item"]))
        ax.set_xlabel("Effect per unit" if per_unit else "Estimate")
    if share_y:
        limits = np.array([ax.get_xlim() for ax in axes])
        for ax in axes:
            ax.set_xlim(limits.min(), limits.max())
    return figure


def _rows_to_show(rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """A block from the top down, each row with the `part` that it is ranked in, and a subtitle."""
    rows = rows.assign(part=rows["component"].fillna(1) if "component" in rows else 1)
    where = ""
    if len(rows) > style.MOST_NAMES and rows["part"].nunique() > 1:
        rows, where = rows[rows["part"] == 1], " in component 1"
    shown = rows.loc[nameable(rows["estimate"])].sort_values("part", kind="stable")
    if len(shown) < len(rows):
        remark = f"The {EXTREMES} highest and lowest of {len(rows):,}{where}"
        return shown.assign(part=np.arange(len(shown)) // EXTREMES), remark
    if shown["part"].nunique() > 1:
        return shown, "Dotted lines part groups that never met"
    return shown, where and f"The {len(rows)}{where}"


def plot_cogrouping(matrix: pd.DataFrame, title: str, *, ax: Axes | None = None) -> Figure:
    """Draw a heat map of how often each pair of items shares a group, in the matrix's order."""
    names = list(matrix.index) if len(matrix) <= style.MOST_NAMES else []
    side = max(3.0, _ROW_SPACING * style.names_height(len(names))) if names else 7.0
    side += style.names_width(names)
    figure, ax = style.single_panel(ax, side + 1.3, side + 0.7, f"Shared groups: {title}")
    style.set_title(ax, title, "How often two items share a group")
    image = ax.imshow(matrix.to_numpy(float), cmap="Blues", vmin=0, vmax=1, interpolation="none")
    if names:
        style.name_rows(ax, names)
        size = ax.get_yticklabels()[0].get_fontsize()
        ax.tick_params(axis="x", length=0, labelsize=size, labelrotation=90)
        ax.set_xticks(range(len(names)), map(style.literal, names), **style.LITERAL)
    else:
        ax.set(xticks=[], yticks=[], xlabel=f"{len(matrix):,} items, too many to name")
    ax.spines[:].set_visible(False)
    bar = figure.colorbar(image, ax=ax, format=PercentFormatter(1), shrink=min(0.8, 2.5 / side))
    bar.ax.spines[:].set_visible(False)
    bar.ax.tick_params(length=0, labelsize=style.NAME_SIZE, labelcolor=style.INK)
    return figure


def plot_ranks(table: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """Draw ranks with their intervals, from columns ``item``, ``rank``, ``lower`` and ``upper``.

    A ``component`` column names groups of items that never met. Each is ranked under its own
    heading, the largest first.
    """
    ranked = table.sort_values("rank", kind="stable")
    groups = [*ranked.groupby("component")] if "component" in ranked else [("", ranked)]
    groups.sort(key=lambda group: -len(group[1]))
    most = len(table) if len(table) <= style.MOST_NAMES else 2 * EXTREMES
    names: list[str] = []
    parts, headings = [], []
    for component, members in groups:
        if len(groups) > 1:
            headings.append(len(names))
            names.append(f"Component {component}")
        rows = members.head(most)
        parts.append(rows.set_axis(len(names) + np.arange(len(rows))))
        names.extend(rows["item"])
        if len(names) > style.MOST_NAMES:
            break
    shown = pd.concat(parts)

    height = 1.2 + _ROW_SPACING * style.names_height(len(names))
    figure, ax = style.single_panel(ax, 4.8 + style.names_width(names), height, "Ranks")
    remarks = [f"Showing {len(shown)} of {len(table):,} items."] if len(shown) < len(table) else []
    if headings:
        remarks.append("Groups that never met are ranked apart.")
    style.set_title(ax, "Ranks", " ".join(remarks))
    _draw_rows(ax, shown.index, shown, "rank")
    style.name_rows(ax, names)
    labels = ax.get_yticklabels()
    for row in headings:
        labels[row].set_fontweight("bold")
        ax.axhline(row, color=style.MUTED, linewidth=0.6)
    ax.xaxis.set_major_locator(MaxNLocator(10, integer=True, steps=[1, 2, 5, 10]))
    ax.set_xlim(left=0.5)
    ax.set_xlabel("Rank (1 is best)")
    return figure


def _draw_rows(ax: Axes, y: ArrayLike, rows: pd.DataFrame, value: str) -> None:
    """A dot for each row, on a faint guide, with its interval if it has one."""
    ax.grid(axis="y", color=style.FAINT, linewidth=0.4, alpha=0.6)
    ax.set_axisbelow(True)
    if "lower" in rows:
        ax.hlines(y, rows["lower"], rows["upper"], color=style.ACCENT, linewidth=1.6, alpha=0.5)
    ax.plot(rows[value], y, "o", color=style.ACCENT, markersize=3.5)
