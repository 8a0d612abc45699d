"""The default solver: Newton's method on groups of equal coefficients.

With the groups and their order fixed, the penalty is linear and the problem smooth. An iteration
splits the groups that a minimum cut shows cannot hold, takes a Newton step along which groups may
merge or cross, and backtracks on the true objective. It stops when neither the reduced gradient nor
any cut exceeds the tolerance.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..compiling import inlined, kernel
from .cuts import Network
from .groups import Groups, number_variables, regroup, split
from .linear import System, add_quadratic, factor, reduce, secant_update
from .problem import Problem, Solution
from .smooth import Local, assemble, diagonal, evaluate
from .walk import walk

MAX_ITERATIONS = 500
# Where rounding error hides the distance to the optimum, so many steps within tolerance will do.
_MOST_POLISHING = 8
_STATE = np.dtype(
    [(name, "i8") for name in ("position", "polished", "factored", "kept")]
    + [(name, "f8") for name in ("loss", "smooth", "penalty", "residual", "step")]
)
# The rows of `_Work.vectors`. The last three are scratch.
_BETA, _GRADIENT, _PULL, _FORCE, _ORIGIN, _OLD_GRADIENT, _STEP, _A, _B, _C = range(10)


class _Work(NamedTuple):
    state: Any
    local: Local
    groups: Groups
    network: Network
    system: System
    variable: Ints
    vectors: Floats
    kept: Floats  # the Hessian by coefficient, where rows are so many that assembly is dear
    merges: Floats


def solve_newton(
    problem: Problem,
    lambdas: Floats,
    start: Floats,
    advance: Callable[[int], None] = lambda done: None,
    precision: float = 1e-7,
) -> Solution:
    """Solve at each λ in turn, each time starting from the last answer.

    `precision` bounds the estimated distance to the optimum, which a small gradient alone does not.
    """
    work = _begin(problem, start)
    (n_rows, width), size = problem.rows.column.shape, len(start)
    solution = Solution.blank(len(lambdas), size)
    # Come back to Python several times a second, for Ctrl-C and the progress bar.
    budget = 1 + int(2e8 / (n_rows * (width**2 + 50) + size**3 / 50))
    done, tolerance = 0, problem.tolerance
    while done < len(lambdas):
        done = _iterate(problem, lambdas, work, solution, tolerance, precision, budget)
        advance(done)
    return solution


def _begin(problem: Problem, start: Floats) -> _Work:
    rows, family, penalty, ridge, _, _ = problem
    (n_rows, width), size = rows.column.shape, len(start)
    n_members = len(penalty.members)
    work = _Work(
        np.zeros(1, _STATE),
        Local.blank(problem),
        Groups.blank(penalty),
        Network.blank(penalty),
        System.blank(problem),
        np.empty(size, np.int64),
        np.zeros((_C + 1, size)),
        np.empty(size**2 if n_members and n_rows * width**2 > 16 * size**2 else 0),
        np.empty((n_members + 1, size)),
    )
    state, (beta, gradient, pull, *_) = work.state[0], work.vectors
    beta[:] = start
    state["loss"], state["smooth"] = evaluate(rows, family, ridge, beta, work.local, gradient)
    state["penalty"] = regroup(penalty, beta, work.groups, pull)
    diagonal(rows, family, ridge, work.local, work.system.mass)
    return work


@kernel
def _iterate(
    problem: Problem,
    lambdas: Floats,
    work: _Work,
    solution: Solution,
    tolerance: float,
    precision: float,
    budget: int,
) -> int:
    """Take up to `budget` steps, and return how many λs are done."""
    rows, family, penalty, ridge, tie, unit = problem
    states, local, groups, network, system, variable, vectors, kept, merges = work
    state, force = states[0], vectors[_FORCE]
    n_members = 0 if penalty.squared else len(groups.order)
    for _ in range(budget):
        at = state.position
        if at == len(lambdas):
            break
        lam, iteration = lambdas[at], solution.iterations[at]
        size = number_variables(penalty, groups, tie, variable)
        residual, same = _measure(vectors, lam, unit, variable, size, system.variable)
        rate = residual / state.residual if iteration else 0.0
        close = iteration == 0 or rate * state.step <= precision
        settled = residual <= tolerance and (close or state.polished >= _MOST_POLISHING)
        state.polished += residual <= tolerance

        # Cuts cost more than a pass over few rows, so they wait while the groups stay the same.
        surplus = 0.0
        if (
            settled
            or not state.factored
            or (iteration and (iteration < 3 or not same or len(kept)))
        ):
            whole: tuple[Any, int, Any] = np.int64(0), n_members, np.bool_(True)  # not as literals
            surplus = split(
                penalty, lam, groups, network, force, system.mass, unit, tolerance, *whole
            )
        converged = settled and surplus <= tolerance
        if converged or iteration >= MAX_ITERATIONS:
            for j in range(len(force)):
                solution.beta[at, j] = vectors[_BETA, j]
            solution.loglik[at], solution.converged[at] = -state.loss, converged
            solution.objective[at] = state.smooth + lam * state.penalty
            solution.optimality[at] = max(residual, surplus)
            state.position, state.polished = at + 1, 0
            continue
        if surplus > tolerance:
            size, same = number_variables(penalty, groups, tie, variable), False
        solution.iterations[at] += 1
        state.residual = max(residual, surplus)

        stale = iteration > 0 and same and _too_slow(problem, size, rate, tolerance / residual)
        dense = size * size <= len(system.matrix)
        new_lambda = penalty.squared and iteration == 0
        if stale or new_lambda or len(kept) or not (same and dense and state.factored):
            _renew(problem, lam, work, size, stale or not state.kept)
        model = rows, family, ridge, local, system
        walk(model, penalty, lam, groups, size, vectors[_BETA], force, vectors[_A:], merges)
        _backtrack(problem, lam, work, tolerance)
        if len(kept):
            secant_update(
                ridge, kept, vectors[_STEP], vectors[_GRADIENT], vectors[_OLD_GRADIENT], vectors[_A]
            )
    return int(state.position)


@inlined
def _measure(
    vectors: Floats, lam: float, unit: Floats, variable: Ints, size: int, factored: Ints
) -> tuple[float, bool]:
    """Set the forces. Return the largest on a variable, and whether the factor's are the same."""
    for a in range(size + 1):
        vectors[_A, a] = 0.0
    same = True
    for j in range(len(unit)):
        vectors[_FORCE, j] = -vectors[_GRADIENT, j] - lam * vectors[_PULL, j]
        vectors[_A, variable[j]] += vectors[_FORCE, j] / unit[j]
        same &= variable[j] == factored[j]
    residual = 0.0
    for a in range(size):
        net = abs(vectors[_A, a])
        residual = max(residual, net) if net == net else math.inf  # NaN must not pass for zero
    return residual, same


