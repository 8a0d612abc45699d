"""Declaring a flag as its help shows it, such as ``--folds N`` or ``--scores COL ...``."""

from argparse import Action, ArgumentParser, BooleanOptionalAction
from collections.abc import Callable
from typing import Any, get_args

from . import values

# What a placeholder stands for, unless it is text.
_TYPES: dict[str, Callable[[str], object]] = {
    "N": int,
    "X": float,
    "FILE": values.path,
    "DIR": values.path,
    "SPAN": values.number_or_text,
    "TIME": values.number_or_text,
    "EFFECT": values.effect,
    "CONDITION": values.condition,
    "NAME=VALUE": values.named,
    "TERM=TEXT": values.named,
}
# A second flag replaces a list of columns, levels or numbers, and adds to any other.
_REPLACED = ("COL", "L", "X")


class Command(ArgumentParser):
    """A command's parser, which knows its `flags` by name."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings, allow_abbrev=False)
        self.flags: dict[str, Action] = {}

    def group(self, title: str | None = None, about: str | None = None) -> Callable[..., None]:
        """A function that adds flags to a section of the help, or without a title to its top."""
        section = self.add_argument_group(title, about) if title else self

        def add(usage: str, about: str = "", default: object = None, **settings: Any) -> None:
            """The `default` is only shown, since the library applies it."""
            if default is not None:
                about = f"{about} (default: {default})" if about else f"default: {default}"
            names, *placeholders = usage.split()
            if placeholders:
                settings = _taking(*placeholders) | settings
            elif not settings:
                settings = _switch(names)
            names = names.replace("[no-]", "")
            action = section.add_argument(*names.split("/"), help=about, **settings)
            self.flags.update(dict.fromkeys(action.option_strings, action))

        return add


def _taking(placeholder: str, *more: str) -> dict[str, Any]:
    settings: dict[str, Any] = {"metavar": placeholder, "type": _TYPES.get(placeholder)}
    if "..." in more:
        return settings | {"nargs": "+", "action": None if placeholder in _REPLACED else "extend"}
    return settings | {"nargs": 1 + len(more) if more else None}


def _switch(name: str) -> dict[str, Any]:
    if name.startswith("--[no-]"):
        return {"action": BooleanOptionalAction}
    option = name.removeprefix("--").removeprefix("no-").replace("-", "_")
    return {"action": "store_const", "dest": option, "const": not name.startswith("--no-")}


def words(choices: Any) -> list[str]:
    """The choices of a `Literal` as they are typed, with None as ``none``."""
    return [choice or "none" for choice in get_args(choices)]


def one_of(choices: Any) -> dict[str, Any]:
    """The settings of a flag that takes a choice of a `Literal`, whose first is the default."""
    return {"choices": words(choices), "default": words(choices)[0]}
