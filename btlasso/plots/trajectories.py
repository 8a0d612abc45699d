"""The figure of strengths that change over time."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from pandas.api.types import is_numeric_dtype

from ..errors import ModelError, Option
from . import style

_LEADERS = 12  # named when there are more items than colours


def plot_trajectories(table: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """Draw each ``item``'s ``strength`` over ``time`` within ``lower`` and ``upper``.

    Of more than 20 items, the 12 that end strongest are named, and the others are grey.
    """
    if table.empty:
        raise ModelError("there is no item to plot; name at least one with ", Option("items"))
    table = table.sort_values("time", kind="stable")
    dated = not is_numeric_dtype(table["time"])
    # Dates are drawn as their own time zone's clock shows them.
    x = date2num(pd.DatetimeIndex(table["time"]).tz_localize(None)) if dated else table["time"]
    points = np.column_stack([x, table[["strength", "lower", "upper"]]]).astype(float)
    rows_of = table.groupby("item", sort=False, observed=True).indices
    ranked = sorted(rows_of, key=lambda item: -points[rows_of[item][-1], 1])
    named = ranked if len(ranked) <= len(style.PALETTE) else ranked[:_LEADERS]
    colours = style.colours(len(named))

    others = [points[rows_of[item], :2] for item in ranked[len(named) :]]
    remark = f"Of {len(ranked):,} items, the {len(named)} that end strongest are named."
    size = 8.0 + style.names_width(named), 4.8
    figure, ax = style.single_panel(ax, *size, "Strength over time", remark if others else "")
    grey = LineCollection(others, colors=style.FAINT, linewidths=0.5, zorder=0.5, rasterized=True)
    if others:
        ax.add_collection(grey)
    opacity = min(0.18, 0.6 / len(named) + 0.02)  # lighter where many bands overlap
    for item, colour in zip(named, colours, strict=True):
        time, strength, lower, upper = points[rows_of[item]].T
        style.draw_band(ax, time, lower, upper, colour, opacity)
        ax.plot(time, strength, color=colour, lw=1.4, marker="o" if len(time) == 1 else "", ms=3.5)
    ends = np.array([points[rows_of[item][-1]] for item in named])
    # A line that ends early is led on to its name.
    ax.hlines(ends[:, 1], ends[:, 0], points[-1, 0], colors=colours, lw=0.5, linestyle=":")
    ax.set_xmargin(0.005)
    ax.set_ylabel("Strength")
    if dated:
        locator = AutoDateLocator(minticks=4, maxticks=12)
        ax.xaxis_date()
        ax.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
        ax.xaxis.get_offset_text().set(color=style.INK, fontsize=style.NAME_SIZE)
    else:
        whole = bool((points[:, 0] % 1 == 0).all())
        ax.xaxis.set_major_locator(MaxNLocator(10, steps=[1, 2, 5, 10], integer=whole))
        ax.ticklabel_format(axis="x", useOffset=False, style="plain")
        ax.set_xlabel("Time")
    style.name_lines(ax, named, ends[:, 1], colours)
    return figure
