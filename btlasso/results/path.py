"""The model along a grid of λ."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np
import pandas as pd

from .. import plots
from ..arrays import Floats
from ..choices import Criterion, Measure
from ..design.terms import Abilities
from ..errors import check_choice
from ..fitting.estimate import Estimate, FitInfo, Lazy
from ..fitting.fits import Fitter
from ..report import Section
from . import tables
from .base import Result, Text
from .coefficients import all_rows
from .fit import Fit
from .text.sections import fit_sections
from .text.wording import Wording, extent, model_name, note_lines, table_text


@dataclass(frozen=True, eq=False, repr=False)
class Path(Result):
    """Fits at descending λ. ``path[i]`` is the `Fit` at ``path.lambdas[i]``.

    Examples
    --------
    >>> import btlasso as bt
    >>> season, _ = bt.datasets.simulate_league(n_teams=6)
    >>> path = bt.Model(bt.Abilities(fuse=True)).path(season, [100, 0])
    >>> path.criteria()["df"].tolist(), path[1].lam
    ([2, 7], 0.0)
    """

    info: FitInfo
    estimates: tuple[Estimate, ...]
    top: Lazy[float]
    fitter: Fitter | None = None  # it holds the data, and so is never saved

    def __repr__(self) -> str:
        return f"<Path: {extent(self.info)}, {self._grid}>"

    def __len__(self) -> int:
        return len(self.estimates)

    def __getitem__(self, position: int) -> Fit:
        return Fit(self.info, self.estimates[operator.index(position)], self.fitter)

    def __iter__(self) -> Iterator[Fit]:
        return (self[position] for position in range(len(self)))

    @property
    def _grid(self) -> str:
        first, last = self.lambdas[[0, -1]]
        return f"{len(self)} λ from {first:.4g} to {last:.4g}" if len(self) > 1 else f"λ = {last:g}"

    @property
    def _betas(self) -> Floats:
        return np.array([estimate.beta for estimate in self.estimates])

    @property
    def lambdas(self) -> Floats:
        """The values of λ, descending."""
        return np.array([estimate.lam for estimate in self.estimates])

    @property
    def lambda_max(self) -> float:
        """The smallest λ at which everything penalised is fused or zero; infinite for "l2"."""
        return self.top()

    @property
    def notes(self) -> tuple[str, ...]:
        """What you should know: rows left out, thin data, unconnected items."""
        return self.info.notes

    def tidy(self) -> pd.DataFrame:
        """The tidy tables of all fits, one after another, with a `lam` column."""
        table = pd.DataFrame(tables.coefficient_columns(self.info.encoding, self._betas, {}))
        return self._by_lambda(table)

    def importance(self, measure: Measure = "norm") -> pd.DataFrame:
        """The importance of each term at each λ.

        Parameters
        ----------
        measure : "norm" is the L2 norm of a term's effects over the items, where a global effect
            counts once for each item. "penalty" is the size of its penalty, without weights.

        Returns
        -------
        The columns lam, term and importance.
        """
        return self._by_lambda(tables.importance(self.info.encoding, self._betas, measure))

    def _by_lambda(self, table: pd.DataFrame) -> pd.DataFrame:
        table.insert(0, "lam", self.lambdas.repeat(len(table) // len(self)))
        return table

    def criteria(self) -> pd.DataFrame:
        """One row for each λ, with the columns lam, df, loglik, aic and bic."""
        columns = ["lam", "df", "loglik", "aic", "bic"]
        return pd.DataFrame({name: [getattr(fit, name) for fit in self] for name in columns})

    def select(self, criterion: Criterion = "bic") -> Fit:
        """The fit with the lowest information criterion; of equals, the one with the largest λ.

        Parameters
        ----------
        criterion : "bic" or "aic".

        Returns
        -------
        That `Fit`, which the penalty still shrinks; `Fit.refit` lifts that.
        """
        check_choice("criterion", criterion, get_args(Criterion))
        return self[int(self.criteria()[criterion].round(7).argmin())]

    def summary(self, wording: Wording = str) -> Text:
        """The table of `criteria`, to read."""
        heading = f"{model_name(self.info.encoding)}: {extent(self.info)}"
        table = table_text(self.criteria())
        return Text("\n".join([heading, "", table, *note_lines(self.notes, wording)]))

    def plot_paths(
        self,
        chosen: float | None = None,
        *,
        kept: Fit | None = None,
        terms: str | Iterable[str] | None = None,
        share_y: bool = False,
        per_unit: bool = False,
        log_lambda: bool = True,
        subtitles: Mapping[str, str] | Sequence[str] | None = None,
        highlight: str | Iterable[str] = (),
    ) -> plots.Figure:
        """Coefficient paths: a panel per term and a line per item.

        Parameters
        ----------
        chosen : a λ to mark.
        kept : a fit whose groups are marked there too, such as ``cv.best``.
        terms, share_y, per_unit : as in `Fit.plot`.
        log_lambda : False plots against λ itself.
        subtitles : a line under each panel's title, by term or in the order of the panels.
        highlight : colour only these items' paths.

        Returns
        -------
        The figure.
        """
        encoding = self.info.encoding
        return plots.paths.plot_paths(
            tables.as_shown(encoding, self.tidy()),
            chosen,
            kept=tables.as_shown(encoding, all_rows(kept, std_errors=False)) if kept else None,
            terms=terms,
            share_y=share_y,
            per_unit=per_unit,
            log_lambda=log_lambda,
            subtitles=subtitles,
            highlight=highlight,
        )

    def plot_importance(
        self,
        chosen: float | None = None,
        *,
        measure: Measure = "norm",
        log_lambda: bool = True,
        ax: plots.Axes | None = None,
    ) -> plots.Figure:
        """A line for each term's `importance`."""
        table = self.importance(measure)
        # Abilities would dwarf the covariates, so they are drawn only for want of any.
        if self.info.encoding.spec.covariates:
            table = table[~table["term"].isin(Abilities.names)]
        return plots.paths.plot_importance(table, chosen, log_lambda=log_lambda, ax=ax)

    @property
    def title(self) -> str:
        """The heading of the report."""
        return f"{model_name(self.info.encoding)} along λ"

    def sections(self, figures: bool = True) -> list[Section]:
        """The findings, tables and figures of the report."""
        best = self.select("bic")
        remark = f"Of {self._grid}, this one has the lowest BIC."
        return [
            *fit_sections(best, figures, [remark]),
            *(self.figure_sections(best.lam) if figures else []),
            Section("Information criteria", tables=[self.criteria()], folded=True),
        ]

    def figure_sections(self, chosen: float, kept: Fit | None = None) -> list[Section]:
        """The path figures with their explanations, for a report."""
        paths = (
            "Each line is one item's effect. The penalty is strongest on the left, where items "
            "share an effect or have none, and they part as it weakens."
        )
        importance = "The size of each term's effects over all items. Early risers matter most."
        return [
            Section("Coefficient paths", [paths], figures=[self.plot_paths(chosen, kept=kept)]),
            Section("Variable importance", [importance], figures=[self.plot_importance(chosen)]),
        ]
