"""What format 2 added must open, whole. Never rewrite the fixture to make these pass."""

import shutil
from pathlib import Path

import pytest

import fangji
from fangji.companions.hypertension.casebook import added_cases
from fangji.normalization_rules.symptoms.findings import load_findings
from fangji.tasks.report.page import write_report
from fangji.tasks.train.run import load_model, model_inputs
from fangji.warehouse.changes import read_changes
from fangji.warehouse.history import read_history
from fangji.warehouse.ratings import read_ratings
from fangji.warehouse.runs import list_models
from fangji.warehouse.verifying import find_damage
from fangji.warehouse.versions import content_id, current_version, held_versions
from fangji.warehouse.workspace import Workspace


@pytest.fixture
def old(tmp_path):
    return Workspace(shutil.copytree(Path(__file__).parent / "fixtures/format-2", tmp_path / "old", symlinks=True))


def test_every_file_is_whole(old):
    checked, damaged = find_damage(old)
    assert checked > 10 and not damaged
    version = current_version(old)
    assert content_id(version.folder, version.manifest.tables) == version.id == "b24d4bfd4d21"
    assert [held.id for held in held_versions(old)] == ["7cb92081d5b3"]
    assert read_history(old).most_pairs["clinic"] == 40


def test_the_key_gives_the_same_patients_and_a_book_the_same_ids(old, assemble):
    now, then = (version.table("records", ["id", "patient"]) for version in (assemble(old), current_version(old)))
    assert now.to_pylist() == then.to_pylist() and len(set(then["patient"].to_pylist())) == 21


def test_edits_keep_their_history(old):
    assert [(change.subject.kind, change.author) for change in read_changes(old)] == [
        (kind, "model") for kind in ("rule", "rule", "rating", "case")
    ]
    assert fangji.parse_composition("我家桂二两", fangji.load_rules(old.rules)).herbs == ["桂枝"]
    assert [one.finding for one in load_findings(old.rules).read("彻夜睁眼")] == ["失眠"]
    assert [rating.score for rating in read_ratings(old)] == [5] * 3
    assert [case["天麻"] for case in added_cases(old).values()] == ["10"]


def test_every_model_gives_the_predictions_that_it_gave(old):
    models = list_models(old)
    assert len(models) == 3
    for stored in models:
        model = load_model(stored)
        inputs = model_inputs(model, current_version(old), "cases", load_findings(old.rules))
        then = [row.herbs for row in stored.predictions() if (row.split, row.variant) == ("cases", "raw")]
        assert model.predict(inputs) == then, stored.record.name


def test_it_suggests_and_reports_its_named_test_set(old):
    assert fangji.Suggester(old).suggest("恶寒发热，无汗而喘").herbs
    assert ">cases<" in write_report(old, current_version(old).id, "now").read_text("utf-8")
