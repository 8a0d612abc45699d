"""A small problem's Hessian, by its Cholesky factor."""

from functools import cached_property

import numpy as np
from scipy.linalg import blas, lapack

from ..arrays import Floats
from ..problem.smooth import SmoothProblem

_SMALL_BLOCK = 48
_IN_CACHE = 32_000  # numbers


def symmetric(triangle: Floats) -> Floats:
    """The symmetric matrix of which one triangle is given, with zeros in the other."""
    matrix = np.add(triangle, triangle.T, order="C")
    np.fill_diagonal(matrix, triangle.diagonal())
    return matrix


def _invert_triangle(lower: Floats, out: Floats) -> None:
    """Write the inverse of a lower triangle to `out`. By halves, it is faster than LAPACK's."""
    if len(lower) > _SMALL_BLOCK:
        top, bottom = slice(len(lower) // 2), slice(len(lower) // 2, None)
        _invert_triangle(lower[top, top], out[top, top])
        _invert_triangle(lower[bottom, bottom], out[bottom, bottom])
        corner = blas.dtrmm(-1.0, out[top, top], lower[bottom, top], side=1, lower=True)
        out[bottom, top] = blas.dtrmm(1.0, out[bottom, bottom], corner, lower=True, overwrite_b=1)
    elif len(lower):
        out[:] = lapack.dtrtri(lower, lower=True)[0]


class DenseHessian:
    """The Hessian for given curvatures of the rows and precisions of the links."""

    def __init__(self, problem: SmoothProblem, curvature: Floats, precision: Floats) -> None:
        self.problem = problem
        matrix = problem.information(curvature, precision)
        diagonal = matrix.reshape(-1)[:: len(matrix) + 1]
        diagonal *= 1 + 1e-13  # without a ridge, the matrix may be singular
        diagonal += problem.ridge[:-1] + 1e-100
        self.factor, failed = lapack.dpotrf(matrix.T, lower=True)
        damping = 1e-10 * np.abs(matrix).max() if failed else 0.0
        while failed and 0 < damping < np.inf:  # not every goal family is concave
            diagonal += damping
            self.factor, failed = lapack.dpotrf(matrix.T, lower=True)
            damping *= 4

    def solve(self, vector: Floats, accuracy: float = 0.0) -> Floats:
        """H⁻¹ times a vector. It is exact, whatever `accuracy` would do."""
        answer = np.zeros(self.problem.size)
        if len(self.factor):  # LAPACK's dpotrs takes twice as long
            half = blas.dtrsv(self.factor, vector[:-1], lower=True)
            answer[:-1] = blas.dtrsv(self.factor, half, lower=True, trans=True)
        return answer

    def roughly_along(self, vectors: Floats) -> Floats:
        """vᵀ H⁻¹ v for each row v. Here that is exact."""
        return np.square(vectors @ self._inverse_factor.T).sum(axis=1)

    @cached_property
    def _inverse_factor(self) -> Floats:
        """L⁻¹, with zeros for the anchor. Its columns' products are the covariance."""
        inverse = np.zeros((self.problem.size,) * 2, order="F")
        _invert_triangle(self.factor, inverse[:-1, :-1])
        return inverse

    @cached_property
    def covariance(self) -> Floats:
        """H⁻¹, with zeros for the anchor."""
        return symmetric(lapack.dlauum(self._inverse_factor, lower=True)[0])

    def link_variances(self) -> Floats:
        """The posterior variance of each link's gap."""
        prior, root = self.problem.prior, self._inverse_factor.T
        variance, width = np.zeros(len(prior.one)), 1 + _IN_CACHE // len(root)
        for low in range(0, len(root), width):
            gaps = prior.differences(root[:, low : low + width])
            variance += np.einsum("lj,lj->l", gaps, gaps)
        return variance

    def row_variances(self) -> Floats:
        """The posterior variance of each row's predictors."""
        return self.problem.variances(self.covariance)
