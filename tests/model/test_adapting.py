"""The signs of an adaptive schedule, against their definitions written out with pandas."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import btlasso as bt
from btlasso.data.slots import Slots
from btlasso.design.adapting import signs_of_adapting
from btlasso.design.contests import Rivals, in_stages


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


def heats(seed, by_points):
    """Twelve rounds of heats of five, of neighbours in the standings or drawn by lot."""
    rng, points, rounds = np.random.default_rng(seed), np.zeros(100), []
    ability = rng.standard_normal(100)
    for _ in range(12):
        field = np.argsort(points * by_points + rng.random(100)).reshape(20, 5)
        field = rng.permuted(rng.permutation(field), axis=1)
        place = (-ability[field] - rng.gumbel(size=field.shape)).argsort(axis=1).argsort(axis=1)
        points[field] -= place
        rounds.append(pd.DataFrame({"item": field.ravel(), "place": 1 + place.ravel()}))
    return bt.Comparisons.from_rankings(pd.concat(rounds).assign(contest=np.arange(1200) // 5))


def test_heats_by_the_standings_are_found_to_be_adaptive():
    model = bt.Model(bt.Abilities())
    assert model.fit(heats(0, by_points=True)).info.schedule.adaptivity > 0.8
    assert model.fit(heats(0, by_points=False)).info.schedule.adaptivity == 0


def test_rivals_are_all_pairs_and_their_neighbours_owe_nothing_to_the_places():
    data = heats(0, by_points=False)
    contests, item = data.contests, data.first
    rivals = Rivals.of(contests, in_stages(contests, item), item)
    expected = {
        pair for start in range(0, 1200, 5) for pair in combinations(range(start, start + 5), 2)
    }
    assert sorted(map(tuple, np.sort(rivals.pairs.T).tolist())) == sorted(expected)
    assert (np.bincount(rivals.neighbours.ravel()) == 2).all()
    gaps = np.abs(np.subtract(*contests.place[rivals.neighbours])).astype(int)
    assert np.bincount(gaps)[1:] / len(gaps) == pytest.approx([0.4, 0.3, 0.2, 0.1], abs=0.03)
