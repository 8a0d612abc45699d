"""What bootstrap draws say about effects, groups and ranks."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from .. import plots
from ..arrays import Floats
from ..design.encoding import Block
from ..errors import ModelError, check_level, counted, listing
from ..fitting.bootstrap import Resampler, draw_many
from ..report import Section
from . import tables
from .base import Estimated, Text
from .coefficients import interval_figure
from .rankings import rank, ranking_table
from .strengths import At, Strengths
from .text.sentences import about_leader
from .text.wording import Wording, extent, method, model_name, note_lines, table_text, units
from .uncertainty import as_columns, of_coefficients, unselected

N_DRAWS = 500
_MOST_ROWS = 60  # of a table in the summary
# With fewer degrees of freedom, percentiles of redrawn groups are too close together.
_ENOUGH_DOF = 48


def bootstrap(
    fit: Estimated,
    resampler: Resampler,
    n_draws: int,
    level: float,
    seed: int | None,
    n_jobs: int | None,
    progress: bool,
) -> Bootstrap:
    """Make the draws of a fit. See `CrossValidation.bootstrap`."""
    check_level(level)
    info, draws = fit.info, draw_many(resampler, n_draws, seed, n_jobs, progress)
    lambdas, betas, is_unbounded = (np.array(part) for part in zip(*draws, strict=True))
    if is_unbounded.any():
        note = (
            f"In {is_unbounded.sum():,} of {len(draws):,} draws some estimate had no finite "
            "bound, as when an item never lost. A far end of an interval may stand for "
            "infinity, and std_error may be far too large."
        )
        info = replace(info, notes=(*info.notes, note))
    return Bootstrap(
        info,
        fit.estimate,
        betas=betas[:, : info.encoding.n_shown] * info.encoding.unit,
        lambdas=lambdas,
        n_failed=n_draws - len(draws),
        level=level,
        tuned=len(resampler.lambdas) > 1,
        # A draw takes a judge's answers whole, and so cannot show the doubt about its habits.
        widened=info.penalised or bool(info.encoding.judged) or _rests_on_few_groups(fit),
    )


def _rests_on_few_groups(fit: Estimated) -> bool:
    has_dof = fit.info.n_subjects or fit.info.encoding.noise
    posterior = fit.estimate.evidence.posterior() if has_dof else None
    return posterior is not None and bool(np.min(posterior.dof) < _ENOUGH_DOF)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Bootstrap(Estimated):
    """Bootstrap draws of a fit.

    A draw that cannot be fitted is left out and counted in `n_failed`. A draw that holds no
    evidence on a coefficient, as when its item is missing, does not count for that coefficient.
    `lambdas` holds the λ of each draw, and `level` the coverage of the intervals.

    Examples
    --------
    >>> import btlasso as bt
    >>> season, _ = bt.datasets.simulate_league(n_teams=6)
    >>> boot = bt.Model(bt.Order(), bt.Abilities()).fit(season).bootstrap(20, n_jobs=1)
    >>> boot.selection()["term"].tolist()
    ['Order', 'Ability']
    """

    betas: Floats
    lambdas: Floats
    n_failed: int
    level: float
    tuned: bool
    widened: bool  # whether each interval also spans that of `Fit.intervals`

    def __repr__(self) -> str:
        return f"<Bootstrap: {extent(self.info)}, {self._method}>"

    @property
    def _method(self) -> str:
        text = f"{counted(len(self.betas), 'draw')}, {100 * self.level:g}% intervals"
        if self.tuned:
            return f"{text}, λ chosen in each draw"
        return f"{text}, λ = {self.lambdas[0]:.4g}" if self.info.penalised else text

    @cached_property
    def _aligned(self) -> Floats:
        """The draws on the scale of the fit.

        Where items are missing, the others sum to zero among themselves, which would shift them
        all. They are moved so that their mean is the one that they have in the fit.
        """
        encoding, betas = self.info.encoding, self.betas.copy()
        for block in encoding.blocks:
            if not block.term.sum_zero:
                continue
            for low, high in pairwise(encoding.comparable(block)):
                part = betas[:, low:high]
                n_known = (~np.isnan(part)).sum(axis=1, keepdims=True)
                offset = np.nansum(part - self.estimate.beta[low:high], axis=1, keepdims=True)
                part -= np.where(n_known < high - low, offset / np.maximum(n_known, 1), 0.0)
        return betas

    @property
    def notes(self) -> tuple[str, ...]:
        """The notes of the fit, and how many draws failed or lacked an item."""
        notes = list(self.info.notes)
        if self.n_failed:
            notes.append(f"Left out {counted(self.n_failed, 'draw')} that could not be fitted.")
        missing = np.isnan(self.betas)
        if missing.any():
            labels = pd.DataFrame(tables.labels(self.info.encoding))[missing.any(axis=0)]
            names = labels["item"].where(labels["item"] != "", labels["term"]).unique()
            notes.append(
                f"{missing.any(axis=1).sum():,} of {len(missing):,} draws held no evidence on "
                f"some effect of {listing(names)}, missing or cut off from the other items. "
                "Each interval uses the draws that speak for it, counted in the column 'draws'."
            )
        return tuple(notes)

    def tidy(self, level: float | None = None, *, std_errors: bool = True) -> pd.DataFrame:
        """One row a coefficient, with its percentile interval.

        Draws inherit a penalty's shrinkage, and understate the errors of few subjects. There the
        interval also spans that of `Fit.intervals`, and `draw_lower` and `draw_upper` are the
        draws' own percentiles.

        Parameters
        ----------
        level, std_errors : as in `Fit.tidy`. The default level is the bootstrap's own.

        Returns
        -------
        The columns term, item, estimate, lower, upper and std_error; nonzero, the share of draws in
        which it was not zero; and draws, how many count for it.
        """
        check_level(level := self.level if level is None else level)
        draws = pd.DataFrame(self._aligned)
        table = pd.DataFrame(tables.labels(self.info.encoding)).assign(
            estimate=self.estimate.beta[: draws.shape[1]],
            lower=draws.quantile((1 - level) / 2),
            upper=draws.quantile((1 + level) / 2),
            std_error=draws.std(),
            nonzero=(np.abs(self.betas) > 0).sum(axis=0) / draws.count(),
            draws=draws.count(),
        )
        if not std_errors:
            return table.drop(columns=["lower", "upper", "std_error"])
        if self.widened and self.estimate.evidence.posterior():
            own = as_columns(self.estimate, of_coefficients(unselected(self), level))
            table["draw_lower"], table["draw_upper"] = table["lower"], table["upper"]
            table["lower"] = np.fmin(table["lower"], own["lower"])
            table["upper"] = np.fmax(table["upper"], own["upper"])
        return table

    def selection(self) -> pd.DataFrame:
        """For each term, the share of draws in which it was excluded, global or grouped."""
        rows = []
        for block in self.info.encoding.blocks:
            draws = [values for values in self.betas[:, block.span] if not np.isnan(values).all()]
            kinds = pd.Series([tables.structure(block, values) for values in draws], dtype=object)
            shares = (kinds == "excluded").mean(), (kinds == "global").mean()
            rows.append((block.name, *shares, kinds.isin(["grouped", "individual"]).mean()))
        return pd.DataFrame(rows, columns=["term", "excluded", "global", "grouped"])

    def _fused_block(self, term: str | None) -> Block:
        encoding = self.info.encoding
        if term is not None:
            first, *_ = encoding.sources.get(term, [None])
            return first if first and first.has_fused_values else encoding.item_block(term)
        fused = [block for block in encoding.blocks if block.term.fuses]
        if len(fused) != 1:
            names = listing(repr(block.name) for block in fused) or "none here"
            raise ModelError(f"say which fused term you mean ({names})")
        return fused[0]

    def cogrouping(self, term: str | None = None) -> pd.DataFrame:
        """How often each pair of items shared a group of a term, the highest effects first.

        Parameters
        ----------
        term : a fused term, which may be left out if the model has only one.

        Returns
        -------
        A square table of shares, with NaN for items that cannot be compared.
        """
        encoding, block = self.info.encoding, self._fused_block(term)
        values = self.betas[:, block.span]
        together = np.zeros((values.shape[1],) * 2)
        for draw in values:
            together += draw[:, None] == draw
        known = (~np.isnan(values)).astype(float)
        both = known.T @ known
        component = tables.components(encoding, block)
        share = together / np.where((both > 0) & (component[:, None] == component), both, np.nan)
        typical = np.nansum(values, axis=0)
        order = np.lexsort((-typical, -self.estimate.beta[block.span], component))
        names = [encoding.labels(block)[at] for at in order]
        return pd.DataFrame(share[np.ix_(order, order)], names, names)

    def ranks(self, at: At = None) -> pd.DataFrame:
        """`Fit.ranking` with an interval for each rank, from `lower` to `upper`.

        Tied items span all the places that they share. An item that is missing from a draw
        keeps its fitted strength there, so that the others do not move up.

        Parameters
        ----------
        at : values of covariates, as in `Fit.ranking`.

        Returns
        -------
        The columns rank, item, strength, tier, lower and upper. Each interval holds on its own.
        """
        strengths = Strengths(self.info, at)
        fitted, drawn = strengths.of(self.estimate.beta), strengths.of(self._aligned)
        missing = np.isnan(drawn)
        drawn = np.where(missing, fitted, drawn)
        best, worst = (
            pd.DataFrame(rank(strengths.component, drawn, ties)).mask(missing)
            for ties in ("min", "max")
        )
        lower = best.quantile((1 - self.level) / 2, interpolation="lower").to_numpy(float)
        upper = worst.quantile((1 + self.level) / 2, interpolation="higher").to_numpy(float)
        return ranking_table(strengths, fitted, {}, {"lower": lower, "upper": upper})

    def summary(self, wording: Wording = str) -> Text:
        """How often each term was selected, and the intervals that exclude zero."""
        table = tables.as_shown(self.info.encoding, self.tidy())
        table = table[["term", "item", "estimate", "lower", "upper"]]
        clear = table[(table["lower"] > 0) | (table["upper"] < 0)]
        lines = [f"Bootstrap: {self._method}", "", table_text(self.selection(), _MOST_ROWS), ""]
        if len(clear):
            lines += ["Intervals that exclude zero:", table_text(clear, _MOST_ROWS)]
            lines += units(self.info.encoding)
        else:
            lines.append("Every interval holds zero.")
        return Text("\n".join(lines + note_lines(self.notes, wording)))

    def plot(
        self,
        *,
        terms: str | Iterable[str] | None = None,
        share_y: bool = False,
        per_unit: bool = False,
    ) -> plots.Figure:
        """The intervals, a panel per term, with the options of `Fit.plot`."""
        return interval_figure(self, self.tidy(), terms, share_y, per_unit)

    def plot_cogrouping(
        self, term: str | None = None, *, ax: plots.Axes | None = None
    ) -> plots.Figure:
        """`cogrouping` as a heat map."""
        title = self._fused_block(term).name
        return plots.heatmaps.plot_cogrouping(self.cogrouping(term), title, ax=ax)

    def plot_ranks(self, at: At = None, *, ax: plots.Axes | None = None) -> plots.Figure:
        """The ranks with their intervals."""
        return plots.intervals.plot_ranks(self.ranks(at), ax=ax)

    @property
    def title(self) -> str:
        """The heading of the report."""
        return f"{model_name(self.info.encoding)}: bootstrap"

    def sections(self, figures: bool = True) -> list[Section]:
        """The findings, tables and figures of the report."""
        info, beta = self.info, self.estimate.beta
        about = [
            " ".join([f"Fitted to {extent(info)}.", *method(info, self.estimate)]),
            f"{self._method}. The table gives the share of draws in which each term had no effect, "
            "one effect for all items, or several.",
        ]
        selection, notes = [self.selection()], {"Notes": self.notes}
        table = tables.without_zero_thresholds(tables.as_shown(info.encoding, self.tidy()))
        findings = Section("Findings", about, selection, lists=notes)
        drawn = [self.plot()] if figures else []
        sections = [Section("Intervals", units(info.encoding), [table], drawn, folded=True)]
        if info.encoding.schema.has_names:
            ranks = self.ranks().rename(columns={"lower": "rank_lower", "upper": "rank_upper"})
            findings = replace(findings, answer=about_leader(ranks))
            each = "Each rank's interval holds for that item alone, not for all at once."
            drawn = [self.plot_ranks()] if figures else []
            sections.append(Section("Ranks", [each], [ranks], drawn, folded=True))
        grouped = [
            b for b in info.encoding.blocks if tables.structure(b, beta[b.span]) == "grouped"
        ]
        if figures and grouped:
            maps = [self.plot_cogrouping(block.name) for block in grouped]
            sections.append(Section("Shared groups", figures=maps))
        return [findings, *sections]
