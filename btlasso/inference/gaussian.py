"""Gaussian uncertainty about coefficients, in the two forms in which it is kept."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.linalg import lapack, solve_triangular
from scipy.sparse import csr_array

from ..arrays import Bools, Floats, Ints
from ..parallel import one_blas_thread
from .dense import symmetric
from .elimination import Elimination, lone_variables

_ENTRIES_AT_ONCE = 50_000
_SPARSE = 0.03  # a matrix that is so little filled multiplies faster as a sparse one
# It keeps estimates finite, and stands in for a reference item. A larger ridge is a prior.
SMALL_RIDGE = 1e-4
# Where that ridge gives more than this share of a precision, the data does not determine the value.
RIDGE_SHARE = 0.03
# Of how a sum divides between players who always play together. It is wider than real abilities.
_OPEN_VARIANCE = 4.0


def square_root(rows: Floats) -> Floats:
    """A factor F with F Fᵀ = rowsᵀ rows, which has no more columns than it needs."""
    return np.asarray(np.linalg.qr(rows, mode="r")).T


def _null_space(matrix: Floats) -> Floats:
    root, pivot, rank, _ = lapack.dpstrf(matrix.T, tol=1e-10, lower=True, overwrite_a=True)
    if root[0, 0] ** 2 <= 1e-10:  # LAPACK takes any first pivot that is positive
        rank = 0
    basis, root = np.empty((len(root), len(root) - rank)), root.T
    basis[pivot[:rank] - 1] = -solve_triangular(root[:rank, :rank], root[:rank, rank:])
    basis[pivot[rank:] - 1] = np.eye(len(root) - rank)
    return basis


def _constrained_inverse(matrix: Floats, constraints: Floats) -> Floats:
    """The inverse of a matrix, which is overwritten, where it is orthogonal to `constraints`."""
    matrix += constraints @ constraints.T
    root, failed = lapack.dpotrf(matrix.T, lower=True)
    if failed:  # not every goal family is concave
        inverse = np.linalg.inv(matrix)
    else:
        inverse = symmetric(lapack.dpotri(root, lower=True, overwrite_c=True)[0])
    leak = inverse @ constraints
    inverse -= leak @ np.linalg.solve(constraints.T @ leak, leak.T)
    return inverse


class Centring(NamedTuple):
    """A shift that no comparison shows: it brings the mean of the `averaged` values to zero."""

    averaged: Ints
    lowered: Ints  # by that mean
    raised: Ints

    def mapped(self, position: Ints) -> "Centring":
        """The same shift for values that lie at other positions."""
        return Centring._make(position[part] for part in self)

    def apply(self, values: Floats) -> None:
        """Shift in place, along the first axis."""
        mean = values[self.averaged].mean(axis=0)
        values[self.lowered] -= mean
        values[self.raised] += mean


@dataclass(frozen=True, eq=False)
class FromPrecision:
    """A covariance V (meat + factor factorᵀ) V, where V inverts `precision` plus the ridge.

    Without a `meat` it is V + V factor factorᵀ V. Directions that `precision` says nothing of are
    held at the estimate's own constraints, so no item is a reference. All these matrices are as
    sparse as the pairs that met. V is worked out on one thread, as the number of threads changes
    the rounding, and a loaded result must give the same digits.
    """

    precision: Floats
    ridge: Floats
    meat: Floats | None
    factor: Floats
    centred: tuple[Centring, ...] = ()
    players: Ints | None = None  # what line-ups leave open among these gets `_OPEN_VARIANCE`
    unit: float = 1.0  # it multiplies the variables in `matrix` alone

    @cached_property
    def _unit(self) -> Floats:
        """In units of the diagonal, no covariate's scale can upset a factorisation."""
        diagonal = self.precision.diagonal()
        return 1 / np.sqrt(np.where(diagonal > 0, diagonal, 1.0))

    @cached_property
    def _lone(self) -> Bools | None:
        # A matrix that is half full has too few, and would be slow to search.
        is_sparse = 2 * np.count_nonzero(self.precision) < self.precision.size
        return lone_variables(self.precision) if is_sparse else None

    def _scaled(self, ridge: Floats | float) -> Floats:
        scaled = self.precision * self._unit
        scaled *= self._unit[:, None]
        scaled.flat[:: len(scaled) + 1] += ridge
        return scaled

    @cached_property
    @one_blas_thread()
    def null_space(self) -> Floats:
        """The directions, as columns, along which neither the data nor a prior says anything."""
        if not len(self.ridge):
            return np.zeros((0, 0))
        if self._lone is None:
            return _null_space(self._scaled(0.0)) * self._unit[:, None]
        _, extension, left = Elimination.of(csr_array(self._scaled(0.0)), self._lone)
        return extension @ _null_space(left.toarray()) * self._unit[:, None]

    @cached_property
    @one_blas_thread()
    def inverse(self) -> Floats:
        """V."""
        unit, size = self._unit, len(self.ridge)
        if not size:
            return np.zeros((0, 0))
        metric = self.ridge if self.ridge.all() else np.ones(size)
        constraints = np.linalg.qr((unit * metric)[:, None] * self.null_space)[0]
        scaled = self._scaled(self.ridge * unit**2 + 1e-14)
        if self._lone is None:
            inverse = _constrained_inverse(scaled, constraints)
        else:
            own, extension, left = Elimination.of(csr_array(scaled), self._lone)
            # The constraints' multipliers join the variables that are left.
            across, following = extension.T @ constraints, -own[:, None] * constraints
            bordered = np.block([[left.toarray(), across], [across.T, constraints.T @ following]])
            both = np.hstack([extension.toarray(), following])
            inverse = both @ np.linalg.solve(bordered, both.T)
            inverse.flat[:: size + 1] += own
        inverse *= unit
        inverse *= unit[:, None]
        return inverse

    @cached_property
    @one_blas_thread()
    def matrix(self) -> Floats:
        """The covariance, with zeros for the anchor."""
        inverse = matrix = self.inverse
        if (meat := self.meat) is not None:
            is_sparse = np.count_nonzero(meat) < _SPARSE * meat.size
            matrix = inverse @ ((csr_array(meat) if is_sparse else meat) @ inverse)
        matrix = np.pad(matrix, (0, 1))
        if self.factor.size:
            image = inverse @ self.factor
            matrix[:-1, :-1] += image @ image.T
        if self.players is not None:
            among = np.ix_(self.players, self.players)
            own = FromPrecision(self.precision[among], self.ridge[self.players], None, self.factor)
            basis = np.linalg.qr(own.null_space)[0]
            matrix[among] += _OPEN_VARIANCE * basis @ basis.T
        for centring in self.centred:
            centring.apply(matrix)
            centring.apply(matrix.T)
        matrix *= self.unit**2
        return matrix

    def entries(self, rows: Ints, columns: Ints) -> Floats:
        """The covariance of pairs of variables, which broadcast."""
        return self.matrix[rows, columns]

    def within_rows(self, variables: Ints, value: Floats) -> Floats:
        """As `Gaussian.of_sums`, by variable."""
        return value @ self.matrix[variables[:, :, None], variables[:, None]] @ value.swapaxes(1, 2)

    def undetermined_share(self) -> Floats:
        """For each variable, the share of it that lies in the null space or rests on the ridge."""
        in_null_space = (np.linalg.qr(self.null_space)[0] ** 2).sum(axis=1)
        needs_ridge = (self.ridge <= SMALL_RIDGE) & (
            self.ridge * self.inverse.diagonal() > RIDGE_SHARE
        )
        return np.append(np.where(needs_ridge, np.inf, in_null_space), 0.0)


