"""How a command ends: it writes its files, and prints text for people or JSON for programs."""

import json
import math
import sys
from collections.abc import Mapping, Sequence
from functools import partial
from operator import methodcaller
from typing import Any

import pandas as pd

from ..report.spreadsheet import write_csv
from .flags import Flags
from .messages import for_command_line
from .outputs import Content, OutputFolder

MOST_PRINTED = 40  # rows of a table


def finish(
    flags: Flags,
    parts: Sequence[Any],
    tables: Mapping[str, pd.DataFrame],
    notes: Sequence[str] = (),
    files: Mapping[str, Content] | None = None,
) -> None:
    """Write the `tables` and further `files`. Print the `parts`, text or results, and the notes.

    With ``--json``, standard output holds one JSON object and nothing else.
    """
    folder = OutputFolder(flags)
    if files is None and folder.path.suffix.lower() == ".csv" and not folder.path.is_dir():
        written = folder.write_as_file(*tables.values())
    else:
        csv_files = {f"{name}.csv": partial(write_csv, table) for name, table in tables.items()}
        written = folder.write({**csv_files, **(files or {})})
    wording = partial(for_command_line, command=flags.command)
    if flags.given("json"):
        notes = [*(note for part in parts for note in getattr(part, "notes", ())), *notes]
        whole: dict[str, object] = {name: _records(table) for name, table in tables.items()}
        whole["notes"] = list(dict.fromkeys(map(wording, notes)))
        print(json.dumps(whole, allow_nan=False, indent=1, default=methodcaller("isoformat")))
        print(written, file=sys.stderr)
    else:
        texts = [part if isinstance(part, str) else part.summary(wording) for part in parts]
        print(*texts, *(f"Note: {wording(note)}" for note in notes), written, sep="\n\n")


def _records(table: pd.DataFrame) -> object:
    # pandas' own to_json rounds to a fixed number of decimals, which spoils small p-values.
    cells = table.rename(columns=str).astype(object)
    return cells.mask(cells.isna() | cells.isin([math.inf, -math.inf]), None).to_dict("records")
