"""The parsed flags. A flag has the name of the Python option that it sets."""

from argparse import Namespace
from collections.abc import Iterable
from typing import Any

from ..errors import BTLassoError, listing


class UsageError(BTLassoError):
    """The command's arguments do not fit together."""


def flag(option: str) -> str:
    """The flag of an option, such as ``--half-life`` for ``half_life``."""
    return "--" + option.replace("_", "-")


class Flags(Namespace):
    """A command line. Each flag is None unless the user set it."""

    def given(self, *options: str) -> dict[str, Any]:
        """Those of the options that were set, so that the others keep the library's defaults."""
        return {name: value for name in options if (value := vars(self).get(name)) is not None}

    def entries(self, *options: str) -> list[Any]:
        """The entries of these lists, one list after another."""
        return [entry for listed in self.given(*options).values() for entry in listed]

    def effects(self, *options: str) -> list[str]:
        """The names of the effects in these lists."""
        return [name for name, _ in self.entries(*options)]

    def refuse(self, options: Iterable[str], reason: str) -> None:
        """Stop if the user set any of these options, which would otherwise be ignored."""
        if unused := self.given(*options):
            names = (f"no_{name}" if value is False else name for name, value in unused.items())
            raise UsageError(f"{listing(map(flag, names))} cannot be used {reason}")
