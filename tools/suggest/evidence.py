"""The prescriptions whose symptoms are closest to a text. Only oral ones are evidence."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from ahocorasick_rs import AhoCorasick, MatchKind
from safetensors.numpy import load_file, save_file

from fangji.clinic.guards import Drug, Safety
from fangji.clinic.patient import Reading
from fangji.clinic.suggestion import Evidence
from fangji.models.matrices import Floats, best_columns, pack, unpack
from fangji.models.ngrams import TfIdf, ngrams
from fangji.models.vocabulary import Vocabulary
from fangji.plumbing.digest import code_digest, digest
from fangji.plumbing.messages import Message
from fangji.warehouse.parquet import read_parquet, write_rows
from fangji.warehouse.stages import cached_stage
from fangji.warehouse.versions import Version
from fangji.warehouse.workspace import Workspace

CANDIDATES_PER_RESULT = 20  # near-duplicates are shown once, and a famous formula has many
ROUTE_VOTERS = 10
_SPLITS = ("train", "dev", "test")

_TEXTS = ("id", "group_id", "name", "origin", "url", "source", "symptoms", "method", "route")
_LISTS = ("herbs", "drugs", "processings")
_SCHEMA = pa.schema([*((name, pa.string()) for name in _TEXTS), *((name, pa.list_(pa.string())) for name in _LISTS)])


class EvidenceIndex:
    def __init__(self, workspace: Workspace, version: Version, safety: Safety) -> None:
        fingerprint = digest(version.id, code_digest(__name__))
        folder = cached_stage(workspace, "evidence", fingerprint, lambda partial: _build(version, partial))
        arrays = load_file(folder / "index.safetensors")
        self._tfidf = TfIdf(Vocabulary(json.loads((folder / "terms.json").read_bytes())), arrays["idf"])
        self._postings = unpack("postings", arrays)  # terms × rows
        self._rows = read_parquet(folder / "rows.parquet")
        routes = np.array(self._rows["route"].to_pylist(), dtype=str)  # Arrow's own comparison would import pandas
        self._oral, self._external = routes == "oral", routes == "external"
        self._safety = safety
        # In prose, 信 is seldom arsenic, and 人血 is from 妇人血虚.
        names = [name for name in safety.rules.spellings() if len(name) > 1 and not name.startswith("人")]
        self._spellings = AhoCorasick(names, MatchKind.LeftmostLongest)  # so that 朱砂根 is not read as 朱砂

    def cosines(self, wordings: Iterable[str]) -> Floats:
        """1 × rows: how close the closest of a text's wordings is to each prescription's symptoms."""
        cosines: Floats = (self._tfidf.vectors(map(_terms, wordings)) @ self._postings).toarray().max(0, keepdims=True)
        return cosines

    def closest(self, cosines: Floats, count: int, reading: Reading) -> list[Evidence]:
        if not count or not self._rows.num_rows:
            return []
        numbers, best = best_columns(cosines * self._oral, count * CANDIDATES_PER_RESULT)
        by_group: dict[str, Evidence] = {}
        for number, cosine in zip(numbers[0], best[0], strict=True):
            if cosine <= 0 or len(by_group) == count:
                break
            row = self._rows.slice(int(number), 1).to_pylist()[0]
            if row["group_id"] not in by_group:
                by_group[row["group_id"]] = self._evidence(row, float(cosine), reading)
        return list(by_group.values())

    def mostly_external(self, cosines: Floats) -> bool:
        """Whether the books mostly treat such symptoms with plasters, washes and the like."""
        if not self._rows.num_rows:
            return False
        numbers, best = best_columns(cosines, ROUTE_VOTERS)
        votes = best**2
        return bool(votes[self._external[numbers]].sum() > votes.sum() / 2)

    def _evidence(self, row: dict[str, Any], cosine: float, reading: Reading) -> Evidence:
        safety = self._safety
        drugs = [
            Drug(drug.herb, processing or drug.processing, drug.herb)
            for name, processing in zip(row["drugs"], row["processings"], strict=True)
            for drug in safety.drugs(name)
        ]
        objections = safety.objections(drugs, reading.patient.pregnancy != "no", reading.named)
        listed = {objection.herb for objection in objections}
        # Cinnabar is often a coating, which only the method mentions.
        named = (drug for name in self._spellings.find_matches_as_strings(row["method"]) for drug in safety.drugs(name))
        in_method = dict.fromkeys(ban.why for ban in map(safety.ban, named) if ban and ban.herb not in listed)
        return Evidence(
            **{name: row[name] for name in ("id", "name", "origin", "url", "source", "symptoms")},
            herbs=tuple(dict.fromkeys(drug.herb for label in row["herbs"] for drug in safety.drugs(label))),
            similarity=round(cosine, 3),
            warnings=(
                *(one.why for one in objections),
                *(Message("In its method: {why}", why=why) for why in in_method),
            ),
        )


def _terms(text: str) -> list[str]:
    return [term for run in re.findall(r"\w+", text) for term in ngrams(run)]


def _build(version: Version, folder: Path) -> None:
    rows = _source_rows(version)
    terms = [_terms(row["symptoms"]) for row in rows]
    tfidf = TfIdf.fit(terms)
    postings = tfidf.vectors(terms).T.tocsr()
    write_rows(folder / "rows.parquet", _SCHEMA, rows)
    (folder / "terms.json").write_text(json.dumps(tfidf.terms.entries))
    save_file({"idf": tfidf.idf, **pack("postings", postings)}, folder / "index.safetensors")


def _source_rows(version: Version) -> list[dict[str, Any]]:
    """The test sets are cases, and no sources."""
    drugs: dict[str, list[str]] = defaultdict(list)
    processings: dict[str, list[str]] = defaultdict(list)
    ingredients = version.table("ingredients", ["prescription_id", "name", "herb", "processing"]).to_pydict()
    for key, name, herb, processing in zip(*ingredients.values(), strict=True):
        drugs[key].append(herb or name or "")
        processings[key].append(processing or "")
    copies: list[dict[str, Any]] = [
        {"id": key, "group_id": key, "symptoms": text, "herbs": drugs[key]} for key, text in _copies(version).items()
    ]
    columns = ["id", "source", "url", "name", "origin", "preparation", "usage", "route"]
    pages = {row["id"]: row for row in version.table("prescriptions", columns).to_pylist()}
    return [
        {
            **page,
            **row,
            "method": f"{page['preparation']} {page['usage']}",
            "drugs": drugs[row["id"]],
            "processings": processings[row["id"]],
        }
        for row in [*(row for split in _SPLITS for row in version.table(split).to_pylist()), *copies]
        if (page := pages.get(row["id"]))
    ]


def library_ids(version: Version) -> set[str]:
    return {key for split in _SPLITS for key in version.table(split, ["id"])["id"].to_pylist()} | set(_copies(version))


def _copies(version: Version) -> dict[str, str]:
    """The symptoms of the rows that no model may learn, since they copy a test item. A practitioner may see them."""
    rejects = version.table("rejects", ["id", "reason", "raw"]).filter(
        pc.field("reason").isin(["textbook_copy", "test_copy"])
    )
    return dict(zip(rejects["id"].to_pylist(), rejects["raw"].to_pylist(), strict=True))
