import random

import numpy as np
from pytest import approx

from fangji.tasks.evaluate.ratios import mean
from fangji.tasks.evaluate.resampling import Resampler, combine
from fangji.tasks.evaluate.seen import seen_in


def test_the_interval_of_a_share_is_the_binomial_one():
    [half] = Resampler(np.arange(400)).estimate([mean([0, 1] * 200)])
    assert half.interval() == approx((0.5 - 1.96 * 0.025, 0.5 + 1.96 * 0.025), abs=0.005)


def test_copies_within_a_group_do_not_narrow_the_interval():
    values = np.array([0, 1, 1, 0, 1, 0, 0, 1, 1, 1])
    [once] = Resampler(np.arange(10)).estimate([mean(values)])
    [copied] = Resampler(np.arange(10).repeat(50)).estimate([mean(values.repeat(50))])
    assert copied.interval() == approx(once.interval())


def test_too_few_groups_give_no_interval():
    [estimate] = Resampler(np.arange(4).repeat(10)).estimate([mean([0, 1] * 20)])
    assert (estimate.value, estimate.interval()) == (0.5, (None, None))


def test_differences_are_paired():
    values = np.array([0, 0.5] * 10)
    pair = Resampler(np.arange(20)).estimate([mean(values + 0.01), mean(values)])
    assert combine(pair, [1, -1]).interval() == approx((0.01, 0.01), abs=1e-6)


def test_winning_three_groups_has_the_odds_of_three_like_coins():
    ours, theirs = np.ones(8), np.array([0, 0, 0, 1, 1, 1, 1, 1])
    p = Resampler(np.arange(8).repeat(9)).p_value([mean(ours.repeat(9))], [mean(theirs.repeat(9))])
    assert p == approx(2 / 2**3, abs=0.025)


def test_seen_agrees_with_comparing_all_pairs():
    draw = random.Random(0)
    train, rows = ([draw.sample("abcdefghijklmnop", draw.randint(1, 11)) for _ in range(size)] for size in (300, 600))
    expected = [any(5 * len({*row} & {*old}) >= 4 * len({*row, *old}) for old in train) for row in rows]
    assert 100 < sum(expected) < 500
    assert seen_in(train, rows).tolist() == expected
