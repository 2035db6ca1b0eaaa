from datetime import UTC, datetime

import pytest

from fangji.plumbing.atomic import creating_folder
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
            sources={"book": SourceCounts(records=len(kept), kept=len(kept), usable=len(kept))},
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
