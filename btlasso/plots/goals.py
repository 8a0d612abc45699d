"""Figures of goals: the teams' attack against defence or strength, and the scores."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ..arrays import Floats
from ..errors import DataError
from . import style

_MOST_NAMED = 40
_MOST_WRITTEN = 14  # goals on an axis; past this, the circles are too small to hold their counts
# Where a name may stand, in order of preference: a direction, and a distance in points.
_DIRECTIONS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)])
_DISTANCES = (4, 10, 18, 28, 42, 60)
_SIDES = {"first": "First (home) team", "second": "Second (away) team"}


def plot_attack_defence(
    table: pd.DataFrame, in_points: bool = False, *, ax: Axes | None = None
) -> Figure:
    """Draw each ``item``'s ``attack`` against its ``defence``."""
    unit = "points" if in_points else "log goals"
    labels = {"attack": f"Attack ({unit} scored)", "defence": f"Defence (minus {unit} conceded)"}
    return _named_scatter(table, labels, "Attack against defence", "Higher is better.", ax)


def plot_strength_attack(
    table: pd.DataFrame, in_points: bool = False, *, ax: Axes | None = None
) -> Figure:
    """Draw ``strength`` from results against ``attack`` from goals, as Miller (2019) does."""
    attack = f"Attack ({'points' if in_points else 'log goals'} scored)"
    labels = {"attack": attack, "strength": "Strength (from wins, draws and losses)"}
    correlation = table[list(labels)].corr().to_numpy()[0, 1]
    remark = "" if np.isnan(correlation) else f"Correlation {correlation:.2f}."
    return _named_scatter(table, labels, "Strength against attack", remark, ax)


def _named_scatter(
    table: pd.DataFrame, labels: dict[str, str], title: str, remark: str, ax: Axes | None
) -> Figure:
    """A named point for each team. `labels` maps the x column and the y column to their labels."""
    table = table.dropna(subset=list(labels))
    points = table[list(labels)].to_numpy(float)
    scaled = (points - points.mean(axis=0)) / (points.std(axis=0) + 1e-12)
    named = np.argsort(-np.hypot(*scaled.T), kind="stable")[:_MOST_NAMED]
    group = table["component"] - 1 if "component" in table else np.zeros(len(table), int)
    if len(named) < len(table):
        remark += f" The outermost of {len(table):,} teams are named."
    if group.any():
        remark += " Colours mark groups that never met."
    figure, ax = style.placed_panel(ax, 5.8, 5.0, title, remark)
    for line in (ax.axhline, ax.axvline):
        line(0, color=style.FAINT, linewidth=0.8, zorder=0)
    colours = np.array(style.colours(group.max() + 1))[group]
    ax.scatter(points[:, 0], points[:, 1], s=16, c=colours, linewidths=0, zorder=4)
    ax.set(**dict(zip(["xlabel", "ylabel"], labels.values(), strict=True)))
    ax.margins(0.12)
    # Placing the names needs the panel's final limits and size.
    ax.autoscale_view()
    if layout := figure.get_layout_engine():
        layout.execute(figure)
    _name_points(ax, points, named.tolist(), list(table["item"]))
    return figure


def _name_points(ax: Axes, points: Floats, named: Sequence[int], names: Sequence[str]) -> None:
    """Put each name in the nearest free place. One that has no room is left out."""
    to_points = 72 / ax.figure.dpi
    places = ax.transData.transform(points) * to_points
    low, high = ax.bbox.get_points() * to_points
    # The boxes that dots and names have taken, each as its centre and half its size.
    centres, halves = places, np.full_like(places, 3.9)
    leader = {"arrowstyle": "-", "color": style.MUTED, "lw": 0.4, "shrinkA": 0, "shrinkB": 0}
    for row in named:
        half = np.array([72 * style.names_width([names[row]]), 1.2 * style.NAME_SIZE]) / 2
        for distance, direction in ((far, way) for far in _DISTANCES for way in _DIRECTIONS):
            centre = places[row] + direction * (distance + half)
            inside = (centre - half >= low).all() and (centre + half <= high).all()
            if inside and not (abs(centres - centre) < halves + half).all(axis=1).any():
                centres, halves = np.vstack([centres, centre]), np.vstack([halves, half])
                # Clipping a leader at its name's box would take far longer than starting it there.
                from_edge = leader | {"relpos": (1 - direction) / 2, "patchA": None}
                ax.annotate(
                    style.literal(names[row]),
                    tuple(points[row]),
                    tuple(centre - places[row]),
                    textcoords="offset points",
                    arrowprops=from_edge if distance > _DISTANCES[0] else None,
                    ha="center",
                    va="center",
                    size=style.NAME_SIZE,
                    color=style.INK,
                    in_layout=False,
                    **style.LITERAL,
                )
                break


