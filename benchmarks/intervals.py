"""How often 95% intervals hold the truth, and how often the true groups are found.

    python benchmarks/intervals.py

All data is simulated from seeds 0, 1, 2, and so on. It takes about 13 minutes of processor time.
"""

from itertools import combinations, permutations

import numpy as np
import pandas as pd
from scipy import stats

import btlasso as bt

THRESHOLDS = np.array([-1.5, -0.5, 0.5, 1.5])
STATISTICS = list(bt.datasets.simulate_league()[0].covariates)
MODEL_1 = bt.Model(
    bt.Order(per_item=True, name="Home"), bt.Abilities(), bt.ItemEffect(*STATISTICS, center="item")
)
BASIC = bt.Model(bt.Order(), bt.Abilities())
SURVEY = bt.Model(bt.Abilities(), bt.SubjectEffect("x"), scale=False)


def answers(first, second, eta, noise, subject=None, **covariates):
    """Five levels from standard normal noise, so that each answer alone follows the model."""
    outcome = np.searchsorted(THRESHOLDS, stats.logistic.ppf(stats.norm.cdf(noise)) - eta)
    table = {"first": first, "second": second, "outcome": outcome, "who": subject, **covariates}
    return bt.Comparisons.from_matches(
        pd.DataFrame(table),
        outcome="outcome",
        levels=range(5),
        covariates=list(covariates),
        subject=None if subject is None else "who",
    )


def truth_of(**effects):
    rows = [(term, str(i), value) for term in effects for i, value in enumerate(effects[term])]
    return pd.DataFrame(rows, columns=["term", "item", "estimate"])


def league(seed):
    """18 teams that play each other at home and away."""
    first, second = np.array(list(permutations(range(18), 2))).T
    ability = np.linspace(-1, 1, 18)
    noise = np.random.default_rng(seed).standard_normal(len(first))
    data = answers(first, second, 0.3 + ability[first] - ability[second], noise)
    return data, truth_of(Ability=ability)


def survey(seed, name_subjects=True):
    """200 subjects who compare all pairs of 5 items. Half of the noise is their own taste."""
    rng = np.random.default_rng(seed)
    first, second = np.tile(np.array(list(combinations(range(5), 2))).T, 200)
    who = np.arange(200).repeat(10)
    ability, effect = np.linspace(-0.8, 0.8, 5), np.array([0.6, 0.6, -0.4, -0.4, -0.4])
    x, taste = stats.zscore(rng.standard_normal(200))[who], rng.standard_normal((200, 5))
    eta = ability[first] - ability[second] + x * (effect[first] - effect[second])
    noise = (taste[who, first] - taste[who, second]) / 2 + rng.normal(0, 0.5**0.5, len(who))
    data = answers(first, second, eta, noise, who if name_subjects else None, x=x)
    return data, truth_of(Ability=ability, x=effect)


def season(seed, n_rounds=2):
    data, truth = bt.datasets.simulate_league(seed=seed, n_rounds=n_rounds)
    return data, truth[truth["term"] != "Threshold"]


def wald(model, data):
    table = model.fit(data, lam=0).tidy()
    margin = stats.norm.ppf(0.975) * table["std_error"]
    return table.assign(lower=table["estimate"] - margin, upper=table["estimate"] + margin)


def unpenalised_bootstrap(model, data):
    return model.fit(data, lam=0).bootstrap(200, progress=False).tidy()


def tuned_bootstrap(model, data):
    cv = model.cv(data, bt.Grid(15), folds=5, progress=False)
    return cv.bootstrap(200, progress=False).tidy()


def beside(truth, table):
    return truth[["term", "item", "estimate"]].merge(
        table, on=["term", "item"], suffixes=("_true", "")
    )


def coverage(title, simulate, model, intervals, n_runs):
    """Print the share of intervals that hold the truth, for zero and other effects apart."""
    runs = []
    for seed in range(n_runs):
        data, truth = simulate(seed)
        table = beside(truth, intervals(model, data))
        held = table["estimate_true"].between(table["lower"], table["upper"])
        runs.append(held.groupby(table["term"].map(kinds(truth))).mean())
    for kind, shares in pd.DataFrame(runs).items():
        error = 100 * shares.sem()
        print(f"| {title} | {kind} | {n_runs:,} | {shares.mean():.1%} ± {error:.1f} |", flush=True)


def kinds(truth):
    """What each term truly is."""

    def kind(values):
        if values.name == "Ability":
            return "abilities"
        return "two groups" if values.nunique() > 1 else "global" if values.any() else "no effect"

    return truth.groupby("term")["estimate"].apply(kind)


def recovery(title, simulate, model, n_runs):
    """Print how often a term's groups, and which of them is zero, are exactly the true ones."""
    found = []
    for seed in range(n_runs):
        data, truth = simulate(seed)
        lowest, within = (model.cv(data, rule=rule, progress=False) for rule in ("min", "1se"))
        fits = {"min": lowest.best, "1se": within.best, "BIC": lowest.path.select("bic")}
        kind = kinds(truth)
        for rule, fit in fits.items():
            for term, rows in beside(truth, fit.tidy()).groupby("term"):
                ours, true = (np.append(rows[name], 0) for name in ("estimate", "estimate_true"))
                same = (ours[:, None] == ours) == (true[:, None] == true)
                found.append((kind[term], rule, same.all()))
    table = pd.DataFrame(found, columns=["kind", "rule", "exact"]).query("kind != 'abilities'")
    for kind, shares in table.pivot_table("exact", "kind", "rule")[list(fits)].iterrows():
        print(f"| {title} | {kind} | {' | '.join(f'{s:.0%}' for s in shares)} |", flush=True)


if __name__ == "__main__":
    print("| Intervals and data | Term | Runs | Coverage |\n| --- | --- | --- | --- |")
    coverage("Wald, league", league, BASIC, wald, 1000)
    coverage("Wald, survey", survey, SURVEY, wald, 1000)
    coverage("Wald, survey without `subject=`", lambda s: survey(s, False), SURVEY, wald, 1000)
    coverage("Bootstrap at λ = 0, league", league, BASIC, unpenalised_bootstrap, 200)
    coverage("Bootstrap at λ = 0, survey", survey, SURVEY, unpenalised_bootstrap, 200)
    coverage("`cv.bootstrap`, survey", survey, SURVEY, tuned_bootstrap, 100)
    coverage("`cv.bootstrap`, season", season, MODEL_1, tuned_bootstrap, 40)
    print("\n| Data | Term | `min` | `1se` | BIC |\n| --- | --- | --- | --- | --- |")
    recovery("Survey", survey, SURVEY, 100)
    recovery("One season", season, MODEL_1, 100)
    recovery("Five seasons", lambda seed: season(seed, 10), MODEL_1, 100)
