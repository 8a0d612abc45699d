"""The mode under learnt spreads, to within a few percent and in as few rounds as will do.

A pilot needs no more, and every fold of every bootstrap draw has a pilot of its own.
"""

import numpy as np

from ..arrays import Floats
from .approximation import Approximation, approximate, next_stride
from .newton import evaluate, is_dense, newton_step, shortening
from .spreads import Hyperprior, Spreads

_MOST_ROUNDS = 12
# Spreads start from next to nothing, so their first step may be long.
_FIRST_FACTOR = 100.0
# Of a log σ². It can be loose, since the mode also follows the step that passes it.
_TOLERANCE = 0.4


def rough_mode(start: Approximation, hyperprior: Hyperprior) -> Floats:
    """The coefficients, from a `start` that is near the mode under its own spreads."""
    problem, point, system = start.problem, start.point, start.hessian
    variance = start.spreads.variance
    # Long steps are safe only where no messages or tilts have to settle beside the spreads.
    n_rounds = _MOST_ROUNDS if is_dense(problem) and problem.sums is None else 0
    stride: Floats = np.ones(len(variance))
    step: Floats = np.zeros(len(variance))
    for round_ in range(n_rounds):
        if round_:
            problem = problem.along(point.tangent)
            point, system = newton_step(problem, problem.prior.precision(variance), point)
        spreads = Spreads.measure(problem, point.beta, variance, system)
        proposed = spreads.step(hyperprior) if round_ else spreads.step(hyperprior, _FIRST_FACTOR)
        stride = next_stride(stride, step, proposed, secant_below=np.inf)
        variance = (variance * np.exp(stride * proposed)).clip(hyperprior.floor, hyperprior.ceiling)
        step = np.log(variance / spreads.variance)
        move = system.solve(spreads.release(problem, point.beta, step))
        beta = point.beta + shortening(problem.eta(move)) * move
        if round_ and spreads.size_of(step, hyperprior) <= _TOLERANCE:
            return beta[problem.variable]
        if np.isfinite((there := evaluate(problem, beta)).loss):  # thresholds may have crossed
            point = there
    beta = point.beta[problem.variable]
    return approximate(problem, beta, variance, hyperprior, propagate=False, tolerance=0.1).beta
