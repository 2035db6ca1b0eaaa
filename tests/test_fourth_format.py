"""What format 4 added must open, whole. Never rewrite the fixture to make these pass."""

import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from fangji import Selection, export_corpus, study_corpus
from fangji.cli import app
from fangji.models.base import Setting
from fangji.normalization_rules.symptoms.findings import load_findings
from fangji.tasks.report.page import write_report
from fangji.tasks.train.run import load_model, model_inputs
from fangji.tools.browse.lineage import lineage
from fangji.warehouse.runs import list_models, serving_model
from fangji.warehouse.verifying import find_damage
from fangji.warehouse.versions import content_id, current_version
from fangji.warehouse.workspace import Workspace


@pytest.fixture
def old(tmp_path):
    return Workspace(shutil.copytree(Path(__file__).parent / "fixtures/format-4", tmp_path / "old", symlinks=True))


def record_id(version, name):
    return next(row["id"] for row in version.table("prescriptions").to_pylist() if row["name"] == name)


def test_its_families_have_their_history(old):
    version = current_version(old)
    assert content_id(version.folder, version.manifest.tables) == version.id == "3658c9dc8995"
    first, renamed, _, last = lineage(version, record_id(version, "地髓汤")).witnesses
    assert [one.dynasty for one in (first, renamed, last)] == ["宋", "宋", "明"] and first.record.name == "四物汤"
    assert (last.added, last.removed) == (["芍药", "香附"], ["白芍"]) and list(last.reweighed) == ["川芎"]


def test_a_study_counts_a_family_once_at_its_earliest_date(old):
    def found(**selection):
        return len(study_corpus(old, Selection(source="table", **selection)).sample.rows)

    assert found(formula="四物汤|地髓汤") == 1
    assert found(formula="四物汤", herb="香附", dynasty="宋") == 1  # by its Ming witness


def test_the_rows_that_were_left_out_of_train_are_exported(old, tmp_path):
    export_corpus(old, tmp_path / "out", clinics=["clinic"])
    assert pq.read_table(tmp_path / "out/data/near_test.parquet").num_rows == 4


def test_its_models_give_what_they_gave(old, own_model):
    version, models = current_version(old), list_models(old)
    assert len(models) == 2
    for stored in models:
        model = load_model(stored, asked_in=old.root)
        then = [row.herbs for row in stored.predictions() if (row.split, row.variant) == ("dev", "raw")]
        assert model.predict(model_inputs(model, version, "dev", load_findings(old.rules))) == then
    assert load_model(serving_model(old)).served_setting() == Setting(modern=True, visit=True)
    assert "by_character:ByCharacter" in write_report(old, version.id, "now").read_text("utf-8")


@pytest.mark.parametrize("source", ["table", "clinic"])
def test_an_erasure_leaves_whole_families(old, source):
    result = CliRunner().invoke(app, ["forget", "--source", source, "-w", str(old.root)])
    assert result.exit_code == 0, result.output
    version = current_version(old)
    families, rejects = version.table("families").to_pydict(), version.table("rejects").to_pylist()
    assert set(families["family_id"]) <= set(families["id"]) == set(version.table("records")["id"].to_pylist())
    assert {row["id"] for row in rejects if row["reason"] == "near_test"} == set(
        version.table("near_test")["id"].to_pylist()
    )
    assert not find_damage(old)[1]
