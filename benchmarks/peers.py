"""The Python peers' side of each case. speed.py runs: python peers.py FOLDER PACKAGE [FAMILY]

It needs no btlasso, so the peers may live in an environment of their own.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from stopwatch import measure

FOLDER = Path(sys.argv[1])


def centred(names, abilities):
    abilities = np.asarray(abilities) - np.mean(abilities)
    return {name: [float(value)] for name, value in zip(names, abilities, strict=True)}


def evalica():
    from evalica import Winner, bradley_terry

    frame = pd.read_csv(FOLDER / "votes.csv")
    # Lists are its fastest input, and making them is not timed.
    first, second = frame["model_a"].tolist(), frame["model_b"].tolist()
    meaning = {"model_a": Winner.X, "model_b": Winner.Y, "tie": Winner.Draw}
    winners = [meaning[label] for label in frame["winner"]]
    return (
        lambda: bradley_terry(first, second, winners).scores,
        lambda scores: centred(scores.index, np.log(scores)),
    )


def arena_rank():
    from arena_rank.models.bradley_terry import BradleyTerry
    from arena_rank.utils.data_utils import PairDataset

    frame = pd.read_csv(FOLDER / "votes.csv")

    def work():
        votes = PairDataset.from_pandas(frame)
        return pd.DataFrame(BradleyTerry(len(votes.competitors)).compute_ratings_and_cis(votes))

    return work, lambda table: centred(table["competitors"], table["ratings"] * np.log(10) / 400)


def penaltyblog(family):
    from penaltyblog import models

    frame = pd.read_csv(FOLDER / "season.csv")
    kind = {
        "poisson": models.PoissonGoalsModel,
        "dixon_coles": models.DixonColesGoalModel,
        "bivariate": models.BivariatePoissonGoalModel,
    }[family]

    def work():
        columns = ("FTHG", "FTAG", "HomeTeam", "AwayTeam")
        model = kind(*(frame[name].to_numpy(copy=True) for name in columns))
        model.fit()
        return model

    return work, lambda model: {"loglik": [float(model.loglikelihood)]}


if __name__ == "__main__":
    measure(*globals()[sys.argv[2]](*sys.argv[3:]), FOLDER)
