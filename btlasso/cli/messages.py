"""The library's remedies and warnings, reworded for the command line."""

import re
import sys
import warnings
from collections.abc import Container, Iterator
from contextlib import contextmanager

from .flags import flag

_PHRASES = {
    r"Abilities\(fuse=True\)": "--abilities fused",
    r"\bAbilities\(\)": "--abilities free",
    r"\b(Subject|Item|Global)Effect\('([^']*)'\)": lambda m: f"--{m[1].lower()}-effect {m[2]}",
    r"(?<!')\b(Subject|Item|Global)Effect\b": lambda m: f"--{m[1].lower()}-effect",
    r"('Ability' would fuse .*)fuse=False": r"\1--abilities free",
    r"the table with Comparisons\.from_matches\(\.\.\., scores=\.\.\.\)": "the file with --scores",
    r"load it with pandas instead": "save its table as CSV",
    r"lambdas=Grid\(minimum=0\)": "--min-lambda 0",
    r"pass lambdas, such as \[.*?\]": "pass --lambdas, such as 100 10 1",
    r"(read the file with )read_table\(path, (.*?)\)": r"\1\2",
    r"use from_matches\(count=\.\.\.\)": "use --outcome and --count",
    r"for other columns use from_matches": (
        "for any other file, name its columns, as in --first COL --second COL --scores COL COL "
        "(btlasso fit --help lists the layouts)"
    ),
    r"name its columns in covariates=": "name its columns, as in NAME=COL1,COL2",
    r" \(pandas reads the name NA.*?\)": "",
    r"leave Odds\(\) out": "leave odds out of --models",
    r"\bevery(?=( must|, in the unit))": "--rolling",
    r"a fixed λ \(fit\.bootstrap\)": "a fixed --lam",
}
_NO_FONT = "no installed font has all the letters of the names, so the figures show boxes for some"
_KEYWORD = re.compile(
    r"""(?<![\w'"(-])(\w+)=(?:\[\.\.\.\]|(True|False|None)|"([^"]*)"|'([^']*)'|(\d[\d.]*\b))?"""
)


def with_flags(message: str, options: Container[str]) -> str:
    """Put flags in place of Python arguments, for the `options` that the command has."""

    def as_flag(match: re.Match[str]) -> str:
        option, constant, *values = match.groups()
        if option not in options:
            return match[0]
        if constant == "False":
            return flag(f"no_{option}")
        value = "none" if constant == "None" else next(filter(None, values), "")
        return (
            f"{flag(option)} {value if value.isalnum() else repr(value)}" if value else flag(option)
        )

    for pattern, replacement in _PHRASES.items():
        message = re.sub(pattern, replacement, message)  # type: ignore[call-overload]
    return _KEYWORD.sub(as_flag, message)


def notes_with_flags(summary: str, options: Container[str]) -> str:
    """Reword the notes that end a summary, and leave the names above them alone."""
    table, start, notes = summary.partition("\nNote: ")
    return table + start + with_flags(notes, options)


@contextmanager
def plain_warnings() -> Iterator[None]:
    """Print each warning once, without its source line. matplotlib gives one for every letter."""
    with warnings.catch_warnings(record=True) as caught:
        yield
    texts = (str(warning.message) for warning in caught)
    for text in dict.fromkeys(_NO_FONT if text.startswith("Glyph ") else text for text in texts):
        print(f"btlasso: warning: {text}", file=sys.stderr)
