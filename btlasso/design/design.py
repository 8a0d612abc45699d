"""A model applied to data: the array problem, and how to solve it under any row weights."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..data import Comparisons
from ..errors import ConvergenceError, ModelError
from ..parallel import one_blas_thread
from ..solvers import SOLVERS
from ..solvers.newton import solve_newton
from ..solvers.optimality import Conditions
from ..solvers.problem import Problem, Solution
from .checks import check_identified
from .encoding import Encoding
from .grid import Grid, Lambdas, given_lambdas
from .penalties import PILOT_FLOOR
from .spec import Spec


@dataclass(frozen=True, eq=False)
class Design:
    """What `prepare` makes of a model and data.

    Identical comparisons share a row of `problem`: comparison i of `data` is row ``row_of[i]``.
    `limit` has ties in place of the penalty, as under an infinite λ, and `base` is its solution.
    """

    spec: Spec
    encoding: Encoding
    given: Comparisons
    used: Bools  # which of the given rows are in `data`
    data: Comparisons
    row_of: Ints
    problem: Problem
    limit: Problem
    base: Solution
    notes: tuple[str, ...]
    unbounded: tuple[str, ...]

    @property
    def penalised(self) -> bool:
        """Whether the problem has a penalty."""
        return len(self.problem.penalty.members) > 0

    @cached_property
    def piloted(self) -> Problem:
        """The full-data problem with its adaptive weights."""
        return self._add_pilot(self.problem, self.base.beta[0])

    @cached_property
    def lambda_max(self) -> float:
        """The smallest λ at which every penalised difference and value is zero."""
        if self.penalised and self.spec.norm == "l2":
            return np.inf
        return Conditions(self.piloted, self.base.beta[0]).lambda_max()

    def loglik(self, beta: Floats) -> float:
        """The log-likelihood of the full data."""
        return -Conditions(self.problem, beta).loss

    def lambdas(self, lambdas: Lambdas) -> Floats:
        """The descending values of λ that a user's argument stands for."""
        if lambdas is not None and not isinstance(lambdas, Grid):
            values = given_lambdas(lambdas)
        elif self.lambda_max == np.inf:
            raise ModelError(
                "norm='l2' has no λ_max to start a grid from; pass lambdas, such as [100, 10, 1]"
            )
        else:
            values = (lambdas or Grid()).below(self.lambda_max)
        if self.penalised and values[-1] == 0:
            check_identified(self.encoding, self.problem.unpenalised())
        return values

    def solve(
        self,
        lambdas: Floats,
        weight: Floats | None = None,
        advance: Callable[[int], None] = lambda done: None,
    ) -> Solution:
        """Solve along `lambdas`, on the full data or with new weights for the problem's rows."""
        if weight is not None:
            rows = self.problem.rows.reweighted(weight)
            problem, start = start_thresholds(self.problem._replace(rows=rows), self.base.beta[0])
            warm = self.piloted.penalty.pilot.copy()
            warm[: problem.family.n_thresholds] = start[: problem.family.n_thresholds]
            problem = self._add_pilot(problem, warm)
        elif self.penalised:
            problem, start = self.piloted, self.base.beta[0]
        elif self.spec.solver == "newton":
            return Solution(*(np.repeat(part, len(lambdas), axis=0) for part in self.base))
        else:  # the other solvers owe nothing to Newton's answer
            problem, start = start_thresholds(self.problem, np.zeros(self.encoding.size))
        with one_blas_thread():
            solution = SOLVERS[self.spec.solver](problem, lambdas, start, advance)
        return finish(self.encoding, solution, lambdas, self.spec.solver)

    def _add_pilot(self, problem: Problem, start: Floats) -> Problem:
        if not (self.spec.adaptive and self.penalised):
            return problem
        ridge = problem.ridge._replace(strength=np.full(len(start), float(self.spec.pilot_ridge)))
        # Adaptive weights magnify the pilot's errors, so it is solved more precisely.
        pilot = solve_unpenalised(self.encoding, problem._replace(ridge=ridge), start, 1e-9).beta[0]
        return problem._replace(penalty=problem.penalty._replace(pilot=pilot, floor=PILOT_FLOOR))


def start_thresholds(problem: Problem, beta: Floats) -> tuple[Problem, Floats]:
    """Tie the thresholds around unused levels, and give `beta` thresholds to start from."""
    n = problem.family.n_thresholds
    beta, tie = beta.copy(), problem.tie.copy()
    beta[:n], tie[:n] = problem.family.start(problem.rows.level, problem.rows.weight)
    beta[:n][tie[:n] < 0] = 0.0
    return problem._replace(tie=tie), beta


def solve_unpenalised(
    encoding: Encoding, problem: Problem, start: Floats, precision: float = 1e-8
) -> Solution:
    """Newton's method on a problem without its penalty."""
    zero = np.zeros(1)
    with one_blas_thread():
        solution = solve_newton(problem.unpenalised(), zero, start, precision=precision)
    return finish(encoding, solution, zero, "newton")


def finish(encoding: Encoding, solution: Solution, lambdas: Floats, solver: str) -> Solution:
    """Refuse a solution that has not converged, and clear the rounding error from zero sums."""
    if not solution.converged.all():
        at = int(solution.converged.argmin())
        remedy = "a larger ridge" if solver == "newton" else "solver='newton' or a larger ridge"
        raise ConvergenceError(
            f"the {solver} solver did not converge at λ = {lambdas[at]:g}: its optimality residual "
            f"is {solution.optimality[at]:.2g} after {solution.iterations[at]:.0f} iterations; "
            f"try {remedy}, and centred and scaled covariates"
        )
    edges = encoding.component_edges
    for block in encoding.blocks:
        if block.term.sum_zero:
            values = solution.beta[:, block.span]
            values -= values[:, edges[:-1]][:, encoding.component]  # a lone group becomes exactly 0
            means = np.add.reduceat(values, edges[:-1], axis=1) / (edges[1:] - edges[:-1])
            values -= means[:, encoding.component]
    return solution
