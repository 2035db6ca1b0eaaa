"""Whatever happens to its files, a workspace stays usable, or says what to do."""

import json
import os
import shutil
from pathlib import Path

import pytest

from fangji import Suggester
from fangji.plumbing.errors import UserError
from fangji.tasks.evaluate.run import evaluate_models
from fangji.tasks.train.options import TrainOptions
from fangji.tasks.train.run import train_model
from fangji.tasks.train.serving import promote
from fangji.warehouse.history import read_history
from fangji.warehouse.metrics import read_metrics
from fangji.warehouse.runs import list_runs, recording, serving_model
from fangji.warehouse.versions import current_version


@pytest.fixture
def train(store):
    def run():
        with recording(store, "train") as record:
            version = current_version(store).id
            model = train_model(store, version, record.id, "neighbours", 0, TrainOptions())
            promote(store, version, [model.folder])
            evaluate_models(store, version, record.id, [model.folder])

    return run


@pytest.fixture
def two_versions(store, build, train, made_up):
    build(site=made_up(200))
    train()
    first = current_version(store).id
    build(site=made_up(210))
    train()
    return first, current_version(store).id


def stored(store, pattern):
    homes = {"current": current_version(store).folder, "serving": serving_model(store).folder}
    home, _, rest = pattern.partition("/")
    return max(homes[home].glob(rest) if home in homes else store.root.glob(pattern))


MADE_AGAIN = [
    *("current/train.parquet", "current/manifest.json", "current/rules.json", "current/checksums.json"),
    *("serving/trained.json", "serving/predictions.parquet", "serving/model/*.safetensors", "serving/model/*.json"),
    *("cache/clean/*/pairs.parquet", "cache/version/*/manifest.json", "cache/rows/*/*/records.parquet"),
]
EXPLAINED = ["warehouse/history.json", "warehouse/metrics/*.parquet", "runs/*/run.json", "runs/*/build.json"]


@pytest.mark.parametrize("pattern", MADE_AGAIN + EXPLAINED)
def test_a_file_is_cut_short_and_then_deleted(store, build, train, command, two_versions, pattern):
    path = stored(store, pattern)
    for harm in (lambda: path.write_bytes(path.read_bytes()[:30]), lambda: path.unlink(missing_ok=True)):
        harm()
        if path.exists() and not pattern.startswith("cache"):
            with pytest.raises(UserError, match="damaged"):
                command("verify")
        for step in (lambda: command("status"), lambda: Suggester(store), lambda: read_metrics(store), build, train):
            try:
                step()
            except UserError as error:
                assert path.name in str(error) and "restore it from a backup, or" in str(error)
        if pattern in MADE_AGAIN:
            assert Suggester(store).suggest("头痛，发热", plain=True).herbs
            assert current_version(store).id == two_versions[1]
            if not path.exists():
                break
    build()
    train()
    command("prune", "--keep", "1")
    assert "whole" in command("verify")


@pytest.mark.parametrize("copy", ["followed", "lost", "text"])
def test_a_copy_without_links(store, build, command, two_versions, made_up, copy):
    for link in (store.current, store.serving):
        target = link.resolve()
        link.unlink()
        if copy == "followed":
            shutil.copytree(target, link)
        elif copy == "text":
            link.write_text(target.name)
    assert "max_drop" in build(site=made_up(100))
    command("rollback")
    assert store.current.resolve().name == serving_model(store).record.version_id == two_versions[0]
    assert store.serving.resolve() == serving_model(store).folder


def test_links_and_folder_syncs_are_refused(store, build, train, command, made_up, monkeypatch):
    def refuse(*_, **__):
        raise OSError("not on this system")

    opened = os.open
    monkeypatch.setattr(os, "symlink", refuse)
    monkeypatch.setattr(os, "link", refuse)
    monkeypatch.setattr(
        os,
        "open",
        lambda path, *more, **named: (
            refuse if Path(path).is_dir() and more == (os.O_RDONLY,) and not named else opened
        )(path, *more, **named),
    )
    ids = []
    for rows in (made_up(200), [*made_up(200), ("方", "我家草1两", "头痛")]):
        build(site=rows)
        train()
        ids.append(json.loads((store.current / "manifest.json").read_bytes())["id"])
    command("rollback")
    assert json.loads((store.current / "manifest.json").read_bytes())["id"] == ids[0] != ids[1]
    assert not store.current.is_symlink() and Suggester(store).suggest("头痛，发热", plain=True).herbs


def test_a_kill_between_the_history_and_the_links(store, command, two_versions):
    store.current.unlink()
    store.current.symlink_to(f"versions/{two_versions[0]}")
    command("rollback")
    assert (read_history(store).current, read_history(store).withdrawn) == (two_versions[0], [two_versions[1]])


def test_a_clock_that_was_ahead(store, build, command, two_versions, made_up):
    for path in store.runs.glob("*/run.json"):
        path.write_text(path.read_text().replace('"started_at": "20', '"started_at": "21'))
    build(site=made_up(220))
    assert list_runs(store)[-1].started_at.year < 2100
    command("prune")
    kept = set(store.cache.glob("*/*"))
    build()
    assert set(store.cache.glob("*/*")) == kept and len(list(store.cache.glob("version/*"))) == 1


def test_reading_writes_nothing_on_a_read_only_disk(store, command, two_versions, monkeypatch):
    before = set(store.root.rglob("*"))
    monkeypatch.setattr(os, "access", lambda path, mode, **_: mode != os.W_OK)
    assert Suggester(store).suggest("头痛，发热", plain=True).herbs
    assert "whole" in command("verify") and two_versions[1] in command("status")
    assert set(store.root.rglob("*")) == before


@pytest.mark.parametrize("symlinks", [True, False])
def test_format_1_is_migrated(store, command, symlinks):
    shutil.copytree(Path(__file__).parents[1] / "fixtures/format-1", store.root, symlinks, dirs_exist_ok=True)
    before = current_version(store).id, serving_model(store)
    assert "whole" in command("verify")
    assert json.loads(store.history.read_bytes())["format"] == 2
    assert (store.current.resolve().name, serving_model(store)) == before


def test_verify_drops_a_damaged_cleaned_shard(store, build, command, made_up):
    build(site=made_up(20))
    [pairs] = store.cache.glob("clean/*/pairs.parquet")
    pairs.write_bytes(pairs.read_bytes()[:30])
    command("verify")
    assert not pairs.parent.exists()
