"""The columns by which the files of football-data.co.uk and of Chatbot Arena are known."""

from collections.abc import Sequence
from typing import Any

from .names import name_keys

ARENA_MODELS = ("model_a", "model_b")
ARENA_COUNTS = ("winner_model_a", "winner_model_b", "winner_tie", "winner_both_bad")
ARENA_COLUMNS = (*ARENA_MODELS, "winner", *ARENA_COUNTS)
TEAMS = (("HomeTeam", "AwayTeam"), ("Home Team", "Away Team"), ("Home", "Away"), ("HT", "AT"))
GOALS = (("FTHG", "FTAG"), ("HG", "AG"))


def publisher(header: Sequence[Any]) -> str | None:
    """Whose columns these are: "football-data", "arena" or None."""
    keys = set(name_keys(header))

    def has_any(*choices: Sequence[str]) -> bool:
        return any(keys.issuperset(name_keys(names)) for names in choices)

    if has_any(*TEAMS) and has_any(*GOALS):
        return "football-data"
    return "arena" if has_any(ARENA_MODELS) and has_any(["winner"], ARENA_COUNTS[:2]) else None
