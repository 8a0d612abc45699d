"""Poisson models of the score, fitted by Newton's method or sampled by NUTS."""

from .fit import GoalFit
from .model import GoalModel
from .posterior import Posterior

__all__ = ["GoalFit", "GoalModel", "Posterior"]
