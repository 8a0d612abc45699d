"""Solves along a chain of items, against a dense solve."""

import numpy as np
import pytest

import btlasso as bt
from benchmarks import pairings
from btlasso.inference.itemwise import ItemwiseHessian
from btlasso.inference.newton import evaluate

from .problems import problem_of


def hessian_of(schedule, kind, **sizes):
    games = schedule(np.random.default_rng(0), pairings.PLAYS[kind], **sizes)
    model = bt.GoalModel() if kind == "goals" else bt.Model(bt.Abilities())
    problem, design = problem_of(model, pairings.comparisons(games, kind))
    beta = problem.variables(design.start)
    precision = problem.prior.precision(design.pooling.hyperprior.start)
    return problem, ItemwiseHessian(problem, evaluate(problem, beta).curvature, precision)


@pytest.mark.parametrize("kind", ["binary", "draws", "goals"])
def test_a_long_chain_is_solved_in_few_steps(kind, monkeypatch):
    problem, system = hessian_of(pairings.nearby, kind, n_items=1000, reach=3)
    multiply, steps = system._multiply, []
    monkeypatch.setattr(system, "_multiply", lambda each: steps.append(1) or multiply(each))
    whole = problem.information(system.curvature, system.precision) + np.diag(problem.ridge[:-1])
    truth = np.random.default_rng(1).normal(size=len(whole)).cumsum()
    error = system.solve(np.append(whole @ truth, 0.0))[:-1] - truth
    assert error @ whole @ error < 1e-12 * truth @ whole @ truth
    assert len(steps) < 70  # of which 30 come before the chain is looked for


def test_random_opponents_form_no_chain():
    _, system = hessian_of(pairings.at_random, "binary", n_items=1000)
    assert not system.factorise_chain()
