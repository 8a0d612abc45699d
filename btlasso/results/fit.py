"""A paired-comparison model at one λ."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from ..choices import Measure
from ..data import Comparisons
from ..report import Section
from . import chi_square, tables
from .fitted import Fitted
from .forecasts import prediction
from .text import summaries
from .text.sections import fit_sections
from .text.wording import extent, measures


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Fitted):
    """A model fitted at one λ. It has converged, or it would not have been returned."""

    predict = prediction.predict
    summary = summaries.summary
    goodness = chi_square.goodness

    def __repr__(self) -> str:
        return f"<Fit: {extent(self.info)}, {measures(self.info, self.estimate)}>"

    @property
    def lam(self) -> float:
        """The penalty λ. For refitted groups, it is the λ at which they were found."""
        return self.estimate.lam

    @property
    def objective(self) -> float:
        """The minimised value: minus the log-likelihood, plus the ridge and the penalty."""
        return self.estimate.objective

    @property
    def optimality(self) -> float:
        """The largest violation of the optimality conditions, in units of the gradient."""
        return self.estimate.optimality

    def effects(self) -> pd.DataFrame:
        """One row for each group of each term: its structure, estimate and tuple of items.

        Returns
        -------
        The columns term, structure, estimate (as in `tidy`) and items.

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league(n_teams=6)
        >>> bt.Model(bt.Abilities(fuse=True)).fit(season, 100).effects()["structure"].tolist()
        ['excluded']
        """
        return tables.effects_table(self.info.encoding, self.estimate.beta)

    def importance(self, measure: Measure = "norm") -> pd.DataFrame:
        """Each term's importance, as `Path.importance` defines it."""
        return tables.importance(self.info.encoding, self.estimate.beta[None], measure)

    def refit(self, data: Comparisons | None = None, *, prune: bool = False) -> Fit:
        """Fit this fit's groups and zeros again without the penalty, which lifts the shrinkage.

        Its errors and intervals allow for the choice of the groups.

        Parameters
        ----------
        data : the data that was fitted, which a loaded result no longer holds.
        prune : first merge and drop the groups that the data does not support, as `Model.cv` does.

        Returns
        -------
        A `Fit` with the same groups, or with those that pruning kept.

        Examples
        --------
        >>> import btlasso as bt
        >>> season, _ = bt.datasets.simulate_league(n_teams=6)
        >>> shrunk = bt.Model(bt.Order(select=True), bt.Abilities()).fit(season, 0.1)
        >>> shrunk.refit().loglik > shrunk.loglik
        True
        """
        fitter = self.fitter_for(data, "refit")
        records = fitter.refit(self.estimate, prune=prune)
        return Fit(*records, fitter) if records else self

    def sections(self, figures: bool = True) -> list[Section]:
        """The findings, tables and figures of the report."""
        return fit_sections(self, figures)
