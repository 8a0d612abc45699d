"""How often the intervals of a large fit cover, where judges and prompts have tastes of their own.

    python -m benchmarks.large_groups

Each design has 2,000 items, past the size of the exact sandwich. The link is the probit, under
which tastes shrink the average judge's abilities by a known factor.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

import btlasso as bt

N_ITEMS, SEEDS, BATCH = 2000, range(1000, 1010), 20


class Design(NamedTuple):
    rows_per_item: int
    n_judges: int = 0  # or as many as the batches need
    taste: float = 0.5  # the deviation of a judge's view of an item
    judges_per_item: int = 0  # if each judge sees only a batch of the items
    skew: float = 0.0  # judge k has a share in proportion to k^−skew
    n_prompts: int = 0
    slope: float = 0.0  # the deviation of the judges' effects of a covariate


DESIGNS = {
    "50 judges without tastes": Design(10, 50, taste=0.0),
    "four judges": Design(40, 4),
    "unequal judges": Design(40, 200, skew=1.2),
    "three judges an item": Design(30, judges_per_item=3),
    "judges and 15 prompts": Design(40, 100, n_prompts=15),
    "judges' own slopes": Design(20, 30, taste=0.0, slope=0.15),
}


def pairs_and_judges(design, n_items, rng):
    n_rows = design.rows_per_item * n_items
    if design.judges_per_item:
        rounds = [rng.permutation(n_items) for _ in range(design.judges_per_item)]
        batches = np.reshape(rounds, (-1, BATCH))
        judge, seat = rng.integers(len(batches), size=n_rows), rng.integers(BATCH, size=n_rows)
        other = (seat + rng.integers(1, BATCH, n_rows)) % BATCH
        return batches[judge, seat], batches[judge, other], judge
    first = rng.permutation(np.arange(n_rows) % n_items)
    second = (first + rng.integers(1, n_items, n_rows)) % n_items
    share = np.arange(1.0, design.n_judges + 1) ** -design.skew
    return first, second, rng.choice(design.n_judges, n_rows, p=share / share.sum())


def simulate(name, n_items, seed):
    """A model, its data, and the abilities that its intervals should cover."""
    design, rng = DESIGNS[name], np.random.default_rng(seed)
    first, second, judge = pairs_and_judges(design, n_items, rng)
    groups, ability = {"judge": judge}, rng.normal(0, 0.6, n_items)
    if design.n_prompts:
        groups["prompt"] = rng.integers(design.n_prompts, size=len(judge))
    lead = ability[first] - ability[second] + rng.standard_normal(len(judge))
    for group in groups.values():
        taste = rng.normal(0, design.taste, (group.max() + 1, n_items))
        lead += taste[group, first] - taste[group, second]
    length = rng.standard_normal(n_items)[[first, second]] + rng.normal(0, 0.3, (2, len(judge)))
    lead += (length[0] - length[1]) * rng.normal(0, design.slope, judge.max() + 1)[judge]
    table = {"first": first, "second": second, "outcome": 1 * (lead < 0), **groups}
    data = bt.Comparisons.from_matches(
        pd.DataFrame(table).assign(one=length[0], other=length[1]),
        outcome="outcome",
        levels=[0, 1],
        subject=list(groups),
        covariates={"Length": ("one", "other")},
        allow_repeats=True,
    )
    terms = [bt.Abilities(pool=True), *([bt.GlobalEffect("Length")] if design.slope else [])]
    noise = 1 + 2 * len(groups) * design.taste**2 + 2 * design.slope**2
    return bt.Model(*terms, link="probit"), data, (ability - ability.mean()) / noise**0.5


def coverage(name, n_items, seed):
    """The share of the abilities' intervals that cover, and their mean width."""
    model, data, ability = simulate(name, n_items, seed)
    table = model.fit(data).tidy().query("term == 'Ability'")
    true = ability[table["item"].astype(int)]
    covers = (table["lower"] < true) & (true < table["upper"])
    return covers.mean(), (table["upper"] - table["lower"]).mean()


if __name__ == "__main__":
    for name in DESIGNS:
        covered, width = np.mean([coverage(name, N_ITEMS, seed) for seed in SEEDS], axis=0)
        print(f"{name}: {covered:.1%} cover, at a mean width of {width:.2f}", flush=True)
