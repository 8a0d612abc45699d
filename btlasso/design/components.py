"""Which items are linked, directly or through others, by comparisons."""

import numpy as np
from scipy import sparse

from ..arrays import Ints
from ..choices import SEED

# In well mixed pairings, so many rows an item link all items within so many steps.
_ROWS_OF_ITEM, _FEW_STEPS = 10, 7


def label_components(first: Ints, second: Ints, n_items: int) -> Ints:
    """Number the connected components from 0, largest first, and give each item's number."""
    some: Ints | slice = slice(None)
    if len(first) > _ROWS_OF_ITEM * n_items:  # even steps could hit the same pair of every subject
        some = np.random.default_rng(SEED).integers(len(first), size=_ROWS_OF_ITEM * n_items)
    if _are_all_near(first[some].astype(np.intp), second[some].astype(np.intp), n_items):
        return np.zeros(n_items, np.int64)
    graph = sparse.coo_array((np.ones(len(first), bool), (first, second)), (n_items, n_items))
    _, label = sparse.csgraph.connected_components(graph, directed=False)
    by_size = np.argsort(-np.bincount(label), kind="stable")
    return np.argsort(by_size)[label]


def _are_all_near(first: Ints, second: Ints, n_items: int) -> bool:
    """Whether a few steps lead from one item to all. It saves sorting the rows into a graph."""
    is_reached = np.arange(n_items) == 0
    for _ in range(_FEW_STEPS):
        is_reached[second[is_reached[first]]] = True
        is_reached[first[is_reached[second]]] = True
        if is_reached.all():
            return True
    return False
