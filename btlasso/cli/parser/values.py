"""From a word on the command line to a flag's value."""

import re
from argparse import ArgumentTypeError
from pathlib import Path
from typing import NamedTuple

MODEL, COMPARISON = "model.json", "comparison.json"


class Condition(NamedTuple):
    """What a row must meet, such as ``date>=2020-01-01``."""

    column: str
    relation: str
    value: str

    def __str__(self) -> str:
        return "".join(self)


def path(text: str) -> Path:
    """A path, in which ``~`` is the home folder."""
    return Path(text).expanduser()


def saved_result(text: str) -> Path:
    """A saved result, or the output folder that holds one."""
    given = path(text)
    if not given.is_dir():
        return given
    return given / (COMPARISON if (given / COMPARISON).exists() else MODEL)


def number_or_text(text: str) -> float | str:
    """A number if it is one, and else text such as the duration 7D."""
    try:
        return float(text)
    except ValueError:
        return text


def named(text: str) -> tuple[str, str]:
    """The two sides of ``NAME=VALUE``."""
    name, equals, value = text.partition("=")
    if not (name.strip() and equals and value.strip()):
        raise ArgumentTypeError(f"{text!r} needs a name before = and something after it")
    return name.strip(), value


def effect(text: str) -> tuple[str, tuple[str, ...]]:
    """A covariate's name and columns, from ``NAME=COL1,COL2``, ``NAME=COL`` or ``NAME``."""
    if "=" not in text:
        return text, (text,)
    name, columns = named(text)
    return name, tuple(column.strip() for column in columns.split(","))


def condition(text: str) -> Condition:
    """A column, a relation and a value. Nothing in them is ever run as code."""
    parts = re.fullmatch(r"\s*([^<>=]+?)\s*(==|!=|<=|>=|=|<|>)(?![<>=])\s*(.*?)\s*", text)
    if not parts:
        raise ArgumentTypeError(
            f"{text!r} needs a column, one of = != < <= > >=, and a value, all inside quotes, "
            'as in "date>=2020-01-01"'
        )
    return Condition(parts[1], parts[2].replace("==", "="), parts[3])
