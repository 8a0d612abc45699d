"""The last step of every layout, once it has a row, two items and an outcome per comparison."""

from collections.abc import Hashable, Iterable
from typing import Any, ClassVar, Self

import pandas as pd

from ...arrays import Bools
from ...io import Table
from ..base import BaseComparisons
from ..covariates import as_tuple, declare
from ..fields import Details, Pairs, read_details
from ..outcomes import Outcomes
from ..pairing import Pairing
from ..repeats import check_repeats
from ..schema import BaseSchema, source_columns


class Layout(BaseComparisons):
    """What the constructors share. Each module of this package adds some of them in a subclass."""

    _schema_class: ClassVar[type[BaseSchema]]

    @classmethod
    def _assemble(
        cls,
        table: Table,
        pairs: Pairs,
        outcomes: Outcomes,
        details: Details,
        ordered: bool,
        item_columns: tuple[Hashable, Hashable] = ("first", "second"),
        allow_repeats: bool = True,
        *,
        other: Table | None = None,
        sided: Iterable[str] = (),
        pairing: Pairing | None = None,
        neutral: Bools | None = None,
        renumber: bool = False,
        **fields: Any,
    ) -> Self:
        """Read the `details` from `table` and build the comparisons.

        Where the second side has its own rows, `other` holds them, and the covariates named in
        `sided` take one value from each table. `fields` are those the layout has worked out itself.
        A layout that makes several comparisons of one row asks to `renumber` them.
        """
        fields = read_details(table, details, neutral) | fields
        fields["index"] = pd.RangeIndex(len(outcomes.outcome)) if renumber else table.index
        sources = declare(details.covariates, details.categorical, details.known_before, sided)
        columns = {name: source_columns(source, table, other) for name, source in sources.items()}
        sources = {name: source.settled(columns[name]) for name, source in sources.items()}
        covariates = {name: source.read(columns[name]) for name, source in sources.items()}
        dayfirst = details.dayfirst
        if dayfirst is None and details.time is not None:
            dayfirst = table[details.time].date_order()
        schema = cls._schema_class(
            outcomes.levels,
            *item_columns,
            ordered=ordered,
            covariates=sources,
            neutral=details.neutral,
            time=details.time,
            odds=as_tuple(details.odds) or None,
            dayfirst=dayfirst,
            pairing=pairing,
        )
        fields |= pairs._asdict() | outcomes._asdict() | {"notes": table.notes}
        data = cls(covariates=covariates, schema=schema, ordered=ordered, **fields)
        if not allow_repeats:
            check_repeats(data)
        return data
