"""Figures of estimates and their uncertainty: intervals and ranks."""

import math
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from . import style
from .blocks import split_blocks
from .rows import Rows, strips_of_panels

_NUMBERS = ["estimate", "lower", "upper"]
_MOST_ACROSS = 5  # panels side by side

Blocks = dict[str, pd.DataFrame]


def plot_intervals(
    table: pd.DataFrame,
    *,
    terms: str | Iterable[str] | None = None,
    order: Iterable[str] | None = None,
    share_y: bool = False,
    per_unit: bool = False,
    of_strengths: bool = False,
) -> Figure:
    """Draw estimates with their intervals. `Fit.plot` explains the options.

    `table` has columns ``term``, ``item``, ``estimate`` and perhaps ``lower``, ``upper`` and
    ``component``. Terms with one effect for all items share a forest plot at the top. Each other
    term has a panel. Items follow `order`, and else the estimates, as do other labels.
    Panels `of_strengths` are never global, and have no line at zero.
    """
    blocks = {term: rows.set_index("item") for term, rows in split_blocks(table, terms).items()}
    shared = {term: rows for term, rows in blocks.items() if _is_global(rows) and not of_strengths}
    forest = _global_effects(shared)
    term_sets = _by_labels({term: rows for term, rows in blocks.items() if term not in shared})
    wanted = pd.Index([] if order is None else list(order)).unique()
    items = max(term_sets, key=lambda term_set: _overlap(_labels(term_set), wanted), default=None)

    # Each strip is a line of panels that share their rows, and the names on their left.
    strips = [(Rows(forest.index), {"Global effects": forest})] if len(forest) else []
    for term_set in term_sets:
        rows = _ordered_rows(term_set, wanted if term_set is items else wanted[:0])
        for part in np.array_split(list(term_set), math.ceil(len(term_set) / _MOST_ACROSS)):
            strips.append((rows, {term: term_set[term].reindex(rows.items) for term in part}))

    numbers = [_as_text(row) for row in forest.to_numpy(float)]
    figure = strips_of_panels(strips, "Estimates", style.names_width(numbers))
    panels = [(rows, *panel) for rows, strip in strips for panel in enumerate(strip.items())]
    for ax, (rows, position, (_, values)) in zip(figure.axes, panels, strict=True):
        rows.draw(ax, values, "estimate", names=position == 0)
        if not of_strengths:
            ax.axvline(0, color=style.MUTED, linewidth=0.6, zorder=1)
        ax.set_xlabel("Strength" if of_strengths else "Effect per unit" if per_unit else "Estimate")
    style.write_beside_rows(figure.axes[0], numbers)
    # The values of one category, whose terms read "Name=value", always share a range.
    sharing: dict[str, list[Axes]] = {}
    for ax, (_, _, (term, _)) in zip(figure.axes, panels, strict=True):
        sharing.setdefault("" if share_y else term.partition("=")[0], []).append(ax)
    for axes in sharing.values():
        limits = np.array([ax.get_xlim() for ax in axes])
        for ax in axes:
            ax.set_xlim(limits.min(), limits.max())
    return figure


def plot_ranking(table: pd.DataFrame, by: str | None) -> Figure:
    """Draw each ``item``'s ``strength``, in a panel for each value of `by`, the first column."""
    is_cut = by is not None and table["item"].nunique() > style.MOST_NAMES
    if is_cut:  # several crowded panels cannot be compared
        table = table.query("component == 1") if "component" in table else table
        leaders = table.groupby(table.columns[0], sort=False).head(style.EXTREMES)
        table = table[table["item"].isin(leaders["item"])]
    term: str | pd.Series = "Ranking"
    if by is not None:
        term = f"{by}=" + table.iloc[:, 0].astype(str) + (", leaders" if is_cut else "")
    order = table.groupby("item", sort=False)["strength"].mean().sort_values(ascending=False).index
    shown = table.filter(["item", "lower", "upper", "component"])
    shown = shown.assign(term=term, estimate=table["strength"])
    figure = plot_intervals(shown, order=order, share_y=True, of_strengths=True)
    figure.set_label("Ranking" if by is None else f"Ranking by {by}")
    return figure


def plot_contrasts(
    table: pd.DataFrame,
    reference: str | Mapping[str, str | None] | None,
    scale: str,
    *,
    ax: Axes | None = None,
) -> Figure:
    """Draw a forest plot: under each ``term``, its ``item`` rows from the highest down."""
    parts, headings = [], []
    for term, rows in table.groupby("term", sort=False):
        if (rows["item"] == "").all():  # a number needs no heading
            parts.append(rows.assign(item=term))
            continue
        base = reference.get(str(term)) if isinstance(reference, Mapping) else reference
        headings.append(style.literal(term if base is None else f"{term}, against {base}"))
        parts.append(pd.DataFrame({"item": headings[-1:]}))
        parts.append(rows.sort_values("estimate", ascending=False))
    values = pd.concat(parts, ignore_index=True)
    lines = Rows(pd.Index(values["item"]))
    numbers = (
        [] if lines.n_unnamed else [_as_text(row, 3) for row in values[_NUMBERS].to_numpy(float)]
    )
    size = 4.5 + lines.names_width + style.names_width(numbers), 1.05 + lines.height
    figure, ax = style.single_panel(ax, *size, "Contrasts", " ".join(lines.remarks))
    lines.draw(ax, values, "estimate")
    for label in ax.get_yticklabels():
        label.set_fontweight("bold" if label.get_text() in headings else "normal")
    ax.axvline(0, color=style.MUTED, linewidth=0.6, zorder=1)
    ax.set_xlabel(
        "Change in the chance of being chosen" if scale == "probability" else "Difference"
    )
    style.write_beside_rows(ax, numbers)
    return figure


