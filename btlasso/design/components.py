"""Which items are linked, directly or through others, by comparisons."""

import numpy as np
from scipy import sparse

from ..arrays import Ints

_FEW_ROWS = 10_000


def label_components(first: Ints, second: Ints, n_items: int) -> Ints:
    """Number the connected components from 0, largest first, and give each item's number."""
    if 0 < len(first) <= _FEW_ROWS:  # in a league, any one team has met all the others
        met = np.append(second[first == first[0]], first[second == first[0]])
        if np.count_nonzero(np.bincount(met)) == n_items - 1 and first[0] not in met:
            return np.zeros(n_items, np.int64)
    # A few rows for each item usually link them all, and sorting millions of rows is slow.
    for step in sorted({max(len(first) // (10 * n_items), 1), 1}, reverse=True):
        graph = _graph(first[::step], second[::step], n_items)
        n_components, label = sparse.csgraph.connected_components(graph, connection="weak")
        if n_components == 1:
            return np.zeros(n_items, np.int64)
    by_size = np.argsort(-np.bincount(label), kind="stable")
    return np.argsort(by_size)[label]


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
