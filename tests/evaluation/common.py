"""A league with odds, and forecasters whose behaviour is known."""

import numpy as np
import pandas as pd

import btlasso as bt

from ..goals import leagues

OUTCOMES = ["win", "draw", "loss"]
DAVIDSON = bt.Model(bt.Order(), bt.Abilities(), family="davidson")


def league(**options):
    frame = leagues.league(**options)
    rng = np.random.default_rng(1)
    frame[["H", "D", "A"]] = 0.95 / rng.dirichlet([18, 10, 12], len(frame))
    frame[["run", "other run"]] = rng.normal(size=(len(frame), 2))
    return frame


def read(frame, **options):
    covariates = {"Run": ("run", "other run"), "Shots": ("x", "y")}
    shared = {"time": "day", "odds": ("H", "D", "A"), "covariates": covariates}
    return leagues.read(frame, **shared | options)


def outcome(frame):
    return 1 - np.sign(frame.x - frame.y).to_numpy()


def forecasts_of(board, name):
    table = board.forecasts()
    return table[table["model"] == name].sort_index()


class Constant:
    """Always gives the same chances."""

    covariates = ()

    def __init__(self, *chances):
        self.chances = chances

    def fit(self, data):
        return self

    def predict(self, new, kind, unknown):
        return pd.DataFrame([self.chances] * len(new), new.index, OUTCOMES)


class Parrot:
    """Repeats the result of any match that it was trained on, and knows nothing of the others."""

    covariates = ()

    def fit(self, data):
        fit = Parrot()
        fit.seen = pd.DataFrame(0.01 + 0.97 * np.eye(3)[data.outcome], data.index, OUTCOMES)
        return fit

    def predict(self, new, kind, unknown):
        return self.seen.reindex(new.index, fill_value=1 / 3)
