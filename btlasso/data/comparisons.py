"""Paired comparisons as checked arrays, whatever layout they came in."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from ..arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Covariate:
    """One covariate: a value per side, or with ``second=None`` one value for the subject.

    NaN is missing. For a categorical covariate the values are positions in `labels`.
    """

    first: Floats
    second: Floats | None = None
    labels: tuple[str, ...] | None = None
    known_before: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Comparisons:
    """Paired comparisons, one row each."""

    items: tuple[str, ...]  # sorted, and each appears in some row
    levels: tuple[str, ...]  # best for the first item leads
    first: Ints  # int32 positions in items
    second: Ints
    outcome: Ints  # int32 positions in levels; -1 is missing
    covariates: Mapping[str, Covariate]
    index: pd.Index
    schema: Any  # a Schema: reads new frames for prediction
    ordered: bool = True  # False where first and second mean nothing, as in winner/loser data
    subject: Ints | None = None  # int32 codes; -1 is missing
    count: Floats | None = None  # whole numbers
    weight: Floats | None = None
    neutral: Bools | None = None
    time: NDArray[Any] | None = None  # float64 or datetime64
    scores: Floats | None = None  # shape (n, 2)
    odds: Floats | None = None  # shape (n, 3): decimal odds on win, draw and loss
