"""A preconditioner for schedules that form a long chain, such as a ladder of thousands.

Item by item, each step of conjugate gradients carries news only to an item's opponents, so the
time would grow with the square of the chain's length. But in the order of the chain, the Hessian
among the items is a narrow band, whose factor is cheap.
"""

from functools import cached_property

import numpy as np
import scipy
from scipy.linalg import lapack
from scipy.sparse import csr_array, tril

from ..arrays import Floats, Ints
from ..problem.smooth import SHARED, SmoothProblem, as_sparse
from ..solvers.conjugate import Operator

# The factor costs size × width², and the steps that it saves size² / width times this.
_STEP_COST = 5_000
_MOST_NUMBERS = 50_000_000


class Band:
    """A problem's chain, which is looked for only once solves are slow.

    A factor also serves the problem's later Hessians, until their solves are slow again.
    """

    def __init__(self, problem: SmoothProblem) -> None:
        self._problem = problem
        self._factor: Floats | None = None
        self._level_precision = 1.0

    @cached_property
    def _order(self) -> Ints | None:
        problem, prior = self._problem, self._problem.prior
        if problem.chain or problem.is_knot.any():
            return None
        is_own = problem.item != SHARED
        if prior.opponents:  # `Prior.matrix` links the first item of a component to all of it
            is_own[prior.one[prior.leaning[prior.opponents.edges[:-1]]]] = False
        own = np.flatnonzero(is_own)
        rows = as_sparse(problem.column, np.ones(problem.column.shape, bool), problem.size)[:, own]
        if not rows.nnz:
            return None
        linked = csr_array(rows.T @ rows)
        order = scipy.sparse.csgraph.reverse_cuthill_mckee(linked, symmetric_mode=True)
        place = np.argsort(order)[np.array(linked.nonzero())]
        # Such a prior also links the opponents of an item to each other.
        width = float(np.max(place[0] - place[1])) * (2 if prior.opponents else 1)
        is_narrow = width**3 <= _STEP_COST * len(own) and width * len(own) <= _MOST_NUMBERS
        return own[order] if is_narrow else None

    def factorise(self, problem: SmoothProblem, curvature: Floats, precision: Floats) -> bool:
        """Factor this Hessian along the chain, and say whether that could be done."""
        if (order := self._order) is None:
            return False
        lower = tril(problem.sparse_hessian(curvature, precision)[order][:, order], format="coo")
        bands = np.zeros((np.max(lower.row - lower.col) + 1, len(order)), order="F")
        bands[lower.row - lower.col, lower.col] = lower.data
        factor, failed = lapack.dpbtrf(bands, lower=True, overwrite_ab=True)
        self._factor = None if failed else factor  # not every goal family is concave
        if problem.prior.opponents:
            self._level_precision = precision[problem.prior.leaning].mean()
        return not failed

    def solve(self, vectors: Floats, otherwise: Operator) -> Floats:
        """The solution under the last factor, and by `otherwise` for what that leaves out."""
        if self._factor is None:
            return otherwise(vectors)
        # The factor holds a component's first item, where the prior holds its mean. Left at that,
        # residuals would hide the chain's weakest bends, and solves would stop too soon.
        level = self._level(vectors)
        rest = vectors - level
        along = lapack.dpbtrs(self._factor, rest[self._order], lower=True)[0]
        rest[self._order] = 0.0
        answer = otherwise(rest)
        answer[self._order] = along
        return answer - self._level(answer) + level / self._level_precision

    def _level(self, vectors: Floats) -> Floats:
        """For each ability that leans on opponents, the mean of its component; elsewhere 0."""
        prior, level = self._problem.prior, np.zeros(vectors.shape)
        if prior.opponents:
            abilities = prior.one[prior.leaning]
            level[abilities] = prior.opponents.means(vectors[abilities])
        return level
