"""The mode under learnt spreads, roughly and in as few rounds as will do.

A pilot needs no more, and every fold of every bootstrap draw has a pilot of its own.
"""

import numpy as np

from ..arrays import Floats
from ..problem.smooth import SmoothProblem
from .approximation import approximate, next_stride
from .newton import Hessian, evaluate, newton_step, shortening
from .spreads import LARGEST_FACTOR, Hyperprior, Spreads

_MOST_ROUNDS = 12
# Spreads start from next to nothing, so their first step may be long.
_FIRST_FACTOR = 100.0
# Of a log σ². It can be loose, since the mode also follows the step that passes it.
_TOLERANCE = 0.4


def rough_mode(
    problem: SmoothProblem,
    start: Floats,
    variance: Floats,
    hyperprior: Hyperprior,
    system: Hessian | None,
) -> Floats:
    """The coefficients, from a `start` near the mode at `variance`, and any dense `system` there.

    Long steps are safe only where no messages or tilts have to settle beside the spreads.
    """
    if system and problem.sums is None:
        point = evaluate(problem, problem.variables(start))
        stride: Floats = np.ones(len(variance))
        step: Floats = np.zeros(len(variance))
        for n_rounds in range(_MOST_ROUNDS):
            spreads = Spreads.measure(problem, point.beta, variance, system)
            proposed = spreads.step(hyperprior, LARGEST_FACTOR if n_rounds else _FIRST_FACTOR)
            stride = next_stride(stride, step, proposed, secant_below=np.inf)
            variance = variance * np.exp(stride * proposed)
            variance = variance.clip(hyperprior.floor, hyperprior.ceiling)
            step = np.log(variance / spreads.variance)
            move = system.solve(spreads.release(problem, point.beta, step))
            beta = point.beta + shortening(problem.eta(move)) * move
            if n_rounds and spreads.size_of(step, hyperprior) <= _TOLERANCE:
                return beta[problem.variable]
            if np.isfinite((there := evaluate(problem, beta)).loss):  # thresholds may have crossed
                point = there
            problem = problem.along(point.tangent)
            point, system = newton_step(problem, problem.prior.precision(variance), point)
        start = point.beta[problem.variable]
    return approximate(problem, start, variance, hyperprior, propagate=False, tolerance=0.1).beta
