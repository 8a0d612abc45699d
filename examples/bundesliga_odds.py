"""The three Bundesliga models of 2015/16 against the bookmaker's odds.

Models I and II use match statistics, which are known only after the final whistle. Their scores
show how well they explain results. They are no forecasts, and no way to beat the bookmaker.
Run: python examples/bundesliga_odds.py [OUTPUT_FOLDER]
"""

import sys
from pathlib import Path

import btlasso as bt

output = Path(sys.argv[1] if len(sys.argv) > 1 else "output")
output.mkdir(parents=True, exist_ok=True)

# The two sources spell the teams differently.
CODES = {
    "Augsburg": "AUG",
    "Bayern Munich": "BAY",
    "Darmstadt": "DAR",
    "Dortmund": "DOR",
    "Ein Frankfurt": "FRA",
    "FC Koln": "KOE",
    "Hamburg": "HSV",
    "Hannover": "HAN",
    "Hertha": "BER",
    "Hoffenheim": "HOF",
    "Ingolstadt": "ING",
    "Leverkusen": "LEV",
    "M'gladbach": "MGB",
    "Mainz": "MAI",
    "Schalke 04": "S04",
    "Stuttgart": "STU",
    "Werder Bremen": "BRE",
    "Wolfsburg": "WOB",
}
TEAMS, ODDS = ["first", "second"], ["odds_win", "odds_draw", "odds_loss"]

season = bt.datasets.load_bundesliga("2015/16")
statistics = [name for name, covariate in season.covariates.items() if not covariate.known_before]
prices = bt.datasets.load_football_data("D1", "2015/16").to_frame()[TEAMS + ODDS].replace(CODES)
data = bt.Comparisons.from_matches(
    season.to_frame().merge(prices, on=TEAMS, validate="one_to_one"),
    first="first",
    second="second",
    outcome="outcome",
    levels=season.levels,
    covariates={name: (f"{name}_first", f"{name}_second") for name in statistics},
    odds=ODDS,
)

models = {
    "Basic model": bt.Model(bt.Order(name="Home"), bt.Abilities()),
    "Model I (with hindsight)": bt.Model(
        bt.Order(per_item=True, name="Home"),
        bt.Abilities(),
        bt.ItemEffect(*statistics, center="item"),
    ),
    "Model II (with hindsight)": bt.Model(
        bt.Order(per_item=True, split=True, name="Home"), bt.ItemEffect(*statistics)
    ),
    "Bet365": bt.Odds(),
}
# Each fold chooses λ by a cross-validation of its own training matches.
table = bt.compare(models, data, bt.Folds(5), n_jobs=None)
print(table.summary())
table.plot_calibration().savefig(output / "bundesliga_odds_calibration.png", dpi=150)
table.plot_edges().savefig(output / "bundesliga_odds_against_bet365.png", dpi=150)
table.report(output / "bundesliga_odds_report.html")
print(f"\nWrote the figures and the report to {output}")
