import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from fangji.cli import app
from fangji.plumbing.errors import UserError
from fangji.tasks.evaluate.run import evaluate_outside
from fangji.warehouse.metrics import read_metrics

RIGHT = [{"id": "test0", "herbs": ["桂枝", "甘草"]}, {"id": "test1", "herbs": ["茯苓", "白术"]}]


@pytest.fixture
def version(store_version):
    return store_version(train=["便秘 大黄"], dev=["盗汗 牡蛎"], test=["心悸 桂枝 甘草", "水肿 茯苓 白术"])


@pytest.fixture
def score(store, version, tmp_path):
    def read(name, text=None):
        if text is not None:
            (tmp_path / name).write_text(text, encoding="utf-8")
        outside, metrics = evaluate_outside(store, version.id, "run", tmp_path / name, "mine")
        found = {m.metric: m.value for m in metrics if (m.model, m.slice, m.variant) == ("mine", "all", "raw")}
        return found, " ".join(outside.notes)

    return read


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, RIGHT))),
        ("a.json", json.dumps(RIGHT, indent=2)),
        ("a.csv", "My model\n\nID;Herbs\ntest1;雲苓、炒白術\ntest0;桂枝（去皮，切） 9g，炙甘草\n"),
        ("a.tsv", "id\therbs\ntest0\t['桂枝' '甘草']\ntest1\t茯苓|白术\n"),
    ],
)
def test_the_same_answers_score_the_same_however_written(score, name, text):
    assert score(name, text)[0]["f1"] == 1


@pytest.mark.parametrize("suffix", ["csv", "parquet", "excel"])
def test_files_that_pandas_writes(score, tmp_path, suffix):
    name = f"a.{suffix.replace('excel', 'xlsx')}"
    getattr(pd.DataFrame(RIGHT), f"to_{suffix}")(tmp_path / name)
    assert score(name)[0]["f1"] == 1


def test_missing_rows_are_empty_answers(score):
    found, notes = score("a.jsonl", json.dumps(RIGHT[0]))
    assert (found["precision"], found["recall"], found["answered"]) == (1, 0.5, 0.5)
    assert "lacks 1 of the 2 rows of test, which count as empty" in notes
    assert "rows of dev, so it is not scored" in notes


def test_unknown_names_are_wrong_and_two_spellings_are_one_herb(score):
    found, notes = score("a.csv", "id,herbs\ntest0,桂枝 月光宝盒\ntest1,茯苓 云苓 各三两 黄酒 <unk>\n")
    assert (found["precision"], found["mean_repeats"]) == (2 / 4, 0.5)
    assert "count as wrong: 月光宝盒" in notes


def test_a_ranking_serves_the_metrics_at_k(score):
    found, _ = score("a.csv", "id,herbs,ranking\ntest0,桂枝,桂枝 甘草\ntest1,,茯苓 白术\n")
    assert (found["recall"], found["recall@5"]) == (0.25, 1)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "id,herbs\ntest0,桂枝\ntest0,甘草\n", "row 3: id test0 comes a second time"),
        ("a.csv", "id,herbs\ntrain0,桂枝\n", "row 2: 'train0' is no id"),
        ("a.csv", "id,answer\ntest0,桂枝\n", "needs the columns id and herbs"),
        ("a.csv", "", "holds no predictions"),
        ("a.jsonl", '{"id": "test0"}', "line 1: herbs"),
        ("a.jsonl", '{"id": "test0", "herbs": []}\n{id}', "line 2, is not valid JSON"),
        ("a.jsonl", "3", "line 1, is no prediction"),
        ("a.parquet", "text", "cannot be read as Parquet"),
        ("absent.csv", None, "check the path"),
    ],
)
def test_faults_are_named_and_nothing_is_recorded(store, score, name, text, message):
    with pytest.raises(UserError, match=message):
        score(name, text)
    assert len(read_metrics(store)) == 0


def test_an_outside_model_cannot_pass_for_ours(store, version, tmp_path):
    with pytest.raises(UserError, match="--name"):
        evaluate_outside(store, version.id, "run", tmp_path / "flagship.csv", "flagship")


def test_the_command_scores_an_outside_model_against_ours(store, version, store_model, tmp_path):
    store_model(version, "popular", dev=["甘草"], test=["甘草", "甘草"])
    (tmp_path / "mine.json").write_text(json.dumps(RIGHT))
    command = ["evaluate", "-w", str(store.root)]
    printed = CliRunner().invoke(app, [*command, "--predictions", str(tmp_path / "mine.json")]).stdout
    rows = [line.split()[:5] for line in printed.splitlines()]
    assert ["test", "popular", "50.0", "25.0", "33.3"] in rows
    assert ["test", "mine", "100.0", "100.0", "100.0"] in rows
    recorded = read_metrics(store).to_pylist()
    assert {row["model"] for row in recorded} == {"mine"}
    assert [row["value"] for row in recorded if row["metric"] == "f1_difference"] == [pytest.approx(2 / 3)]
    lines = map(json.loads, CliRunner().invoke(app, [*command, "--json"]).stdout.splitlines())
    assert {(line["model"], line["split"]) for line in lines} == {("popular", "dev"), ("popular", "test")}
