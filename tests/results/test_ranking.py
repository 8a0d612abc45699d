"""Leaderboards: scales, categories, tiers, and rank intervals that hold for all items at once."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

import btlasso as bt
from benchmarks.ranks import contests, rank_intervals
from btlasso.inference import ranks

PLAIN = bt.Model(bt.Abilities())


def duel(wins, losses):
    frame = {"first": ["A"], "second": ["B"], "wins": [wins], "losses": [losses]}
    return bt.Comparisons.from_counts(frame, counts=["wins", "losses"])


@pytest.mark.parametrize("link", ["logit", "probit"])
def test_one_jod_is_a_preference_of_three_to_one(link):
    fit = bt.Model(bt.Abilities(), link=link).fit(duel(750, 250))
    assert fit.ranking(scale="jod")["strength"].tolist() == approx([0.5, -0.5], 1e-5)
    assert np.ptp(fit.ranking(scale="elo")["strength"]) == approx(400 * np.log10(3), 1e-5)


def test_400_elo_points_are_odds_of_ten_to_one():
    table = PLAIN.fit(duel(1000, 100)).ranking(scale="elo")
    error = 200 / np.log(10) * np.sqrt(1 / 1000 + 1 / 100)
    best = table.loc[0, ["strength", "std_error", "lower", "upper", "comparisons"]].tolist()
    assert best == approx([1200, error, 1200 - 1.96 * error, 1200 + 1.96 * error, 1100], 1e-5)


@pytest.mark.parametrize("options", [{}, {"link": "probit"}, {"family": "davidson"}])
@pytest.mark.parametrize("counts", [(150, 800, 50), (600, 390, 10), (100, 700, 100)])
def test_elo_follows_the_expected_score_when_there_are_draws(options, counts):
    wins, draws, losses = counts
    frame = {"first": ["New"], "second": ["Old"], "w": wins, "d": draws, "l": losses}
    data = bt.Comparisons.from_counts(frame, counts=["w", "d", "l"])
    table = bt.Model(bt.Abilities(pool=False), **options).fit(data).ranking(scale="elo")
    expected = 400 * np.log10((wins + draws / 2) / (losses + draws / 2))
    assert np.ptp(table["strength"]) == approx(expected, abs=0.01)


def test_a_scale_that_means_nothing_is_refused():
    season, _ = bt.datasets.simulate_league(6)
    with pytest.raises(bt.ModelError, match="log ratios of goals"):
        bt.GoalModel().fit(season).ranking(scale="elo")
    with pytest.raises(bt.ModelError, match="'elo'"):
        PLAIN.fit(season).ranking(scale="glicko")


def test_the_arena_has_the_ratings_of_arena_rank(real_data):
    # BradleyTerry(129).compute_ratings_and_cis(PairDataset.from_pandas(votes, reweighted=False))
    expected = {"chatgpt-4o-latest": 1203.95, "starling-lm-7b-beta": 1007.38, "llama-13b": 687.67}
    data = bt.Comparisons.from_arena(real_data / "llm-votes" / "chatbotarena_20240814.json")
    table = bt.Model(bt.Abilities(pool=False), family="binary").fit(data).ranking(scale="elo")
    found = table.set_index("item").loc[list(expected), "strength"]
    assert found.to_dict() == approx(expected, abs=0.1)


@pytest.mark.parametrize("setting", ["10 items, almost equal", "8 items, 15 judges who disagree"])
def test_rank_intervals_hold_all_true_ranks(setting):
    assert rank_intervals(setting, range(120))["all hold"] >= 0.94


def test_rank_intervals_are_narrower_than_bonferronis():
    result = rank_intervals("10 items, well apart", range(30))
    assert result["width"] < 0.97 * result["Bonferroni's"] and result["all hold"] >= 0.94


@pytest.mark.parametrize(("factor", "upper"), [(0.97, 12), (1.03, 1)])
def test_equal_errors_give_tukeys_bound(factor, upper):
    mean = np.append(factor * stats.studentized_range.ppf(0.95, 12, np.inf), np.zeros(11))
    assert ranks.from_pairs(mean, np.eye(12), np.zeros(12, int), 0.95).upper[0] == upper


@pytest.mark.parametrize("spread", [1, 4, 30])
def test_many_items_with_few_degrees_of_freedom_give_holms_t_tests(spread):
    rng, n = np.random.default_rng(0), 320
    mean = -np.sort(rng.normal(0, spread, n))
    variance, dof = rng.uniform(0.05, 0.5, n), rng.uniform(4, 200, n)
    of_pair = np.add.outer(variance, variance)
    pairs_dof = of_pair / np.add.outer(variance / dof, variance / dof)
    p = stats.t.sf(np.subtract.outer(mean, mean) / np.sqrt(of_pair), pairs_dof)
    ordered = np.sort(p[~np.eye(n, dtype=bool)])
    is_above = p < ordered[np.argmax(ordered > 0.05 / np.arange(len(ordered), 0, -1))]
    bounds = ranks.from_pairs(mean, np.diag(variance), np.zeros(n, int), 0.95, dof)
    assert is_above.any()
    assert (bounds.lower == 1 + is_above.sum(axis=0)).all()
    assert (bounds.upper == n - is_above.sum(axis=1)).all()


def test_the_coarse_bounds_count_the_intervals_that_do_not_overlap():
    rng, component = np.random.default_rng(0), np.repeat([0, 1, 2], [30, 8, 2])
    mean = np.concatenate([-np.sort(rng.normal(0, 6, n)) for n in (30, 8, 2)])
    error = rng.uniform(0.1, 1, 40)
    margin = error * stats.norm.isf((1 - 0.95 ** (1 / 40)) / 2)
    is_above = ((mean - margin)[:, None] > mean + margin) & (component[:, None] == component)
    coarse = ranks.from_intervals(mean, error**2, component, 0.95)
    assert coarse.lower.tolist() == (1 + is_above.sum(axis=0)).tolist()
    assert coarse.upper.tolist() == (np.bincount(component)[component] - is_above.sum(1)).tolist()
    same_tier = coarse.tier[:, None] == coarse.tier
    is_next = coarse.tier[:, None] == coarse.tier - 1
    opens = np.flatnonzero(np.diff(coarse.tier) == 1) + 1
    assert len(opens) > 3 and (is_above & is_next)[:, opens].any(axis=0).all()
    assert not (is_above & same_tier).any()


def test_tiers_hold_the_items_that_cannot_be_told_apart():
    data = contests(np.random.default_rng(0), np.array([1, 1, 0, 0, 0, -1.0]), 6_000)
    table = PLAIN.fit(data).ranking().sort_values("item")
    assert table["tier"].tolist() == [1, 1, 2, 2, 2, 3]
    assert table["rank_lower"].tolist() == [1, 1, 3, 3, 3, 6]
    assert table["rank_upper"].tolist() == [2, 2, 5, 5, 5, 6]


def test_unconnected_groups_have_their_own_rank_intervals():
    frame = {"first": ["A", "X"], "second": ["B", "Y"], "wins": [90, 6], "losses": [10, 4]}
    table = PLAIN.fit(bt.Comparisons.from_counts(frame, counts=["wins", "losses"])).ranking()
    found = table[["tier", "rank_lower", "rank_upper"]].to_numpy().tolist()
    assert found == [[1, 1, 1], [2, 2, 2], [1, 1, 2], [1, 1, 2]]


TOPICS = pd.DataFrame(
    [("A", "B", "code", 80, 20), ("B", "C", "code", 30, 20), ("A", "B", "poems", 10, 40)],
    columns=["first", "second", "topic", "wins", "losses"],
)


@pytest.mark.parametrize("values", [["code", "poems"], [0, 1]])
def test_each_category_has_a_leaderboard_of_its_own_items(values):
    frame = TOPICS.assign(topic=[values[0], values[0], values[1]])
    data = bt.Comparisons.from_counts(frame, counts=["wins", "losses"], covariates=["topic"])
    fit = bt.Model(bt.Abilities(), bt.SubjectEffect("topic", pool=True)).fit(data)
    table = fit.ranking(by="topic", scale="elo")
    assert table["topic"].tolist() == [values[0]] * 3 + [values[1]] * 2
    assert table["item"].tolist() == [*"ABCBA"]
    assert table["comparisons"].tolist() == [100, 150, 50, 50, 50]
    alone = fit.ranking({"topic": values[1]}, scale="elo")
    assert table["strength"][3:].tolist() == alone["strength"].tolist()
    with pytest.raises(bt.ModelError, match="did you mean 'topic'"):
        fit.ranking(by="topics")


def test_the_value_of_a_pooled_global_effect_can_be_set():
    frame = TOPICS.assign(one=["red", "red", "blue"], other=["blue", "green", "red"])
    kit = {"kit": ("one", "other")}
    data = bt.Comparisons.from_counts(frame, counts=["wins", "losses"], covariates=kit)
    fit = bt.Model(bt.Abilities(), bt.GlobalEffect("kit", pool=True)).fit(data)
    effect = fit.tidy().set_index("item")["estimate"]
    gap = fit.contrast("A", "B", at={"kit": {"A": "red", "B": "blue"}})["estimate"]
    assert gap == approx(effect["A"] + effect["red"] - effect["B"] - effect["blue"])


def test_drifting_strengths_are_ranked_at_a_time():
    frame = pd.DataFrame(
        {"time": range(10), "wins": range(95, 0, -10), "first": "A", "second": "B"}
    )
    frame["losses"] = 100 - frame["wins"]
    data = bt.Comparisons.from_counts(frame, counts=["wins", "losses"], time="time")
    fit = bt.Model(bt.Abilities(drift=True)).fit(data)
    for time, leader in [(0, "A"), (None, "B")]:
        best = fit.ranking(time=time, scale="elo").iloc[0]
        assert (best["item"], best["rank_upper"]) == (leader, 1) and best["lower"] > 1000
    # Of two items, each is half their difference. Their common level adds no error.
    half = fit.contrast("A", "B")[["lower", "upper"]].to_numpy() / 2
    for table in (fit.trajectories("A")[-1:], fit.tidy()[:1], fit.ranking()[1:]):
        assert table[["lower", "upper"]].to_numpy()[0] == approx(half)


@pytest.mark.parametrize(("pool", "n_rows"), [(False, 4_000), (True, 1_000)])
def test_reliability_is_the_squared_correlation_with_the_truth(pool, n_rows):
    pairs = []
    for rng in map(np.random.default_rng, range(6)):
        ability = 0.6 * rng.standard_normal(120)
        fit = bt.Model(bt.Abilities(pool=pool)).fit(contests(rng, ability, n_rows))
        table = fit.ranking()
        truth = ability[table["item"].astype(int)]
        pairs.append((fit.reliability, np.corrcoef(table["strength"], truth)[0, 1] ** 2))
    stated, real = np.mean(pairs, axis=0)
    assert stated == approx(real, abs=0.05)


def test_a_covariate_counts_in_the_ranking_whatever_its_name():
    frame = pd.DataFrame({"first": list("aabbcc") * 5, "second": list("bcacab") * 5})
    frame["won"] = np.random.default_rng(0).random(30) < 0.5
    frame["x"], frame["y"] = np.random.default_rng(1).normal(size=(2, 30))

    def strengths(name):
        data = bt.Comparisons.from_matches(
            frame, outcome="won", levels=[True, False], covariates={name: ("x", "y")}
        )
        return bt.Model(bt.GlobalEffect(name)).fit(data).ranking()["strength"].to_numpy()

    assert np.ptp(strengths("pay")) > 0
    assert strengths("TeamShared") == pytest.approx(strengths("pay"))
