import random
from collections import Counter
from fractions import Fraction
from itertools import combinations
from math import comb

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from fangji import Selection, StudyOptions, UserError, study_corpus, study_table
from fangji.normalization_rules.records.properties import load_properties
from fangji.plumbing.tables import write_table
from fangji.tools.study.cells import WHOLE, Number
from fangji.tools.study.tables import tabulate

HERBS = ["人参", "白术", "茯苓", "甘草", "当归", "川芎", "白芍", "熟地黄"]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    def write(rows, header=("组成",)):
        write_table(path := tmp_path_factory.mktemp("table") / "mine.csv", header, rows)
        return path

    return write


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    st.lists(st.lists(st.sampled_from(HERBS), min_size=1), min_size=1, max_size=40),
    st.integers(1, 100),
    st.integers(0, 100),
)
@example([["人参", "白术"]] * 7 + [["人参"]] * 3 + [["甘草"]] * 90, 7, 70)  # both thresholds are just reached
def test_counts_and_rules_equal_a_plain_count(table, prescriptions, support, confidence):
    path = table([["、".join(herbs)] for herbs in prescriptions])
    found = study_table(path, options=StudyOptions(support=support / 100, confidence=confidence / 100)).to_json()

    def count(*herbs):
        return sum(set(herbs) <= set(held) for held in prescriptions)

    total, expected = len(prescriptions), {}
    for herbs in (herbs for size in (2, 3, 4) for herbs in combinations(HERBS, size)):
        for then in herbs:
            rest, both = frozenset(herbs) - {then}, count(*herbs)
            if both >= max(2, Fraction(support * total, 100)) and 100 * both >= confidence * count(*rest):
                sure = both / count(*rest)
                expected[rest, then] = pytest.approx((both, both / total, sure, sure * total / count(then)))
    assert found["prescriptions"] == total
    assert {row["herb"]: row["count"] for row in found["herbs"]} == {h: count(h) for h in HERBS if count(h)}
    assert [row["count"] for row in found["herbs"]] == sorted(filter(None, map(count, HERBS)), reverse=True)
    rules = {
        (frozenset(r["if"]), r["then"]): (r["count"], r["support"], r["confidence"], r["lift"]) for r in found["rules"]
    }
    assert rules == expected and len(found["rules"]) == len(expected)


def test_planted_formulas_come_out(table):
    draw, noise = random.Random(0), ["柴胡", "黄芩", "桂枝", "麻黄", "防风", "荆芥", "黄连", "知母"]
    rows = [
        ("、".join([*herbs, draw.choice(noise)]), sign)
        for herbs, sign in [(HERBS[:4], "泄泻"), (HERBS[4:], "头痛")] * 30
    ]
    path = table(rows, ["组成", "主治"])
    study = study_table(path)
    assert [set(core.herbs) for core in study.cores[:2]] in ([{*HERBS[:4]}, {*HERBS[4:]}], [{*HERBS[4:]}, {*HERBS[:4]}])
    assert {*HERBS[:4]} in map(set, study.clustering.clusters)
    assert {row[-1].split("、")[0] for row in tabulate(study, "zh")["cores"].rows[:2]} == {
        "四君子汤 (4/4)",
        "四物汤 (4/4)",
    }
    apart = study_table(path, Selection(symptom="泄泻")).contrasts
    assert {found.herb for found in apart} == {*HERBS[:4]}
    assert apart[0].q == pytest.approx(16 / 4 / comb(60, 30), abs=0)  # Fisher's p, for the best 4 of 16 tests


def test_doses_go_by_period_and_leave_out_batches(table):
    rows = [
        ("甲汤", "伤寒论", "桂枝三两，甘草一两"),
        ("乙汤", "医林改错", "桂枝一钱，甘草一钱"),
        ("丙汤", "医林改错", "桂枝三钱，甘草一钱"),
        ("丁丸", "医林改错", "桂枝九两，甘草一两"),
        ("", "", "桂枝6 甘草1 炙甘草1"),
    ]
    study = study_table(table(rows, ["方名", "出处", "组成"]))
    doses = {dose.dynasty: dose for dose in study.doses if dose.herb == "桂枝"}
    assert list(doses) == [None, "汉", "清", ""]
    assert [dose for name in ("汉", "清", "") for dose in doses[name].grams.values] == pytest.approx(
        [3 * 13.75, 3.73, 3 * 3.73, 6]
    )
    assert list(doses["清"].share.values) == pytest.approx([0.5, 0.75, 0.9])
    assert [dose.grams.values.tolist() for dose in study.doses if (dose.herb, dose.dynasty) == ("甘草", "")] == [[2]]


def test_properties_are_weighted_by_count_and_a_workspace_corrects_them(table, tmp_path):
    path = table([["黄连、干姜"], ["黄连、天灵盖"]])

    def natures():
        rows = tabulate(study_table(path, rules=tmp_path), "zh")["nature"].rows
        return {name: count.value for name, count, *_ in rows}

    assert natures() == {"寒": 2, "热": 1, "不详": 1}
    (tmp_path / "properties.csv").write_text("herb,nature\n川連,涼\n", encoding="utf-8")
    assert natures() == {"凉": 2, "热": 1, "不详": 1}
    for row, message in (("黄连,很冷", "很冷 does not belong under nature"), ("戊淼根,寒", "no known herb")):
        (tmp_path / "properties.csv").write_text(f"herb,nature\n{row}\n", encoding="utf-8")
        with pytest.raises(UserError, match=f"row 2.*{message}"):
            load_properties(tmp_path)


def test_each_count_is_that_of_the_rows_behind_it(corpus):
    checked = Counter()
    for key, found in tabulate(study_corpus(corpus, Selection(symptom="失眠")), "en").items():
        for cells in found.rows:
            assert len(cells) == len(found.header)
            for cell in cells:
                if isinstance(cell, Number) and cell.style == WHOLE:
                    # A count of mentions is no count of prescriptions, and says so.
                    assert (
                        len(cell.behind()) == cell.value or f"These {len(cell.behind())} prescriptions" in cell.remark
                    )
                    checked[key] += 1
    assert {"steps", "synonyms", "rejects", "books", "herbs", "nature", "periods", "doses"} <= checked.keys()


def test_prescriptions_that_are_all_alike_do_not_explode(table):
    path = table([["、".join(list(load_properties())[:80])]] * 3)
    assert "no rules were mined" in " ".join(study_table(path).notices)
    with pytest.raises(UserError, match="raise it"):
        study_table(path, options=StudyOptions(support=0.5))
