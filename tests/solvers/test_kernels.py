"""The compiled pieces against finite differences, brute force and scipy."""

from itertools import product

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from btlasso.design.components import label_components
from btlasso.families import paired_family
from btlasso.problem.penalty import Penalty
from btlasso.problem.prior import Prior
from btlasso.solvers.cuts import blank_network
from btlasso.solvers.flat import flatten
from btlasso.solvers.groups import Groups, regroup, split
from btlasso.solvers.hessian import dense_hessians, solve_damped
from btlasso.solvers.optimality import Conditions
from btlasso.solvers.smooth import diagonal
from tests.solvers.problems import problem_from

FAMILIES = [("cumulative", k) for k in (2, 3, 4, 5, 8)] + [("davidson", 3), ("binary", 3)]


def problem_at_a_point(name, n_levels, repeats=1):
    rng, family = np.random.default_rng(n_levels), paired_family(name, n_levels)
    n, size = family.n_thresholds, family.n_thresholds + 7
    column = np.tile(rng.integers(n, size - 1, (40, 3)), (repeats, 1))
    level, value = np.tile(np.arange(40) % n_levels, repeats), rng.standard_normal(column.shape)
    weight = rng.choice([1.0, 1.0, 2.5], len(level)) / repeats
    prior = Prior.of([n, n + 5, n + 2], [n + 4, n + 1, size - 1], 1 / np.array([0.5, 1.5, 4.0]))
    problem = problem_from(family, size, column, value, level, weight, 0.3, prior)
    sums = Penalty.none(size)._replace(
        sum_zero=np.array([[n, n + 3]]), sum_precision=np.array([2.0])
    )
    beta = np.concatenate([0.7 * np.arange(-n, 0), rng.standard_normal(6), [0.0]])
    return problem, flatten(problem, sums, beta), beta


def slopes(function, beta):
    steps = 1e-6 * np.eye(len(beta))[:-1]
    return np.array([(function(beta + step) - function(beta - step)) / 2e-6 for step in steps])


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("repeats", [1, 300])
def test_derivatives_match_finite_differences(family, repeats):
    problem, flat, beta = problem_at_a_point(*family, repeats)
    assert bool(flat.rows.alike.size) == (repeats > 1)  # a survey's rows have loops of their own
    losses = problem.family.derivatives(problem.observed, problem.row_sums(beta)).loss
    assert Conditions(flat, beta).loss == pytest.approx(problem.weight @ losses, rel=1e-12)
    gradient = slopes(lambda at: Conditions(flat, at).smooth, beta)
    assert Conditions(flat, beta).gradient[:-1] == pytest.approx(gradient, abs=1e-6)
    hessian = slopes(lambda at: Conditions(flat, at).gradient[:-1], beta)
    assert dense_hessians(flat, beta, 0.0)[1] == pytest.approx(hessian, abs=1e-6)


@pytest.mark.parametrize("family", FAMILIES[:-1])
@pytest.mark.parametrize("stretch", [1, 40])
def test_the_loss_is_minus_the_log_of_the_probabilities(family, stretch):
    problem, flat, beta = problem_at_a_point(*family)
    n, level = problem.family.n_thresholds, problem.observed[:, 0].astype(int)
    beta[n:] *= stretch
    chances = paired_family(*family).probabilities(beta[:n], problem.matrix() @ beta)
    assert chances.sum(axis=1) == pytest.approx(1)
    expected = -problem.weight @ np.log(chances[np.arange(40), level])
    assert Conditions(flat, beta).loss == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("family", FAMILIES)
def test_conjugate_gradients_invert_the_hessian(family):
    _, flat, beta = problem_at_a_point(*family)
    local, information, damping = Conditions(flat, beta).local, np.empty(len(beta)), 0.1
    diagonal(flat.rows, flat.likelihood, flat.ridge, local, information)
    hessian = dense_hessians(flat, beta, 0.0)[1]
    expected = np.linalg.solve(hessian + np.diag(damping * information[:-1]), beta[:-1])
    arguments = local, np.arange(len(beta)), len(beta) - 1, information, beta, 1e-12, damping
    assert solve_damped(flat, *arguments)[:-1] == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(40))
def test_a_cut_finds_the_subset_with_the_largest_surplus(seed):
    rng = np.random.default_rng(seed)
    m, lam = int(rng.integers(2, 10)), rng.uniform(0.001, 0.2)
    pilot, floor = (rng.standard_normal(m + 1), 1e-6) if seed % 3 else (np.zeros(m + 1), 1.0)
    penalty = Penalty(np.arange(m), np.array([0, m]), np.ones(1), pilot, floor, False)
    score = rng.standard_normal(m)
    score = np.append(score - score.mean(), 0.0)
    weight = lam / np.maximum(np.abs(pilot[:m, None] - pilot[:m]), floor)
    subsets = np.array(list(product([0, 1], repeat=m)))
    surplus = subsets @ score[:m] - ((subsets @ weight) * (1 - subsets)).sum(axis=1)

    groups, ones = Groups.blank(penalty), np.ones(m + 1)
    regroup(penalty, np.zeros(m + 1), groups)
    found = split(
        penalty, lam, groups, blank_network(m, m), score, ones, ones, 1e-12, 0, m, False, None
    )
    assert found == pytest.approx(surplus.max(), abs=1e-10)
    if found > 1e-10:
        rising = groups.order[1 + groups.opens[1:].argmax() :]
        assert sorted(rising) == np.flatnonzero(subsets[surplus.argmax()]).tolist()


@pytest.mark.parametrize("seed", range(20))
def test_components_are_those_of_scipy(seed):
    first, second = np.random.default_rng(seed).integers(60, size=(2, 10 + 4 * seed))
    labels = label_components(first, second, 60)
    graph = coo_array((np.ones(len(first)), (first, second)), (60, 60))
    expected = connected_components(graph, directed=False)[1]
    assert ((labels[:, None] == labels) == (expected[:, None] == expected)).all()
    assert (np.diff(np.bincount(labels)) <= 0).all()


@pytest.mark.parametrize("seed", range(30))
def test_a_cut_in_clusters_is_the_cut_over_all_pairs(seed):
    rng, m = np.random.default_rng(seed), 150
    pilot = np.sort(rng.standard_normal(m).round(1 if seed % 5 == 0 else 9))
    score = pilot + rng.choice([0.1, 1, 10]) * rng.standard_normal(m)
    score -= score.mean()
    lam = 10 ** rng.uniform(-3.5, -1) if seed else 0.0
    penalty = Penalty(np.arange(m), np.array([0, m]), np.ones(1), np.append(pilot, 0), 1e-6, False)

    def cut(largest_direct):
        groups, ones = Groups.blank(penalty), np.ones(m + 1)
        regroup(penalty, np.zeros(m + 1), groups)
        arguments = np.append(score, 0.0), ones, ones, 1e-9, 0, m, False, largest_direct
        surplus = split(penalty, lam, groups, blank_network(m, m), *arguments)
        return surplus, groups.order[1 + groups.opens[1:].argmax() :]

    (surplus, rising), (expected, _) = cut(10), cut(None)
    weight = lam / np.maximum(np.abs(pilot[rising, None] - np.delete(pilot, rising)), 1e-6)
    assert surplus == pytest.approx(expected, abs=1e-8)
    assert score[rising].sum() - weight.sum() == pytest.approx(expected, abs=1e-8)
