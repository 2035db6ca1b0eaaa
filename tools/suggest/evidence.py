"""Records that resemble a case, and a formula's earliest sources and recorded visits."""

import json
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from ahocorasick_rs import AhoCorasick, MatchKind
from numpy.typing import NDArray
from safetensors.numpy import load_file

from fangji.clinic.case import Case
from fangji.clinic.guards import Drug, Safety
from fangji.clinic.suggestion import Evidence, Formula
from fangji.models.matrices import Floats, best_columns, count_matrix, unpack
from fangji.models.ngrams import TfIdf
from fangji.models.vocabulary import Vocabulary
from fangji.normalization_rules.registry import SYMPTOMS
from fangji.normalization_rules.rulebook import Rulebook
from fangji.plumbing.digest import code_digest, digest
from fangji.plumbing.messages import Message
from fangji.tools.suggest.evidence_rows import build_index
from fangji.warehouse.parquet import read_parquet
from fangji.warehouse.stages import cached_stage
from fangji.warehouse.versions import Version
from fangji.warehouse.workspace import Workspace

CANDIDATES_PER_RESULT = 20  # near-duplicates are shown once, and a famous formula has many
ROUTE_VOTERS = 10
OWN_RECORDS = 2  # of each kind, for a formula
SAME_FORMULA, HOLDS_FORMULA = 0.6, 0.7  # the Dice overlap of herbs; the share of the formula's herbs at a visit


