"""What a command prints: text for people, or with ``--json`` its tables for programs."""

import json
import math
import sys
from collections.abc import Mapping, Sequence
from functools import partial
from operator import methodcaller
from typing import Any

import pandas as pd

from .flags import Flags
from .messages import for_command_line


def show(
    flags: Flags,
    written: str,
    parts: Sequence[Any],
    tables: Mapping[str, pd.DataFrame],
    notes: Sequence[str] = (),
) -> None:
    """Print the `parts`, each text or a result, the command's own notes, and what was `written`.

    With ``--json``, standard output holds one JSON object and nothing else.
    """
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
