"""What bootstrap draws say about effects, groups and ranks."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..design.encoding import Block
from ..errors import ConvergenceError, ModelError, check_level, check_number, counted, listing
from ..parallel import random_seeds, run_tasks
from ..report import Section
from ..resampling.bootstrap import Drawer
from ..storage import stored
from . import tables, wording
from .base import Result, Text
from .estimate import Estimate, Setting
from .ranking import At, Strengths, rank, ranking_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Draws that fail are not a random sample, so more than this share of them could bend an interval.
_MOST_FAILED = 0.1


@stored
@dataclass(frozen=True, eq=False, repr=False)
class Bootstrap(Result):
    """Bootstrap draws of a fit.

    A draw that cannot be fitted is left out and counted in `n_failed`. A draw that holds no
    evidence on a coefficient, as when its item is missing, does not count for that coefficient.
    `lambdas` holds the λ of each draw.
    """

    setting: Setting
    estimate: Estimate
    betas: Floats
    lambdas: Floats
    n_failed: int
    level: float
    tuned: bool

    @classmethod
    def run(
        cls,
        setting: Setting,
        estimate: Estimate,
        drawer: Drawer,
        n_draws: int,
        level: float,
        seed: int | None,
        n_jobs: int | None,
        progress: bool,
    ) -> Bootstrap:
        """See `CrossValidation.bootstrap`."""
        check_number("n_draws", n_draws, 2, whole=True)
        check_level(level)
        drawer.sample.cells.require_units("the bootstrap")
        seeds = random_seeds(seed).spawn(n_draws)
        results = run_tasks(drawer, seeds, n_jobs=n_jobs, progress=progress, label="Bootstrap")
        draws = [draw for draw in results if draw is not None]
        n_failed = n_draws - len(draws)
        if n_failed > _MOST_FAILED * n_draws:
            raise ConvergenceError(
                f"{n_failed} of {n_draws} draws could not be fitted, too many for honest "
                "intervals; use more data, a larger ridge, or a fixed λ (fit.bootstrap)"
            )
        lambdas, betas, is_unbounded = (np.array(part) for part in zip(*draws, strict=True))
        if is_unbounded.any():
            note = (
                f"In {is_unbounded.sum():,} of {len(draws):,} draws some estimate had no finite "
                "bound, as when an item never lost. A far end of an interval may stand for "
                "infinity, and std_error may be far too large."
            )
            setting = replace(setting, notes=(*setting.notes, note))
        return cls(setting, estimate, betas, lambdas, n_failed, level, len(drawer.lambdas) > 1)

    def __repr__(self) -> str:
        return f"<Bootstrap: {wording.extent(self.setting)}, {self._method}>"

    @property
    def _method(self) -> str:
        text = f"{counted(len(self.betas), 'draw')}, {100 * self.level:g}% intervals"
        if self.tuned:
            return f"{text}, λ chosen in each draw"
        return f"{text}, λ = {self.lambdas[0]:.4g}" if self.setting.penalised else text

    @cached_property
    def _aligned(self) -> Floats:
        """The draws on the scale of the fit.

        Where items are missing, the others sum to zero among themselves, which would shift them
        all. They are moved so that their mean is the one that they have in the fit.
        """
        encoding, betas = self.setting.encoding, self.betas.copy()
        for block in encoding.blocks:
            for low, high in pairwise(encoding.pools(block)) if block.term.sum_zero else ():
                part = betas[:, low:high]
                n_known = (~np.isnan(part)).sum(axis=1, keepdims=True)
                offset = np.nansum(part - self.estimate.beta[low:high], axis=1, keepdims=True)
                part -= np.where(n_known < high - low, offset / np.maximum(n_known, 1), 0.0)
        return betas

    @property
    def notes(self) -> tuple[str, ...]:
        """The notes of the fit, and how many draws failed or lacked an item."""
        notes = list(self.setting.notes)
        if self.n_failed:
            notes.append(f"Left out {counted(self.n_failed, 'draw')} that could not be fitted.")
        missing = np.isnan(self.betas[:, :-1])
        if missing.any():
            labels = pd.DataFrame(tables.labels(self.setting.encoding))[missing.any(axis=0)]
            names = labels["item"].where(labels["item"] != "", labels["term"]).unique()
            notes.append(
                f"{missing.any(axis=1).sum():,} of {len(missing):,} draws held no evidence on "
                f"some effect of {listing(names)}, missing or cut off from the other items. "
                "Each interval uses the draws that speak for it, counted in the column 'draws'."
            )
        return tuple(notes)

    def _percentiles(self, values: Floats, side: int, method: Any = "linear") -> Floats:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "All-NaN slice")
            return np.nanquantile(values, (1 + side * self.level) / 2, axis=0, method=method)

    def tidy(self) -> pd.DataFrame:
        """One row a coefficient: term, item, estimate, lower, upper, std_error, nonzero, draws.

        `nonzero` is the share of draws in which it was not zero, and `draws` how many count for it.
        """
        values = self._aligned[:, :-1]
        n_known = (~np.isnan(values)).sum(axis=0)
        n_nonzero = (np.abs(self.betas[:, :-1]) > 0).sum(axis=0)
        return pd.DataFrame(tables.labels(self.setting.encoding)).assign(
            estimate=self.estimate.beta[:-1],
            lower=self._percentiles(values, -1),
            upper=self._percentiles(values, 1),
            std_error=pd.DataFrame(values).std(),
            nonzero=n_nonzero / np.where(n_known, n_known, np.nan),
            draws=n_known,
        )

    def selection(self) -> pd.DataFrame:
        """For each term, the share of draws in which it was excluded, global or grouped."""
        rows = []
        for block in self.setting.encoding.blocks:
            draws = [values for values in self.betas[:, block.span] if not np.isnan(values).all()]
            kinds = pd.Series([tables.structure(block, values) for values in draws], dtype=object)
            shares = (kinds == "excluded").mean(), (kinds == "global").mean()
            rows.append((block.name, *shares, kinds.isin(["grouped", "individual"]).mean()))
        return pd.DataFrame(rows, columns=["term", "excluded", "global", "grouped"])

    def _fused_block(self, term: str | None) -> Block:
        encoding = self.setting.encoding
        if term is not None:
            return encoding.item_block(term)
        fused = [block for block in encoding.blocks if block.term.per_item and block.term.fuse]
        if len(fused) != 1:
            names = listing(repr(block.name) for block in fused) or "none here"
            raise ModelError(f"say which fused term you mean ({names})")
        return fused[0]

    def cogrouping(self, term: str | None = None) -> pd.DataFrame:
        """How often each pair of items shared a group of a term, the highest effects first.

        `term` may be left out if the model fuses only one.
        """
        encoding, block = self.setting.encoding, self._fused_block(term)
        values = self.betas[:, block.span]
        together = np.zeros((len(encoding.items),) * 2)
        for draw in values:
            together += draw[:, None] == draw
        known = (~np.isnan(values)).astype(float)
        both = known.T @ known
        pool = encoding.component * block.term.sum_zero
        share = together / np.where((both > 0) & (pool[:, None] == pool), both, np.nan)
        typical = np.nansum(values, axis=0)
        order = np.lexsort((-typical, -self.estimate.beta[block.span], pool))
        names = [encoding.items[item] for item in order]
        return pd.DataFrame(share[np.ix_(order, order)], names, names)

    def ranks(self, at: At = None) -> pd.DataFrame:
        """`Fit.ranking` with an interval for each rank, from `lower` to `upper`.

        Tied items span all the places that they share. An item that is missing from a draw
        keeps its fitted strength there, so that the others do not move up.
        """
        encoding = self.setting.encoding
        strengths = Strengths(encoding, at)
        fitted, drawn = strengths.of(self.estimate.beta), strengths.of(self._aligned)
        missing = np.isnan(drawn)
        drawn = np.where(missing, fitted, drawn)
        best, worst = (np.where(missing, np.nan, rank(encoding, drawn, m)) for m in ("min", "max"))
        lower, upper = self._percentiles(best, -1, "lower"), self._percentiles(worst, 1, "higher")
        return ranking_table(encoding, fitted, lower=lower, upper=upper)

    def summary(self) -> Text:
        """How often each term was selected, and the intervals that exclude zero."""
        table, style = self.tidy(), {"index": False, "float_format": "{:.3f}".format}
        clear = table[(table["lower"] > 0) | (table["upper"] < 0)]
        lines = [f"Bootstrap: {self._method}", "", self.selection().to_string(**style), ""]
        if len(clear):
            columns = ["term", "item", "estimate", "lower", "upper"]
            lines += [
                "Intervals that exclude zero:",
                clear[columns].to_string(max_rows=60, **style),
            ]
        else:
            lines.append("Every interval holds zero.")
        return Text("\n".join(lines + wording.note_lines(self.notes)))

    def plot(self, *, per_unit: bool = False, **options: Any) -> Figure:
        """The intervals, a panel per term, with the options of `Fit.plot`."""
        from ..plots.intervals import plot_intervals

        table = tables.interval_table(self.setting.encoding, self.tidy(), per_unit)
        return plot_intervals(table, per_unit=per_unit, **options)

    def plot_cogrouping(self, term: str | None = None, **options: Any) -> Figure:
        """`cogrouping` as a heat map. The one option is `ax`."""
        from ..plots.intervals import plot_cogrouping

        return plot_cogrouping(self.cogrouping(term), self._fused_block(term).name, **options)

    def plot_ranks(self, at: At = None, **options: Any) -> Figure:
        """The ranks with their intervals. The one option is `ax`."""
        from ..plots.intervals import plot_ranks

        return plot_ranks(self.ranks(at), **options)

    @property
    def title(self) -> str:
        """The heading of the report."""
        return f"{wording.model_name(self.setting.encoding)}: bootstrap"

    def sections(self, figures: bool = True) -> list[Section]:
        """The findings, tables and figures of the report."""
        about = [
            f"{self._method}. The table gives the share of draws in which each term had no effect, "
            "one effect for all items, or several.",
            *(f"Note: {note}" for note in self.notes[len(self.setting.notes) :]),
        ]
        grouped = [
            block.name
            for block in self.setting.encoding.blocks
            if tables.structure(block, self.estimate.beta[block.span]) == "grouped" and figures
        ]
        maps = [self.plot_cogrouping(name) for name in grouped]
        return [
            Section("Bootstrap", about, [self.selection()]),
            wording.overview(self.setting, self.estimate),
            Section("Intervals", (), [self.tidy()], [self.plot()] if figures else []),
            Section("Ranks", (), [self.ranks()], [self.plot_ranks()] if figures else []),
            *([Section("Shared groups", figures=maps)] if maps else []),
        ]
