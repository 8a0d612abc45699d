"""Paired comparisons as checked arrays, whatever layout they came in."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ..errors import check_choice
from ..io import Frame
from . import side_tables, tables
from .layouts.arena import ArenaLayout
from .layouts.football import FootballLayout
from .layouts.r import RLayout
from .layouts.ratings import RatingsLayout
from .layouts.sides import SidesLayout
from .schema import BaseSchema


class Schema(BaseSchema):
    """The names and kinds of the columns that some comparisons were read from. It holds no rows."""

    def read(
        self,
        new: "Frame | Comparisons",
        covariates: Iterable[str] = (),
        neutral: bool | None = None,
        *,
        time: bool = False,
    ) -> "Comparisons":
        """Read rows to predict, keeping their index.

        Parameters
        ----------
        new
            `Comparisons`, or a frame with the two items and the named covariates, under the
            training names or those of ``Comparisons.to_frame()``. Its outcomes are not read.
        neutral
            Whether all rows are at a neutral venue, or none is. By default the rows must say so
            themselves if the training data had a column for it.
        time
            True if the prediction depends on the time, so that a column of times must be
            readable. Without such a column, the result has no time.

        Returns
        -------
        Comparisons
        """
        if not isinstance(new, Comparisons):
            new = Comparisons(**self._fields_of(new, covariates, neutral is None, time))
        if neutral is None:
            self._check_venues(new.ordered and new.neutral is None)
            return new
        check_choice("neutral", neutral, (None, True, False))
        return replace(new, neutral=np.full(len(new), bool(neutral)))


@dataclass(frozen=True, eq=False, repr=False)
class Comparisons(ArenaLayout, FootballLayout, RLayout, RatingsLayout, SidesLayout):
    """Paired comparisons, one row each. The ``from_`` constructors read the common layouts.

    Rows without an outcome, such as matches still to be played, stay in the data: a fit leaves
    them out and can predict them.

    Examples
    --------
    >>> import btlasso as bt
    >>> data = bt.Comparisons.from_wins({"winner": ["Ash", "Elm"], "loser": ["Elm", "Oak"]})
    >>> data.items
    ('Ash', 'Elm', 'Oak')
    >>> data[:1]
    <Comparisons: 1 row, 2 items, 2 levels>
    """

    schema: Schema

    _schema_class = Schema
    with_item_covariates = side_tables.with_item_covariates
    with_subject_covariates = side_tables.with_subject_covariates
    to_frame = tables.to_frame
    standings = tables.standings
