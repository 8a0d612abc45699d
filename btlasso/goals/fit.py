"""A goal model at its mode."""

from __future__ import annotations

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats, Ints
from ..design.sandwich import needs_sandwich, score_variance, unseen_weights
from ..errors import DataError, check_level, listing
from ..storage import stored
from . import laplace
from .density import Point
from .layout import Layout
from .matches import Matches
from .result import GoalResult

# Gauss-Hermite nodes for the two log scoring rates, as (node, side), and their weights.
_POINTS, _WEIGHTS = np.polynomial.hermite_e.hermegauss(5)
_NODES = np.stack(np.meshgrid(_POINTS, _POINTS), axis=-1).reshape(-1, 2)
_SHARES = np.outer(_WEIGHTS, _WEIGHTS).ravel() / _WEIGHTS.sum() ** 2
_ROUGH = (
    "With shared_rate='teams' the mode overstates a low shared rate, and with it draws; "
    "use sample, or shared_rate='both'."
)


@stored
@dataclass(frozen=True, eq=False, repr=False)
class GoalFit(GoalResult):
    """A fitted goal model. It has converged, or it would not have been returned.

    `loglik` is the weighted log-likelihood, of the proxy if the model has one.
    """

    loglik: float
    beta: Floats
    errors: Floats
    sigmas: Floats  # empty without the hierarchical prior
    covariance: Floats | None  # what forecasts average over; they need none without the prior

    @classmethod
    def shrunk(cls, matches: Matches) -> GoalFit:
        """The posterior mode under the hierarchical prior."""
        (point, covariance), sigmas = laplace.fit_hierarchy(matches.density)
        beta, errors = matches.in_goals(point.beta), np.sqrt(covariance.diagonal())
        shares, setting = matches.goal_shares(beta[None]), matches.setting
        if setting.layout.sigma_is_unbounded:
            setting = setting.noting(_ROUGH)
        return cls(setting, shares, point.loglik, beta, errors, sigmas, covariance)

    @classmethod
    def by_likelihood(cls, matches: Matches) -> GoalFit:
        """The maximum-likelihood fit, or where there is none the mode under a weak prior."""
        density, layout = matches.density, matches.setting.layout
        if not density.goals.any():
            raise DataError("no team has scored, so there is no maximum; use the default prior")
        mode, unbounded = laplace.fit_likelihood(density)
        covariance = laplace.identified_covariance(density, mode, matches.setting.component)
        open_ended = laplace.undetermined(density, covariance)
        covariance = _robust(matches, mode.point, covariance)
        errors = np.where(open_ended, np.nan, np.sqrt(np.maximum(covariance.diagonal(), 0)))
        setting = matches.setting.noting(*_thin_notes(layout, unbounded, open_ended))
        beta = matches.in_goals(mode.point.beta)
        shares = matches.goal_shares(beta[None])
        return cls(setting, shares, mode.point.loglik, beta, errors, np.empty(0), None)

    @property
    def _measures(self) -> str:
        return f"log-likelihood {self.loglik:.3f}"

    def tidy(self, level: float = 0.95) -> pd.DataFrame:
        """One row a coefficient: term, item, estimate, std_error, and a normal interval.

        Under the hierarchical prior, the term "Sigma" gives the spread of each kind of team effect.
        """
        check_level(level)
        layout = self.setting.layout
        estimate = np.concatenate([layout.spread("sign") * self.beta, self.sigmas])
        errors = np.concatenate([self.errors, np.full(len(self.sigmas), np.nan)])
        margin = NormalDist().inv_cdf((1 + level) / 2) * errors
        return layout.table(
            estimate=estimate, std_error=errors, lower=estimate - margin, upper=estimate + margin
        )

    @property
    def _shares(self) -> Floats:
        return np.ones(1) if self.covariance is None else _SHARES

    def _nodes(self, columns: Ints) -> Floats:
        """Quadrature over the scoring rates. The other predictors stay at the mode.

        The shared rate's posterior is far too skewed for a normal approximation: its upper tail
        would forecast dozens of goals.
        """
        layout = self.setting.layout
        eta = layout.predictors(self.beta, columns)[:, None]
        if self.covariance is None:
            return eta
        uses = (columns >= 0)[..., None] * (layout.feeds[:, None] == [0, 1])
        spread = uses.swapaxes(1, 2) @ self.covariance[columns[..., None], columns[:, None]] @ uses
        # The mode of a log rate is the log of the rate's posterior mean, as for a gamma posterior.
        eta[:, 0, :2] -= spread.diagonal(axis1=1, axis2=2) / 2
        spread += layout.stranger_variances(self.sigmas, columns)[..., None] * np.eye(2)
        # The symmetric root treats both sides alike, so that swapping them mirrors the forecast.
        values, vectors = np.linalg.eigh(spread)
        root = vectors * np.sqrt(np.maximum(values, 0))[:, None] @ vectors.swapaxes(1, 2)
        eta = eta.repeat(len(_NODES), axis=1)
        eta[..., :2] += _NODES @ root
        return eta


def _robust(matches: Matches, mode: Point, covariance: Floats) -> Floats:
    """The sandwich covariance where the data has subjects or importance weights."""
    density, beta = matches.density, mode.beta
    if not needs_sandwich(matches.data, matches.importance):
        return covariance
    units = matches.data, matches.importance, np.arange(len(matches.data))
    ridges = (mode.information - density.at(beta, 0 * beta, curved=True).information).diagonal()
    unseen = replace(density, weights=unseen_weights(*units, density.columns, density.columns >= 0))
    spread = score_variance(*units, density.scores(beta))
    return covariance @ (spread + unseen.at(beta, ridges, curved=True).information) @ covariance


def _thin_notes(layout: Layout, unbounded: Bools, open_ended: Bools) -> list[str]:
    def names(chosen: Bools) -> str:
        rows = layout.table(chosen=chosen)[chosen]
        return listing(rows["item"].where(rows["item"] != "", rows["term"]).unique(), 12)

    notes = []
    if unbounded.any():
        notes.append(
            "The data puts no finite bound on some estimates, as when a team never scores or never "
            f"concedes, so the fit has a weak prior (ridge {laplace.WEAK_RIDGE}). "
            f"Unbounded: {names(unbounded)}."
        )
    if open_ended.any():
        notes.append(
            f"No standard error for {names(open_ended)}: too few matches, or the data has no use "
            "for the term."
        )
    return notes