def plot_score_counts(grid: pd.DataFrame | np.ndarray, *, ax: Axes | None = None) -> Figure:
    """Draw home against away goals, with a circle for each score whose area is its count.

    `grid` counts the matches by home goals (rows) and away goals (columns).
    """
    table = pd.DataFrame(grid).fillna(0)
    rows, columns = np.nonzero(table.to_numpy(float))
    if not len(rows):
        raise DataError("the table of scores counts no matches, so there is nothing to plot")
    counts = table.to_numpy(float)[rows, columns]
    home, away = table.index.to_numpy(int)[rows], table.columns.to_numpy(int)[columns]
    low, high = min(home.min(), away.min()), max(home.max(), away.max())
    written = high - low < _MOST_WRITTEN

    shares = [
        counts[side].sum() / counts.sum() for side in (home > away, home == away, home < away)
    ]
    remark = "Home wins {:.0%}, draws {:.0%}, away wins {:.0%}.".format(*shares)
    remark += f" Area shows the matches, up to {counts.max():,.0f}."
    figure, ax = style.single_panel(ax, 6.2, 6.0, "Home against away goals", remark)
    diameters = 0.95 * np.sqrt(counts / counts.max())
    circles = EllipseCollection(
        diameters,
        diameters,
        0,
        units="xy",
        offsets=np.column_stack([home, away]),
        offset_transform=ax.transData,
        color="#b9d0ea" if written else style.ACCENT,
        linewidth=0 if written else 0.6,  # the outline keeps a score of one match visible
    )
    ax.add_collection(circles, autolim=False)
    ax.axline((low, low), slope=1, color=style.FAINT, linewidth=0.8, zorder=0)
    if written:
        for x, y, count in zip(home, away, counts, strict=True):
            ax.text(x, y, f"{count:,.0f}", color=style.INK, size=style.NAME_SIZE, **style.CENTRED)
    for axis, side in zip((ax.xaxis, ax.yaxis), _SIDES.values(), strict=True):
        axis.set_major_locator(MaxNLocator(_MOST_WRITTEN + 1, integer=True, steps=[1, 2, 5, 10]))
        axis.label.set_text(f"{side}'s goals")
    ax.set(xlim=(low - 0.6, high + 0.6), ylim=(low - 0.6, high + 0.6), aspect="equal")
    return figure


def plot_goals(table: pd.DataFrame, in_points: bool = False) -> Figure:
    """Draw a panel per side, from columns ``side``, ``goals``, ``observed`` and ``expected``."""
    unit = "points" if in_points else "goals"
    label, width = f"Observed {unit} against the model's", 0.8 * table["goals"].diff().max()
    figure = style.side_by_side(8.4, 3.4, label, [*_SIDES.values()], sharey=True)
    common = table.loc[table[["observed", "expected"]].max(axis=1) > 5e-4, "goals"]
    table = table[table["goals"].between(common.min(), common.max())]
    for ax, (_, rows) in zip(figure.axes, table.groupby("side"), strict=True):
        bars = ax.bar(rows["goals"], rows["observed"], width, color=style.FAINT)
        (line,) = ax.plot(rows["goals"], rows["expected"], "o-", color=style.ACCENT, ms=3.5, lw=1)
        ax.xaxis.set_major_locator(MaxNLocator(8 if in_points else 12, integer=not in_points))
        ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        ax.set_xlabel(unit.capitalize())
    figure.axes[0].set_ylabel("Share of matches")
    ax.legend([bars, line], ["Observed", "Model"], frameon=False, fontsize=style.NAME_SIZE)
    return figure
