"""The records of a version that may be shown as evidence, indexed by their findings and their herbs."""

import json
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from safetensors.numpy import save_file

from fangji.models.matrices import count_matrix, pack
from fangji.models.ngrams import TfIdf
from fangji.models.vocabulary import Vocabulary
from fangji.normalization_rules.symptoms.findings import Findings
from fangji.warehouse.parquet import write_rows
from fangji.warehouse.schemas import NEAR_TEST
from fangji.warehouse.versions import Version

_SPLITS = ("train", "dev", "test", NEAR_TEST)
_TEXTS = ("id", "group_id", "name", "origin", "book", "url", "source", "symptoms", "method", "route")
_LISTS = ("herbs", "drugs", "processings", "findings")
SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in _TEXTS),
        *((name, pa.list_(pa.string())) for name in _LISTS),
        ("year", pa.int32()),
        ("is_case", pa.bool_()),  # a recorded visit
        ("is_copy", pa.bool_()),  # merged into another row, and kept here only because it may be the earlier
    ]
)


def build_index(version: Version, findings: Findings, folder: Path) -> None:
    rows = _source_rows(version, findings)
    terms = [sorted(findings.with_implied(row["findings"])) for row in rows]
    tfidf, herbs = TfIdf.fit(terms), Vocabulary.counted([set(row["herbs"]) for row in rows], 1)
    write_rows(folder / "rows.parquet", SCHEMA, rows)
    (folder / "terms.json").write_text(json.dumps({"findings": tfidf.terms.entries, "herbs": herbs.entries}))
    postings = pack("findings", tfidf.vectors(terms).T.tocsr())
    postings |= pack("herbs", count_matrix([set(row["herbs"]) for row in rows], herbs).T.tocsr())
    save_file({"idf": tfidf.idf, **postings}, folder / "index.safetensors")


def library_ids(version: Version) -> set[str]:
    kept = {key for split in _SPLITS for key in version.table(split, ["id"])["id"].to_pylist()}
    return kept | set(_rejected(version, "textbook_copy", "test_copy"))


def _source_rows(version: Version, findings: Findings) -> list[dict[str, Any]]:
    """The test sets are cases, and no sources. A row that copies a test item is not learned, but may be shown."""
    drugs, processings, herbs = (defaultdict[str, list[str]](list) for _ in range(3))
    ingredients = version.table("ingredients", ["prescription_id", "name", "herb", "processing", "role"]).to_pydict()
    for key, name, herb, processing, role in zip(*ingredients.values(), strict=True):
        drugs[key].append(herb or name or "")
        processings[key].append(processing or "")
        herbs[key] += [herb] if role == "herb" else []
    columns = ["id", "source", "url", "name", "origin", "book", "indication", "preparation", "usage", "route"]
    pages = {row["id"]: row for row in version.table("prescriptions", [*columns, "year", "patient"]).to_pylist()}
    sources, copies = version.manifest.sources, _rejected(version, "duplicate")
    rows = [row for split in _SPLITS for row in version.table(split).to_pylist()]
    for key in [*_rejected(version, "textbook_copy", "test_copy"), *copies]:
        if (
            (page := pages.get(key))
            and sources[page["source"]].role == "corpus"
            and (key not in copies or page["year"])
        ):
            rows.append({"id": key, "group_id": key, "symptoms": page["indication"] or "", "herbs": herbs[key]})
    present = _present_findings(version)
    return [
        {
            **page,
            **row,
            "name": page["name"] or "",
            "method": f"{page['preparation']} {page['usage']}",
            "drugs": drugs[row["id"]],
            "processings": processings[row["id"]],
            # The first format stored no findings.
            "findings": present.get(row["id"], []) if present else _read(row["symptoms"], findings),
            "is_case": bool(page["patient"]) or sources[page["source"]].kind == "case-book",
            "is_copy": row["id"] in copies,
        }
        for row in rows
        if (page := pages.get(row["id"]))
    ]


def _present_findings(version: Version) -> Mapping[str, list[str]]:
    stored = version.table("symptoms").filter(pc.field("finding").is_valid() & ~pc.field("denied"))
    present: defaultdict[str, list[str]] = defaultdict(list)
    for key, finding in zip(stored["prescription_id"].to_pylist(), stored["finding"].to_pylist(), strict=True):
        present[key].append(finding)
    return present


def _read(text: str, findings: Findings) -> list[str]:
    return [one.finding for one in findings.read(text) if not one.denied]


def _rejected(version: Version, *reasons: str) -> dict[str, None]:
    rejects = version.table("rejects", ["id", "reason"]).filter(pc.field("reason").isin(reasons))
    return dict.fromkeys(rejects["id"].to_pylist())
