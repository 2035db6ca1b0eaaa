"""Intervals and tests, against a second library call and against sums written out here."""

import random
from fractions import Fraction
from math import comb, exp, log, sqrt

import numpy as np
import pytest
from scipy import stats

from fangji import Selection, StudyOptions, study_table
from fangji.plumbing.tables import write_table
from fangji.tasks.audit.shares import Count
from fangji.tools.study import estimates

HERBS = ["人参", "白术", "茯苓", "当归", "川芎", "白芍", "柴胡"]
BOOKS = {"伤寒论": 12, "太平圣惠方": 60, "医林改错": 50, "兰室秘藏": 9}  # 汉, 宋, 清 and 金


def fisher(a, n, b, m):
    chances = [Fraction(comb(n, k) * comb(m, a + b - k), comb(n + m, a + b)) for k in range(a + b + 1)]
    return float(sum(chance for chance in chances if chance <= chances[a]))


def benjamini_hochberg(ps):
    ranked = sorted(ps)
    return [min(other * len(ps) / rank for rank, other in enumerate(ranked, 1) if other >= p) for p in ps]


def pearson(held, sizes):
    share = sum(held) / sum(sizes)
    return sum((k - n * share) ** 2 / (n * share * (1 - share)) for k, n in zip(held, sizes, strict=True))


def kruskal(groups):
    """As the ranks' variance between groups over their whole variance, which needs no correction for ties."""
    values = [value for group in groups for value in group]
    rank = {v: sum(other < v for other in values) + (values.count(v) + 1) / 2 for v in values}
    middle = (len(values) + 1) / 2
    between = sum(len(group) * (sum(map(rank.get, group)) / len(group) - middle) ** 2 for group in groups)
    return (len(values) - 1) * between / sum((rank[value] - middle) ** 2 for value in values)


@pytest.fixture(scope="module")
def rows():
    """Book, signs, and each herb's grams. 人参 is commoner and heavier in 咳嗽, and 柴胡 is rare."""
    draw, made = random.Random(0), []
    for book, size in BOOKS.items():
        for _ in range(size):
            signs = draw.choice(["咳嗽", "咳嗽", "头痛", "头痛", "咳嗽，头痛"])
            chances = dict.fromkeys(HERBS, 0.5) | {"人参": 0.9 if signs == "咳嗽" else 0.4, "柴胡": 0.08}
            grams = {herb: draw.choice([3, 6, 9]) for herb in HERBS if draw.random() < chances[herb]}
            if signs == "咳嗽" and "人参" in grams:
                grams["人参"] += 6
            made.append((book, signs, grams | {"甘草": 3}))
    return made


@pytest.fixture(scope="module")
def table(rows, tmp_path_factory):
    lines = [("甲汤", book, "，".join(f"{h}{g}g" for h, g in grams.items()), signs) for book, signs, grams in rows]
    write_table(path := tmp_path_factory.mktemp("table") / "mine.csv", ["方名", "出处", "组成", "主治"], lines)
    return path


def test_shares_differences_and_ratios_have_their_intervals():
    for hits, total in ((81, 263), (0, 20), (10, 10)):
        wilson = stats.binomtest(hits, total).proportion_ci(method="wilson")
        assert estimates.share(hits, total) == pytest.approx((hits / total, *wilson))
    assert estimates.difference(Count(56, 70), Count(48, 80)) == pytest.approx((0.2, 0.0524, 0.3339), abs=5e-5)
    assert estimates.difference(Count(10, 10), Count(0, 20)) == pytest.approx((1, 0.6791, 1), abs=5e-5)
    error = 1.959964 * sqrt(1 / 56 - 1 / 70 + 1 / 48 - 1 / 80)
    expected = 4 / 3, exp(log(4 / 3) - error), exp(log(4 / 3) + error)
    assert estimates.ratio(Count(56, 70), Count(48, 80)) == pytest.approx(expected)
    assert estimates.ratio(Count(5, 70), Count(0, 80)) is None


@pytest.mark.parametrize("size", [10, 11, 17, 40, 101])
def test_a_median_has_the_narrowest_order_statistics_that_cover_it(size):
    values = np.random.default_rng(size).lognormal(size=size)
    rank = max(k for k in range(1, size) if sum(comb(size, i) for i in range(k)) / 2**size <= 0.025)
    assert estimates.median(values) == (np.median(values), sorted(values)[rank - 1], sorted(values)[-rank])


def test_nine_give_no_estimate():
    nine, ten = Count(4, 9), Count(4, 10)
    assert estimates.share(*ten) and estimates.share(*nine) is None
    assert estimates.median(np.arange(9.0)) is None
    assert estimates.difference(ten, nine) is None and estimates.ratio(nine, ten) is None
    assert estimates.share_of_mentions(np.full(9, 5), np.full(9, 10)) is None  # 90 mentions, but 9 prescriptions


