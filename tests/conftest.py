import json
import random
import re
import sys
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import offline
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from fangji.cli import app
from fangji.plumbing.atomic import creating_folder
from fangji.plumbing.tables import write_table
from fangji.warehouse import runs, schemas
from fangji.warehouse.parquet import write_rows
from fangji.warehouse.publishing import publish
from fangji.warehouse.store import write_manifest
from fangji.warehouse.versions import Manifest, SourceCounts, Version, content_id
from fangji.warehouse.workspace import Workspace


@pytest.fixture
def store(tmp_path):
    """An empty workspace, for versions and models that are written out in the test."""
    workspace = Workspace(tmp_path / "store")
    workspace.root.mkdir()
    workspace.settings.touch()
    return workspace


@pytest.fixture
def store_version(store, tmp_path_factory):
    """Publishes splits given as "symptoms herb herb ..." lines. Row 0 of test has the id test0, and its own group."""

    def make(starter=False, tables=None, figures=None, **splits):
        rows = {
            split: [
                {"id": f"{split}{at}", "group_id": f"{split}{at}", "name": "", "symptoms": text, "herbs": herbs}
                | {"complete": True}
                for at, (text, *herbs) in enumerate(map(str.split, lines))
            ]
            for split, lines in splits.items()
        }
        kept = [{"id": row["id"], "source": "book"} for split in rows.values() for row in split]
        rows |= {"records": kept, "prescriptions": kept} | (tables or {})
        folder = tmp_path_factory.mktemp("version")
        for table, schema in schemas.VERSION_TABLES.items():
            write_rows(folder / f"{table}.parquet", schema, rows.get(table, []))
        manifest = Manifest(
            id=content_id(folder),
            created_at=datetime.now(UTC),
            starter=starter,
            figures=figures or {},
            counts={table: len(rows.get(table, [])) for table in schemas.VERSION_TABLES},
            sources={"book": SourceCounts(records=len(kept), kept=len(kept), usable=len(kept), private=False)},
        )
        write_manifest(folder, manifest)
        return publish(store, Version(folder, manifest))

    return make


@pytest.fixture
def store_model(store):
    """Stores a model that has no weights, only outputs given as "herb herb ..." lines for each split."""

    def make(version, name, seed=0, run="run", dev_f1=0.0, curve=(), unmasked=None, **splits):
        record = runs.ModelRecord(
            name=name,
            seed=seed,
            version_id=version.id,
            trained_in=run,
            stored_at=datetime.now(UTC),
            fingerprint=f"{run}-{name}-{seed}",
            options={},
            budget_minutes=None,
            stopped="early stop",
            seconds=75,
            curve=[runs.CurvePoint(number=n, seconds=n, loss=1 / n, dev_f1=f1) for n, f1 in enumerate(curve, 1)],
            dev_f1=dev_f1,
        )
        predictions = [
            runs.Prediction(split, variant, f"{split}{at}", line.split(), line.split())
            for variant, outputs in (("raw", splits), ("unmasked", unmasked or {}))
            for split, lines in outputs.items()
            for at, line in enumerate(lines)
        ]
        folder = runs.model_folder(store, run, name, seed)
        with creating_folder(folder) as partial:
            runs.write_results(partial, record, predictions)
        return folder

    return make


HERBS = "人参 白术 茯苓 甘草 当归 川芎 白芍 黄芪 陈皮 半夏 柴胡 黄芩 桂枝 麻黄 防风 荆芥 黄连 知母 麦冬 五味子"
SIGNS = "头痛 发热 恶寒 咳嗽 呕吐 泄泻 腹胀 心悸 盗汗 口渴 眩晕 耳鸣 失眠 便秘 水肿 胁痛 咽干 腰酸"


@pytest.fixture(scope="session")
def made_up():
    """Rows of a name, a composition and an indication."""

    def draw_rows(count, seed=0):
        draw = random.Random(seed)
        return [
            (
                f"验方{seed or ''}{number}汤",
                "，".join(f"{herb}2钱" for herb in draw.sample(HERBS.split(), 6)),
                "，".join(draw.sample(SIGNS.split(), 5)),
            )
            for number in range(count)
        ]

    return draw_rows


@pytest.fixture(scope="session")
def assemble():
    """The stages of a build up to its candidate, with no Prefect."""
    return offline.assemble


@pytest.fixture
def build(store):
    """Writes these tables as public sources, if any are given, and builds. Gives the gates that held the version."""

    def run(**tables):
        for name, rows in tables.items():
            write_table(store.root / f"{name}.csv", ["方名", "组成", "主治"], rows)
        if tables:
            store.settings.write_text(
                "".join(f'[[sources]]\nname = "{n}"\npath = "{n}.csv"\npublic = true\n' for n in tables)
            )
        return offline.build(store)

    return run


@pytest.fixture
def command(store):
    return lambda *words: CliRunner().invoke(app, [*words, "-w", str(store.root)], catch_exceptions=False).output


@pytest.fixture(scope="session")
def files_with():
    """The files under a folder that hold any of these words, however they are compressed or escaped."""

    def contents(path):
        if path.suffix == ".parquet":
            return str(pq.read_table(path).to_pylist()).encode()
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as packed:
                return b"".join(map(packed.read, packed.namelist()))
        return path.read_bytes()

    def search(folder, *words):
        spellings = {
            spelling.encode()
            for written in words
            for word in (written, " ".join(written))  # as a model keeps a pair of characters
            for spelling in (word, json.dumps(word)[1:-1], word.encode("ascii", "xmlcharrefreplace").decode())
        }
        found = ((path, contents(path)) for path in sorted(folder.rglob("*")) if path.is_file())
        return [path for path, content in found if any(spelling in content for spelling in spellings)]

    return search


@pytest.fixture
def own_model(tmp_path_factory, monkeypatch):
    """The manual's example of a user's own model, as a file on Python's path."""
    manual = (Path(__file__).parents[1] / "docs/models.md").read_text("utf-8")
    file = tmp_path_factory.mktemp("own") / "by_character.py"
    file.write_text(re.search(r"## Your own model.*?```python\n(.*?)```", manual, re.DOTALL)[1], "utf-8")
    monkeypatch.syspath_prepend(file.parent)
    monkeypatch.setenv("PYTHONPATH", str(file.parent))
    yield file
    sys.modules.pop(file.stem, None)
