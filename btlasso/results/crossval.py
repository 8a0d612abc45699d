"""A path with λ chosen by cross-validation."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..arrays import Floats, Ints
from ..data import Comparisons, Schema
from ..design.design import Design
from ..design.grid import Lambdas
from ..errors import DataError, ModelError, check_choice
from ..parallel import random_seeds, run_tasks
from ..report import Section
from ..resampling.bootstrap import Drawer
from ..resampling.crossval import RULES, choose, pool, score_fold
from ..resampling.sample import Resample
from ..resampling.scores import METRICS
from ..storage import TRANSIENT, stored
from . import wording
from .base import Result, Text
from .bootstrap import Bootstrap
from .fit import Fit
from .path import Path

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_METRIC_NAMES = {"rps": "ranked probability score", "deviance": "deviance"}


@stored
@dataclass(frozen=True, eq=False, repr=False)
class CrossValidation(Result):
    """The full-data `path`, the held-out `scores` at each λ, and the `best` fit.

    `scores` has the columns lam, score (summed), mean and std_error (of the mean, between folds).
    """

    path: Path
    scores: pd.DataFrame
    chosen: int
    metric: str
    rule: str
    n_folds: int
    own_folds: bool
    labels: Ints | None = field(default=None, metadata=TRANSIENT)

    @classmethod
    def run(
        cls,
        design: Design,
        lambdas: Lambdas,
        folds: int | Iterable[Any],
        metric: str,
        rule: str,
        seed: int | None,
        n_jobs: int | None,
        progress: bool,
    ) -> CrossValidation:
        """See `Model.cv`."""
        check_choice("metric", metric, tuple(METRICS))
        check_choice("rule", rule, RULES)
        labels = _fold_labels(design, folds)
        sample = Resample.of(design, labels)
        if not isinstance(folds, Iterable):
            sample = sample.dealt(folds, np.random.default_rng(random_seeds(seed)))
        grid = design.lambdas(lambdas)
        work = partial(_fold_or_path, sample, grid, metric)
        tasks = [None, *sample.cells.folds()]
        solution, *fold_scores = run_tasks(
            work, tasks, n_jobs=n_jobs, progress=progress, label="Cross-validation"
        )
        score, mean, std_error = pool(fold_scores)
        chosen = choose(mean, std_error, rule)
        path = Path.of(design, grid, solution, *_edge_notes(design, grid, chosen))
        scores = pd.DataFrame({"lam": grid, "score": score, "mean": mean, "std_error": std_error})
        return cls(path, scores, chosen, metric, rule, len(fold_scores), labels is not None, labels)

    def __repr__(self) -> str:
        extent = wording.extent(self.path.setting)
        return f"<CrossValidation: {extent}, {self.n_folds} folds, λ = {self.lam:.4g}>"

    @property
    def best(self) -> Fit:
        """The full-data fit at the chosen λ."""
        return self.path[self.chosen]

    @property
    def lam(self) -> float:
        """The chosen λ."""
        return self.best.lam

    @property
    def notes(self) -> tuple[str, ...]:
        """What you should know, such as that λ lies on the edge of the grid."""
        return self.path.notes

    @property
    def covariates(self) -> tuple[str, ...]:
        """The covariates that prediction needs."""
        return self.best.covariates

    @property
    def schema(self) -> Schema:
        """The columns that new frames are read from."""
        return self.best.schema

    @property
    def _choice(self) -> str:
        best = self.scores.iloc[self.chosen]
        how = "the lowest" if self.rule == "min" else "within one standard error of the lowest"
        return (
            f"{self.n_folds}-fold cross-validation chose λ = {self.lam:.4g}: mean "
            f"{_METRIC_NAMES[self.metric]} {best['mean']:.4f} ± {best['std_error']:.4f}, {how}."
        )

    def summary(self) -> Text:
        """How λ was chosen, and the summary of the best fit."""
        return Text(f"{self._choice}\n\n{self.best.summary()}")

    def tidy(self) -> pd.DataFrame:
        """The coefficients of the best fit."""
        return self.best.tidy()

    def importance(self, measure: str = "norm") -> pd.DataFrame:
        """Each term's importance in the best fit."""
        return self.best.importance(measure)

    def predict(self, new: Any, kind: str = "levels", unknown: str = "error") -> pd.DataFrame:
        """The predictions of the best fit; see `Fit.predict`."""
        return self.best.predict(new, kind, unknown)

    def bootstrap(
        self,
        n_draws: int = 500,
        level: float = 0.95,
        seed: int | None = 0,
        n_jobs: int | None = None,
        *,
        lambdas: Lambdas = None,
        folds: int | Iterable[Any] | None = None,
        data: Comparisons | None = None,
        progress: bool = True,
    ) -> Bootstrap:
        """Redraw whole subjects, or comparisons if there are none, and choose λ afresh each time.

        Parameters
        ----------
        n_draws : the number of draws.
        level : the coverage of the percentile intervals.
        seed : the same seed gives the same result for any `n_jobs`.
        n_jobs : the number of joblib workers; by default all cores.
        lambdas, folds : as in `Model.cv`; by default those of this cross-validation.
        data : the data that was fitted, which a loaded result no longer holds.
        progress : show a bar on long runs.
        """
        best = self.best
        design = best.setting.design_for(data, best.estimate, "bootstrap")
        if folds is None and self.own_folds and (self.labels is None or data is not None):
            raise DataError("your own fold labels were not saved; pass them again with folds=")
        labels = self.labels if folds is None else _fold_labels(design, folds)
        n_folds = None if isinstance(folds, Iterable) else folds
        grid = self.path.lambdas if lambdas is None else design.lambdas(lambdas)
        if lambdas is not None and grid.any() and not design.penalised:
            raise ModelError("this fit has no penalty for lambdas to set; cross-validate at λ > 0")
        drawer = Drawer(
            Resample.of(design, labels),
            grid,
            None if labels is not None else self.n_folds if n_folds is None else n_folds,
            self.metric,
            self.rule,
        )
        return Bootstrap.run(
            best.setting, best.estimate, drawer, n_draws, level, seed, n_jobs, progress
        )

    def plot_paths(self, **options: Any) -> Figure:
        """`Path.plot_paths` with the chosen λ marked."""
        return self.path.plot_paths(self.lam, **options)

    def plot_importance(self, **options: Any) -> Figure:
        """`Path.plot_importance` with the chosen λ marked."""
        return self.path.plot_importance(self.lam, **options)

    def plot_scores(self, **options: Any) -> Figure:
        """The mean held-out score with its error band. The options are `log_lambda` and `ax`."""
        from ..plots.paths import plot_scores

        return plot_scores(self.scores, self.lam, self.metric, **options)

    @property
    def title(self) -> str:
        """The heading of the report."""
        return self.best.title

    def sections(self, figures: bool = True) -> list[Section]:
        """The findings, tables and figures of the report."""
        curve = [self.plot_scores()] if figures else []
        return [
            wording.overview(self.path.setting, self.best.estimate, self._choice),
            *(self.path.figure_sections(self.lam) if figures else []),
            Section("Cross-validation", [self._choice], [self.scores], curve),
            *self.best.table_sections(),
        ]


