"""The two signs that earlier results chose the opponents, from a pass over the rows each way.

An item's comparisons at one time are a *visit*. Its *record* is its net wins over the root of its
games.
"""

import math
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..compiling import inner, kernel
from ..data.slots import Slots

# What is kept of an item. The totals are over its finished visits. A visit's *closeness* is minus
# the log of the steps to the nearest other, and 0 if it has several games itself.
_TOTALS = ["games", "net", "closeness", "squares", "products"]
_KEPT = np.dtype(
    [(name, float) for name in (*_TOTALS, "record", "visit_games", "visit_net")]
    + [("step", np.int64), ("gap", np.int64)]
)
_SHORT_GAP = 4096  # below this, the closeness is looked up


def signs_of_adapting(
    slots: Slots, step: Ints, count: Floats, lead: Ints, n_items: int
) -> tuple[float, float]:
    """The signs of matching and of elimination. `lead` is the sign of the first side's result.

    The first is how much more alike the opponents' records are before they meet than afterwards.
    The second is the correlation, within an item, between winning and having a visit close by.
    """
    if (step[1:] < step[:-1]).any():
        order = np.argsort(step)
        slots, step, count, lead = slots.take(order), step[order], count[order], lead[order]
    item = np.where(slots.present, slots.item, -1) if slots.are_lineups else slots.item
    rows = np.ascontiguousarray(item, np.int32), np.asarray(step, np.int64)
    results = lead.astype(np.int8), np.require(count, float, ["C", "W"])
    closeness = -np.log1p(np.arange(_SHORT_GAP, dtype=float))
    kept = np.zeros((2, n_items), _KEPT)
    kept["step"] = -1
    after = _likeness(*rows, *results, closeness[:0], -1, kept[0])
    before = _likeness(*rows, *results, closeness, 1, kept[1])
    played = kept[1, kept["games"][1] > 0]
    games, net, total, squares, products = (played[name] for name in _TOTALS)
    # A result varies by at most 1, which stands in for its deviation.
    spread = np.sqrt(games.sum() * max(np.sum(squares - total**2 / games), 0) + 1e-9)
    return before - after, float(np.sum(products - total * net / games) / spread)


@inner
def _play(item: Any, step: int, longest: int, games: float, net: float, closeness: Floats) -> Any:
    """Enter some games at a step, and return the item's record from before that visit.

    A new step first adds the last visit to the totals. With an empty table, `closeness` is skipped.
    """
    if item["step"] != step:
        gap = longest if item["step"] < 0 else abs(step - item["step"])
        if item["visit_games"] <= 1 and len(closeness):
            nearest = np.uint64(min(gap, item["gap"]))
            own = closeness[nearest] if nearest < _SHORT_GAP else -math.log1p(nearest)
            item["closeness"] += item["visit_games"] * own
            item["squares"] += item["visit_games"] * own * own
            item["products"] += item["visit_net"] * own
        item["games"] += item["visit_games"]
        item["net"] += item["visit_net"]
        item["record"] = item["net"] / math.sqrt(max(item["games"], 1.0))
        item["step"], item["gap"], item["visit_games"], item["visit_net"] = step, gap, 0.0, 0.0
    item["visit_games"] += games
    item["visit_net"] += net
    return item["record"]


@kernel
def _likeness(
    items: Ints, step: Ints, lead: Ints, count: Floats, closeness: Floats, direction: int, kept: Any
) -> float:
    """The correlation of the opponents' records so far, going forwards or backwards in time."""
    longest, n_rows = int(step[-1]), len(step)
    weight, total, squares, products = 0.0, 0.0, 0.0, 0.0
    for at in range(n_rows):
        row = np.uint64(at if direction > 0 else n_rows - 1 - at)
        now, games, net = step[row], count[row], count[row] * lead[row]
        # The number, the sum and the squares of the records of the first side, and of the second.
        n_one, one, of_one, n_other, other, of_other = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
        for slot in range(0, len(items), 2):
            first, second = items[slot, row], items[slot + 1, row]
            if first >= 0:
                record = _play(kept[np.uint64(first)], now, longest, games, net, closeness)
                n_one, one, of_one = n_one + 1, one + record, of_one + record**2
            if second >= 0:
                record = _play(kept[np.uint64(second)], now, longest, games, -net, closeness)
                n_other, other, of_other = n_other + 1, other + record, of_other + record**2
        weight += games * 2 * n_one * n_other
        total += games * (n_other * one + n_one * other)
        squares += games * (n_other * of_one + n_one * of_other)
        products += games * 2 * one * other
    for item in range(len(kept)):  # a step far beyond the end finishes the last visits
        _play(kept[item], 2 * longest + 1, longest, 0.0, 0.0, closeness)
    of_mean = total * total / weight
    return (products - of_mean) / (squares - of_mean + 1e-9)
