"""The user's own folds, from labels or from a splitter of scikit-learn's."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
import pandas as pd

from ..arrays import Ints
from ..design.design import Design
from ..errors import DataError


@runtime_checkable
class Splitter(Protocol):
    """One of scikit-learn's, such as ``KFold`` or ``GroupKFold``."""

    def split(self, X: Any, y: Any, groups: Any) -> Iterable[tuple[Ints, Ints]]:
        """The rows to train on and to hold out, for each fold."""

    def get_n_splits(self, X: Any, y: Any, groups: Any) -> int:
        """The number of folds."""


FoldsLike: TypeAlias = int | Iterable[Any] | Splitter


def fold_labels(design: Design, folds: FoldsLike) -> Ints | None:
    """The user's own fold of each row in use, as numbers; None for a number of folds."""
    if isinstance(folds, Splitter):
        return _split(design, folds)
    if isinstance(folds, Integral) or not isinstance(folds, Iterable):
        return None
    codes, used = pd.factorize(pd.Series(list(folds)))[0], design.usable.used
    if len(codes) != len(used):
        raise DataError(
            f"folds must be a number, or one label for each of the {len(used):,} rows, "
            f"but has {len(codes):,} labels"
        )
    codes = codes[used]
    if codes.min() < 0 or codes.min() == codes.max():
        raise DataError("folds needs a label for every row, and at least two different labels")
    if contests := design.usable.data.contests:
        is_split = codes != codes[contests.leading][contests.contest]
        if is_split.any():
            name = contests.names[contests.contest[is_split.argmax()]]
            raise DataError(f"folds would split contest {name}; give all its rows the same label")
    return codes


def _split(design: Design, splitter: Splitter) -> Ints:
    """A splitter gets the outcomes as its classes, and the subjects as its groups."""
    data, contests = design.usable.data, design.usable.data.contests
    if contests:  # it splits one row for each
        data = data[contests.leading]
    labels, times_held_out = np.zeros((2, len(data)), np.int64)
    is_partition = True
    rows = np.empty((len(data), 0))
    for fold, (training, held_out) in enumerate(splitter.split(rows, data.outcome, data.subject)):
        labels[held_out] = fold
        times_held_out[held_out] += 1
        is_partition &= len(training) + len(held_out) == len(data)
    if not is_partition or (times_held_out != 1).any():
        raise DataError(
            f"{type(splitter).__name__} does not hold each row out once and train on the rest; use "
            "one that does, such as KFold, or for a backtest use compare with Rolling"
        )
    return labels[contests.contest] if contests else labels