def _fold_or_path(sample: Resample, lambdas: Floats, metric: str, fold: int | None) -> Any:
    """One task: the full-data path runs beside the folds, so that no core waits for it."""
    if fold is None:
        return sample.design.solve(lambdas)
    return score_fold(sample, fold, lambdas, metric)


def _fold_labels(design: Design, folds: int | Iterable[Any]) -> Ints | None:
    """A user's fold labels for the rows in use, as numbers; None for a number of folds."""
    if not isinstance(folds, Iterable):
        return None
    codes = pd.factorize(pd.Series(list(folds)))[0]
    if len(codes) != len(design.given):
        raise DataError(
            f"folds must be a number, or one label for each of the {len(design.given):,} rows, "
            f"but has {len(codes):,} labels"
        )
    codes = codes[design.used]
    if codes.min() < 0 or codes.min() == codes.max():
        raise DataError("folds needs a label for every row, and at least two different labels")
    return codes


def _edge_notes(design: Design, lambdas: Floats, chosen: int) -> list[str]:
    lam = lambdas[chosen]
    if len(lambdas) == 1 or lam == 0:
        return []
    if chosen == len(lambdas) - 1:
        return [
            f"The chosen λ = {lam:.4g} lies on the lower edge of the grid, so a smaller one may "
            "be better; try lambdas=Grid(minimum=0)."
        ]
    if chosen > 0:
        return []
    fused = "everything penalised is fused or zero"
    beyond = fused if lam >= design.lambda_max else "a larger one may be better"
    return [f"The chosen λ = {lam:.4g} lies on the upper edge of the grid: {beyond}."]
