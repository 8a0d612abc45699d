"""The Hessian of an unpenalised problem at one point, for checks and standard errors."""

import numpy as np

from ..arrays import Floats, Ints, sum_by
from .linear import System, add_quadratic, factor, solve
from .problem import FIXED, Problem
from .smooth import Local, assemble, diagonal, evaluate


def number_ties(tie: Ints) -> tuple[Ints, int]:
    """Each coefficient's variable, and the number of variables, which stands for zero."""
    rank = np.cumsum(tie == np.arange(len(tie)))
    return np.where(tie == FIXED, rank[-1], rank[tie] - 1), int(rank[-1])


class Hessian:
    """Second derivatives in the variables that a problem's ties leave free.

    Without `beta`, every row has unit curvature in η alone, which gives XᵀX plus the ridge.
    """

    def __init__(self, problem: Problem, beta: Floats | None = None) -> None:
        self.problem = problem
        self.variable, self.size = number_ties(problem.tie)
        self.local = Local.blank(problem)
        self.gradient = np.zeros(len(problem.tie))
        if beta is None:
            self.local.curvature[:, 0] = 1.0
        else:
            evaluate(problem.rows, problem.family, problem.ridge, beta, self.local, self.gradient)

    def _fill(self, matrix: Floats, lam: float) -> None:
        rows, family, penalty, ridge, _, _ = self.problem
        assemble(rows, family, self.local, self.variable, self.size, matrix)
        add_quadratic(ridge, penalty, lam, self.variable, self.size, matrix)

    def dense(self, lam: float = 0.0) -> Floats:
        """The whole matrix, with a squared penalty's part at `lam`."""
        lower = np.zeros((self.size, self.size))
        self._fill(lower.ravel(), lam)
        return lower + np.tril(lower, -1).T

    def diagonal(self) -> Floats:
        """The diagonal, by coefficient."""
        out = np.empty(len(self.variable))
        diagonal(self.problem.rows, self.problem.family, self.problem.ridge, self.local, out)
        return out

    def solve(self, vector: Floats, accuracy: float) -> Floats:
        """H⁻¹ times a vector, both by coefficient."""
        rows, family, _, ridge, _, _ = self.problem
        system = System.blank(self.problem)._replace(variable=self.variable, mass=self.diagonal())
        if self.size**2 <= len(system.matrix):
            for damping in (1e-12, 1e-8, 1e-4):
                self._fill(system.matrix, 0.0)
                if factor(system, self.size, damping):
                    break
        answer = sum_by(self.variable, vector, self.size + 1)
        solve(rows, family, ridge, self.local, system, self.size, answer, accuracy)
        return answer[self.variable]
