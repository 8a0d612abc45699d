"""``btlasso predict``: predict fixtures from a saved model."""

import pandas as pd

import btlasso as bt

from ..data import Schema, rows_to_predict
from ..errors import counted, listing
from ..io import Table, blaming
from .finishing import MOST_PRINTED, finish
from .flags import Flags
from .reading import load_model, read_fixtures


def run(flags: Flags) -> None:
    """Write the predictions beside their fixtures, and print them."""
    model = load_model(flags.saved)
    if not isinstance(model, bt.GoalFit):
        flags.refuse(["max_goals"], "without a goal model, such as --family poisson")
    if not isinstance(model, bt.Fit | bt.GoalFit):
        flags.refuse(["level", "line"], "with a stack or odds, which have no errors or markets")
    if flags.kind != "scores":
        flags.refuse(["max_goals"], "without --kind scores")
    sheet = read_fixtures(flags, flags.fixtures)
    options = flags.given("kind", "unknown", "neutral", "line", "max_goals", "level")
    with blaming(flags.fixtures):
        # From the sheet, since the model alone knows whether it needs the dates and venues.
        predictions = model.predict(sheet, **options)
        fixtures = rows_to_predict(model.schema, sheet, neutral=False)
    names = _names(sheet.frame, fixtures, model.schema)
    table = names.rename(columns={name: f"{name}_item" for name in predictions}).join(predictions)
    text = table.to_string(index=False, float_format="{:.3f}".format, max_rows=MOST_PRINTED)
    notes = []
    if n_blank := predictions.isna().any(axis=1).sum():
        lacking = listing(model.covariates) or "the odds"
        notes = [f"There is no prediction for {counted(n_blank, 'row')} with gaps in {lacking}."]
    finish(flags, [text], {"predictions": table}, notes)


def _names(frame: pd.DataFrame, fixtures: bt.Comparisons, schema: Schema) -> pd.DataFrame:
    """Each fixture's two items, after its date or match id, under the training file's headings."""
    table = Table(frame).take(fixtures.index.to_numpy())
    layout = schema.contests if fixtures.contests else None
    headings = [layout.item or "profile"] if layout else ["first", "second"]
    items = pd.DataFrame(fixtures.slots.names(fixtures.items).T, fixtures.index, headings)
    if not (layout or schema.has_names):
        items = items[[]]
    elif not layout and table.first_present((schema.first, schema.second)):
        items.columns = [schema.first, schema.second]
    keys = [schema.time, *(schema.pairing.match if schema.pairing else ())]
    keys += [*layout.contest, "contest"] if layout else []
    known = {k: table[k].values for k in keys if k is not None and k in table and k not in items}
    if schema.time in known and fixtures.time is not None and fixtures.time.dtype.kind == "M":
        known[schema.time] = fixtures.time
    return pd.DataFrame(known, index=fixtures.index).join(items)
