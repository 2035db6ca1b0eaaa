"""What the first release stored must open, whole. Never rewrite the fixture to make these pass."""

import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import fangji
from fangji.companions.hypertension.advisor import Advisor
from fangji.companions.hypertension.amounts import Sample
from fangji.companions.hypertension.models.rbf import Network
from fangji.companions.triage.models.registry import MODELS as RANKERS
from fangji.settings import load_settings
from fangji.tasks.report.page import write_report
from fangji.tasks.sources.shards import extract_shard, plan_shards
from fangji.tasks.train.run import load_model
from fangji.warehouse.builds import read_build
from fangji.warehouse.companions import companion_store
from fangji.warehouse.history import read_history
from fangji.warehouse.metrics import read_metrics
from fangji.warehouse.ratings import read_ratings
from fangji.warehouse.runs import list_models, list_runs, serving_model
from fangji.warehouse.versions import content_id, current_version
from fangji.warehouse.workspace import Workspace


@pytest.fixture
def old(tmp_path):
    return Workspace(shutil.copytree(Path(__file__).parent / "fixtures/format-1", tmp_path / "old", symlinks=True))


def test_the_corpus_is_whole(old):
    version = current_version(old)
    assert content_id(version.folder, version.manifest.tables) == version.id
    assert version.manifest.counts["records"] == 27
    assert {table: version.table(table).num_rows for table in version.manifest.counts} == version.manifest.counts


def test_the_archive_and_profile_give_the_same_records_with_no_network(old):
    site = load_settings(old).sources[0]
    folders = [extract_shard(old, shard).folder for shard in plan_shards(old, site)]
    again = {row["id"]: row for folder in folders for row in pq.read_table(folder / "records.parquet").to_pylist()}
    stored = {row["id"]: row for row in current_version(old).table("records").to_pylist() if row["source"] == "site"}
    assert len(again) == 24 and again == stored


def test_a_rule_still_applies(old):
    assert fangji.parse_composition("我家桂二两", rules=fangji.load_rules(old.rules)).herbs == ["桂枝"]


def test_every_model_gives_the_predictions_that_it_gave(old):
    models = list_models(old)
    assert len(models) == 8
    texts = dict(zip(*current_version(old).table("textbook", ["id", "symptoms"]).to_pydict().values(), strict=True))
    for stored in models:
        model = load_model(stored)
        then = [row for row in stored.predictions() if (row.split, row.variant) == ("textbook", "raw")]
        assert model.predict([texts[row.id] for row in then]) == [row.herbs for row in then], stored.record.name
        tops = [[herb for herb, _ in ranking] for ranking in model.rank([texts[row.id] for row in then], 3)]
        assert tops == [row.ranking[:3] for row in then], stored.record.name


def test_it_suggests_and_reports(old):
    assert fangji.Suggester(old).suggest("恶寒发热，无汗而喘").herbs
    [run] = list_runs(old)
    assert read_build(old, run.id).pages_parsed >= 24
    assert read_metrics(old).num_rows == sum(pq.read_metadata(file).num_rows for file in old.metrics.iterdir()) > 0
    assert [rating.score for rating in read_ratings(old)] == [5] * 8
    assert "seq2seq-coverage-soft" in write_report(old, run.version_id, run.id).read_text("utf-8")


def test_the_companions_remember_their_cases(old):
    advisor = Advisor(old)
    state = advisor.knowledge.state("肝阳上亢")
    sample = Sample.of(state, advisor.cases.of(state))
    assert len(sample.grams) == companion_store(old, "hypertension").current().table("rows").num_rows == 15
    [folder] = (old.warehouse / "hypertension/serving").iterdir()
    assert abs(Network.load(folder).grams(sample.severities) - sample.grams).mean() < 0.5

    texts, labels = (
        companion_store(old, "triage").current().table("rows").select(["text", "label"]).to_pydict().values()
    )
    for name, kind in RANKERS.items():
        ranker = kind.load(old.warehouse / "triage/serving" / name)
        assert [ranker.labels[best] for best in ranker.scores(texts).argmax(axis=1)] == labels, name


@pytest.mark.parametrize(
    ("pattern", "read"),
    [
        ("warehouse/versions/*/manifest.json", current_version),
        ("warehouse/history.json", read_history),
        ("warehouse/triage/versions/*/manifest.json", lambda old: companion_store(old, "triage").current()),
        ("runs/*/run.json", list_runs),
        ("runs/*/build.json", lambda old: read_build(old, list_runs(old)[0].id)),
        ("runs/*/*/trained.json", list_models),
        ("runs/*/*/model/model.json", lambda old: load_model(serving_model(old))),
    ],
)
def test_a_newer_format_is_refused(old, pattern, read):
    for path in old.root.glob(pattern):
        path.write_text(json.dumps(json.loads(path.read_bytes()) | {"format": 99}))
    with pytest.raises(fangji.UserError, match=r"has format 99.*upgrade fangji"):
        read(old)
