"""Figures of a goal model: attack against defence, and observed goals against the model's."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from matplotlib.transforms import Bbox

from ..arrays import Floats
from . import style

_MOST_NAMED = 40
# Where a name may stand, in order of preference: a direction, and a distance in points.
_DIRECTIONS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])
_DISTANCES = (4, 10, 18, 28, 42, 60)
_SIDES = {"first": "First (home) team", "second": "Second (away) team"}


def plot_attack_defence(table: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """Draw a named point for each row, from columns ``item``, ``attack`` and ``defence``.

    Of many teams, only those farthest from the centre are named. A ``component`` column gives
    each group of teams that never met its own colour.
    """
    figure, ax = style.single_panel(ax, 6.8, 6.0, "Attack against defence")
    points = table[["attack", "defence"]].to_numpy(float)
    named = np.argsort(-np.hypot(*points.T), kind="stable")[:_MOST_NAMED]
    group = table["component"] - 1 if "component" in table else np.zeros(len(table), int)
    remarks = ["Higher is better on both axes."]
    remarks += [f"The outermost of {len(table):,} teams are named."] * (len(named) < len(table))
    remarks += ["Colours mark groups that never met."] * bool(group.any())
    style.set_title(ax, "Attack against defence", " ".join(remarks))
    for line in (ax.axhline, ax.axvline):
        line(0, color=style.FAINT, linewidth=0.8, zorder=0)
    colours = np.array(style.colours(group.max() + 1))[group]
    ax.scatter(points[:, 0], points[:, 1], s=16, c=colours, linewidths=0)
    ax.set_xlabel("Attack (log goals scored)")
    ax.set_ylabel("Defence (minus log goals conceded)")
    ax.margins(0.12)
    figure.draw_without_rendering()  # settles the panel's size, which placing the names needs
    _name_points(ax, points, named.tolist(), list(table["item"]))
    return figure


def _name_points(ax: Axes, points: Floats, named: Sequence[int], names: Sequence[str]) -> None:
    """Put each name in the nearest free place. One that has no room is left out."""
    to_points = 72 / ax.figure.dpi
    places = ax.transData.transform(points) * to_points
    panel = Bbox(ax.bbox.get_points() * to_points)
    taken = [Bbox([place - 2.5, place + 2.5]) for place in places]
    for row in named:
        half = np.array([72 * style.names_width([names[row]]), 1.2 * style.NAME_SIZE]) / 2
        for distance, direction in ((far, way) for far in _DISTANCES for way in _DIRECTIONS):
            centre = places[row] + direction * (distance + half)
            box = Bbox([centre - half, centre + half])
            if (
                panel.contains(*box.min)
                and panel.contains(*box.max)
                and not box.count_overlaps(taken)
            ):
                taken.append(box)
                leader = {"arrowstyle": "-", "color": style.MUTED, "linewidth": 0.4, "shrinkA": 0}
                ax.annotate(
                    style.literal(names[row]),
                    tuple(points[row]),
                    tuple(centre - places[row]),
                    textcoords="offset points",
                    arrowprops=leader if distance > _DISTANCES[0] else None,
                    ha="center",
                    va="center",
                    size=style.NAME_SIZE,
                    color=style.INK,
                    in_layout=False,
                    **style.LITERAL,
                )
                break


def plot_goals(table: pd.DataFrame) -> Figure:
    """Draw a panel per side, from columns ``side``, ``goals``, ``observed`` and ``expected``."""
    figure = style.new_figure(8.4, 3.4, "Observed goals against the model's")
    common = table.loc[table[["observed", "expected"]].max(axis=1) > 5e-4, "goals"]
    table = table[table["goals"].between(common.min(), common.max())]
    for ax, (side, title) in zip(figure.subplots(1, 2, sharey=True), _SIDES.items(), strict=True):
        rows = table[table["side"] == side]
        style.style_axes(ax)
        style.set_title(ax, title)
        bars = ax.bar(rows["goals"], rows["observed"], color=style.FAINT)
        (line,) = ax.plot(rows["goals"], rows["expected"], "o-", color=style.ACCENT, ms=3.5, lw=1)
        ax.xaxis.set_major_locator(MaxNLocator(12, integer=True))
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        ax.set_xlabel("Goals")
    figure.axes[0].set_ylabel("Share of matches")
    ax.legend([bars, line], ["Observed", "Model"], frameon=False, fontsize=style.NAME_SIZE)
    return figure
