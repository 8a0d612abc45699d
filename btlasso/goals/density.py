"""The log density of a goal model, which fitting and sampling share."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from . import kernels
from .layout import Layout

_UNWANTED = np.empty((0, 0))
_LOG_FACTORIALS = np.array([math.lgamma(goals + 1) for goals in range(kernels.MOST_GOALS + 1)])


class Point(NamedTuple):
    """The density at one coefficient vector."""

    beta: Floats
    loglik: float
    value: float  # the log-likelihood plus the log prior, up to a constant
    gradient: Floats
    information: Floats  # the negative Hessian of `value`; empty unless asked for


@dataclass(frozen=True, eq=False)
class Density:
    """The scores of some matches under one layout."""

    layout: Layout
    columns: Ints
    goals: Ints
    weights: Floats

    @cached_property
    def _constant(self) -> float:
        return -float(self.weights @ _LOG_FACTORIALS[self.goals].sum(axis=1))

    @cached_property
    def _prior(self) -> tuple[Floats, Floats]:
        return self.layout.spread("mean"), self.layout.spread("deviation") ** -2.0

    def precisions(self, log_sigmas: Floats) -> Floats:
        """The prior precision of each coefficient, given log σ of each team block."""
        precisions = self._prior[1].copy()
        for block, log_sigma in zip(self.layout.team_blocks.values(), log_sigmas, strict=True):
            precisions[block] = np.exp(-2 * log_sigma)
        return precisions

    def at(
        self, beta: Floats, precisions: Floats, *, curved: bool = False, slopes: Floats = _UNWANTED
    ) -> Point:
        """The log posterior of the coefficients under normal priors of the given precisions."""
        offset = beta - self._prior[0]
        gradient = -precisions * offset
        log_prior = float(gradient @ offset) / 2
        information = np.diag(precisions) if curved else _UNWANTED
        matches = (self.goals, self.weights, self.columns, self.layout.feeds)
        loglik = self._constant + kernels.log_likelihood(
            self.layout.family, *matches, beta, slopes, gradient, information
        )
        return Point(beta, loglik, loglik + log_prior, gradient, information)

    def with_sigmas(self, point: Point, log_sigmas: Floats) -> tuple[float, Floats]:
        """The joint log posterior of a point and its log σs, and its gradient in the log σs.

        Each σ is inverse-gamma(1, 1), so log σ has the log density −log σ − 1/σ.
        """
        effects = [point.beta[block] for block in self.layout.team_blocks.values()]
        squares = np.array([effect @ effect for effect in effects])
        power, inverse = len(self.layout.items) + 1, np.exp(-log_sigmas)
        value = point.value - float((power * log_sigmas + inverse).sum())
        return value, (squares * inverse + 1) * inverse - power

    def scores(self, beta: Floats) -> Any:
        """Each match's gradient at unit weight, as the rows of a sparse matrix."""
        from scipy.sparse import csr_array

        slopes = np.empty((len(self.goals), kernels.N_PREDICTORS))
        self.at(beta, np.zeros(len(beta)), slopes=slopes)
        match, slot = np.nonzero(self.columns >= 0)
        places = (match, self.columns[match, slot])
        return csr_array((slopes[match, self.layout.feeds[slot]], places), (len(slopes), len(beta)))
