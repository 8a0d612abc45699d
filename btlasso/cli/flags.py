"""Reading parsed flags. A flag has the name of the Python option that it sets."""

from argparse import Namespace
from collections.abc import Iterable
from typing import Any

from ..errors import BTLassoError, listing


class UsageError(BTLassoError):
    """The command's arguments do not fit together."""


def flag(option: str) -> str:
    """The flag of an option, such as ``--half-life`` for ``half_life``."""
    return "--" + option.replace("_", "-")


def given(arguments: Namespace, options: Iterable[str]) -> dict[str, Any]:
    """Those of the options that the user set, so that the others keep the library's defaults."""
    values = {option: getattr(arguments, option, None) for option in options}
    return {option: value for option, value in values.items() if value is not None}


def refuse(arguments: Namespace, options: Iterable[str], reason: str) -> None:
    """Stop if the user set any of these options, which would otherwise be ignored."""
    if unused := given(arguments, options):
        flags = [flag(f"no_{name}" if value is False else name) for name, value in unused.items()]
        raise UsageError(f"{listing(flags)} cannot be used {reason}")
