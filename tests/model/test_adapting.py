"""The signs of an adaptive schedule, against their definitions written out with pandas."""

import numpy as np
import pandas as pd
import pytest

from btlasso.data.slots import Slots
from btlasso.design.adapting import signs_of_adapting


def plain_signs(slots, step, count, lead):
    slot, row = np.nonzero(slots.present)
    net = count[row] * lead[row] * (1 - 2 * (slot % 2))
    entries = {"item": slots.item[slot, row], "step": step[row], "games": count[row], "net": net}
    visits = pd.DataFrame(entries).groupby(["item", "step"]).sum()
    so_far, total = visits.groupby("item").cumsum(), visits.groupby("item").transform("sum")
    one, other, row = slots.meetings()

    def likeness(totals):
        record = totals["net"] / np.sqrt(totals["games"].clip(1))
        a, b = (record[list(zip(side, step[row], strict=True))] for side in (one, other))
        covariance = np.cov([*a, *b], [*b, *a], aweights=np.tile(count[row], 2))
        return covariance[0, 1] / covariance[0, 0]

    steps, games = visits.reset_index().groupby("item")["step"], visits["games"].to_numpy()
    nearest = np.fmin(np.fmin(steps.diff(), -steps.diff(-1)), step.max()).to_numpy()
    closeness = pd.Series(-np.log1p(nearest) * (games <= 1), visits.index)
    closeness -= (closeness * games).groupby("item").transform("sum") / total["games"]
    elimination = visits["net"] @ closeness / np.sqrt(games.sum() * (games @ closeness**2))
    return likeness(so_far - visits) - likeness(total - so_far), elimination


@pytest.mark.parametrize("n_slots", [2, 4])
@pytest.mark.parametrize("n_steps", [5, 400, 10**6])
def test_the_signs_follow_their_definitions(n_slots, n_steps):
    rng = np.random.default_rng(0)
    item = np.array([rng.permutation(30)[:n_slots] for _ in range(200)]).T
    item[-1, :50] = item[1, :50]  # in line-ups, an empty slot
    rows = rng.integers(n_steps, size=200), rng.choice([1.0, 1, 3], 200), rng.integers(-1, 2, 200)
    slots = Slots(item)
    assert signs_of_adapting(slots, *rows, 31) == pytest.approx(plain_signs(slots, *rows))
