import json
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from itertools import pairwise
from uuid import uuid4

import duckdb
import pandas as pd
import pytest
import requests
import torch

from fangji.models.popular import Popular
from fangji.plumbing.errors import UserError
from fangji.warehouse.builds import read_build
from fangji.warehouse.history import read_history
from fangji.warehouse.lock import exclusive, first_in_line
from fangji.warehouse.metrics import read_metrics
from fangji.warehouse.runs import (
    RunRecord,
    latest_models,
    list_models,
    list_runs,
    report_path,
    serving_model,
    write_run,
)
from fangji.warehouse.versions import current_version, list_versions


def last_build(workspace):
    return read_build(workspace, list_runs(workspace)[-1].id)


def edit(site, count):
    site.rows[:count] = [(name, f"罗汉果1个，{herbs}", signs) for name, herbs, signs in site.rows[:count]]


def states(tasks):
    return {name: task["state_name"] for name, task in tasks.items()}


def inputs(tasks, name):
    ids = {found["id"] for argument in tasks[name]["task_inputs"].values() for found in argument}
    return {name for name, task in tasks.items() if task["id"] in ids}


def test_a_run_goes_from_pages_to_scores_and_a_second_changes_nothing(fangji, workspace, site, prefect_api, task_runs):
    assert "popular" in fangji("run")
    splits = [pd.read_parquet(workspace.current / f"{split}.parquet") for split in ("train", "dev", "test")]
    assert sorted(name for split in splits for name in split.name) == sorted(name for name, _, _ in site.rows)
    scores = duckdb.sql(f"SELECT split FROM '{workspace.metrics}/*.parquet' WHERE metric = 'f1' AND slice = 'all'")
    assert {split for (split,) in scores.fetchall()} == {"dev", "test"}
    assert report_path(workspace, list_runs(workspace)[-1].id).exists()
    assert "popular" in requests.get(f"{prefect_api}/artifacts/fangji-scores/latest").json()["data"]
    link = requests.get(f"{prefect_api}/artifacts/fangji-report/latest").json()["data"]
    assert report_path(workspace, list_runs(workspace)[-1].id).as_uri() in link

    version = current_version(workspace).id
    chain = [
        *("fetch site", "plan the shards of site", "extract site", "index formulas", "clean site", "merge"),
        *("check gates", f"publish {version}", "train models", "choose the model that suggests"),
    ]
    tasks = task_runs(*chain, "train popular", "report")
    assert set(states(tasks).values()) == {"Completed"}
    for earlier, later in [
        *pairwise(chain),
        ("train models", f"evaluate {version}"),
        (f"evaluate {version}", "report"),
    ]:
        assert earlier in inputs(tasks, later)
    assert [parent["id"] for parent in tasks["train popular"]["task_inputs"]["__parents__"]] == [
        tasks["train models"]["id"]
    ]

    first = serving_model(workspace)
    assert "popular: unchanged" in fangji("run")
    assert (len(list_versions(workspace)), last_build(workspace).pages_parsed) == (1, 0)
    assert serving_model(workspace) == first
    assert [json.loads(post)["outcome"] for post in site.posts] == ["succeeded", "succeeded"]
    unchanged = {*chain[2:6], f"publish {version}", "train models", "train popular"}
    assert {states(task_runs(*unchanged))[name] for name in unchanged} == {"Cached"}
    status = json.loads(fangji("status", "--json"))
    assert (status["current"], status["serving"]["name"], status["sources"][0]["kept"]) == (version, "popular", 80)


def test_a_failed_gate_is_the_red_task(fangji, workspace, task_runs):
    workspace.settings.write_text("gates.min_rows = 100" + workspace.settings.read_text())
    with pytest.raises(UserError, match="Gate source_is_sound failed"):
        fangji("run")
    tasks = task_runs("check gates", "merge", "fetch site")
    assert {name: state for name, state in states(tasks).items() if state != "Completed"} == {"check gates": "Failed"}
    assert "(min_rows)" in tasks["check gates"]["state"]["message"]


@pytest.mark.parametrize(("page", "tries"), [(None, 2), ("<form>请登录</form>", 1)], ids=["503", "login page"])
def test_a_broken_site_is_the_red_task_and_only_an_outage_is_tried_again(
    fangji, workspace, site, task_runs, page, tries
):
    workspace.settings.write_text(workspace.settings.read_text().replace("retries = 0", "retries = 1, backoff = 0"))
    site.rewrite = lambda _: page
    with pytest.raises(UserError, match="Gate site_is_sound failed"):
        fangji("crawl")
    fetch = task_runs("fetch site")["fetch site"]
    assert (fetch["state_name"], fetch["run_count"]) == ("Failed", tries)