def _is_global(rows: pd.DataFrame) -> bool:
    """Whether a term has one row, or the same estimate and bounds in all its rows."""
    numbers = rows.filter(_NUMBERS).to_numpy(float)
    return np.allclose(numbers, numbers[0], rtol=1e-9, atol=0, equal_nan=True)


def _global_effects(blocks: Blocks) -> pd.DataFrame:
    """A row for each global term. One that acts on a single item carries that item's name."""
    effects = {
        f"{term}: {rows.index[0]}" if len(rows) == 1 and rows.index[0] else term: rows
        for term, rows in blocks.items()
    }
    return pd.DataFrame([rows.filter(_NUMBERS).iloc[0] for rows in effects.values()], [*effects])


def _as_text(numbers: np.ndarray, decimals: int = 2) -> str:
    """An estimate and its bounds as text, with more decimals where all are small."""
    known = numbers[~np.isnan(numbers)]
    size = np.abs(known[np.isfinite(known)]).max(initial=0)
    if np.isnan(numbers[0]):
        return ""
    if not size:
        return f"{numbers[0]:zg}"
    decimals = max(decimals, 1 - int(np.floor(np.log10(size))))
    form = f"z.{decimals}f" if decimals <= 5 else "z.1e"
    estimate, *bounds = (format(value, form).replace("-", "−") for value in known)
    return f"{estimate}  ({bounds[0]} to {bounds[1]})" if len(bounds) == 2 else estimate


def _labels(term_set: Blocks) -> pd.Index:
    first, *others = (rows.index for rows in term_set.values())
    return first.append(others).unique()


def _overlap(labels: pd.Index, others: pd.Index) -> float:
    """The share of all the labels that both have."""
    common = int((labels.get_indexer(others) >= 0).sum())
    return common / (len(labels) + len(others) - common)


def _by_labels(blocks: Blocks) -> list[Blocks]:
    """The terms in sets that have mostly the same labels, such as the items or the judges."""
    term_sets: list[Blocks] = []
    for term, rows in blocks.items():
        for term_set in term_sets:
            if _overlap(_labels(term_set), rows.index) > 0.5:
                term_set[term] = rows
                break
        else:
            term_sets.append({term: rows})
    return term_sets


def _ordered_rows(term_set: Blocks, wanted: pd.Index) -> Rows:
    """Some terms' labels by component, then as `wanted`, then by each term's estimate in turn."""
    labels = _labels(term_set)
    component = np.ones(len(labels))
    for rows in term_set.values():
        if "component" in rows:
            component = np.fmax(component, rows["component"].reindex(labels).to_numpy(float))
    place = wanted.get_indexer(labels)
    falling = [-rows["estimate"].reindex(labels).to_numpy(float) for rows in term_set.values()]
    order = np.lexsort((*falling[::-1], place, place < 0, component))
    if (n_largest := (component == 1).sum()) > style.MOST_NAMES:
        # The named rows at the foot go to the weakest of the largest group, not to stray pairs.
        foot = slice(n_largest - style.EXTREMES, n_largest)
        order = np.concatenate([np.delete(order, foot), order[foot]])
    return Rows(labels[order], component[order])


def plot_ranks(table: pd.DataFrame, *, ax: Axes | None = None) -> Figure:
    """Draw each ``item``'s ``rank`` with its bounds, the best on top and each component apart."""
    if "rank_lower" in table:
        table = table.assign(lower=table["rank_lower"], upper=table["rank_upper"])
    group = pd.factorize(table["component"])[0] if "component" in table else np.zeros(len(table))
    _, group, sizes = np.unique(group, return_inverse=True, return_counts=True)
    order = np.lexsort((table["rank"].to_numpy(float), group, -sizes[group]))
    rows = Rows(pd.Index(table["item"])[order], group[order])
    figure, ax = style.single_panel(
        ax, 6.0 + rows.names_width, 1.05 + rows.height, "Ranks", " ".join(rows.remarks)
    )
    if rows.n_unnamed:  # a linear axis would squeeze the named leaders against its edge
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:,.0f}")
        ax.xaxis.set_minor_locator(NullLocator())
    else:
        ax.set_xticks(style.place_ticks(sizes.max()))
    rows.draw(ax, table.iloc[order], "rank")
    ax.set_xlim(left=0.8 if rows.n_unnamed else 0.5)
    ax.set_xlabel("Rank (1 is best)")
    return figure
