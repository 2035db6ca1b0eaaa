"""A version written again without some of its records. It gets a new id, since an id is a hash of the rows."""

import shutil
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc

from fangji.plumbing.atomic import PARTIAL_PREFIX
from fangji.plumbing.formats import read_stored, write_stored
from fangji.tasks.clean.summary import unresolved_names
from fangji.tools.forget.finding import Subject
from fangji.warehouse.inputs import INPUTS, Inputs
from fangji.warehouse.parquet import among, read_parquet, write_parquet
from fangji.warehouse.schemas import NEAR_TEST
from fangji.warehouse.store import FORMAT, VersionStore, write_manifest
from fangji.warehouse.versions import RULES, Manifest, Version, content_id, read_version

Tables = dict[str, pa.Table]


@dataclass(frozen=True)
class Rewritten:
    version: Version | None  # None if no record is left
    heirs: dict[str, str]  # by an erased pair's id, the duplicate that now stands in its place


def rewrite_version(version: Version, subject: Subject, ids: Collection[str]) -> Rewritten:
    """It is stored beside the old one, which the caller discards."""
    gone = set() if subject.patients else set(subject.sources)
    tables = {
        name: read_parquet(version.path(name))
        for name in version.manifest.tables
        if name not in gone & {*version.manifest.sets}
    }
    heirs = _promote_duplicates(tables, version.manifest, ids)
    for name, table in tables.items():
        for column, values in (("id", ids), ("prescription_id", ids), ("source", gone)):
            if column in table.column_names:
                table = table.filter(~among(column, values))
        tables[name] = table
    if not tables["records"].num_rows:
        return Rewritten(None, {})
    _rename_families(tables)
    _drop_quotations(tables, version.manifest, subject.sources)
    home = version.folder.parents[1]
    with TemporaryDirectory(prefix=PARTIAL_PREFIX, dir=home) as scratch:
        folder = Path(scratch)
        for name, table in tables.items():
            write_parquet(folder / f"{name}.parquet", table)
        write_parquet(folder / "unresolved.parquet", unresolved := unresolved_names([folder]))
        manifest = _recounted(version.manifest, tables | {"unresolved": unresolved}, gone, len(ids))
        manifest.id = content_id(folder, manifest.tables)
        _copy_recipe(version, folder, gone)
        stored = VersionStore(home, Manifest).add(manifest, lambda to: shutil.copytree(folder, to, dirs_exist_ok=True))
    write_manifest(stored.folder, stored.manifest.model_copy(update={"created_at": version.manifest.created_at}))
    return Rewritten(read_version(stored.folder), heirs)


def _promote_duplicates(tables: Tables, manifest: Manifest, ids: Collection[str]) -> dict[str, str]:
    """Another patient's row that was merged into an erased one must not go with it."""
    merged = [row for row in tables["duplicates"].to_pylist() if row["id"] not in ids]
    heirs = {row["kept_id"]: row["id"] for row in reversed(merged) if row["kept_id"] in ids}
    if not heirs:
        return {}
    own = list(heirs.values())
    names = {row["id"]: row["name"] for row in tables["prescriptions"].filter(among("id", own)).to_pylist()}
    symptoms = {row["id"]: row["raw"] for row in tables["rejects"].filter(among("id", own)).to_pylist()}
    for split in tables.keys() & set(manifest.pair_tables):
        rows = tables[split].filter(among("id", heirs)).to_pylist()
        rows = [row | {"id": (key := heirs[row["id"]]), "name": names[key], "symptoms": symptoms[key]} for row in rows]
        if rows:
            promoted = pa.Table.from_pylist(rows, tables[split].schema)
            tables[split] = pa.concat_tables([tables[split], promoted]).sort_by("id")
    others = [row | {"kept_id": heirs.get(row["kept_id"], row["kept_id"])} for row in merged if row["id"] not in own]
    tables["duplicates"] = pa.Table.from_pylist(others, tables["duplicates"].schema)
    left_out = among("id", tables[NEAR_TEST]["id"].to_pylist() if NEAR_TEST in tables else [])
    rejects = tables["rejects"].filter(among("id", own) & left_out).to_pylist()
    relabelled = pa.Table.from_pylist([row | {"reason": NEAR_TEST} for row in rejects], tables["rejects"].schema)
    tables["rejects"] = pa.concat_tables([tables["rejects"].filter(~among("id", own)), relabelled])
    return heirs


def _rename_families(tables: Tables) -> None:
    """A family is named by its earliest witness, which may be gone. Its rows are stored earliest first."""
    if (families := tables.get("families")) is not None and "family_id" in families.column_names:
        firsts = families["id"].take(pc.index_in(families["family_id"], families["family_id"]))
        tables["families"] = families.set_column(1, "family_id", firsts)


def _drop_quotations(tables: Tables, manifest: Manifest, sources: Collection[str]) -> None:
    """Another source's finding may quote an erased row, and a reject that was stored as written may be one."""
    for source in sources:
        quotes = (pc.field("check") == "disagreement") & pc.ends_with(pc.field("detail"), f" in {source}")
        tables["findings"] = tables["findings"].filter(~quotes)
    as_written = [name for name in sources if name in manifest.sources and not manifest.sources[name].private]
    tables["rejects"] = tables["rejects"].filter(~(among("source", as_written) & (pc.field("id") == "")))


def _recounted(manifest: Manifest, tables: Mapping[str, pa.Table], gone: Collection[str], erased: int) -> Manifest:
    source_of = dict(zip(tables["records"]["id"].to_pylist(), tables["records"]["source"].to_pylist(), strict=True))
    rejects = tables["rejects"].select(["source", "reason"]).to_pylist()
    records = Counter(source_of.values())
    kept = Counter(
        source_of[key] for split in manifest.splits if split in tables for key in tables[split]["id"].to_pylist()
    )
    usable = kept + Counter(row["source"] for row in rejects if row["reason"] in ("duplicate", NEAR_TEST))
    sources = {
        name: about.model_copy(update={"records": records[name], "kept": kept[name], "usable": usable[name]})
        for name, about in manifest.sources.items()
        if name not in gone
    }
    changes = {
        "erased": manifest.erased + erased,
        "counts": {name: table.num_rows for name, table in tables.items()},
        "sources": sources,
        "rejects": dict(Counter(row["reason"] for row in rejects).most_common()),
        "sets": {name: role for name, role in manifest.sets.items() if name not in gone},
        "disagreement": {name: share for name, share in manifest.disagreement.items() if name not in gone},
        "figures": {name: value for name, value in manifest.figures.items() if name.partition("/")[2] not in gone},
    }
    return manifest.model_copy(update=changes)


def _copy_recipe(version: Version, folder: Path, gone: Collection[str]) -> None:
    if (version.folder / RULES).exists():
        shutil.copyfile(version.folder / RULES, folder / RULES)
    if (version.folder / INPUTS).exists():
        inputs = read_stored(version.folder / INPUTS, Inputs, FORMAT)
        inputs.pages = {name: pages for name, pages in inputs.pages.items() if name not in gone}
        if inputs.recipe:
            inputs.recipe.sources = [one for one in inputs.recipe.sources if one.options["name"] not in gone]
        write_stored(folder / INPUTS, inputs)
