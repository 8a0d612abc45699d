"""``btlasso demo``: the analysis of Groll, Schauberger and Tutz (2016) on one season."""

import textwrap
from itertools import zip_longest

import pandas as pd

import btlasso as bt

from ..report import Section
from .files import MODEL_FILES, report_files, result_tables
from .finishing import finish
from .flags import Flags
from .outputs import OutputFolder

_SIMULATED = (
    "This is a simulated league, so the true effects are known.\n"
    "For the real 2015/16 season, run: btlasso demo bundesliga"
)
_REAL = (
    "This is the Bundesliga season 2015/16. Its match statistics are known only after each match,\n"
    "so the model explains results and does not forecast them."
)
_MOST_NAMED = 9


def run(flags: Flags) -> None:
    """Cross-validate the model, write the files, and print the findings."""
    OutputFolder(flags).check(MODEL_FILES)
    if flags.data == "bundesliga":
        about, data, truth = _REAL, bt.datasets.load_bundesliga("2015/16"), None
    else:
        about, (data, truth) = _SIMULATED, bt.datasets.simulate_league()
    statistics = [name for name, covariate in data.covariates.items() if not covariate.known_before]
    model = bt.Model(
        bt.Order(per_item=True, name="Home"),
        bt.Abilities(),
        bt.ItemEffect(*statistics, center="item"),
    )
    cv = model.cv(data)

    tables = result_tables(cv)
    findings, *details = cv.sections()
    sections = [Section("The data", [about]), findings]
    printed = [about, cv]
    if truth is not None:
        found, terms = tables["coefficients"], ["Home", *statistics]
        rows = [(term, _groups(found, term), _groups(truth, term)) for term in terms]
        table = pd.DataFrame(rows, columns=["Term", "Found groups", "True groups"])
        sections.append(Section("Found and true groups", tables=[table]))
        printed.append(_side_by_side(table))
    finish(flags, printed, tables, files=report_files(cv, [*sections, *details]))


def _groups(coefficients: pd.DataFrame, term: str) -> str:
    """A term's groups, a line each, from the highest effect down."""
    groups = coefficients[coefficients["term"] == term].groupby("estimate")["item"].agg(list)
    if len(groups) == 1:
        return f"{groups.index[0]:+.2f} all teams" if groups.index[0] else "no effect"
    return "\n".join(
        (f"{effect:+.2f} " if effect else "none: ")
        + (", ".join(teams) if len(teams) <= _MOST_NAMED else f"the other {len(teams)} teams")
        for effect, teams in groups[::-1].items()
    )


def _side_by_side(table: pd.DataFrame) -> str:
    def wrapped(cell: str) -> list[str]:
        wrapper = textwrap.TextWrapper(39, subsequent_indent=" " * 6)
        return [line for group in cell.splitlines() for line in wrapper.wrap(group)]

    rows = [list(table.columns), *table.to_numpy()]
    lines = (line for row in rows for line in zip_longest(*map(wrapped, row), fillvalue=""))
    return "\n".join(f"{term:<16}{found:<42}{true}".rstrip() for term, found, true in lines)
