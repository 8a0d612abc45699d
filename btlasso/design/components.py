"""Which items are linked, directly or through others, by comparisons."""

import numpy as np
from scipy import sparse

from ..arrays import Ints

# In well mixed pairings, so many rows an item link all items within so many steps.
_ROWS_OF_ITEM, _FEW_STEPS = 10, 7


def label_components(first: Ints, second: Ints, n_items: int) -> Ints:
    """Number the connected components from 0, largest first, and give each item's number."""
    step = max(len(first) // (_ROWS_OF_ITEM * n_items), 1)
    if _are_all_near(first[::step].astype(np.intp), second[::step].astype(np.intp), n_items):
        return np.zeros(n_items, np.int64)
    _, label = sparse.csgraph.connected_components(_graph(first, second, n_items), directed=False)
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


def is_chain(first: Ints, second: Ints, n_items: int) -> bool:
    """Whether the items lie along a ladder, with far more steps between them than chance gives."""
    graph, item = _graph(first, second, n_items), np.bincount(np.append(first, second)).argmax()
    for _ in range(2):  # the second search starts from one end
        steps = sparse.csgraph.dijkstra(graph, directed=False, indices=item, unweighted=True)
        item = np.where(steps < np.inf, steps, 0).argmax()
    return bool(steps[steps < np.inf].mean() > np.log2(n_items) + 2)


def _graph(first: Ints, second: Ints, n_items: int) -> sparse.csr_array:
    edges = np.append(0, np.bincount(first, minlength=n_items).cumsum()).astype(np.int32)
    ends = second[np.argsort(first, kind="stable")].astype(np.int32)
    return sparse.csr_array((np.ones(len(first)), ends, edges), (n_items, n_items))
