"""Figures along the penalty path: coefficients, variable importance and cross-validation."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..choices import Metric
from ..errors import ModelError, Option, Phrase, counted
from . import groups, style
from .blocks import known_names, split_blocks

_METRICS = {"rps": "Ranked probability score", "deviance": "Deviance"}
_WIDEST_GRID = 15.0  # inches
_MOST_DECADES = 7  # on a logarithmic axis; below them it turns linear, to reach λ = 0


def plot_paths(
    table: pd.DataFrame,
    chosen: float | None = None,
    *,
    kept: pd.DataFrame | None = None,
    terms: str | Iterable[str] | None = None,
    share_y: bool = False,
    per_unit: bool = False,
    log_lambda: bool = True,
    subtitles: Mapping[str, str] | Sequence[str] | None = None,
    highlight: str | Iterable[str] = (),
) -> Figure:
    """Draw coefficient paths, with large λ on the left. `Path.plot_paths` explains the options.

    `table` has columns ``lam``, ``term``, ``item``, ``estimate`` and ``per_unit``. `kept` has all
    but the first, for the refitted groups: each gets a colour, and a diamond at its value.
    """
    if kept is not None and chosen is None:
        raise ModelError("the kept groups belong to one λ; give it as ", Option("chosen"))
    value = "per_unit" if per_unit else "estimate"
    blocks = {
        term: _curves(rows, "item", value) for term, rows in split_blocks(table, terms).items()
    }
    refitted = {} if kept is None else groups.values_by_term(kept, value, blocks)
    notes = {term: groups.describe(values) for term, values in refitted.items()}
    notes |= _subtitles(subtitles, list(blocks), set(table["term"].unique()))
    highlighted = known_names(highlight, set(table["item"].unique()) - {""}, "item")
    named = {term: _named(curves, highlighted) for term, curves in blocks.items()}
    items = highlighted or sorted({name for names in named.values() for name in names})
    item_colours = dict(zip(items, style.colours(len(items)), strict=True))

    remarks = [_chosen_remark(chosen)]
    if refitted:
        remarks.append("Diamonds: the values that were kept, refitted without the penalty.")
    if refitted and not highlighted:
        remarks.append("A kept group shares a colour; grey is no effect.")
    if any(curves.shape[1] > style.MOST_NAMES for curves in blocks.values()):
        remarks.append("Only the highest and lowest items are named.")
    figure = _panel_grid(named, bool(notes), [*filter(None, remarks)])
    drawn = {term: np.append(curves, refitted.get(term, [])) for term, curves in blocks.items()}
    everything = np.concatenate(list(drawn.values()))
    for ax, (term, curves) in zip(figure.axes, blocks.items(), strict=True):
        style.start_panel(ax, term, notes.get(term, ""))
        ax.set_ylabel("Effect per unit" if per_unit else "Estimate")
        ax.set_ylim(_range_with_zero(everything if share_y else drawn[term]))
        _lambda_axis(ax, curves.index, chosen, log_lambda)
        values = refitted.get(term)
        colour_of = {name: item_colours[name] for name in named[term] if name in item_colours}
        colour_of[""] = style.INK
        if values is not None and not highlighted and not groups.all_differ(values):
            colour_of = groups.colours(values)
        _draw_curves(ax, curves, named[term], colour_of, highlighted)
        if values is not None and chosen is not None:
            groups.mark(ax, chosen, values, colour_of)
    return figure


def _panel_grid(named: Mapping[str, list[str]], subtitled: bool, remarks: list[str]) -> Figure:
    """A panel for each term, tall enough for its names, in the column that is shortest so far."""
    count = len(named)
    width = max(2.9 if count > 2 else 4.0, style.title_width(named))
    left, top, bottom = 0.75, 0.5 if subtitled else 0.35, 0.55  # inches around a panel
    cell = left + width + 0.35 + style.names_width(name for part in named.values() for name in part)
    columns = count if count <= 3 else int(np.ceil(np.sqrt(count)))
    filled = np.zeros(max(1, min(columns, int(_WIDEST_GRID / cell))))
    boxes = []
    for names in named.values():
        column, height = int(filled.argmin()), max(2.3, 1.05 * style.names_height(len(names)))
        boxes.append((column * cell + left, filled[column] + top, width, height))
        filled[column] += top + height + bottom
    lines = [" ".join(remarks)] if len(filled) > 2 else remarks
    return style.placed_panels(len(filled) * cell, filled.max(), boxes, "Coefficient paths", lines)


def plot_importance(
    table: pd.DataFrame,
    chosen: float | None = None,
    *,
    log_lambda: bool = True,
    ax: Axes | None = None,
) -> Figure:
    """Draw one named line per covariate, from columns ``lam``, ``term`` and ``importance``."""
    if table.empty:
        raise ModelError("the model has no covariates, so there is no importance to plot")
    curves = _curves(table, "term", "importance")
    named = _named(curves, [])
    size = 4.8, max(2.8, 1.05 * style.names_height(len(named)))
    figure, ax = style.placed_panel(ax, *size, "Variable importance", _chosen_remark(chosen), named)
    ax.set_ylabel("Importance")
    ax.set_ylim(_range_with_zero(curves.to_numpy()))
    colour_of = dict(zip(named, style.colours(len(named)), strict=True))
    _lambda_axis(ax, curves.index, chosen, log_lambda)
    _draw_curves(ax, curves, named, colour_of, [])
    return figure


def plot_scores(
    table: pd.DataFrame,
    chosen: float | None,
    metric: Metric,
    *,
    log_lambda: bool = True,
    ax: Axes | None = None,
) -> Figure:
    """Draw the held-out score in its band, from columns ``lam``, ``mean`` and ``std_error``."""
    remark = f"Band: one standard error. {_chosen_remark(chosen)}"
    figure, ax = style.placed_panel(ax, 4.8, 2.8, "Cross-validation", remark)
    ax.set_ylabel(f"{_METRICS[metric]}, held-out mean")
    x, mean, error = table[["lam", "mean", "std_error"]].to_numpy(float).T
    _lambda_axis(ax, x, chosen, log_lambda, margin=0.02)
    style.draw_band(ax, x, mean - error, mean + error, style.ACCENT)
    ax.plot(x, mean, color=style.ACCENT, linewidth=1.4, marker="o", markersize=2.5)
    return figure


def _curves(rows: pd.DataFrame, name: str, value: str) -> pd.DataFrame:
    """One column a line and one row a λ, from the largest down."""
    distinct = rows.drop_duplicates(["lam", name])
    return distinct.pivot(index="lam", columns=name, values=value).sort_index(ascending=False)


def _named(curves: pd.DataFrame, highlighted: list[str]) -> list[str]:
    """The lines to name, from the highest end down, and then the highlighted ones."""
    ranked = curves.iloc[-1].dropna().sort_values(ascending=False, kind="stable").index
    names = [*ranked[style.nameable(len(ranked))], *ranked.intersection(highlighted)]
    return [name for name in dict.fromkeys(names) if name]


def _subtitles(
    subtitles: Mapping[str, str] | Sequence[str] | None, panels: list[str], terms: set[str]
) -> Mapping[str, str]:
    if subtitles is None:
        return {}
    if isinstance(subtitles, Mapping):
        known_names(subtitles, terms, "term")
        return subtitles
    lines = [subtitles] if isinstance(subtitles, str) else subtitles
    if len(lines) != len(panels):
        raise ModelError(
            f"there are {counted(len(panels), 'panel')} but {counted(len(lines), 'subtitle')}; "
            "give one for each panel, or ",
            Phrase("a mapping from term to subtitle", "name each one's term, as in TERM=TEXT"),
        )
    return dict(zip(panels, lines, strict=True))


def _draw_curves(
    ax: Axes,
    curves: pd.DataFrame,
    named: list[str],
    colour_of: Mapping[str, str],
    highlighted: list[str],
) -> None:
    """Draw each column as a line, grey unless it has a colour, and name it at the right edge."""
    ax.axhline(0, color=style.FAINT, linewidth=0.8, zorder=0)
    colours = np.array([colour_of.get(name, style.GREY) for name in curves.columns])
    width = 1.5 if len(colours) <= 8 else 1.0 if len(colours) <= 40 else 0.6
    widths = np.where(curves.columns.isin(highlighted), 2.0, width)
    order = np.argsort(colours != style.GREY, kind="stable")  # grey lines lie beneath the others
    x, y = np.broadcast_arrays(curves.index.to_numpy(float), curves.to_numpy(float).T[order])
    if len(curves) == 1:
        ax.scatter(x, y, 12, colours[order])
    else:
        segments = list(np.stack([x, y], axis=-1))
        lines = LineCollection(segments, colors=colours[order], linewidths=widths[order], zorder=2)
        ax.add_collection(lines, autolim=False)
    # The lines' grey is too light to read.
    inks = [colour_of.get(name, style.GREY).replace(style.GREY, style.MUTED) for name in named]
    texts = style.name_lines(ax, named, curves.iloc[-1][named], inks)
    for name, text in zip(named, texts, strict=True):
        text.set_fontweight("bold" if name in highlighted else "normal")


def _lambda_axis(
    ax: Axes, lambdas: ArrayLike, chosen: float | None, log_lambda: bool, margin: float = 0.005
) -> None:
    """Set up the x axis with large λ on the left, and mark the chosen one."""
    shown = np.unique(np.append(lambdas, [] if chosen is None else chosen).astype(float))
    ax.set_xlabel("λ")
    if len(shown) == 1:
        ax.set_xticks(shown, [f"{shown[0]:.3g}"])
        ax.set_xlim(shown[0] + 1, shown[0] - 1)
    else:
        if log_lambda:
            _use_log_scale(ax, shown)
        scale = ax.xaxis.get_transform()
        low, high = scale.transform(shown[[0, -1]])
        pad = margin * (high - low)
        ax.set_xlim(*scale.inverted().transform(np.array([high + pad, low - pad])))
    if chosen is not None:
        ax.axvline(chosen, color=style.INK, linewidth=0.8, linestyle=(0, (4, 3)), zorder=2.5)


def _use_log_scale(ax: Axes, lambdas: Floats) -> None:
    """A logarithmic axis for the sorted `lambdas`, with a short linear stretch down to 0."""
    high = lambdas[-1]
    low = max(lambdas[lambdas > 0][0], high / 10**_MOST_DECADES)
    decades = np.log10(high / low)
    ax.set_xscale("symlog", linthresh=low, linscale=max(0.3, 0.18 * decades))
    powers = 10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high) + 1, 2 if decades > 6 else 1)
    ticks = np.outer(powers, [1] if decades >= 2 else [1, 2, 5]).ravel()
    ticks = ticks[(ticks >= low * 0.999) & (ticks <= high * 1.001)]
    ticks = np.append(ticks if len(ticks) > 1 else np.unique([low, high]), lambdas[lambdas == 0])
    ax.set_xticks(ticks, [f"{float(f'{tick:.3g}'):g}" for tick in ticks])
    ax.xaxis.set_minor_locator(NullLocator())
    ax.set_xlabel("λ (log scale)")


def _range_with_zero(values: Floats) -> tuple[float, float]:
    low, high = float(np.nanmin(values, initial=0)), float(np.nanmax(values, initial=0))
    pad = 0.05 * (high - low) or 1.0
    return low - pad, high + pad


def _chosen_remark(chosen: float | None) -> str:
    return "" if chosen is None else f"Dashed line: the chosen λ = {chosen:.4g}."
