"""Checked paired comparisons, read from tables in any common layout."""

from ..io.names import find_items, name_key
from .base import row_counts
from .combining import concat
from .comparisons import Comparisons
from .covariates import Covariate
from .new_rows import rows_to_predict
from .schema import Schema

__all__ = [
    "Comparisons",
    "Covariate",
    "Schema",
    "concat",
    "find_items",
    "name_key",
    "row_counts",
    "rows_to_predict",
]