class EvidenceIndex:
    def __init__(self, workspace: Workspace, version: Version, safety: Safety, rulebook: Rulebook) -> None:
        self._safety, self._findings = safety, safety.cases.findings
        fingerprint = digest(version.id, rulebook.fingerprint(SYMPTOMS), code_digest(build_index.__module__))
        folder = cached_stage(workspace, "evidence", fingerprint, lambda to: build_index(version, self._findings, to))
        arrays, terms = load_file(folder / "index.safetensors"), json.loads((folder / "terms.json").read_bytes())
        self._tfidf, self._herbs = TfIdf(Vocabulary(terms["findings"]), arrays["idf"]), Vocabulary(terms["herbs"])
        self._by_finding, self._by_herb = unpack("findings", arrays), unpack("herbs", arrays)  # terms × rows
        self._sizes = self._by_herb.sum(0)
        self._rows = read_parquet(folder / "rows.parquet")
        routes, is_shown = self._column("route", str), ~self._column("is_copy", bool)
        self._oral, self._external = (routes == "oral") & is_shown, (routes == "external") & is_shown
        self._is_case = self._column("is_case", bool)

    def likeness(self, case: Case) -> Floats:
        """For each row, the cosine of its findings and the case's present ones. Rare findings weigh most."""
        names = sorted(self._findings.with_implied(one.finding for one in case.present))
        cosines: Floats = (self._tfidf.vectors([names]) @ self._by_finding).toarray()[0]
        return cosines

    def closest(self, case: Case, likeness: Floats, count: int, herbs: Collection[str]) -> list[Evidence]:
        """Of rows that are alike in their findings, those come first that were treated with such `herbs`."""
        names = sorted(self._findings.with_implied(one.finding for one in case.present))
        # A row that says only 健忘 has a high cosine with any case that has it, so what it leaves out counts again.
        weights = self._tfidf.weights([names])
        covered = (weights @ self._by_finding.sign()).toarray()[0] / max(weights.sum(), 1e-9)
        scores = likeness * covered * (1 + 2 * self._overlap(herbs)) * self._oral
        return self._best(scores, count, case, likeness)

    def with_own_records(self, formula: Formula, case: Case, likeness: Floats) -> Formula:
        herbs = {herb.herb for herb in formula.herbs} - {change.herb for change in formula.added}
        overlap = self._overlap(herbs)
        named = [number for number in self._named.get(formula.name, []) if overlap[number] >= SAME_FORMULA]
        rows = sorted(self._rows.take(np.array(named, int)).to_pylist(), key=_age)
        books = {row["book"] or row["origin"]: row for row in reversed(rows)}
        earliest = sorted(books.values(), key=_age)[:OWN_RECORDS]
        held = overlap * (self._sizes + len(herbs)) / 2
        is_given = self._is_case & self._oral & (held >= HOLDS_FORMULA * len(herbs)) & (2 * held >= self._sizes)
        return replace(
            formula,
            earliest=tuple(self._evidence(row, self._cosine(row, case), case) for row in earliest),
            cases=tuple(self._best(likeness * is_given, OWN_RECORDS, case, likeness)),
        )

    def mostly_external(self, likeness: Floats) -> bool:
        """Whether the books mostly treat such symptoms with plasters, washes and the like."""
        if not self._rows.num_rows:
            return False
        numbers, best = best_columns(likeness[None], ROUTE_VOTERS)
        votes = best**2
        return bool(votes[self._external[numbers]].sum() > votes.sum() / 2)

    def _best(self, scores: Floats, count: int, case: Case, likeness: Floats) -> list[Evidence]:
        if not count or not self._rows.num_rows:
            return []
        numbers, best = best_columns(scores[None], count * CANDIDATES_PER_RESULT)
        by_group: dict[str, Evidence] = {}
        for number, score in zip(numbers[0], best[0], strict=True):
            if score <= 0 or len(by_group) == count:
                break
            row = self._rows.slice(int(number), 1).to_pylist()[0]
            if row["group_id"] not in by_group:
                by_group[row["group_id"]] = self._evidence(row, float(likeness[number]), case)
        return list(by_group.values())

    def _overlap(self, herbs: Iterable[str]) -> Floats:
        """For each row, the Dice overlap of its herbs and these."""
        wanted = set(herbs)
        shared = (count_matrix([wanted], self._herbs) @ self._by_herb).toarray()[0]
        overlap: Floats = 2 * shared / np.maximum(self._sizes + len(wanted), 1)
        return overlap

    def _cosine(self, row: dict[str, Any], case: Case) -> float:
        both = (row["findings"], [one.finding for one in case.present])
        vectors = self._tfidf.vectors([sorted(self._findings.with_implied(names)) for names in both]).toarray()
        return float(vectors[0] @ vectors[1])

    def _evidence(self, row: dict[str, Any], cosine: float, case: Case) -> Evidence:
        safety = self._safety
        drugs = [
            Drug(drug.herb, processing or drug.processing, drug.herb)
            for name, processing in zip(row["drugs"], row["processings"], strict=True)
            for drug in safety.drugs(name)
        ]
        objections = safety.objections(drugs, case.risks)
        listed = {objection.herb for objection in objections}
        # Cinnabar is often a coating, which only the method mentions.
        named = (drug for name in self._spellings.find_matches_as_strings(row["method"]) for drug in safety.drugs(name))
        in_method = dict.fromkeys(ban.why for ban in map(safety.ban, named) if ban and ban.herb not in listed)
        own = self._findings.with_implied(row["findings"])
        return Evidence(
            **{name: row[name] for name in ("id", "name", "origin", "url", "source", "symptoms", "year")},
            herbs=tuple(dict.fromkeys(drug.herb for label in row["herbs"] for drug in safety.drugs(label))),
            similarity=round(cosine, 3),
            warnings=(
                *(one.why for one in objections),
                *(Message("In its method: {why}", why=why) for why in in_method),
            ),
            shared=tuple(one.finding for one in case.present if own & self._findings.with_implied([one.finding])),
        )

    def _column(self, name: str, kind: type) -> NDArray[Any]:
        return np.array(self._rows[name].to_pylist(), dtype=kind)  # Arrow's own comparison would import pandas

    @cached_property
    def _named(self) -> dict[str, list[int]]:
        """The dated rows of each formula."""
        numbers: dict[str, list[int]] = {}
        for number, (name, year) in enumerate(
            zip(*self._rows.select(["name", "year"]).to_pydict().values(), strict=True)
        ):
            if name and year is not None and not self._is_case[number]:
                numbers.setdefault(name, []).append(number)
        return numbers

    @cached_property
    def _spellings(self) -> AhoCorasick:
        # In prose, 信 is seldom arsenic, and 人血 is from 妇人血虚.
        names = [name for name in self._safety.rules.spellings() if len(name) > 1 and not name.startswith("人")]
        return AhoCorasick(names, MatchKind.LeftmostLongest)  # so that 朱砂根 is not read as 朱砂


def _age(row: dict[str, Any]) -> tuple[int, bool, bool, str]:
    """The oldest first, and of one date the book itself before those that quote it."""
    return row["year"], row["book"] != row["origin"], row["is_copy"], row["id"]