@inlined
def _too_slow(problem: Problem, size: int, rate: float, needed: float) -> bool:
    """Whether a new Hessian costs less than the steps that the old one still needs at this rate."""
    n_rows, width = problem.rows.column.shape
    step_cost = n_rows * (2.0 * width + 40) + 0.5 * size * size
    hessian_cost = n_rows * (0.7 * width * width + 20) + size * size * (size / 50 + 2)
    return rate > 0.5 or math.log(needed) / math.log(rate) > 2 + hessian_cost / step_cost


@inlined
def _renew(problem: Problem, lam: float, work: _Work, size: int, fresh: bool) -> None:
    """Factor the Hessian in the present variables; unless `fresh`, from the one that was kept."""
    rows, family, penalty, ridge, _, _ = problem
    states, local, _, _, system, variable, _, kept, _ = work
    for j in range(len(variable)):
        system.variable[j], variable[j] = variable[j], j
    if fresh:
        diagonal(rows, family, ridge, local, system.mass)
        if len(kept):
            assemble(rows, family, local, variable, len(variable), kept)
    states[0].factored, states[0].kept = 1, len(kept)
    damping = 0.0
    while size * size <= len(system.matrix):
        if len(kept):
            reduce(kept, system.variable, size, system.matrix)
        else:
            assemble(rows, family, local, system.variable, size, system.matrix)
        add_quadratic(ridge, penalty, lam, system.variable, size, system.matrix)
        if factor(system, size, damping) or damping > 1:
            break
        damping = max(100 * damping, 1e-13)


@inlined
def _backtrack(problem: Problem, lam: float, work: _Work, tolerance: float) -> None:
    """Move towards the point that `walk` left in the forces, as far as the objective falls."""
    rows, family, penalty, ridge, _, unit = problem
    state, vectors = work.state[0], work.vectors
    beta, gradient = vectors[_BETA], vectors[_GRADIENT]
    before = state.smooth + lam * state.penalty
    promised, state.step = -lam * state.penalty, 0.0
    for j in range(len(beta)):
        vectors[_ORIGIN, j], vectors[_OLD_GRADIENT, j] = beta[j], gradient[j]
        beta[j], vectors[_STEP, j] = vectors[_FORCE, j], vectors[_FORCE, j] - beta[j]
        promised += gradient[j] * vectors[_STEP, j]
        state.step = max(state.step, abs(vectors[_STEP, j]) * unit[j])
    rounding = 1e-12 * before + 1e-6 * tolerance
    for attempt in range(80):
        state.loss, state.smooth = evaluate(rows, family, ridge, beta, work.local, gradient)
        state.penalty = regroup(penalty, beta, work.groups, vectors[_PULL])
        if attempt == 0:
            promised += lam * state.penalty
        if state.smooth + lam * state.penalty - before <= 1e-4 * promised + rounding:
            break
        promised *= 0.3
        for j in range(len(beta)):
            vectors[_STEP, j] *= 0.3
            beta[j] = vectors[_ORIGIN, j] + vectors[_STEP, j]