@dataclass(frozen=True, eq=False)
class FromCovariance:
    """A covariance `local` + factor factorᵀ, with zeros for the anchor."""

    local: csr_array
    factor: Floats
    cell: Ints | None = None  # each variable's row of the factor, where several share one

    def factor_of(self, variables: Ints) -> Floats:
        """The factor's rows for some variables."""
        return self.factor[variables if self.cell is None else self.cell[variables]].astype(float)

    def of_sums(self, variables: Ints, value: Floats) -> tuple[csr_array, Floats]:
        """The local covariance and the factor of the sums Σ_c value[i, c] x[variables[i, c]]."""
        places = np.indices(variables.shape)[0].ravel(), variables.ravel()
        sums = csr_array((value.ravel(), places), (len(variables), self.local.shape[0]))
        return sums @ self.local @ sums.T, np.einsum("ic,icf->if", value, self.factor_of(variables))

    def entries(self, rows: Ints, columns: Ints) -> Floats:
        """The covariance of pairs of variables, which broadcast."""
        shared = np.einsum("...f,...f->...", self.factor_of(rows), self.factor_of(columns))
        return shared + self._local_entries(rows, columns)

    def within_rows(self, variables: Ints, value: Floats) -> Floats:
        """As `Gaussian.of_sums`, by variable."""
        local = self._local_entries(variables[:, :, None], variables[:, None])
        loadings = value @ self.factor_of(variables)
        return value @ local @ value.swapaxes(1, 2) + loadings @ loadings.swapaxes(1, 2)

    def _local_entries(self, rows: Ints, columns: Ints) -> Floats:
        rows, columns = np.broadcast_arrays(rows, columns)
        if not rows.size:
            return np.zeros(rows.shape)
        return self.local[rows.ravel(), columns.ravel()].reshape(rows.shape)

    def undetermined_share(self) -> Floats:
        """Nothing is left open."""
        return np.zeros(self.local.shape[0])