def test_the_intervals_of_mentions_and_of_an_effect_cover_the_truth():
    draw, chances, sizes = np.random.default_rng(0), np.array([0.2, 0.3, 0.45]), np.array([100, 200, 100])
    effect = sqrt(pearson(chances * sizes, sizes) / sizes.sum())
    mentions_covered = effect_covered = 0
    for _ in range(300):
        lengths = draw.integers(3, 15, 60)
        warm = estimates.share_of_mentions(draw.binomial(lengths, draw.beta(1, 1, 60)), lengths)  # a half, in clumps
        mentions_covered += warm.low <= 0.5 <= warm.high
        found = estimates.strength(pearson(draw.binomial(sizes, chances), sizes), 2, sizes.sum())
        effect_covered += found.low <= effect <= found.high
    assert 274 <= mentions_covered <= 296 and 274 <= effect_covered <= 296


def test_two_selections_are_compared_without_the_prescriptions_of_both(rows, table):
    study = study_table(table, Selection(symptom="咳嗽"), StudyOptions(against="symptom:头痛"))
    found = study.to_json()["comparison"]
    first, second = ([grams for _, signs, grams in rows if signs == own] for own in ("咳嗽", "头痛"))
    assert (found["first"], found["second"]) == (len(first), len(second))
    assert found["in_both"] == len(rows) - len(first) - len(second) > 0
    assert f"The {found['in_both']} prescriptions that met both selections were left out of both." in study.notices
    assert {one["herb"] for one in found["herbs"]} == {*HERBS, "甘草"}
    for one in found["herbs"]:
        here, there = (sum(one["herb"] in grams for grams in group) for group in (first, second))
        assert (one["first"], one["second"]) == (here, there)
        assert one["p"] == pytest.approx(fisher(here, len(first), there, len(second)))
        assert one["difference"]["value"] == pytest.approx(here / len(first) - there / len(second))
    assert [one["q"] for one in found["herbs"]] == pytest.approx(benjamini_hochberg([o["p"] for o in found["herbs"]]))
    assert [one["herb"] for one in found["herbs"] if one["q"] <= 0.05] == ["人参"]

    assert {one["herb"] for one in found["doses"]} == {*HERBS} - {"柴胡"}  # too few of it, and 甘草 never varies
    for one in found["doses"]:
        doses = [[grams[one["herb"]] for grams in group if one["herb"] in grams] for group in (first, second)]
        assert one["statistic"] == pytest.approx(kruskal(doses))
    assert [one["herb"] for one in found["doses"] if one["q"] <= 0.05] == ["人参"]


def test_a_selection_within_another_is_compared_with_the_remainder(table):
    def sizes(first, second):
        found = study_table(table, first, StudyOptions(against=second)).to_json()["comparison"]
        return found["first"], found["second"], bool(found["herbs"])

    assert sizes(Selection(), Selection(dynasty="宋")) == (71, 60, True)
    assert sizes(Selection(dynasty="宋"), Selection()) == (60, 71, True)
    assert sizes(Selection(dynasty="宋"), "dynasty:宋") == (0, 0, False)
    assert sizes(Selection(dynasty="宋"), "dynasty:金") == (60, 9, False)


def test_the_second_selection_shares_the_wordings_and_a_named_herb_is_not_tested(rows, table):
    first = Selection(symptom="咳嗽", synonym="头痛", dynasty="宋", without="川芎")
    study = study_table(table, first, StudyOptions(against="symptom:咳嗽 and dynasty:清 and herb:人参"))
    assert len(study.comparison.second) == sum(book == "医林改错" and "人参" in grams for book, _, grams in rows)
    assert (
        {"白术", "茯苓"} <= {found.herb for found in study.comparison.contrasts} <= {*HERBS, "甘草"} - {"川芎", "人参"}
    )
    assert not study_table(table, Selection(herb="白术")).contrasts


def test_periods_are_compared_where_they_are_large_enough(rows, table):
    study = study_table(table)
    found = study.to_json()["periods"]
    assert found["counts"] == {"汉": 12, "宋": 60, "金": 9, "清": 50}
    groups = [[grams for book, _, grams in rows if book == own] for own in list(BOOKS)[:3]]
    assert {one["herb"] for one in found["herbs"]} == {*HERBS}
    for one in found["herbs"]:
        held = [sum(one["herb"] in grams for grams in group) for group in groups]
        statistic = pearson(held, [12, 60, 50])
        assert (one["count"], one["df"], one["statistic"]) == (122, 2, pytest.approx(statistic))
        assert one["effect"]["value"] == pytest.approx(sqrt(max(statistic - 2, 0) / 122))
        if one["herb"] != "柴胡":
            assert one["p"] == pytest.approx(exp(-statistic / 2))  # χ² with two degrees of freedom
            continue
        tables = [(a, b, sum(held) - a - b) for a in range(sum(held) + 1) for b in range(sum(held) - a + 1)]
        as_far = [counts for counts in tables if pearson(counts, [12, 60, 50]) >= statistic - 1e-9]
        exact = sum(stats.multivariate_hypergeom.pmf(counts, [12, 60, 50], sum(held)) for counts in as_far)
        assert one["p"] == pytest.approx(exact, abs=0.015)
    assert [one.herb for one in study.period_frequencies if one.outcome.simulated] == ["柴胡"]
    assert [one["q"] for one in found["herbs"]] == pytest.approx(benjamini_hochberg([o["p"] for o in found["herbs"]]))
