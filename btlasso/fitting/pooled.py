"""A penalised model with a learnt prior in place of its penalty.

It is the pilot for the adaptive weights, and what intervals and tests rest on, since it knows
nothing of the groups that a penalty chose.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from .. import defaults
from ..arrays import Floats, Ints
from ..design.design import Design
from ..inference.approximation import Approximation, at_mode
from ..inference.newton import Hessian, evaluate, is_dense, newton_step
from ..inference.rough import rough_mode
from ..problem.prior import KNOWN
from ..problem.smooth import SmoothProblem
from ..ties import FIXED
from .smooth import Start, settle


@dataclass(frozen=True, eq=False)
class PooledModel:
    """A design whose penalised blocks are pooled. `common` ties each of those to one value."""

    design: Design
    base: Approximation
    common: Ints
    least: Floats  # each spread's smallest variance in a pilot; 0 for those that are not new

    @classmethod
    def of(cls, design: Design, base: Approximation) -> "PooledModel":
        """Pool what is penalised, unless the design has removed it."""
        blocks = [
            block
            for block in design.encoding.blocks
            if block.term.penalised and (block.term.per_item or block.term.fuses)
            if design.tie[block.start] != FIXED
        ]
        design = design.with_population(design.population, also=blocks)
        names, ridge, common = design.pooling.names, design.problem.ridge.copy(), design.tie.copy()
        least = np.zeros(len(names))
        for block in blocks:
            unit = design.magnitude[block.start] ** 2
            least[names.index(block.source)] = defaults.LEAST_PILOT_VARIANCE / unit
            ridge[block.span] = 0.0
            common[block.span] = FIXED if block.centre is None else block.centre
        return cls(
            replace(design, problem=replace(design.problem, ridge=ridge)), base, common, least
        )

    def pilot(self, weight: Floats) -> Floats:
        """The posterior mode under some row weights, with spreads that the data alone decides."""
        usual = self.design.pooling.hyperprior
        hyperprior = usual._replace(
            floor=np.maximum(usual.floor, self.least), power=usual.power * (self.least == 0)
        )
        problem, start, system = self._screened(weight)
        return rough_mode(problem, *start, hyperprior, system)

    def posterior(self) -> Approximation:
        """The posterior given all the data."""
        problem, start, _ = self._screened(self.design.problem.weight)
        return settle(self.design, problem, start, learn=True)

    def _screened(self, weight: Floats) -> tuple[SmoothProblem, Start, Hessian | None]:
        """The problem with a wide prior on its lone outliers, a start, and any dense Hessian there.

        With every block held tight, each coefficient's gradient tests whether it stands apart.
        """
        design, problem = self.design, self.design.problem.reweighted(weight)
        beta, common = design.starting(weight, self.base.beta, self.common)
        variance = self.least.copy()
        variance[self.least == 0] = self.base.spreads.variance
        for source, mixture in design.population.mixtures.items():  # these stay where they start
            (block,) = design.encoding.sources[source]
            beta[block.span], common[block.span] = mixture.effects, block.positions
            variance[design.pooling.names.index(source)] = mixture.variance
        beta = at_mode(problem.tied(common), beta, variance, short_step=0.1).beta
        problem = problem.tied(design.starting(weight, beta, design.tie)[1])
        point, system = evaluate(problem, problem.variables(beta)), None
        # Of two items, either could be called the outlier.
        has_several = np.bincount(problem.prior.spread + 1, minlength=len(variance) + 1)[1:] > 2
        is_open = design.pooling.hyperprior.floor < design.pooling.hyperprior.ceiling
        is_screened = np.append((self.least > 0) & has_several & is_open, False)
        candidates = is_screened[problem.prior.spread]
        bound = scipy.special.ndtri(defaults.OUTLIER_LEVEL / 2 / max(candidates.sum(), 1)) ** 2
        for n_outliers in range(defaults.MOST_OUTLIERS + 1):
            problem = problem.along(point.tangent)
            prior, precision = problem.prior, problem.prior.precision(variance)
            point, system = newton_step(problem, precision, point, system)
            if n_outliers == defaults.MOST_OUTLIERS or not candidates.any():
                break
            of_gap = np.maximum(1 / precision - system.link_variances(), 1e-9 / precision)
            statistic = prior.gaps(point.beta) ** 2 / of_gap * candidates
            if statistic[link := statistic.argmax()] <= bound:
                break
            scale, spread = prior.scale.copy(), prior.spread.copy()
            widening = defaults.OUTLIER_VARIANCE / defaults.LEAST_PILOT_VARIANCE
            scale[link], spread[link] = widening / precision[link], KNOWN
            problem = replace(problem, prior=prior._replace(scale=scale, spread=spread))
            candidates[link] = False
        start = Start(point.beta[problem.variable], variance)
        return problem, start, system if is_dense(problem) else None
