import math

import numpy as np
import pytest

from fangji.companions.hypertension.models.inference import degree, effect
from fangji.companions.hypertension.models.rbf import Network, fit_paper, squared_distances
from fangji.companions.hypertension.models.tuned import _Problem, fit_tuned


def test_the_papers_effect():
    assert effect(0.75, 0.3) == pytest.approx(0.225)


def test_a_degree_worked_out_on_paper():
    rule = {"a": 0.3, "b": 0.5, "c": 0.2}
    # (0.225 - 0.3)^2 + 0 + 0.2^2 = 0.045625, and that over 0.05 is 0.9125
    assert degree({"a": 0.75, "b": 1, "other": 1}, rule) == pytest.approx(0.401519, abs=1e-6)
    assert degree({"a": 1, "b": 1, "c": 1}, rule) == 1


def test_an_rbf_output_worked_out_on_paper(tmp_path):
    Network(np.array([[0.0, 0], [1, 1]]), 2, np.array([[0.2, 9], [0.4, 9]]), np.array([0.1, 0]), 20).save(tmp_path)
    # Squared distances 1.25 and 0.25: c = 0.2 exp(-0.625) + 0.4 exp(-0.125) + 0.1 = 0.560051. The other c stops at 1.
    assert Network.load(tmp_path).grams(np.array([[1, 0.5]]))[0] == pytest.approx([11.20102, 20], abs=1e-4)


def test_the_papers_recipe():
    severities = np.random.default_rng(1).random((6, 2))
    network = fit_paper(severities, 3 + 10 * severities)
    a, b, c = network.centres.tolist()
    assert all(centre in severities.tolist() for centre in (a, b, c))
    assert network.width == pytest.approx((math.dist(a, b) + math.dist(a, c) + math.dist(b, c)) / 3)
    assert network.largest == (3 + 10 * severities).max()


def test_leave_one_out_errors_are_those_of_refitting():
    draw, genes = np.random.default_rng(0), np.array([4.0, 0, -2])
    centres, groups = draw.random((4, 3)), np.array([0, 0, 0, 1, 2, 3, 4, 5, 6, 7])
    between, distances = squared_distances(centres, centres), squared_distances(draw.random((8, 3))[groups], centres)
    targets, trust = draw.random((10, 2)), draw.random(10)
    solution, _ = _Problem(between, distances[3:], targets[3:], groups[3:]).solve(genes, trust[3:])
    refitted = np.abs(np.append(np.exp(-distances[0]), 1) @ solution - targets[:3]).mean(1)
    assert _Problem(between, distances, targets, groups).solve(genes, trust)[1][:3] == pytest.approx(refitted, abs=1e-4)


@pytest.mark.parametrize("symptoms", [0, 3])
@pytest.mark.parametrize("fit", [fit_paper, fit_tuned])
def test_cases_that_differ_only_in_their_amounts_give_the_middle(fit, symptoms):
    network = fit(np.ones((12, symptoms)), np.array([[6.0], [8.0]] * 6))
    assert network.grams(np.ones((1, symptoms)))[0, 0] == pytest.approx(7, abs=0.01)
