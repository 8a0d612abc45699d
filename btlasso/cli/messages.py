"""The library's errors, notes and warnings, with flags in place of Python's options."""

import shlex
import sys
import warnings
from argparse import Action
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ..errors import Message, Option, Phrase
from .flags import flag
from .parser import flags_of

_NO_FONT = "no installed font has all the letters of the names, so the figures show boxes for some"
# Where a command has no flag of an option's own name, this one sets it.
_SET_BY = {"n_draws": "bootstrap", "n": "n_lambdas", "minimum": "min_lambda", "family": "models"}


def for_command_line(message: str, command: str = "fit") -> str:
    """An error or a note in the words of a command, ready to be typed into a shell."""
    flags = flags_of(command)

    def worded(part: str | Option | Phrase) -> str:
        if isinstance(part, Option):
            return _typed(part, flags)
        return part.command_line if isinstance(part, Phrase) else part

    return "".join(map(worded, message.parts)) if isinstance(message, Message) else message


def _typed(option: Option, flags: Mapping[str, Action]) -> str:
    """The flag that sets an option, or plain words where the command has none."""
    name, negation, value = flag(option.name), flag(f"no_{option.name}"), option.value
    if negation in flags and value is False:
        return negation
    if name not in flags:
        name = flag(_SET_BY.get(option.name, option.name))
    if name not in flags and option.name == "family":  # that of the saved model
        name, flags = "--family", flags_of("fit")
    if name not in flags or (value is True and flags[name].choices):
        if negation in flags:
            return negation if value is ... else f"no {negation}"
        return f"the option {option.name!r} of the Python library"
    if value is ... or value is True or value == [...]:
        return name
    if value is None or value is False:
        return f"{name} none" if "none" in (flags[name].choices or ()) else f"no {name}"
    words = _words(value)
    if words == ["--"]:  # argparse drops this word, even after an equals sign
        return f"{name}='--,'"
    if any(word.startswith("-") and not word[1:].isdigit() for word in words):
        return f"{name}={shlex.quote(','.join(words))}"  # alone, it would be taken for a flag
    return shlex.join([name, *words])


def _words(value: object) -> list[str]:
    """A value as its flag takes it: ``NAME=A,B`` for an entry, and ``A+B`` for a merged level."""

    def joined(entry: object, mark: str) -> str:
        return mark.join(map(str, entry)) if isinstance(entry, list | tuple) else str(entry)

    if isinstance(value, Mapping):
        return [f"{name}={joined(entry, ',')}" for name, entry in value.items()]
    return [joined(entry, "+") for entry in (value if isinstance(value, list | tuple) else [value])]


@contextmanager
def plain_warnings(command: str) -> Iterator[None]:
    """Print each warning once, without its source line. matplotlib gives one for every letter."""
    with warnings.catch_warnings(record=True) as caught:
        yield
    causes = (next(iter(getattr(warning.message, "args", ())), "") for warning in caught)
    texts = (str(for_command_line(cause, command)) for cause in causes)
    for text in dict.fromkeys(_NO_FONT if text.startswith("Glyph ") else text for text in texts):
        print(f"btlasso: warning: {text}", file=sys.stderr)
