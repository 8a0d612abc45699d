"""From a family's name to the family: "dixon_coles" is `DixonColes` in ``dixon_coles.py``."""

from functools import cache
from importlib import import_module
from typing import Any, get_args

from ..choices import GoalName, Link, PairedName
from ..errors import ModelError, Option, check_choice
from .goals import GoalFamily
from .paired import PairedFamily


def _named(name: str) -> Any:
    return getattr(import_module(f".{name}", __package__), name.title().replace("_", ""))


@cache
def paired_family(name: str, n_levels: int, link: Link = "logit") -> PairedFamily:
    """The family of that name, for data whose outcome has `n_levels` levels."""
    check_choice("family", name, get_args(PairedName))
    check_choice("link", link, get_args(Link))
    return _named(name)(n_levels, link)


@cache
def goal_family(name: str, inflate_draws: bool = False) -> GoalFamily:
    """The family of that name. With `inflate_draws`, "bivariate" has extra draws mixed in."""
    check_choice("family", name, get_args(GoalName))
    if inflate_draws and name != "bivariate":
        raise ModelError(Option("inflate_draws", True), " needs ", Option("family", "bivariate"))
    return _named("inflated" if inflate_draws else name)()
