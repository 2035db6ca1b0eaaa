import random

import pytest

from fangji.normalization_rules.rulebook import open_rulebook
from fangji.tasks.clean.disagreement import Witness, compare_sources
from fangji.tasks.clean.formulas import index_formulas
from fangji.tasks.clean.options import CleanOptions
from fangji.tasks.clean.shard import clean_shard
from fangji.tasks.clean.summary import summarize
from fangji.warehouse.parquet import read_parquet
from fangji.warehouse.workspace import Workspace


def record(name, composition, origin="《圣惠》卷一", **fields):
    return {"name": name, "composition": composition, "origin": origin, "indication": "头痛。"} | fields


@pytest.fixture
def build(tmp_path):
    def run(*shards):
        workspace = Workspace(tmp_path)
        formulas = index_formulas(workspace, open_rulebook(workspace.rules), list(shards))
        return [
            clean_shard(workspace, open_rulebook(workspace.rules), shard, formulas, CleanOptions(), False)
            for shard in shards
        ]

    return run


def column(folder, table, key, value):
    return dict(zip(*read_parquet(folder / f"{table}.parquet", [key, value]).to_pydict().values(), strict=True))


def test_formulas_expand_within_their_book_and_every_record_is_accounted_for(shard, build):
    bases = shard("a", record("鑫鑫圆", "人参、白术", "《太平圣惠方》"), record("淼淼汤", "当归", "《千金》"))
    derived = shard(
        "b",
        record("加味鑫鑫丸", "鑫鑫丸加陈皮"),
        record("甲方", "淼淼汤加陈皮"),
        record("焱焱汤", "垚垚汤加陈皮"),
        record("垚垚汤", "焱焱汤加半夏"),
    )
    _, folder = build(bases, derived)
    assert column(folder, "pairs", "id", "herbs") == {"b0": ["人参", "白术", "陈皮"]}
    reasons = {"b1": "ambiguous_formula", "b2": "formula_cycle", "b3": "formula_cycle"}
    assert column(folder, "rejects", "id", "reason") == reasons
    assert list(column(folder, "prescriptions", "id", "name")) == ["b0", "b1", "b2", "b3"]
    assert set(column(folder, "ingredients", "prescription_id", "raw")) == {"b0", "b1", "b2", "b3"}


def test_an_edited_page_recleans_other_shards_only_if_they_name_it(shard, build):
    derived = shard("b", record("甲方", "鑫鑫汤加陈皮"))
    first = build(shard("a", record("鑫鑫汤", "人参"), record("乙散", "当归")), derived)[1]
    assert build(shard("a", record("鑫鑫汤", "人参"), record("乙散", "川芎")), derived)[1] == first
    changed = build(shard("a", record("鑫鑫汤", "白术"), record("乙散", "川芎")), derived)[1]
    assert column(changed, "pairs", "id", "herbs") == {"b0": ["白术", "陈皮"]}


def test_the_summary_counts_rejected_records_too(shard, build):
    shards = [
        shard("a", record("甲", "人参、鑫鑫草"), record("乙", "四物汤加鑫鑫草")),
        shard("b", record("丙", "人参、白术、茯苓、甘草")),
        shard("empty"),
    ]
    summary = summarize(build(*shards), shards)
    assert summary.unresolved.to_pylist() == [{"raw": "鑫鑫草", "count": 2, "example": "人参、鑫鑫草"}]
    assert summary.figures["mention_coverage"] == 6 / 8
    assert summary.figures["mention_coverage/a"] == 2 / 4
    assert summary.figures["complete_prescriptions"] == 1 / 3
    assert summary.figures["references_expanded"] == 1


def test_content_checks(shard, build):
    shards = [
        shard(
            "a",
            record("巴戟天丸", "杜仲1两，续断1两"),
            record("桂枝去芍药汤", "桂枝、甘草"),
            record("地黄丸", "熟地黄、山药"),
            record("甲汤", "甘草300克，桔梗6克"),
            record("乙散", "人参1钱，白术1钱，茯苓2钱，陈皮300钱"),
            record("丙散", "黄连、黄柏、黄芩、大黄、栀子", preparation="上为末，入轻粉和匀。"),
        )
    ]
    findings = summarize(build(*shards), shards).findings.to_pylist()
    assert [(finding["id"], finding["check"]) for finding in findings] == [
        ("a0", "promised_herb_absent"),
        ("a3", "implausible_dose"),
        ("a4", "implausible_dose"),
        ("a5", "incomplete_composition"),
    ]


def witnesses(source, order, slip_from=None):
    def text(number):
        return "".join(chr(0x4E00 + 4 * number + offset) for offset in range(4))

    for position, number in enumerate(order):
        owner = order[position - 1] if slip_from is not None and position >= slip_from else number
        yield Witness(f"{source}{number}", source, "t.csv", position, f"方{number}", str(number), text(owner))


@pytest.mark.parametrize("slip_from", [0, 120])
def test_a_slip_is_blamed_on_its_own_source_even_against_a_single_other(slip_from):
    shuffled = random.Random(0).sample(range(200), 200)
    findings, shares = compare_sources([*witnesses("good", shuffled), *witnesses("bad", range(200), slip_from)])
    (found,) = [finding for finding in findings if finding.check == "disagreement_range"]
    assert found.source == "bad"
    assert f"rows {slip_from + 1} to 200" in found.detail
    assert "1 row too low" in found.detail
    assert shares["bad"] == (200 - slip_from) / 200
    assert shares["good"] == 0


def test_sources_that_agree_give_no_finding():
    assert compare_sources([*witnesses("a", range(30)), *witnesses("b", range(30))]) == ([], {"a": 0, "b": 0})
