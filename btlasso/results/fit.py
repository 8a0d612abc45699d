"""The model at one λ."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import NormalDist
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..arrays import sum_by
from ..data import Comparisons, Schema, find_items
from ..design.prepare import prepare
from ..errors import ModelError
from ..report import Section
from ..resampling.bootstrap import Drawer
from ..resampling.sample import Resample
from ..storage import stored
from . import tables, wording
from .base import Result, Text
from .bootstrap import Bootstrap
from .estimate import Estimate, Setting
from .prediction import predict
from .ranking import At, Strengths, ranking_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_Z95 = NormalDist().inv_cdf(0.975)


@stored
@dataclass(frozen=True, eq=False, repr=False)
class Fit(Result):
    """A model fitted at one λ. It has converged, or it would not have been returned."""

    setting: Setting
    estimate: Estimate

    def __repr__(self) -> str:
        return f"<Fit: {wording.extent(self.setting)}, {self._measures}>"

    @property
    def _measures(self) -> str:
        return wording.measures(self.setting, self.estimate)

    @property
    def lam(self) -> float:
        """The penalty λ."""
        return self.estimate.lam

    @property
    def loglik(self) -> float:
        """The weighted log-likelihood."""
        return self.estimate.loglik

    @property
    def objective(self) -> float:
        """The minimised value: minus the log-likelihood, plus the ridge and the penalty."""
        return self.estimate.objective

    @property
    def optimality(self) -> float:
        """The largest violation of the optimality conditions, in units of the gradient."""
        return self.estimate.optimality

    @property
    def df(self) -> float:
        """Degrees of freedom, with each group counted once."""
        return self.estimate.df

    @property
    def n_obs(self) -> int:
        """The number of comparisons used, counts included."""
        return self.setting.n_obs

    @property
    def aic(self) -> float:
        """−2 log-likelihood + 2 df."""
        return -2 * self.loglik + 2 * self.df

    @property
    def bic(self) -> float:
        """−2 log-likelihood + log(n_obs) df."""
        return float(-2 * self.loglik + np.log(self.n_obs) * self.df)

    @property
    def notes(self) -> tuple[str, ...]:
        """What you should know: rows left out, thin data, unconnected items."""
        return self.setting.notes

    @property
    def unbounded(self) -> tuple[str, ...]:
        """Every estimate that the data does not bound; the notes name only the first few."""
        return self.setting.unbounded

    @property
    def covariates(self) -> tuple[str, ...]:
        """The covariates that prediction needs."""
        return self.setting.spec.covariates

    @property
    def schema(self) -> Schema:
        """The columns that new frames are read from."""
        return self.setting.encoding.schema

    def tidy(self, std_errors: bool = True) -> pd.DataFrame:
        """One row a coefficient: term, item, estimate, per_unit and group.

        `estimate` is per standard deviation of a covariate, and `per_unit` per original unit.
        Groups count from 1 for the highest value of a term; group 0 was selected away.
        Where nothing is penalised there is a `std_error` too, unless ``std_errors=False``.
        """
        table = tables.coefficient_table(self.setting.encoding, self.estimate.beta[None])
        if std_errors and (covariance := self.estimate.covariance) is not None:
            table["std_error"] = np.sqrt(np.maximum(covariance.diagonal()[:-1], 0))
        return table

    def effects(self) -> pd.DataFrame:
        """One row for each group of each term: its structure, estimate and tuple of items."""
        return tables.effects_table(self.setting.encoding, self.estimate.beta)

    def summary(self) -> Text:
        """A table to read, in which each term is excluded, global or in named groups."""
        return Text(wording.summary(self.setting, self.estimate))

    def importance(self, measure: str = "norm") -> pd.DataFrame:
        """Each term's importance, as `Path.importance` defines it."""
        size = tables.importance(self.setting.encoding, self.estimate.beta[None], measure)
        return pd.DataFrame({"term": list(size), "importance": np.concatenate([*size.values()])})

    def predict(self, new: Any, kind: str = "levels", unknown: str = "error") -> pd.DataFrame:
        """Predict comparisons. A row that lacks a covariate of the model gets NaN.

        Parameters
        ----------
        new : Comparisons, or a frame with the training columns; outcomes are not needed.
        kind : "levels" gives the probability of each level, best for the first item leading;
            "cumulative" that of each level or better; "outcomes" win, draw and loss;
            "eta" the linear predictor; and "strength" each side's share of it.
        unknown : "error" refuses new items, and pairs from unconnected groups. "average" gives
            a new item the mean effects, takes such groups as equally strong, and takes a new
            value of a categorical covariate for a missing one.
        """
        return predict(self.setting.encoding, self.estimate.beta, new, kind, unknown)

    def ranking(self, at: At = None) -> pd.DataFrame:
        """Items by strength at a neutral venue. Items of equal strength share a rank and a tier.

        `at` sets covariates, as in ``{"Age": 30, "Gender": "female"}``; one with a value per side
        also takes a mapping from items to values. Others stay at the subjects' mean, or at each
        item's own mean. Unconnected groups are ranked apart, under a `component` column.
        """
        strengths = Strengths(self.setting.encoding, at)
        errors = {}
        if (covariance := self.estimate.covariance) is not None:
            errors["std_error"] = np.sqrt(np.maximum(strengths.variances(covariance), 0))
        return ranking_table(self.setting.encoding, strengths.of(self.estimate.beta), **errors)

    def contrast(self, a: Any, b: Any, *, term: str | None = None, at: At = None) -> pd.Series:
        """Item `a` less item `b`: estimate, std_error, 95% lower and upper, and p_value.

        It compares strengths as in `ranking`, or with `term` that term's effects. All but the
        estimate are NaN for a penalised fit: use `refit` or `bootstrap` there.
        """
        encoding, beta = self.setting.encoding, self.estimate.beta
        one, other = find_items(encoding.items, [a, b])
        if encoding.component[one] != encoding.component[other]:
            raise ModelError(f"{a!r} and {b!r} belong to unconnected groups, which never met")
        if term is None:
            weights = Strengths(encoding, at).difference(one, other, len(beta))
        else:
            pair = encoding.item_block(term).start + np.array([one, other])
            weights = sum_by(pair, np.array([1.0, -1.0]), len(beta))
        gap, covariance = float(weights @ beta), self.estimate.covariance
        variance = np.nan if covariance is None else weights @ covariance @ weights
        error = float(np.sqrt(np.maximum(variance, 0)))
        p_value = 2 * NormalDist().cdf(-abs(gap) / error) if error > 0 else np.nan
        values = [gap, error, gap - _Z95 * error, gap + _Z95 * error, p_value]
        index = ["estimate", "std_error", "lower", "upper", "p_value"]
        return pd.Series(values, index, name=f"{encoding.items[one]} − {encoding.items[other]}")

    def refit(self, data: Comparisons | None = None) -> Fit:
        """Fit this fit's groups and zeros again without the penalty, with standard errors.

        A loaded result needs the `data` that it was fitted to.
        """
        fitted = self.setting.design_for(data, self.estimate, "refit")
        groups_of, lambdas = self.estimate.beta, np.zeros(1)
        design = prepare(fitted.spec, fitted.given, penalised=False, groups_of=groups_of)
        note = (
            f"Refitted without the penalty on the groups found at λ = {self.lam:.4g}. Standard "
            "errors take those groups as given, so they are too small; a bootstrap allows for that."
        )
        setting = Setting.of(design, note, groups_of=groups_of)
        return Fit(setting, *Estimate.along(design, lambdas, design.solve(lambdas)))

    def bootstrap(
        self,
        n_draws: int = 500,
        level: float = 0.95,
        seed: int | None = 0,
        n_jobs: int | None = None,
        *,
        data: Comparisons | None = None,
        progress: bool = True,
    ) -> Bootstrap:
        """Refit at this λ on draws of whole subjects, or of comparisons if there are none.

        The arguments are those of `CrossValidation.bootstrap`.
        """
        design = self.setting.design_for(data, self.estimate, "bootstrap")
        drawer = Drawer(Resample.of(design), np.array([self.lam]))
        return Bootstrap.run(
            self.setting, self.estimate, drawer, n_draws, level, seed, n_jobs, progress
        )

    def plot(self, *, per_unit: bool = False, **options: Any) -> Figure:
        """The estimates, a panel per term, with 95% intervals where there are standard errors.

        `per_unit` shows effects per original unit. The other options are `terms` and `share_y`.
        """
        from ..plots.intervals import plot_intervals

        table = self.tidy()
        if "std_error" in table:
            table["lower"] = table["estimate"] - _Z95 * table["std_error"]
            table["upper"] = table["estimate"] + _Z95 * table["std_error"]
        table = tables.interval_table(self.setting.encoding, table, per_unit)
        return plot_intervals(table, per_unit=per_unit, **options)

    @property
    def title(self) -> str:
        """The heading of the report."""
        return wording.model_name(self.setting.encoding)

    def sections(self, figures: bool = True) -> list[Section]:
        """The findings, tables and figures of the report."""
        return [
            wording.overview(self.setting, self.estimate),
            *([Section("Estimates", figures=[self.plot()])] if figures else []),
            *self.table_sections(),
        ]

    def table_sections(self) -> list[Section]:
        """The ranking and the coefficients, for a report."""
        about = "Strength at a neutral venue, with each item's covariates at its own means."
        return [
            Section("Ranking", [about], [self.ranking()]),
            Section("Coefficients", tables=[self.tidy()]),
        ]