Covariance: TypeAlias = FromPrecision | FromCovariance


@dataclass(frozen=True, eq=False)
class Gaussian:
    """The coefficients' mean and covariance. With few groups, intervals use Student's t."""

    mean: Floats
    variable: Ints  # each coefficient's row of the covariance
    covariance: Covariance
    dof: float | Floats = np.inf  # for all variables, or for each

    def among(self, coefficients: Ints) -> Floats:
        """The covariance of the coefficients along the last axis, as a matrix in the last two."""
        variable = self.variable[coefficients]
        return self.covariance.entries(variable[..., None], variable[..., None, :])

    def variances(self, coefficients: Ints) -> Floats:
        """The variance of each of some coefficients."""
        return np.maximum(self.among(coefficients[:, None])[:, 0, 0], 0)

    def of_sums(self, column: Ints, value: Floats) -> Floats:
        """The covariance of the sums Σ_c value[i, k, c] β[column[i, c]], as (i, k, k)."""
        n_parts = 1 + min(column.size * column.shape[1] // _ENTRIES_AT_ONCE, len(column))
        parts = zip(np.array_split(column, n_parts), np.array_split(value, n_parts), strict=True)
        return np.concatenate([self.covariance.within_rows(self.variable[c], v) for c, v in parts])

    def between_sums(self, column: Ints, value: Floats) -> Floats:
        """The covariance between all the sums Σ_c value[i, c] β[column[i, c]], as (i, i)."""
        used, position = np.unique(column, return_inverse=True)
        rows = np.arange(len(column)).repeat(column.shape[1])
        sums = csr_array((value.ravel(), (rows, position.ravel())), (len(column), len(used)))
        return sums @ (sums @ self.among(used)).T

    def dof_of(self, column: Ints, value: Floats | float = 1.0) -> Floats:
        """The degrees of freedom of the sums Σ_c value[..., c] β[column[..., c]].

        The same groups may lie behind all parts of a sum, so it has their harmonic mean.
        """
        if not isinstance(self.dof, np.ndarray):
            return np.full(column.shape[:-1], self.dof)
        parts = np.square(value) * self.variances(column.ravel()).reshape(column.shape) + 1e-300
        return parts.sum(axis=-1) / (parts / self.dof[self.variable[column]]).sum(axis=-1)

    def is_open(self, pool: Ints) -> Bools:
        """Which coefficients the data leaves open, beyond what it does for all of their `pool`."""
        undetermined_share = self.covariance.undetermined_share()[self.variable[: len(pool)]]
        least = np.ones(pool.max(initial=0) + 1)
        np.minimum.at(least, pool, undetermined_share)
        return (undetermined_share - least[pool] > 0.05) | (undetermined_share > 0.999)
