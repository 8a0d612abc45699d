"""Names for the array types in signatures, and sums by group."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]


def sum_by(group: Ints, values: Floats, n_groups: int = 0) -> Floats:
    """The sum of the values of each group, for at least `n_groups` groups."""
    return np.bincount(group, values, n_groups).astype(float, copy=False)
