"""Finding the typical judge, whose weight is 1, and the judges who stand apart from that.

Under one normal prior, those who answer at random or in reverse would widen the spread, and shrink
all abilities to the scale of the average judge. So the weights are taken as a mixture: most lie
around the typical one, and the others anywhere around zero. Expectation propagation stands a
normal prior in for that mixture, judge by judge.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import scipy

from .. import defaults
from ..arrays import Floats, Ints
from ..design.design import Design
from ..design.encoding import Block
from ..design.population import Mixture
from ..design.scale_terms import Discrimination
from ..errors import ModelError, Option
from ..inference.approximation import Approximation
from ..inference.products import HELD, with_weights_held
from ..inference.spreads import Spreads
from ..problem.prior import Prior
from ..problem.scales import DISCRIMINATION
from ..problem.smooth import SmoothProblem
from ..ties import FIXED
from .smooth import Start, fit_tied

_MOST_ROUNDS, _UNDAMPED, _SETTLED = 10, 3, 0.01
# Of log σ, the logit of twice the share that stands apart, and the log of the typical weight.
_STARTS = (-1.5, -1.0, 0.0), (-1.5, 1.0, 0.7)
_BOUNDS = [(-5.0, 0.0), (-8.0, 8.0), (-2.0, 2.0)]


class _Evidence(NamedTuple):
    """Each judge's own answers give its weight w the log-likelihood slope·w − information·w²/2."""

    slope: Floats
    information: Floats

    @classmethod
    def of(cls, fit: Approximation, block: Block) -> "_Evidence":
        """The posterior of each weight, divided by its prior."""
        prior, link = fit.problem.prior, np.zeros(fit.problem.size, np.int64)
        link[prior.one] = np.arange(len(prior.one))
        links = link[fit.problem.variable[block.span]]
        posterior, own = 1 / fit.hessian.link_variances()[links], fit.precision[links]
        slope = (1 + fit.beta[block.span]) * posterior - (1 + prior.mean[links]) * own
        return cls(slope, np.maximum(posterior - own, 1e-9))

    @property
    def are_mostly_reversed(self) -> bool:
        """Whether more weights are expected below zero than above."""
        return bool(scipy.special.ndtr(self.slope / np.sqrt(self.information)).mean() < 0.5)

    def log_likelihood(self, mean: float, variance: float) -> Floats:
        """Of each judge's answers, if its weight is drawn from a normal law."""
        gain, slope = 1 + variance * self.information, self.slope - mean * self.information
        at_mean = mean * (self.slope + slope) / 2
        return at_mean + (variance * slope**2 / gain - np.log(gain)) / 2

    def posterior(self, mean: float, variance: float) -> tuple[Floats, Floats]:
        """Each weight's mean and variance under that law."""
        precision = self.information + 1 / variance
        return (self.slope + mean / variance) / precision, 1 / precision

    def mixture(self, guess: float) -> Mixture:
        """The best mixture, as a normal prior for each judge. `guess` is the typical weight."""
        can_tell = self.information * guess**2 >= defaults.TELLING

        def parts(numbers: Floats) -> tuple[Floats, Floats]:
            spread, typical = np.exp(numbers[[0, 2]])
            share = scipy.special.expit(numbers[1]) / 2
            usual = self.log_likelihood(typical, (typical * spread) ** 2)
            apart = self.log_likelihood(0.0, typical**2 * defaults.APART_VARIANCE) + np.log(share)
            return usual + np.log1p(-share * can_tell), np.where(can_tell, apart, -np.inf)

        def loss(numbers: Floats) -> float:
            # A weak prior keeps a few judges from suggesting a spread or a share of zero.
            of_share = scipy.special.log_expit([numbers[1], -numbers[1]]) @ [1, 4]
            log_prior = numbers[0] - 2 * np.exp(numbers[0]) + of_share - numbers[2] ** 2 / 2
            return -float(np.logaddexp(*parts(numbers)).sum() + log_prior)

        tries = (scipy.optimize.minimize(loss, start, bounds=_BOUNDS) for start in _STARTS)
        best = min(tries, key=lambda found: found.fun).x
        (usual, apart), (spread, typical) = parts(best), np.exp(best[[0, 2]])
        rescaled = _Evidence(self.slope * typical, self.information * typical**2)
        return rescaled._matched(float(spread**2), scipy.special.expit(apart - usual))

    def _matched(self, variance: float, chance_apart: Floats) -> Mixture:
        """The normal priors that give each weight the mean and variance that the mixture does."""
        parts = self.posterior(1.0, variance), self.posterior(0.0, defaults.APART_VARIANCE)
        means, variances = np.swapaxes(parts, 0, 1)
        chances = np.array([1 - chance_apart, chance_apart])
        mean = (chances * means).sum(axis=0)
        precision = 1 / (chances * (variances + (means - mean) ** 2)).sum(axis=0)
        # A judge who could belong to either part is in more doubt than any normal prior leaves.
        own = np.maximum(precision - self.information, 1 / defaults.APART_VARIANCE)
        own_mean = (mean * (own + self.information) - self.slope) / own
        learnt = 1 - variances[0] / variance
        df = max(float(chances[0] @ learnt), 1e-12)
        signal = max(float(chances[0] @ learnt**2) / df, 1e-6)
        return Mixture(variance, own_mean - 1, 1 / own, mean - 1, df, signal)


