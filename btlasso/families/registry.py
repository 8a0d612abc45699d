"""From a family's name to the family: "dixon_coles" is `DixonColes` in ``dixon_coles.py``."""

from functools import cache
from importlib import import_module
from typing import Any, get_args

from ..choices import GoalName, Link, PairedName
from ..errors import check_choice
from .goals import GoalFamily
from .paired import PairedFamily


def _named(name: str) -> Any:
    return getattr(import_module(f".{name}", __package__), name.title().replace("_", ""))


@cache
def paired_family(name: PairedName, n_levels: int, link: Link = "logit") -> PairedFamily:
    """The family of that name, for data whose outcome has `n_levels` levels."""
    check_choice("family", name, get_args(PairedName))
    check_choice("link", link, get_args(Link))
    return _named(name)(n_levels, link)


@cache
def goal_family(name: GoalName, inflate_draws: bool = False) -> GoalFamily:
    """The family of that name. With `inflate_draws`, it is the bivariate one with extra draws."""
    check_choice("family", name, get_args(GoalName))
    return _named("inflated" if inflate_draws else name)()
