"""Which layout the flags or a file's columns imply, and its options as the library takes them."""

from inspect import signature
from typing import Any

from ..data import Comparisons
from ..io import Table, preflib
from ..io.formats import R_SUFFIXES
from .flags import Flags, UsageError, flag
from .parser import flags_of
from .parser.data import LAYOUTS

CONTESTS = ("rankings", "choices")
_DETAILS = ("subject", "count", "weight", "neutral", "time", "odds")
_REFUSALS = ("drop_self", "allow_repeats")
# The options of the layouts that do not simply take those of their constructor.
_OWN_OPTIONS = {
    "matrix": ("items", "drop_self"),
    "football-data": ("bookmaker", "competition", "margins", *_REFUSALS, *_DETAILS),
}


def constructor(layout: str) -> Any:
    """The method of `Comparisons` that reads a layout."""
    name = {"matrix": "counts", "football-data": "matches"}.get(layout, layout)
    return getattr(Comparisons, f"from_{name}")


def implied_layout(flags: Flags) -> str | None:
    """The layout that the flags name or imply, or None if the files must show it."""
    implied = (name for name, signs in LAYOUTS.items() if flags.given(*signs))
    if flags.files[0].name.lower().removesuffix(".gz").endswith(preflib.SUFFIXES):
        return flags.layout or "rankings"
    is_r = flags.files[0].suffix.lower() in R_SUFFIXES and flags.sheet is None
    return flags.layout or next(implied, "r" if is_r else None)


def options_of(layout: str) -> list[str]:
    """The options that flags may set, but for those of covariates and of the file's format."""
    names = _OWN_OPTIONS.get(layout) or signature(constructor(layout)).parameters
    return [name for name in names if name not in ("categorical", "dayfirst")]


def layout_options(flags: Flags, layout: str) -> dict[str, Any]:
    """The options that the user set for a layout. Those of other layouts are refused."""
    own = options_of(layout)
    foreign = (option for other in LAYOUTS for option in options_of(other) if option not in own)
    flags.refuse(foreign, f"with the {layout} layout; see btlasso {flags.command} --help")
    return flags.given(*own)


def named_columns(layout: str, options: dict[str, Any]) -> list[str]:
    """The columns that a layout reads with these options, or by default."""
    parameters = signature(constructor(layout)).parameters
    values = {option: parameter.default for option, parameter in parameters.items()} | options
    take_columns = {name for name, action in flags_of("fit").items() if action.metavar == "COL"}
    return _flattened([value for option, value in values.items() if flag(option) in take_columns])


def _flattened(value: object) -> list[str]:
    if isinstance(value, list | tuple):
        return [name for part in value for name in _flattened(part)]
    return [value] if isinstance(value, str) else []


def interpreted(options: dict[str, Any], table: Table) -> dict[str, Any]:
    """The options with their commas, plus signs and equals signs read. A column's name is kept."""
    options = dict(options)
    lists = {"levels", "scores", "counts", "items", "subject", "odds", "contest", "places", "shown"}
    for option in options.keys() & lists:
        only, *more = options[option]
        if not more and only not in table:  # typed with commas, as effects are
            options[option] = only.split(",")
    for option in options.keys() & {"first", "second", "winner", "loser"}:
        players = [
            n for word in options[option] for n in ([word] if word in table else word.split(","))
        ]
        options[option] = players if len(players) > 1 else players[0]
    for option in options.keys() & {"draws", "missing"}:
        parts = (part for word in options[option] for part in (word, *word.split(",")) if part)
        options[option] = list(dict.fromkeys(parts))
    if "counts" in options:
        options["counts"] = [n if n in table else tuple(n.split("+")) for n in options["counts"]]
    if "levels" in options:
        options["levels"] = _merged(options["levels"])
    if any("=" in word and word not in table for word in options.get("pairs", ())):
        separator = options.get("separator", ":")
        options["pairs"] = dict(_pair(word, separator, table) for word in options["pairs"])
    return options


def _merged(levels: list[str]) -> list[str | tuple[str, ...]]:
    """Let ``tie+both`` stand for both labels, and leave alone such labels as ``2+`` or ``+1``."""
    parts = {level: level.split("+") for level in levels}
    return [
        (level, *parts[level]) if {"", *levels}.isdisjoint(parts[level]) else level
        for level in levels
    ]


def _pair(word: str, separator: str, table: Table) -> tuple[str, tuple[str, ...]]:
    """A column and its two items, from ``V1=A,B``, ``V1=A:B`` or a column named ``A:B``."""
    column, _, items = (word, "", word) if word in table else word.rpartition("=")
    splits = [sides for mark in (separator, ",") if len(sides := items.split(mark)) == 2]
    if not (column and splits):
        raise UsageError(f"--pairs {word!r} needs a column and its two items, as in V1=A,B")
    return column, tuple(splits[0])
