"""Learning the spreads of a prior from the marginal likelihood.

At the maximum, a spread's squared gaps, in units of their prior variance, equal the degrees of
freedom that the data gives them (Fellner-Schall; Wood and Fasiolo 2017). Each step is the one that
would be exact if all of its links were equally well observed.
"""

from typing import NamedTuple

import numpy as np
import scipy

from ..arrays import Floats, sum_by
from ..problem.smooth import SHARED, SmoothProblem
from .itemwise import ItemwiseHessian
from .newton import Hessian

LARGEST_FACTOR = 8.0
_ACCURACY = 0.01  # of a solve


class Hyperprior(NamedTuple):
    """For each spread, log σ has the log density power·log σ − rate·σ − inverse_rate/σ."""

    start: Floats  # of σ², as are the floor and the ceiling
    floor: Floats
    ceiling: Floats
    power: Floats
    rate: Floats
    inverse_rate: Floats

    def log_density(self, sigma: Floats) -> tuple[float, Floats]:
        """The log density of all log σ, and its gradient in them."""
        value = self.power * np.log(sigma) - self.rate * sigma - self.inverse_rate / sigma
        return float(value.sum()), self.power - self.rate * sigma + self.inverse_rate / sigma


class Spreads(NamedTuple):
    """Each spread's σ², and what the data says of it there."""

    variance: Floats
    squares: Floats  # Σ gap² / prior variance
    df: Floats  # Σ (1 − posterior variance / prior variance)
    signal: Floats  # the share of an observed gap's variance that is the spread's, and not noise

    @classmethod
    def known(cls, variance: Floats) -> "Spreads":
        """Spreads that were not learnt."""
        return cls(variance, *np.full((3, len(variance)), np.nan))

    @classmethod
    def measure(
        cls, problem: SmoothProblem, beta: Floats, variance: Floats, system: Hessian
    ) -> "Spreads":
        """The evidence at the posterior mean `beta` under these variances."""
        prior, n = problem.prior, len(variance)
        precision = prior.precision(variance)
        squares = sum_by(prior.spread + 1, precision * prior.gaps(beta) ** 2, n + 1)[1:]
        # Where a likelihood is not concave, a variance can exceed the prior's.
        learnt = np.maximum(1 - precision * system.link_variances(), 0)
        df = sum_by(prior.spread + 1, learnt, n + 1)[1:]
        kept = system.roughly_along(prior_gradients(problem, beta, variance))
        signal = _signal(kept, squares)
        if type(system) is ItemwiseHessian:
            # Item by item it cannot be seen that the items' common level is never observed.
            is_own = sum_by(prior.spread + 1, (problem.item[prior.one] != SHARED) * 1.0, n + 1) > 0
            df *= 1 - is_own[1:] * signal / max(problem.item.max() + 1, 2)
        return cls(variance, squares, df, signal)

    def with_solved_signal(
        self, problem: SmoothProblem, beta: Floats, system: Hessian
    ) -> "Spreads":
        """With the `signal` from whole solves, where `measure` may look at each item alone."""
        gradients = prior_gradients(problem, beta, self.variance)
        kept = np.array([each @ system.solve(each, _ACCURACY) for each in gradients])
        return self._replace(signal=_signal(kept, self.squares))

    def keeping(self, spreads: list[int]) -> "Spreads":
        """Some of the spreads."""
        return Spreads._make(part[spreads] for part in self)

    def information(self, hyperprior: Hyperprior) -> Floats:
        """The information on each log σ²."""
        sigma = np.sqrt(self.variance)
        own = (hyperprior.rate * sigma + hyperprior.inverse_rate / sigma) / 2
        return (self.signal * self.df + np.maximum(hyperprior.power, 0) + own) / 2 + 1e-12

    def signal_for(self, information: float, hyperprior: Hyperprior) -> Floats:
        """The `signal` at which there is so much information."""
        of_prior = self._replace(signal=0 * self.signal).information(hyperprior)
        return np.clip(2 * (information - of_prior) / np.maximum(self.df, 1e-12), 1e-6, 1)

    def score(self, hyperprior: Hyperprior) -> Floats:
        """The slope of the log posterior in each log σ²."""
        return (self.squares - self.df + hyperprior.log_density(np.sqrt(self.variance))[1]) / 2

    def step(self, hyperprior: Hyperprior, largest_factor: float = LARGEST_FACTOR) -> Floats:
        """How far each log σ² should move."""
        factor = 1 + self.score(hyperprior) / self.information(hyperprior)
        variance = self.variance * factor.clip(1 / largest_factor, largest_factor)
        return np.log(variance.clip(hyperprior.floor, hyperprior.ceiling) / self.variance)

    def size_of(self, step: Floats, hyperprior: Hyperprior) -> float:
        """The largest change of a log σ². One that the data hardly informs counts for less."""
        informed = np.sqrt(np.minimum(self.information(hyperprior), 1))
        return float(np.abs(step * informed).max(initial=0))

    def release(self, problem: SmoothProblem, beta: Floats, step: Floats) -> Floats:
        """H⁻¹ times this is how the mode follows a `step`, if a spread's links are all alike."""
        rise = np.expm1(step)
        return rise / (1 + self.signal * rise) @ prior_gradients(problem, beta, self.variance)

    def bounds(self, level: float) -> tuple[Floats, Floats]:
        """An interval for each σ, from the chi-squared law of signal plus noise."""
        df = np.maximum(self.df, 1e-12)
        n = np.maximum(df / self.signal, 0.1)
        # Gaps that are smaller than noise alone would make them must not rule out every spread.
        seen = np.maximum(self.squares / df, 1 - self.signal)
        quantiles = scipy.special.chdtri(n, np.array([[1 - level], [1 + level]]) / 2)
        lower, upper = (
            np.sqrt(self.variance * np.maximum(1 + (total - 1) / self.signal, 0))
            for total in seen * n / quantiles
        )
        sigma = np.sqrt(self.variance)
        return np.minimum(lower, sigma), np.maximum(upper, sigma)


def _signal(kept: Floats, squares: Floats) -> Floats:
    return (1 - kept / np.maximum(squares, 1e-300)).clip(1e-6, 1)


def prior_gradients(problem: SmoothProblem, beta: Floats, variance: Floats) -> Floats:
    """The gradient of each spread's part of the prior. H⁻¹ times it is ∂β/∂log σ²."""
    prior = problem.prior
    slopes = prior.precision(variance) * prior.gaps(beta)
    by_spread = slopes[:, None] * (prior.spread[:, None] == np.arange(len(variance)))
    return prior.gather(by_spread, problem.size).T
