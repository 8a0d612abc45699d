"""Tables shaped like those of real results, with lines that fuse as λ grows."""

import numpy as np
import pandas as pd

LAMBDAS = (*np.geomspace(80, 0.1, 11), 0.0)


def team_names(count):
    return [f"Team {number:03}" for number in range(count)]


def path_table(items, terms=("Ability", "Distance"), lambdas=LAMBDAS):
    rng = np.random.default_rng(0)
    rows = []
    for scale, term in enumerate(terms, 1):
        free = rng.normal(size=len(items))
        for lam in lambdas:
            shrunk = scale * np.sign(free) * np.maximum(abs(free) - np.log1p(lam) / 2, 0)
            rows += [(lam, term, item, value) for item, value in zip(items, shrunk, strict=True)]
    rows += [(lam, "Home", "", 0.3) for lam in lambdas]
    rows += [(lam, "Threshold", "1", -1.0) for lam in lambdas]
    table = pd.DataFrame(rows, columns=["lam", "term", "item", "estimate"])
    return table.assign(per_unit=table["estimate"] / 10, group=0)


def interval_table(items, terms=("Ability", "Distance")):
    table = path_table(items, terms, [0.0])
    return table.assign(lower=table["estimate"] - 0.5, upper=table["estimate"] + 0.25)


def rank_table(items):
    rank = np.arange(len(items), 0, -1)
    lower, upper = np.maximum(rank - 2, 1), np.minimum(rank + 1, len(items))
    return pd.DataFrame({"item": items, "rank": rank, "lower": lower, "upper": upper})
