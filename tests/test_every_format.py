"""A version of any format serves today's commands, without a new build."""

import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from fangji import Selection, export_corpus, study_corpus
from fangji.tasks.train.options import TrainOptions
from fangji.tasks.train.run import train_model
from fangji.tools.browse.lineage import lineage
from fangji.warehouse import schemas
from fangji.warehouse.store import FORMAT
from fangji.warehouse.verifying import find_damage
from fangji.warehouse.versions import current_version
from fangji.warehouse.workspace import Workspace


@pytest.fixture(params=range(1, FORMAT + 1))
def stored(request, tmp_path):
    fixture = Path(__file__).parent / f"fixtures/format-{request.param}"
    return Workspace(shutil.copytree(fixture, tmp_path / "stored", symlinks=True))


def test_its_tables_are_whole_and_have_todays_columns(stored):
    assert not find_damage(stored)[1]
    version = current_version(stored)
    assert version.table("lines").schema == schemas.LINES
    for split in version.manifest.splits:
        table = version.table(split)
        assert table.schema == schemas.SPLIT
        assert table["complete"].null_count == (table.num_rows if version.manifest.format < 3 else 0)


def test_each_pair_has_a_history(stored):
    version = current_version(stored)
    for key in version.table("train")["id"].to_pylist()[:5]:
        assert key in [witness.record.id for witness in lineage(version, key).witnesses]


def test_it_trains(stored):
    version = current_version(stored)
    model = train_model(stored, version.id, "now", "popular", 7, TrainOptions())
    assert {row.id for row in model.predictions() if row.split == "dev"} == set(version.table("dev")["id"].to_pylist())


def test_it_is_exported_and_studied(stored, tmp_path):
    export_corpus(stored, tmp_path / "out", clinics=list(current_version(stored).manifest.sources))
    rows = pq.read_table(tmp_path / "out/data").to_pylist()
    assert all(row["complete"] == all(item["herb"] for item in row["ingredients"]) for row in rows)
    assert 0 < len(study_corpus(stored, Selection(herb="甘草")).sample.rows) < len(rows)
