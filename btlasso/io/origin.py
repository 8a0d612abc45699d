"""What a user says about a file, and what a frame remembers of the file that it came from."""

import json
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

import pandas as pd

from ..errors import Message, Option


class Format(NamedTuple):
    """What a file may not show of itself; `read_table` describes these options."""

    header: bool = True
    delimiter: str | None = None
    dayfirst: bool | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    quotes: str | None = None


def file_option(name: str, value: object = ...) -> Option:
    """An option of `read_table`, as a message about the data in a file names it."""
    return Option(name, value, python=f"read_table(path, {Option(name, value)})")


NO_HEADER = Message("if the file has no header, use ", file_option("header", False))


def decimal_advice(mark: str) -> Message:
    """How to say whether a point or a comma marks decimals or thousands."""
    other = "," if mark == "." else "."
    decimals, thousands = file_option("decimal", mark), file_option("decimal", other)
    return Message("use ", decimals, " for decimals or ", thousands, " for thousands")


@dataclass
class Origin:
    """Facts that the cells no longer show.

    They travel in the frame's ``attrs`` as one string, since pandas copies those at every step.
    """

    encoding: str | None = None  # as detected, if it was not Unicode
    # If the first row may be data: for each of its cells, whether it looks like a heading.
    headings: dict[str, bool] = field(default_factory=dict)
    # For each column: two cells, such as 3.1 and 3.10, that became one number.
    respelt: dict[str, list[str]] = field(default_factory=dict)
    dayfirst: dict[str, bool] = field(default_factory=dict)  # for each column of dates
    alternatives: list[str] = field(default_factory=list)  # all that a PrefLib file names

    @classmethod
    def of(cls, frame: object) -> "Origin":
        """What a frame carries, which is nothing unless `read_table` made it."""
        facts = getattr(frame, "attrs", {}).get("btlasso")
        return cls(**json.loads(facts)) if facts else cls()

    def attach(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Let the frame carry these facts."""
        if facts := {name: value for name, value in asdict(self).items() if value}:
            frame.attrs["btlasso"] = json.dumps(facts)
        return frame

    @property
    def notes(self) -> tuple[str, ...]:
        """What a result should say about the file."""
        if self.encoding is None:
            return ()
        start = f"A file was not Unicode, and was read as {self.encoding}. If names look wrong, "
        others = ", such as cp1250 for Central Europe or mac-roman for an older Mac."
        return (Message(start, "give its encoding with ", file_option("encoding"), others),)
