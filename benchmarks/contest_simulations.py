"""Rankings and choices with a known truth: the coverage of intervals, and the tiers that are found.

Run: python -m benchmarks.contest_simulations [coverage] [tiers]
"""

from functools import cache, partial

import numpy as np
import pandas as pd

import btlasso as bt

from . import simulations as sim


def ranked(rng, ability, fields, taste=0.0, n_each=1):
    """A row for each entrant of the fields. A subject has `n_each` contests, and a `taste`."""
    contest = np.arange(len(fields)).repeat([len(field) for field in fields])
    item, subject = np.concatenate(fields), contest // n_each
    strength = ability[contest, item] if ability.ndim > 1 else ability[item]
    if taste:
        strength = strength + rng.normal(0, taste, (subject[-1] + 1, item.max() + 1))[subject, item]
    table = pd.DataFrame({"contest": contest, "item": item, "subject": subject})
    utility = pd.Series(strength + rng.gumbel(size=len(item)))
    return table.assign(place=utility.groupby(contest).rank(ascending=False))


def random_fields(rng, n_items, n_contests, size):
    return [rng.choice(n_items, size, replace=False) for _ in range(n_contests)]


def rankings(rng, n_items, n_contests, size, places=lambda place: place):
    ability = rng.standard_normal(n_items)
    table = ranked(rng, ability, random_fields(rng, n_items, n_contests, size))
    return bt.Comparisons.from_rankings(table.assign(place=places(table["place"]))), ability


def choices(rng, n_items, n_contests, size):
    ability = rng.standard_normal(n_items)
    table = ranked(rng, ability, random_fields(rng, n_items, n_contests, size))
    return bt.Comparisons.from_choices(table.assign(chosen=table["place"] == 1)), ability


def best_worst(rng, n_items, n_contests, size):
    ability = rng.standard_normal(n_items)
    table = ranked(rng, ability, random_fields(rng, n_items, n_contests, size))
    weakness = (rng.gumbel(size=len(table)) - ability[table["item"]]) - 1e9 * (table["place"] == 1)
    is_worst = weakness == weakness.groupby(table["contest"]).transform("max")
    table = table.assign(chosen=table["place"] == 1, worst=is_worst)
    return bt.Comparisons.from_choices(table, worst="worst"), ability


def season(rng, n_regulars=20, n_races=30, n_guests=1):
    """Regulars who start in every race, beside guests who start once."""
    ability = rng.standard_normal(n_regulars + n_races * n_guests)
    guests = n_regulars + np.arange(n_races * n_guests).reshape(n_races, -1)
    fields = [np.append(np.arange(n_regulars), own) for own in guests]
    return bt.Comparisons.from_rankings(ranked(rng, ability, fields)), ability


def classes(rng):
    """Four classes of 20, 1.2 apart, with 20 races of eight each, and six open races."""
    ability = 1.2 * np.arange(4).repeat(20) + rng.normal(0, 0.4, 80)
    fields = [20 * k + field for k in range(4) for field in random_fields(rng, 20, 20, 8)]
    fields += random_fields(rng, 80, 6, 8)
    fields = [fields[at] for at in rng.permutation(len(fields))]
    return bt.Comparisons.from_rankings(ranked(rng, ability, fields)), ability


def answers(rng, n_subjects):
    fields = list(rng.random((8 * n_subjects, 10)).argsort(axis=1)[:, :4])
    table = ranked(rng, np.linspace(-1, 1, 10), fields, taste=1.0, n_each=8)
    return bt.Comparisons.from_rankings(table, subject="subject")


@cache
def of_all_subjects():
    """What a survey of subjects with their own tastes tends to, as a huge one shows."""
    fit = bt.Model(bt.Abilities()).fit(answers(np.random.default_rng(0), 20_000))
    return fit.ranking().sort_values("item")["strength"].to_numpy()


def survey(rng):
    return answers(rng, 60), of_all_subjects()


def drifting(rng):
    """Forty random walks over 150 races of ten."""
    ability = rng.standard_normal(40) + rng.normal(0, 0.06, (150, 40)).cumsum(axis=0)
    table = ranked(rng, ability, random_fields(rng, 40, 150, 10))
    return bt.Comparisons.from_rankings(table.assign(day=table["contest"]), time="day"), ability[-1]


def with_ties(place):
    return np.ceil(place / 2)


DESIGNS = {
    "600 rankings of 5 from 12 items": partial(rankings, n_items=12, n_contests=600, size=5),
    "100 rankings of 3 from 100": partial(rankings, n_items=100, n_contests=100, size=3),
    "1,500 rankings of 5 from 1,500": partial(rankings, n_items=1500, n_contests=1500, size=5),
    "The top 3 of 10, from 60": partial(
        rankings, n_items=60, n_contests=100, size=10, places=lambda place: place.clip(upper=4)
    ),
    "Places tied in twos": partial(rankings, n_items=40, n_contests=40, size=12, places=with_ties),
    "Eight places as three tiers": partial(
        rankings, n_items=8, n_contests=100, size=8, places=lambda place: np.ceil(place / 3)
    ),
    "400 choices of 4 from 100": partial(choices, n_items=100, n_contests=400, size=4),
    "150 best-worst tasks of 4 from 40": partial(best_worst, n_items=40, n_contests=150, size=4),
    "20 regulars, and guests with one race": season,
    "Four classes": classes,
    "60 subjects with tastes": survey,
    "Drift": drifting,
}


def coverage(n_runs=100):
    """Of the default ranking's 95% intervals: for all items, and for those with one contest."""
    for name, design in DESIGNS.items():
        model, tables = bt.Model(bt.Abilities(drift=design is drifting)), []
        for seed in range(sim.FIRST_SEED, sim.FIRST_SEED + n_runs // (1 + 9 * ("1,500" in name))):
            data, ability = design(np.random.default_rng(seed))
            table = model.fit(data).ranking()
            truth = pd.Series(ability[table["item"].astype(int)])
            truth -= truth.groupby(table.get("component", 0 * truth)).transform("mean")
            tables.append(table.assign(held=truth.between(table["lower"], table["upper"])))
        table = pd.concat(tables)
        once = table["held"][table["comparisons"] == 1].mean()
        yield {"design": name, "coverage": table["held"].mean(), "with one contest": once}


def tiers(n_runs=100):
    """How often cross-validation finds just the true tiers of 12 items, in 600 rankings of five."""
    for gap in (0.9, 0.0):
        ability, n_exact = np.repeat([0, gap], 6), 0
        for seed in range(sim.FIRST_SEED, sim.FIRST_SEED + n_runs):
            rng = np.random.default_rng(seed)
            data = bt.Comparisons.from_rankings(
                ranked(rng, ability, random_fields(rng, 12, 600, 5))
            )
            table = (
                bt.Model(bt.Abilities(fuse=True)).cv(data, n_jobs=1, progress=False).best.ranking()
            )
            found, truth = table["strength"].to_numpy(), ability[table["item"].astype(int)]
            n_exact += np.array_equal(found == found[:, None], truth == truth[:, None])
        yield {"gap": gap, "exact": n_exact / n_runs}


if __name__ == "__main__":
    sim.run_studies(__doc__, coverage, tiers)
