"""Fair comparison of forecasters on shared splits, and stacks of them."""

from .comparing import compare
from .odds import Odds, OddsFit
from .scoreboard import Scoreboard
from .splits import Folds, Rolling
from .stack import Stack, StackFit

__all__ = ["Folds", "Odds", "OddsFit", "Rolling", "Scoreboard", "Stack", "StackFit", "compare"]
