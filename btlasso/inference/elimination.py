"""Taking out of a sparse Hessian the many variables that are not linked to each other.

Judges' effects are such *lone* variables. What is left is small, so no time goes with their cube.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, diags_array, eye_array

from ..arrays import Bools, Floats

_FEWEST, _LEAST_SHARE = 400, 0.3  # of lone variables; fewer are not worth taking out


class Elimination(NamedTuple):
    """H⁻¹ = diag(own) + extension left⁻¹ extensionᵀ."""

    own: Floats  # a lone variable's variance given the others, and zero for those
    extension: csr_array  # how all variables follow those that are left
    left: csr_array

    @classmethod
    def of(cls, hessian: csr_array, is_lone: Bools) -> "Elimination":
        """Take out the `lone_variables`."""
        own = is_lone / np.where(is_lone, hessian.diagonal(), 1.0)
        extension = (eye_array(len(own), format="csr") - diags_array(own) @ hessian)[:, ~is_lone]
        return cls(own, csr_array(extension), csr_array(hessian[~is_lone] @ extension))


def lone_variables(hessian: csr_array | Floats) -> Bools | None:
    """Those with fewer links than any that they are linked to, if there are many."""
    if (size := hessian.shape[0]) < _FEWEST:
        return None
    links = csr_array(hessian != 0) + eye_array(size, dtype=bool, format="csr")
    rank = np.argsort(np.argsort(np.diff(links.indptr), kind="stable"))
    is_lone = np.minimum.reduceat(rank[links.indices], links.indptr[:-1]) == rank
    is_lone &= hessian.diagonal() > 0
    return is_lone if max(_FEWEST, _LEAST_SHARE * size) <= is_lone.sum() < size else None
