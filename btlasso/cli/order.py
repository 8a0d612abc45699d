"""Whether a model gets an effect of coming first, where the user did not say."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.linalg import lsqr

from ..data import Comparisons
from ..data.usable import check_order, order_obstacle
from .flags import Flags, UsageError


def choose_order(flags: Flags, data: Comparisons) -> tuple[str, list[str]]:
    """The value of ``--order``, and a note if ordered data cannot show its effect."""
    if flags.given("order_effect") and (obstacle := order_obstacle(data)):
        raise UsageError(f"leave out --order-effect, because {obstacle}")
    if flags.order or not data.ordered:
        return flags.order or "none", []
    cause = order_obstacle(data)
    has_abilities = flags.abilities != "none" and data.schema.has_names
    if not cause and has_abilities and _abilities_explain_order(data):
        cause = "the abilities would hide it, as when one item always comes first"
    if cause:
        return "none", [f"The model has no effect of coming first, because {cause}."]
    return "global", []


def with_order(data: Comparisons, order: str) -> Comparisons:
    """The data for a goal model, which has a home effect exactly if its data is ordered."""
    if order != "none":
        check_order(data, "Home")
        return data
    return replace(data, ordered=False, schema=replace(data.schema, ordered=False))


def _abilities_explain_order(data: Comparisons) -> bool:
    """Whether some abilities differ by exactly 1 in every row, and by 0 at neutral venues."""
    played = data.complete()
    advantage = np.ones(len(data), int) if data.neutral is None else 1 - data.neutral
    if not advantage[played].any():
        return False
    if data.contests:  # each entrant faces the first row of its contest
        advantage = advantage - advantage[data.contests.leading][data.contests.contest]
    first, second = (slots := data.slots.linked()).lineups()
    keys = (first.astype(np.int64) * (second.max() + 1) + second) * 3 + advantage
    distinct = np.flatnonzero(played)[~pd.Index(keys[played]).duplicated()]
    slots, advantage = slots.take(distinct), 1.0 * advantage[distinct]
    signs = (1.0 - 2 * np.array(slots.side))[:, None] * slots.present
    rows = np.indices(signs.shape)[1].ravel()
    differences = coo_array((signs.ravel(), (rows, slots.item.ravel()))).tocsr()
    residual = lsqr(differences, advantage, atol=1e-10, btol=1e-10)[3]
    return bool(residual < 1e-4)
