"""Which items are linked, directly or through others, by comparisons."""

import numpy as np

from ..arrays import Ints
from ..compiling import kernel
from ..errors import listing

_MOST_NAMED = 20


def label_components(first: Ints, second: Ints, n_items: int) -> Ints:
    """Number the connected components from 0, largest first, and give each item's number."""
    root = np.arange(n_items)
    # One kind of array, so that the kernel is compiled once.
    first, second = (np.require(side, np.int32, ["C", "W"]) for side in (first, second))
    _join(first, second, root)
    if not root.any():
        return root
    by_size = np.argsort(-np.bincount(root), kind="stable")
    return np.argsort(by_size)[root]


def about_components(items: tuple[str, ...], component: Ints) -> list[str]:
    """A note that names the groups of items, if there are several."""
    n_groups = int(component.max()) + 1
    if n_groups == 1:
        return []
    groups = [
        f"component {c + 1} ({listing((items[i] for i in np.flatnonzero(component == c)), 4)})"
        for c in range(min(n_groups, _MOST_NAMED))
    ]
    more = [f"{n_groups - _MOST_NAMED:,} more"] * (n_groups > _MOST_NAMED)
    return [
        f"The items fall into {n_groups:,} unconnected groups that never met, and each is "
        f"ranked on its own: {listing(groups + more, _MOST_NAMED + 1)}."
    ]


@kernel
def _join(first: Ints, second: Ints, root: Ints) -> None:
    """Union-find, which leaves each item pointing at the first item of its component."""
    for i in range(len(first)):
        a, b = root[first[i]], root[second[i]]
        while a != b:
            a, b = min(a, b), max(a, b)
            above = root[b]
            root[b] = a
            b = a if above == b else above
        root[first[i]] = root[second[i]] = a
    for item in range(len(root)):
        root[item] = root[root[item]]
