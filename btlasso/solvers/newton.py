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
from ..compiling import kernel
from .cuts import Network
from .groups import Groups, number_variables, regroup, split
from .linear import System, add_quadratic, factor, reduce, solve
from .problem import Problem, Solution
from .smooth import Local, assemble, diagonal, evaluate
from .walk import meet, settle, yield_or_merge

MAX_ITERATIONS = 500
_STATE = np.dtype(
    [
        (name, "i8")
        for name in (
            "position",
            "size",
            "started",
            "factored",
            "has_full",
            "polished",
            "nf",
            "nm",
            "nc",
        )
    ]
    + [(name, "f8") for name in ("loss", "smooth", "penalty", "residual", "step")]
)


class _Work(NamedTuple):
    state: Any
    local: Local
    groups: Groups
    network: Network
    system: System
    variable: Ints
    vectors: Floats
    full: Floats  # the Hessian by coefficient, where keeping it is cheaper than assembling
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
    n, width = problem.rows.column.shape
    size = len(start)
    vectors = np.zeros((9, size))
    vectors[0] = start
    members = len(problem.penalty.members)
    work = _Work(
        np.zeros(1, _STATE),
        Local.blank(problem),
        Groups.blank(problem.penalty),
        Network.blank(problem.penalty),
        System.blank(problem),
        np.empty(size, np.int64),
        vectors,
        np.empty(size * size if members and n * width**2 > 16 * size**2 else 0),
        np.empty((members + 1, size)),
    )
    solution = Solution.blank(len(lambdas), size)
    # Come back to Python several times a second, for Ctrl-C and the progress bar.
    budget = 1 + int(2e8 / (n * (width**2 + 50) + size**3 / 50))
    done, tolerance = 0, problem.tolerance
    while done < len(lambdas):
        done = _iterate(problem, lambdas, work, solution, tolerance, precision, budget)
        advance(done)
    global LAST
    LAST = work.state
    return solution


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
    rows, family, penalty, ridge, tie, unit = problem
    _, local, groups, network, system, variable, vectors, full, merges = work
    state = work.state[0]
    beta, gradient, pull, force = vectors[0], vectors[1], vectors[2], vectors[3]
    origin, now, target, response = vectors[4], vectors[5], vectors[6], vectors[7]
    change = vectors[8]
    n, (n_rows, width) = len(beta), rows.column.shape
    n_members = 0 if penalty.squared else len(groups.order)
    if not state.started:
        state.loss, state.smooth = evaluate(rows, family, ridge, beta, local, gradient)
        state.penalty = regroup(penalty, beta, groups, pull)
        diagonal(rows, family, ridge, local, system.mass)
        state.started = 1

    while state.position < len(lambdas) and budget > 0:
        budget -= 1
        at = state.position
        lam, iteration = lambdas[at], solution.iterations[at]
        for j in range(n):
            force[j] = -gradient[j] - lam * pull[j]
        size = number_variables(penalty, groups, tie, variable)
        for a in range(size + 1):
            target[a] = 0.0
        same = True
        for j in range(n):
            target[variable[j]] += force[j] / unit[j]
            same &= variable[j] == system.variable[j]
        residual = 0.0
        for a in range(size):
            residual = max(residual, abs(target[a]))
        ratio = residual / state.residual if iteration else 0.0

        surplus = 0.0
        settled = residual <= tolerance and (
            iteration == 0 or ratio * state.step <= precision or state.polished >= 8
        )
        state.polished += residual <= tolerance
        if (
            settled
            or iteration == 1
            or iteration == 2
            or (iteration > 0 and not same)
            or not state.factored
        ):
            state.nc += 1
            surplus = split(
                penalty,
                lam,
                groups,
                network,
                force,
                system.mass,
                unit,
                tolerance,
                np.int64(0),
                n_members,
                lam >= 0,
            )
        converged = settled and surplus <= tolerance
        if converged or iteration >= MAX_ITERATIONS:
            for j in range(n):
                solution.beta[at, j] = beta[j]
            solution.loglik[at] = -state.loss
            solution.objective[at] = state.smooth + lam * state.penalty
            solution.optimality[at] = max(residual, surplus)
            solution.converged[at] = converged
            state.position += 1
            state.polished = 0
            continue
        solution.iterations[at] += 1
        if surplus > tolerance:
            size = number_variables(penalty, groups, tie, variable)
            same = False

        dense = size * size <= len(system.matrix)
        sweep = n_rows * (2.0 * width + 40) + 0.5 * size * size
        rebuild = n_rows * (0.7 * width * width + 20) + size**3 / 50 + 2.0 * size * size
        slow = (
            iteration > 0
            and same
            and (
                ratio > 0.5
                or math.log(tolerance / residual) / math.log(ratio) > 2 + rebuild / sweep
            )
        )
        if (
            slow
            or not same
            or not dense
            or not state.factored
            or (penalty.squared and iteration == 0)
        ):
            state.nf += 1
            fresh = slow or not state.has_full
            for j in range(n):
                system.variable[j] = variable[j]
            if fresh:
                diagonal(rows, family, ridge, local, system.mass)
            if fresh and len(full):
                for j in range(n):
                    variable[j] = j
                assemble(rows, family, local, variable, n, full)
                state.has_full = 1
            damping = 0.0
            while dense:
                if len(full):
                    reduce(full, system.variable, size, system.matrix)
                else:
                    assemble(rows, family, local, system.variable, size, system.matrix)
                add_quadratic(ridge, penalty, lam, system.variable, size, system.matrix)
                if factor(system, size, damping) or damping > 1:
                    break
                damping = max(100 * damping, 1e-13)
            state.factored = 1

        place = system.variable
        for a in range(size + 1):
            target[a] = 0.0
        for j in range(n):
            target[place[j]] += force[j]
            now[place[j]] = origin[j] = beta[j]
        state.residual = max(residual, surplus)
        accuracy = 1e-10 if n_members else 1e-3
        solve(rows, family, ridge, local, system, size, target, accuracy)
        for a in range(size):
            target[a] += now[a]
        n_merges, n_events = 0, 0
        while n_members:
            s, k = meet(penalty, groups, place, size, now, target)
            if k < 0:
                break
            for a in range(size + 1):
                response[a] = 0.0
            response[place[groups.order[k - 1]]] += 1.0
            response[place[groups.order[k]]] -= 1.0
            solve(rows, family, ridge, local, system, size, response, accuracy)
            n_events += 1
            state.nm += 1
            strength = lam * penalty.strength[s] if n_events < 4 * n_members else math.inf
            n_merges = yield_or_merge(
                groups, penalty.floor, strength, k, place, size, target, response, merges, n_merges
            )
        settle(groups, n_members, place, target, force)

        before = state.smooth + lam * state.penalty
        promised, state.step = -lam * state.penalty, 0.0
        for j in range(n):
            beta[j] = force[j]
            change[j] = force[j] - origin[j]
            promised += gradient[j] * change[j]
            state.step = max(state.step, abs(change[j]) * unit[j])
        length = 1.0
        for attempt in range(80):
            state.loss, state.smooth = evaluate(rows, family, ridge, beta, local, gradient)
            state.penalty = regroup(penalty, beta, groups, pull)
            if attempt == 0:
                promised += lam * state.penalty
            gain = state.smooth + lam * state.penalty - before
            if gain <= 1e-4 * length * promised + 1e-12 * before + 1e-3 * tolerance * 1e-3:
                break
            length *= 0.3
            for j in range(n):
                beta[j] = origin[j] + length * change[j]
    return int(state.position)
