"""What a candidate version must pass before it replaces the current one."""

from collections import Counter
from collections.abc import Iterator, Sequence

import pyarrow.compute as pc
import pyarrow.parquet as pq

from fangji.plumbing.errors import UserError
from fangji.tasks.corpus.options import GateOptions
from fangji.tasks.sources.summary import FetchSummary
from fangji.warehouse.builds import GateResult
from fangji.warehouse.publishing import read_history
from fangji.warehouse.schemas import SPLITS, VERSION_TABLES
from fangji.warehouse.versions import Manifest, Version, current_version, has_current
from fangji.warehouse.workspace import Workspace


def check_version(workspace: Workspace, candidate: Version, options: GateOptions) -> list[GateResult]:
    manifest = candidate.manifest
    current = current_version(workspace).manifest if has_current(workspace) else None
    faults = {
        "schemas": _schemas(candidate),
        "min_rows": _min_rows(candidate, options),
        "max_drop": _max_drop(manifest, current, options),
        "min_coverage": _min_coverage(manifest, options),
        "max_disagreement": _max_disagreement(candidate, options),
        "groups_apart": _groups_apart(candidate),
        "not_withdrawn": _not_withdrawn(workspace, manifest),
    }
    return [_result(gate, list(found)) for gate, found in faults.items()]


def check_fetches(summaries: Sequence[FetchSummary], options: GateOptions) -> list[GateResult]:
    broken = [f"{found.source}: {found.problem.rstrip('.')}" for found in summaries if found.problem]
    failing = [
        f"{found.failed} of the {found.pages} pages of {found.source} failed ({', '.join(found.failures)})"
        for found in summaries
        if found.failed > found.pages * options.max_failed_pages
    ]
    return [_result("site_is_sound", broken), _result("max_failed_pages", failing)]


def _result(gate: str, faults: Sequence[str]) -> GateResult:
    return GateResult(gate=gate, passed=not faults, detail="; ".join(faults))


def enforce(results: Sequence[GateResult]) -> None:
    if failed := [f"Gate {result.gate} failed: {result.detail}." for result in results if not result.passed]:
        raise UserError(f"{' '.join(failed)} The current version is unchanged; [gates] in fangji.toml sets the limits.")


def _schemas(version: Version) -> Iterator[str]:
    wrong = [name for name, schema in VERSION_TABLES.items() if not pq.read_schema(version.path(name)).equals(schema)]
    if wrong:
        yield f"{', '.join(wrong)} lacks the declared columns"
        return
    records = Counter(version.table("records", ["id"])["id"].to_pylist())
    placed = Counter(key for name in (*SPLITS, "rejects") for key in version.table(name, ["id"])["id"].to_pylist())
    del placed[""]
    if placed != records or any(count > 1 for count in records.values()):
        yield "not every record is in exactly one split or among the rejects"
    for split in SPLITS:
        table = version.table(split, ["symptoms", "herbs"])
        lengths = pc.utf8_length(table["symptoms"]), pc.list_value_length(table["herbs"])
        if any(pc.min(column.fill_null(0)).as_py() == 0 for column in lengths):
            yield f"{split} has a row without symptoms or herbs"


def _values(version: Version, table: str, column: str, where: pc.Expression) -> list[str]:
    return list(version.table(table).filter(where)[column].to_pylist())


def _min_rows(version: Version, options: GateOptions) -> Iterator[str]:
    for name, counts in version.manifest.sources.items():
        if counts.usable < (least := options.min_rows_by_source.get(name, options.min_rows)):
            reasons = Counter(_values(version, "rejects", "reason", pc.field("source") == name)).most_common(1)
            why = f" (most rejects: {reasons[0][0]})" if reasons else ""
            yield f"{name} gave {counts.usable} usable rows from {counts.records} records{why}, but needs {least}"


def _max_drop(manifest: Manifest, current: Manifest | None, options: GateOptions) -> Iterator[str]:
    if current is None:
        return
    if manifest.starter and not current.starter:
        yield "fangji.toml names no source any more, and the starter data never replaces a real corpus"
    for name, counts in manifest.sources.items():
        before = current.sources[name].usable if name in current.sources else 0
        if counts.usable < before * (1 - options.max_drop):
            yield f"{name} fell from {before} to {counts.usable} usable rows, by more than {options.max_drop:.0%}"


def _min_coverage(manifest: Manifest, options: GateOptions) -> Iterator[str]:
    coverage = manifest.figures.get("mention_coverage", 1.0)
    if coverage < options.min_coverage:
        yield f"the rules resolve {coverage:.1%} of ingredient mentions, under {options.min_coverage:.1%}"


def _max_disagreement(version: Version, options: GateOptions) -> Iterator[str]:
    for name, share in version.manifest.disagreement.items():
        if share > options.max_disagreement:
            where = (pc.field("source") == name) & (pc.field("check") == "disagreement_range")
            rows = "; ".join(_values(version, "findings", "detail", where)[:3])
            yield f"{name} disagrees with the other sources on {share:.0%} of the prescriptions they share" + (
                f" ({rows})" if rows else ""
            )


def _groups_apart(version: Version) -> Iterator[str]:
    if version.manifest.split == "random":
        return
    groups = [set(version.table(split, ["group_id"])["group_id"].to_pylist()) for split in ("train", "dev", "test")]
    if repeats := sum(map(len, groups)) - len(set().union(*groups)):
        yield f"{repeats} groups are in more than one split"


def _not_withdrawn(workspace: Workspace, manifest: Manifest) -> Iterator[str]:
    if manifest.id in read_history(workspace).withdrawn:
        yield f"version {manifest.id} was rolled back; `fangji rollback {manifest.id}` would restore it"