@pytest.mark.parametrize("typo", ["wrokers.cores = 1", "[train"])
def test_a_run_with_faulty_settings_reaches_the_webhook_and_status(fangji, workspace, site, caplog, typo):
    from fangji.flows.pipeline import pipeline

    workspace.settings.write_text(typo + workspace.settings.read_text())
    with caplog.at_level("DEBUG"):
        assert pipeline(str(workspace.root), "rebuild", return_state=True).is_failed()
    [post] = map(json.loads, site.posts)
    assert (post["outcome"], "fangji.toml" in post["error"]) == ("failed", True)
    assert post["id"] in fangji("status")
    assert "/hook" not in caplog.text


def test_a_killed_run_is_recorded_by_the_hook(prefect_api, workspace, site):
    from prefect.client.schemas import FlowRun
    from prefect.states import Crashed

    from fangji.flows.pipeline import pipeline

    killed = FlowRun(flow_id=uuid4(), parameters={"workspace": str(workspace.root)})
    write_run(workspace, RunRecord(id="a", asked="run", started_at=datetime.now(UTC), flow_run_id=str(killed.id)))
    [hook] = pipeline.on_crashed_hooks
    hook(pipeline, killed, Crashed(message="SIGKILL"))
    assert [(run.id, run.outcome, run.error) for run in list_runs(workspace)] == [("a", "interrupted", "SIGKILL")]
    assert json.loads(site.posts[0])["outcome"] == "interrupted"


def test_a_version_id_depends_on_rows_alone(fangji, workspace, site):
    fangji("rebuild")
    first = current_version(workspace).id
    for folder in (workspace.warehouse, workspace.cache, workspace.archive):
        shutil.rmtree(folder)
    workspace.settings.write_text(workspace.settings.read_text().replace("127.0.0.1", "localhost"))
    fangji("rebuild")
    assert current_version(workspace).id == first


def test_a_rule_edit_rebuilds_with_no_fetch_and_no_parsing(fangji, workspace, site):
    site.rows[0] = ("验方汤", "人参2钱，白术2钱，我家草2钱", "乏力")
    fangji("rebuild")
    assert current_version(workspace).table("unresolved")["raw"].to_pylist() == ["我家草"]
    fangji("rules", "add", "我家草", "茯苓")
    site.requests = 0
    fangji("build")
    assert (site.requests, last_build(workspace).pages_parsed) == (0, 0)
    assert current_version(workspace).manifest.counts["unresolved"] == 0


def test_edit_diff_rollback_and_prune(fangji, workspace, site):
    fangji("run")
    first = current_version(workspace).id
    edit(site, 5)
    fangji("run")
    second = current_version(workspace).id
    assert last_build(workspace).pages_parsed == 5
    assert "0 rows added, 0 removed, 5 changed" in fangji("diff", first[:6], "current")

    fangji("rollback")
    assert (current_version(workspace).id, serving_model(workspace).record.version_id) == (first, first)
    assert "rolled back" in fangji("status")
    with pytest.raises(UserError, match="Gate not_withdrawn failed"):
        fangji("rebuild")
    fangji("rollback", second)
    assert current_version(workspace).id == second

    for count in (1, 2):
        edit(site, 10 * count)
        fangji("rebuild")
    fangji("prune", "--keep", "1", "--dry-run")
    assert len(list_versions(workspace)) == 4
    fangji("prune", "--keep", "1")
    assert [version.id for version in list_versions(workspace)] == [second, current_version(workspace).id]
    assert serving_model(workspace).weights.is_dir()
    assert "0 pages parsed" in fangji("build")


@pytest.mark.parametrize(
    "breakage",
    [
        lambda page: None,
        lambda page: "<form>请登录</form>",
        lambda page: page.replace('class="section"', 'class="card"'),
    ],
    ids=["down", "login page", "redesigned"],
)
def test_a_broken_site_fails_the_run_and_leaves_current_alone(fangji, workspace, site, breakage):
    fangji("rebuild")
    good = current_version(workspace).id
    site.rewrite = breakage
    with pytest.raises(UserError, match="Gate site_is_sound failed"):
        fangji("run")
    assert "site_is_sound" in json.loads(site.posts[-1])["failed_gates"]
    assert (current_version(workspace).id, list_runs(workspace)[-1].outcome) == (good, "failed")
    assert f"Version {good} is unchanged" in fangji("build")


