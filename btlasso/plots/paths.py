"""Figures along the penalty path: coefficients, variable importance and cross-validation."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ..arrays import Floats
from ..errors import ModelError, check_choice, counted
from . import style
from .blocks import known_names, nameable, split_blocks

_METRICS = {"rps": "Ranked probability score", "deviance": "Deviance"}
_BACKGROUND = "#b9c0c8"  # lines that are neither named nor highlighted


def plot_paths(
    table: pd.DataFrame,
    chosen: float | None = None,
    *,
    terms: str | Iterable[str] | None = None,
    share_y: bool = False,
    per_unit: bool = False,
    log_lambda: bool = True,
    subtitles: Mapping[str, str] | Sequence[str] | None = None,
    highlight: str | Iterable[str] = (),
) -> Figure:
    """Draw coefficient paths: a panel per block and a line per item, with large λ on the left.

    Parameters
    ----------
    table
        Columns ``lam``, ``term``, ``item``, ``estimate`` and ``per_unit``.
    chosen
        A λ to mark.
    terms
        The panels, in order. By default, every term but ``"Threshold"``.
    share_y
        Give all panels the same range.
    per_unit
        Show effects per original unit, not per standard deviation.
    log_lambda
        Plot against log(λ + 1), not λ.
    subtitles
        A line under the title: by term, or one for each panel.
    highlight
        Items to draw in colour while the others turn grey.
    """
    value = "per_unit" if per_unit else "estimate"
    blocks = {
        term: _curves(rows, "item", value) for term, rows in split_blocks(table, terms).items()
    }
    notes = _subtitles(subtitles, list(blocks), set(table["term"]))
    stressed = known_names(highlight, set(table["item"]) - {""}, "item")
    items = stressed or sorted({item for curves in blocks.values() for item in curves} - {""})
    colour_of = dict(zip(items, style.colours(len(items)), strict=True))
    named = {term: _named(curves, stressed) for term, curves in blocks.items()}

    figure, axes = style.panel_grid(
        [max(2.3, 1.05 * style.names_height(len(names))) for names in named.values()],
        width=style.panel_width(list(blocks)),
        left=0.75,
        right=0.35 + style.names_width(name for names in named.values() for name in names),
        top=0.5 if notes else 0.35,
        label="Coefficient paths",
    )
    everything = np.concatenate([curves.to_numpy().ravel() for curves in blocks.values()])
    for ax, (term, curves) in zip(axes, blocks.items(), strict=True):
        style.set_title(ax, term, notes.get(term, ""))
        ax.set_ylabel("Effect per unit" if per_unit else "Estimate")
        ax.set_ylim(_range_with_zero(everything if share_y else curves.to_numpy()))
        _draw_curves(ax, curves, named[term], colour_of, stressed, chosen, log_lambda)
    remarks = [_chosen_remark(chosen)]
    if any(curves.shape[1] > style.MOST_NAMES for curves in blocks.values()):
        remarks.append("Only the highest and lowest items are named.")
    style.set_footnote(figure, " ".join(remarks).strip())
    return figure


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
    height = max(3.8, 1.2 + style.names_height(len(named)))
    figure, ax = style.single_panel(
        ax, 5.4 + style.names_width(named), height, "Variable importance"
    )
    style.set_title(ax, "Variable importance", _chosen_remark(chosen))
    ax.set_ylabel("Importance")
    ax.set_ylim(_range_with_zero(curves.to_numpy()))
    colour_of = dict(zip(named, style.colours(len(named)), strict=True))
    _draw_curves(ax, curves, named, colour_of, [], chosen, log_lambda)
    return figure


def plot_scores(
    table: pd.DataFrame,
    chosen: float | None,
    metric: str,
    *,
    log_lambda: bool = True,
    ax: Axes | None = None,
) -> Figure:
    """Draw the cross-validation curve with a band of one standard error.

    `table` has columns ``lam``, ``mean`` and ``std_error``; `metric` is "rps" or "deviance".
    """
    check_choice("metric", metric, list(_METRICS))
    table = table.sort_values("lam", ascending=False)
    figure, ax = style.single_panel(ax, 6.0, 3.8, "Cross-validation")
    remark = f"Band: one standard error. {_chosen_remark(chosen)}"
    style.set_title(ax, "Cross-validation", remark.strip())
    ax.set_ylabel(f"{_METRICS[metric]}, held-out mean")
    x = _lambda_axis(ax, table["lam"], chosen, log_lambda, margin=0.02)
    low, high = table["mean"] - table["std_error"], table["mean"] + table["std_error"]
    if len(table) == 1:
        ax.vlines(x, low, high, color=style.ACCENT, alpha=0.15, linewidth=12)
    else:
        ax.fill_between(x, low, high, color=style.ACCENT, alpha=0.15, linewidth=0)
    ax.plot(x, table["mean"], color=style.ACCENT, linewidth=1.4, marker="o", markersize=2.5)
    return figure


def _curves(rows: pd.DataFrame, name: str, value: str) -> pd.DataFrame:
    """One column a line and one row a λ, from the largest down."""
    distinct = rows.drop_duplicates(["lam", name])
    return distinct.pivot(index="lam", columns=name, values=value).sort_index(ascending=False)


def _named(curves: pd.DataFrame, stressed: list[str]) -> list[str]:
    names = [*nameable(curves.iloc[-1]), *curves.columns.intersection(stressed)]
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
            "give one for each panel, or a mapping from term to subtitle"
        )
    return dict(zip(panels, lines, strict=True))


def _draw_curves(
    ax: Axes,
    curves: pd.DataFrame,
    named: list[str],
    colour_of: Mapping[str, str],
    stressed: list[str],
    chosen: float | None,
    log_lambda: bool,
) -> None:
    x = _lambda_axis(ax, curves.index, chosen, log_lambda)
    ax.axhline(0, color=style.FAINT, linewidth=0.8, zorder=0)
    width = 1.5 if curves.shape[1] <= 8 else 1.0 if curves.shape[1] <= 40 else 0.6
    marker = "o" if len(x) == 1 else ""
    lines = ax.plot(x, curves.to_numpy(), linewidth=width, marker=marker, markersize=3.5)
    coloured = {name: colour_of[name] for name in named if name in colour_of} | {"": style.INK}
    for name, line in zip(curves, lines, strict=True):
        line.set_color(coloured.get(name, _BACKGROUND))
        line.set_zorder(2 + 0.1 * (name in coloured))
        if name in stressed:
            line.set_linewidth(2.0)
    name_colours = [coloured.get(name, style.MUTED) for name in named]
    texts = style.name_lines(ax, named, curves.iloc[-1][named], name_colours)
    for name, text in zip(named, texts, strict=True):
        text.set_fontweight("bold" if name in stressed else "normal")


def _lambda_axis(
    ax: Axes, lambdas: ArrayLike, chosen: float | None, log_lambda: bool, margin: float = 0.005
) -> Floats:
    """Set up the x axis, with large λ on the left, and return where the λs lie on it."""
    position = np.log1p if log_lambda else np.asarray
    x = position(np.asarray(lambdas, float))
    shown = x if chosen is None else np.append(x, position(chosen))
    ax.set_xlabel("log(λ + 1)" if log_lambda else "λ")
    pad = margin * np.ptp(shown)
    if not pad:
        pad = 0.5
        ax.set_xticks(shown[:1], [f"{shown[0]:.3g}"])
    ax.set_xlim(shown.max() + pad, shown.min() - pad)
    if chosen is not None:
        ax.axvline(shown[-1], color=style.INK, linewidth=0.8, linestyle=(0, (4, 3)), zorder=2.5)
    return x


def _range_with_zero(values: Floats) -> tuple[float, float]:
    low, high = float(np.nanmin(values, initial=0)), float(np.nanmax(values, initial=0))
    pad = 0.05 * (high - low) or 1.0
    return low - pad, high + pad


def _chosen_remark(chosen: float | None) -> str:
    return "" if chosen is None else f"Dashed line: the chosen λ = {chosen:.4g}."
