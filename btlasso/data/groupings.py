"""The columns of ``subject`` as categorical covariates, so that they need not be read twice."""

from collections.abc import Iterable
from dataclasses import replace

from .base import Data
from .covariates import Covariate, Source, as_values


def with_groupings(data: Data, names: Iterable[str], as_labels: Iterable[str] = ()) -> Data:
    """The data with a covariate for each of the `names` that only a grouping has.

    The first grouping also goes by the name "subject". One that was read as a covariate of numbers
    too is replaced if it is wanted `as_labels`, since those numbers are ids.
    """
    columns = {name: name for name in data.grouped_by}
    if columns:
        columns["subject"] = next(iter(columns))
    wanted = [name for name in names if name not in data.covariates]
    wanted += [n for n in as_labels if n in data.covariates and not data.covariates[n].labels]
    covariates, sources = {}, {}
    for name in filter(columns.__contains__, wanted):
        grouping = data.grouped_by[columns[name]]
        labels = tuple(map(str, grouping.values))
        covariates[name] = Covariate(as_values(grouping.codes), None, labels, True)
        sources[name] = Source((columns[name],), False, "labels", known_before=True)
    if not covariates:
        return data
    schema = replace(data.schema, covariates={**data.schema.covariates, **sources})
    return replace(data, covariates={**data.covariates, **covariates}, schema=schema)
