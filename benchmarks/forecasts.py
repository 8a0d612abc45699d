"""Print the forecast scores of docs/forecasts.md, on the Premier League from 2009/10 to 2018/19.

Run: python benchmarks/forecasts.py
"""

import pandas as pd

import btlasso as bt

SEASONS = [f"{year}/{(year + 1) % 100:02}" for year in range(2009, 2019)]


def five_folds(data: bt.Comparisons) -> None:
    """Five folds within each season, averaged over five seeds."""
    models = {
        "Davidson": bt.Model(bt.Order(), bt.Abilities(), family="davidson"),
        "Model 1": bt.GoalModel(),
        "Model 2": bt.GoalModel("bivariate", shared_rate="teams"),
        "Model 3": bt.GoalModel("bivariate", shared_rate="both"),
        "Dixon-Coles": bt.GoalModel("dixon_coles"),
        "Bet365": bt.Odds(),
    }
    boards = [bt.compare(models, data, bt.Folds(5, seed)) for seed in range(5)]
    scores = pd.concat(board.tidy() for board in boards).groupby("model", sort=False)
    print(f"Forecasts by {boards[0].method}, averaged over five seeds.\n")
    print(scores[["log_loss", "rps"]].mean().round(4), end="\n\n")


def rolling(data: bt.Comparisons) -> None:
    """Weekly refits from 2011/12 on. The stack chooses among counts and half-lives as it goes."""
    members = {
        f"{proxy or 'Goals'}, {half_life}": bt.GoalModel(half_life=half_life, proxy=proxy)
        for proxy in (None, "Shots", "ShotsOnTarget")
        for half_life in ("90D", "365D")
    }
    models = members | {"Stack": bt.Stack(*members.values()), "Bet365": bt.Odds()}
    print(bt.compare(models, data, bt.Rolling("7D", start="2011-07-01")))


if __name__ == "__main__":
    league = bt.concat([bt.datasets.load_football_data("E0", season) for season in SEASONS])
    five_folds(league)
    rolling(league)
