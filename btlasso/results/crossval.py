"""A path with λ chosen by cross-validation."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from .. import plots
from ..arrays import Ints
from ..choices import LEVEL, SEED, Measure, Metric, Rule
from ..data import Comparisons
from ..errors import DataError, ModelError, Option, check_number
from ..fitting.bootstrap import Resampler
from ..fitting.given_folds import FoldsLike, fold_labels
from ..fitting.grid import Lambdas
from ..report import Section
from .base import Text
from .bootstrap import N_DRAWS, Bootstrap, bootstrap
from .fit import Fit
from .path import Path
from .text.sections import fit_sections
from .text.wording import Wording, extent, wrap

_METRIC_NAMES = {"rps": "ranked probability score", "deviance": "deviance"}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CrossValidation(Fit):
    """The best `Fit`, with the full-data `path` and the held-out `scores` at each λ.

    It has the groups that pruning kept, refitted, and ``path[chosen]`` is the penalised fit.
    `scores` has the columns lam, score (summed), mean and std_error (of the mean, between folds).

    Examples
    --------
    >>> import btlasso as bt
    >>> season, _ = bt.datasets.simulate_league(n_teams=6)
    >>> cv = bt.Model(bt.Order(per_item=True), bt.Abilities()).cv(season, folds=3)
    >>> len(cv.scores), len(cv.ranking())
    (30, 6)
    """

    path: Path
    scores: pd.DataFrame
    chosen: int
    metric: Metric
    rule: Rule
    n_folds: int
    own_folds: bool
    fold_labels: Ints | None = None  # the user's own folds, which are never saved

    def __repr__(self) -> str:
        return f"<CrossValidation: {extent(self.info)}, {self.n_folds} folds, λ = {self.lam:.4g}>"

    @cached_property
    def best(self) -> Fit:
        """The chosen fit alone, without the path and the scores."""
        return Fit(self.info, self.estimate, self.fitter)

    @property
    def _choice(self) -> str:
        best = self.scores.iloc[self.chosen]
        how = "the lowest" if self.rule == "min" else "within one standard error of the lowest"
        return (
            f"{self.n_folds}-fold cross-validation chose λ = {self.lam:.4g}: mean "
            f"{_METRIC_NAMES[self.metric]} {best['mean']:.4f} ± {best['std_error']:.4f}, {how}."
        )

    @property
    def _kept(self) -> Fit | None:
        return self if self.estimate.stage == "pruned" else None

    def summary(self, wording: Wording = str) -> Text:
        """How λ was chosen, and the summary of the best fit."""
        return Text(f"{wrap('', self._choice)}\n\n{super().summary(wording)}")

    def bootstrap(
        self,
        n_draws: int = N_DRAWS,
        level: float = LEVEL,
        seed: int | None = SEED,
        n_jobs: int | None = None,
        *,
        lambdas: Lambdas = None,
        folds: FoldsLike | None = None,
        data: Comparisons | None = None,
        progress: bool = True,
    ) -> Bootstrap:
        """Redraw whole subjects, or comparisons if there are none, and choose λ afresh each time.

        Parameters
        ----------
        n_draws : the number of draws.
        level : the coverage of the percentile intervals.
        seed : the same seed gives the same result for any `n_jobs`.
        n_jobs : the number of joblib workers; by default all cores, within the limit on memory.
        lambdas, folds : as in `Model.cv`; by default those of this cross-validation.
        data : the data that was fitted, which a loaded result no longer holds.
        progress : show a bar on long runs.

        Returns
        -------
        The `Bootstrap`.
        """
        fitter = self.fitter_for(data, "bootstrap")
        if folds is None and self.own_folds and (self.fold_labels is None or data is not None):
            raise DataError(
                "your own fold labels were not saved; pass them again with ", Option("folds")
            )
        labels = self.fold_labels if folds is None else fold_labels(fitter.design, folds)
        grid = self.path.lambdas if lambdas is None else fitter.model.lambdas(lambdas)
        if lambdas is not None and grid.any() and not fitter.design.penalised:
            raise ModelError("this fit has no penalty for lambdas to set; cross-validate at λ > 0")
        n_folds: Any = self.n_folds if folds is None else folds
        if labels is None:
            check_number("folds", n_folds, 2, whole=True)
        choice = self.metric, self.rule, labels, n_folds, self.lam
        resampler = Resampler(fitter.model, grid, self.estimate.stage, *choice)
        return bootstrap(self, resampler, n_draws, level, seed, n_jobs, progress)

    def plot_paths(
        self,
        *,
        terms: str | Iterable[str] | None = None,
        share_y: bool = False,
        per_unit: bool = False,
        log_lambda: bool = True,
        subtitles: Mapping[str, str] | Sequence[str] | None = None,
        highlight: str | Iterable[str] = (),
    ) -> plots.Figure:
        """`Path.plot_paths` with the chosen λ and the groups that were kept."""
        return self.path.plot_paths(
            self.lam,
            kept=self._kept,
            terms=terms,
            share_y=share_y,
            per_unit=per_unit,
            log_lambda=log_lambda,
            subtitles=subtitles,
            highlight=highlight,
        )

    def plot_importance(
        self, *, measure: Measure = "norm", log_lambda: bool = True, ax: plots.Axes | None = None
    ) -> plots.Figure:
        """`Path.plot_importance` with the chosen λ marked."""
        return self.path.plot_importance(self.lam, measure=measure, log_lambda=log_lambda, ax=ax)

    def plot_scores(self, *, log_lambda: bool = True, ax: plots.Axes | None = None) -> plots.Figure:
        """The mean held-out score with its error band."""
        return plots.paths.plot_scores(
            self.scores, self.lam, self.metric, log_lambda=log_lambda, ax=ax
        )

    def sections(self, figures: bool = True) -> list[Section]:
        """The findings, tables and figures of the report."""
        curve = [self.plot_scores()] if figures else []
        return [
            *fit_sections(self, figures, [self._choice]),
            *(self.path.figure_sections(self.lam, self._kept) if figures else []),
            Section("Cross-validation", (), [self.scores], curve, folded=True),
        ]