def with_typical_judges(design: Design, tie: Ints, start: Start) -> tuple[Design, Start]:
    """The design with a wide prior for each judge who stands apart, and where to start on it.

    It starts from the fit in which all judges are alike. That is convex, so no start can matter.
    """
    encoding = design.encoding
    beta, alike = start.beta.copy(), tie.copy()
    for block in encoding.blocks:
        if block.term.is_scale:
            beta[block.span], alike[block.span] = 0.0, FIXED
    usual = design.pooling.hyperprior.start
    beta = fit_tied(design, alike, design.undecayed, Start(beta, usual), learn=False).beta
    start = Start(beta, usual)
    blocks = [b for b in encoding.blocks if isinstance(b.term, Discrimination) and b.is_compact]
    if not blocks:
        return design, start

    fused = [block for block in encoding.blocks if design.penalised and block.term.fuses]
    population, variance = design.population, None
    earlier: dict[str, _Evidence] = {}
    for n_rounds in range(_MOST_ROUNDS):
        pooled = design.with_population(population, also=fused)
        begin = _start(pooled, beta, variance)
        fit = fit_tied(pooled, pooled.tie, design.undecayed, begin, learn=True, rough=True)
        is_settled = n_rounds > 0 and np.std(fit.beta - beta) < _SETTLED
        beta, variance, mixtures = fit.beta, fit.spreads.variance, dict[str, Mixture]()
        for block in blocks:
            evidence = _Evidence.of(fit, block)
            # The mirror image fits the rows just as well.
            if is_turned := evidence.are_mostly_reversed and not mixtures:
                encoding.rescale(beta, block, -2.0)
                evidence, is_settled = evidence._replace(slope=-evidence.slope), False
            if n_rounds >= _UNDAMPED and not is_turned:  # or the spread could swing for ever
                evidence = _Evidence._make(np.mean([evidence, earlier[block.source]], axis=0))
            earlier[block.source] = evidence
            mixtures[block.source] = evidence.mixture(1 + Discrimination.typical(beta[block.span]))
        population = population._replace(mixtures=mixtures)
        if is_settled:
            break
    design = design.with_population(population)
    if design.penalised:  # its base has other spreads than the pooled model
        return design, _start(design, start.beta, None)
    return design, _start(design, beta, variance)


def _start(design: Design, beta: Floats, variance: Floats | None) -> Start:
    hyperprior = design.pooling.hyperprior
    variance = hyperprior.start if variance is None else variance
    return Start(beta, np.clip(variance, hyperprior.floor, hyperprior.ceiling))


def among_typical(design: Design, spreads: Spreads) -> Spreads:
    """The spreads, where the evidence on that of the weights comes from the typical judges."""
    numbers = np.array(spreads)
    for source, mixture in design.population.mixtures.items():
        if source in design.pooling.names:
            own = mixture.variance, mixture.df, mixture.df, mixture.signal
            numbers[:, design.pooling.names.index(source)] = own
    return Spreads._make(numbers)


def holding_weights(design: Design, beta: Floats) -> SmoothProblem:
    """The problem whose weights stay as in `beta` unless fused, so that none evades a penalty."""
    problem, links = with_weights_held(design.problem, beta), []
    for block in design.encoding.blocks:
        if isinstance(block.term, Discrimination) and not block.is_compact:
            variance = HELD / design.magnitude[block.start] ** 2
            links.append(Prior.of([block.start], len(beta) - 1, variance, mean=beta[block.start]))
    return replace(problem, prior=Prior.joined(problem.prior, *links))


def is_misled(design: Design, pooled: Floats) -> bool:
    """Whether fused weights nearly cancel over the rows, so that equal ones miss the ranking."""
    blocks, problem = design.encoding.blocks, design.problem
    if not any(isinstance(b.term, Discrimination) and b.has_fused_values for b in blocks):
        return False
    weights = 1 + problem.row_sums(pooled)[:, DISCRIMINATION]
    return bool(np.average(weights, weights=problem.weight) < defaults.CANCELLED)


def check_upright(design: Design, beta: Floats) -> None:
    """Refuse weights that are measured from a value which is unlike most of the others."""
    for blocks in design.encoding.sources.values():
        scalings = [(b.start, b.scaling) for b in blocks if b.scaling and b.scaling.label]
        if not (scalings and isinstance(blocks[0].term, Discrimination)):
            continue
        # To fit a commonest value that is reversed or random, the abilities shrink to nothing.
        weight = np.median([1, *(1 + beta[at] / scaling.scale for at, scaling in scalings)])
        if weight > defaults.OUT_OF_SCALE or (weight < 0 and len(scalings) > 1):
            raise ModelError(
                f"the commonest value of {scalings[0][1].covariate!r} goes against most of the "
                "others, or says next to nothing, so their weights cannot be measured from it; "
                "pass ",
                Option("pool", True),
            )