def test_one_failing_model_fails_the_run_but_loses_no_other(fangji, workspace, monkeypatch, task_runs):
    monkeypatch.setattr(Popular, "fit", lambda *_: 1 / 0)
    with pytest.raises(UserError, match="Training popular failed: ZeroDivisionError"):
        fangji("run", "--models", "popular,neighbours")
    run = list_runs(workspace)[-1]
    assert [model.record.name for model in latest_models(workspace, run.version_id)] == ["neighbours"]
    assert run.outcome == "failed"
    assert "neighbours" in report_path(workspace, run.id).read_text()
    found = states(task_runs("train popular", "train neighbours", "report"))
    assert (found["train popular"], found["train neighbours"]) == ("Failed", "Completed")


def test_a_second_run_is_refused_in_one_sentence(workspace):
    with exclusive(workspace):
        second = subprocess.run(
            [sys.executable, "-m", "fangji", "run", "-w", workspace.root], capture_output=True, text=True
        )
    assert second.returncode == 2
    assert second.stderr == f"fangji: Another run is at work in {workspace.root}: try again when it has ended.\n"


def test_a_late_scheduled_run_is_skipped(prefect_api, workspace, site):
    from fangji.flows.pipeline import pipeline

    with first_in_line(workspace, "rebuild"):
        state = pipeline(str(workspace.root), "rebuild", return_state=True)
    assert (state.name, [run.outcome for run in list_runs(workspace)]) == ("Skipped", ["skipped"])
    assert json.loads(site.posts[0])["outcome"] == "skipped"


def test_the_starter_never_replaces_a_real_corpus(fangji, workspace):
    fangji("rebuild")
    workspace.settings.write_text("")
    with pytest.raises(UserError, match="the starter data never replaces a real corpus"):
        fangji("rebuild")
    assert list(current_version(workspace).manifest.sources) == ["site"]


def test_the_embedded_server_answers_no_other_site(prefect_api):
    assert requests.get(f"{prefect_api}/health", headers={"Host": "example.org"}).status_code == 400
    reply = requests.get(f"{prefect_api}/health", headers={"Origin": "https://example.org"})
    assert "access-control-allow-origin" not in reply.headers


def test_dask_workers_build_the_same_version_and_train(fangji, workspace, own_model):
    fangji("rebuild")
    local = current_version(workspace).id
    for folder in (workspace.warehouse, workspace.cache):
        shutil.rmtree(folder)
    workspace.settings.write_text('workers = { dask = "local", cores = 2 }' + workspace.settings.read_text())
    fangji("run", "--models", "popular,by_character:ByCharacter")
    assert (current_version(workspace).id, serving_model(workspace).record.name) == (local, "popular")
    assert "by_character:ByCharacter" in read_metrics(workspace)["model"].to_pylist()
    with pytest.raises(UserError, match="never runs unasked"):
        fangji("accept", "--model", "by_character:ByCharacter")


def test_models_side_by_side_give_what_they_give_in_turn(fangji, workspace, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", str(torch.get_num_threads()))
    monkeypatch.setattr("fangji.flows.learning.side_by_side", lambda *_: processes)
    fangji("rebuild")
    outputs = []
    for processes in (1, 2):  # noqa: B007
        fangji("train", "--models", "neighbours,multilabel")
        models = list_models(workspace)
        outputs.append({model.record.name: model.predictions() for model in models})
        assert {model.record.trained_in for model in models} == {list_runs(workspace)[-1].id}
        for model in models:
            shutil.rmtree(model.folder)
        workspace.history.write_text(read_history(workspace).model_copy(update={"serving": None}).model_dump_json())
    assert outputs[0] == outputs[1] and len(outputs[0]) == 2


def test_a_rule_saved_during_a_build_waits_for_the_next(fangji, workspace, site, monkeypatch):
    from fangji.flows import corpus  # Prefect reads its settings when it is imported

    site.rows[0] = ("甲汤", "某某草2钱，人参2钱，白术2钱，茯苓2钱，甘草2钱，当归2钱", "头痛，发热")
    clean_shard = corpus.clean_shard

    def save_a_rule_first(*arguments):
        workspace.rules.mkdir(exist_ok=True)
        (workspace.rules / "aliases.csv").write_text("alias,herb\n某某草,黄芪\n", "utf-8")
        return clean_shard(*arguments)

    monkeypatch.setattr(corpus, "clean_shard", save_a_rule_first)
    fangji("rebuild")
    assert current_version(workspace).table("unresolved")["raw"].to_pylist() == ["某某草"]
    assert "某某草" in fangji("rules", "diff")
