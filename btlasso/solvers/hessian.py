"""The Hessian of the smooth terms at one point: as a matrix, or solved without forming it."""

import numpy as np

from ..arrays import Floats, Ints, sum_by
from ..compiling import kernel
from ..ties import number_ties
from .conjugate import conjugate_gradients
from .linear import add_quadratic
from .problem import Problem
from .smooth import Local, assemble, diagonal, evaluate, multiply


class Hessian:
    """Second derivatives in the variables that a problem's ties leave free."""

    def __init__(self, problem: Problem, beta: Floats) -> None:
        self.problem = problem
        self.variable, self.size = number_ties(problem.tie)
        self.local = Local.blank(problem)
        gradient = np.empty(len(beta))
        evaluate(problem.rows, problem.likelihood, problem.ridge, beta, self.local, gradient)

    def dense(self, lam: float = 0.0) -> Floats:
        """The whole matrix, with a squared penalty's part at `lam`."""
        lower, scratch = np.zeros((self.size, self.size)), np.empty(self.size + 1)
        _fill(self.problem, lam, self.local, self.variable, self.size, lower.ravel(), scratch)
        return np.tril(lower) + np.tril(lower, -1).T

    def diagonal(self) -> Floats:
        """The diagonal, by coefficient."""
        out = np.empty(len(self.variable))
        diagonal(self.problem.rows, self.problem.likelihood, self.problem.ridge, self.local, out)
        return out


@kernel
def _fill(
    problem: Problem,
    lam: float,
    local: Local,
    variable: Ints,
    size: int,
    matrix: Floats,
    scratch: Floats,
) -> None:
    assemble(problem.rows, problem.likelihood, local, variable, size, matrix)
    add_quadratic(problem.ridge, problem.penalty, lam, variable, size, matrix, scratch)


def solve_damped(
    problem: Problem,
    local: Local,
    variable: Ints,
    size: int,
    mass: Floats,
    vector: Floats,
    accuracy: float,
    damping: float,
) -> Floats:
    """(H + damping × mass)⁻¹ times a vector, by conjugate gradients.

    H is the Hessian in `size` variables, and its diagonal `mass` is the preconditioner. The
    arrays and the answer go by coefficient.
    """
    rows, likelihood, _, ridge, _, _ = problem
    mass, product = sum_by(variable, mass, size + 1), np.empty(len(variable))
    inverse = np.append(1 / mass[:size], 0.0)

    def times(direction: Floats) -> Floats:
        multiply(rows, likelihood, ridge, local, direction[variable], product)
        return sum_by(variable, product, size + 1) + damping * mass * direction

    vector = sum_by(variable, vector, size + 1)
    return conjugate_gradients(times, lambda left: inverse * left, vector, accuracy)[variable]
