"""What an edit to the rules would change in the current version: an estimate (see `reach`). Nothing is written."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

import pyarrow as pa

from fangji.normalization_rules.compositions.composition import LONGEST_COMPOSITION, parse_composition
from fangji.normalization_rules.compositions.formula_index import FormulaIndex
from fangji.normalization_rules.compositions.ingredients import Composition, Ingredient
from fangji.normalization_rules.compositions.rules import builtin_script
from fangji.normalization_rules.records.rules import RecordRules, load_record_rules
from fangji.normalization_rules.rulebook import open_rulebook
from fangji.tasks.clean.coverage import shares, tally_mentions
from fangji.tasks.clean.fields import Prescription, clean_heading, corrected, read_records
from fangji.tasks.clean.formulas import Entry, build_index, named_entries, survey_records
from fangji.tasks.clean.options import CleanOptions
from fangji.tasks.clean.record import clean_record
from fangji.tools.annotate.finding_changes import read_findings, reworded, stored_findings
from fangji.tools.annotate.reach import Reach, naming_formulas
from fangji.tools.annotate.waiting import waiting_rules
from fangji.tools.loaded import LoadedVersion, load_version
from fangji.warehouse.versions import Version, current_version
from fangji.warehouse.workspace import Workspace

UNRESOLVED = "(unresolved)"
ABSENT = "(no such entry)"
reading = attrgetter("name", "herb", "role", "processing")


class Outcome(NamedTuple):
    """What cleaning makes of a record."""

    prescription: Prescription
    composition: Composition
    rejected_for: str


@dataclass(frozen=True)
class RowChange:
    id: str
    name: str
    kind: str  # gained, lost, relabelled, or edited: anything else in the row
    before: str
    after: str
    added: list[str]
    removed: list[str]
    elsewhere: bool  # no unresolved name goes here, so the change may be unwanted


@dataclass
class RuleDiff:
    version_id: str
    names: Counter[tuple[str, str, str]] = field(default_factory=Counter)  # name, herb before, herb after
    findings: Counter[tuple[str, str, str]] = field(default_factory=Counter)  # words, finding before, and after
    rows: list[RowChange] = field(default_factory=list)  # counted before duplicates are merged
    resolved: int = 0  # unresolved mentions that go
    before: dict[str, float] = field(default_factory=dict)  # mention_coverage, complete_prescriptions
    after: dict[str, float] = field(default_factory=dict)


def diff_rules(
    workspace: Workspace, options: CleanOptions, textbooks: Collection[str] = (), version: Version | None = None
) -> RuleDiff:
    """The rules as they are now, against those of the current version. `textbooks` names the sources for testing."""
    loaded, rulebook = load_version(version or current_version(workspace)), open_rulebook(workspace.rules)
    rules, waiting = load_record_rules(rulebook), waiting_rules(loaded.version, rulebook)
    if waiting.upgraded:
        records, texts = list(read_records(loaded.version.path("records"))), {}
    else:
        reach = Reach(waiting.edited, rules, rulebook)
        records, listing = reach.records(loaded)
        stored = _stored_ingredients(loaded, [record.id for record in listing])
        records += [
            record
            for record in listing
            if list(map(reading, parse_record(record, rules).ingredients)) != list(map(reading, stored[record.id]))
        ]
        records += reach.through_formulas(loaded, records)
        texts = reach.indications(loaded)
    after = list(clean_records(records, rules, formula_index(loaded, records, rules), options, textbooks))
    diff = compare(loaded.version, _stored(loaded, records), after)
    if "symptoms" in loaded.version.manifest.tables:
        texts |= indications(after)
        diff.findings = reworded(stored_findings(loaded, texts), read_findings(texts, rules.findings))
    return diff


def parse_record(record: Prescription, rules: RecordRules) -> Composition:
    """Its composition alone, which is much quicker than cleaning it."""
    record = corrected(record, rules)
    text, book = record.composition[:LONGEST_COMPOSITION], clean_heading(record, rules)[1]
    return parse_composition(text, rules.names, source=record.source, book=book)


def indications(outcomes: Iterable[Outcome]) -> dict[str, str]:
    return {outcome.prescription.id: outcome.prescription.indication for outcome in outcomes}


def compare(version: Version, before: Iterable[Outcome], after: Iterable[Outcome]) -> RuleDiff:
    counts = _stored_counts(version)
    diff = RuleDiff(version.id, before=_coverage(counts))
    for old, new in zip(before, after, strict=True):
        was, now = old.composition, new.composition
        counts.subtract(tally_mentions(was.ingredients))
        counts.update(tally_mentions(now.ingredients))
        diff.names.update(renamed(was.ingredients, now.ingredients))
        diff.resolved += len(was.unresolved) - len(now.unresolved)
        if change := _row_change(old, new):
            added, removed = ([herb for herb in a.herbs if herb not in b.herbs] for a, b in ((now, was), (was, now)))
            elsewhere = set(was.unresolved) <= set(now.unresolved)
            diff.rows.append(RowChange(new.prescription.id, new.prescription.name, *change, added, removed, elsewhere))
    diff.after = _coverage(counts)
    return diff


def clean_records(
    records: Iterable[Prescription],
    rules: RecordRules,
    formulas: FormulaIndex,
    options: CleanOptions,
    textbooks: Collection[str],
) -> Iterator[Outcome]:
    for record in records:
        new = clean_record(record, rules, formulas, options, record.source in textbooks)
        yield Outcome(new.prescription, new.composition, new.rejection.reason if new.rejection else "")


def formula_index(loaded: LoadedVersion, touched: Sequence[Prescription], rules: RecordRules) -> FormulaIndex:
    """As a build would make it, but only of the formulas that these records may lead to."""
    ids, offered = {record.id for record in touched}, loaded.derived(rows_by_name)
    naming = {record.id: record for record in loaded.derived(naming_formulas)}
    entries: list[Entry] = []
    names: set[str] = set()
    while touched:
        entries += (surveyed := list(survey_records(touched, rules)))
        asked = {text[at:] for text, _, composition in surveyed if not composition for at in range(len(text) - 1)}
        places = [place for name in asked - names for place in offered.get(name, ())]
        names |= asked
        table = loaded.table("prescriptions").select(["id", "name", "origin", "composition"])
        touched = []
        for key, name, book, composition in zip(
            *table.take(pa.array(places, pa.int64())).to_pydict().values(), strict=True
        ):
            if key in naming and key not in ids:  # it names a formula in its turn
                touched.append(naming[key])
            elif composition and key not in ids and not _is_excluded(key, rules):
                entries.append((rules.names.fold(name), book, composition))
            ids.add(key)
    return build_index(named_entries(lambda: entries), rules)


def rows_by_name(loaded: LoadedVersion) -> Mapping[str, list[int]]:
    places: defaultdict[str, list[int]] = defaultdict(list)
    fold = builtin_script().fold
    for place, name in enumerate(loaded.table("prescriptions")["name"].to_pylist()):
        places[fold(name)].append(place)
    return dict(places)


def _is_excluded(key: str, rules: RecordRules) -> bool:
    return key in rules.corrections and bool(rules.corrections[key].excluded_because)


def _stored_ingredients(loaded: LoadedVersion, ids: Sequence[str]) -> defaultdict[str, list[Ingredient]]:
    table = loaded.rows("ingredients", "prescription_id", ids)
    columns = table.select([name for name in Ingredient._fields if name in table.column_names]).to_pydict().values()
    found: defaultdict[str, list[Ingredient]] = defaultdict(list)
    for key, *cells in zip(table["prescription_id"].to_pylist(), *columns, strict=True):
        found[key].append(Ingredient(*cells))
    return found


def _stored(loaded: LoadedVersion, records: Sequence[Prescription]) -> Iterator[Outcome]:
    ids = [record.id for record in records]
    rows = {row["id"]: row for row in loaded.rows("prescriptions", "id", ids).to_pylist()}
    reasons = {
        row["id"]: row["reason"] for row in loaded.rows("rejects", "id", ids).to_pylist() if row["stage"] == "clean"
    }
    ingredients = _stored_ingredients(loaded, ids)
    for key in ids:
        yield Outcome(Prescription(**rows[key]), Composition(tuple(ingredients[key])), reasons.get(key, ""))


def _stored_counts(version: Version) -> Counter[str]:
    figures, records = version.manifest.figures, version.manifest.counts["prescriptions"]
    mentions = round(figures.get("mentions", 0))
    return Counter(
        records=records,
        complete=round(records * figures.get("complete_prescriptions", 0)),
        mentions=mentions,
        resolved=round(mentions * figures.get("mention_coverage", 0)),
    )


def _coverage(counts: Counter[str]) -> dict[str, float]:
    return {name: share for name, share in shares(counts).items() if name != "ignored_share"}


def renamed(old: Sequence[Ingredient], new: Sequence[Ingredient]) -> Iterator[tuple[str, str, str]]:
    def readings(ingredients: Sequence[Ingredient]) -> dict[str, str]:
        herbs: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for item in ingredients:
            herbs[item.via_formula or item.name][item.herb or UNRESOLVED] = None
        return {name: "、".join(found) for name, found in herbs.items()}

    before, after = readings(old), readings(new)
    for name in before | after:
        if before.get(name) != after.get(name):
            yield name, before.get(name, ABSENT), after.get(name, ABSENT)


def _row_change(old: Outcome, new: Outcome) -> tuple[str, str, str] | None:
    before, after = (
        f"rejected: {one.rejected_for}" if one.rejected_for else "、".join(one.composition.herbs) for one in (old, new)
    )
    if old.rejected_for != new.rejected_for:
        return "lost" if not old.rejected_for else "edited" if new.rejected_for else "gained", before, after
    if old.composition.herbs != new.composition.herbs:
        return "relabelled", "、".join(old.composition.herbs), "、".join(new.composition.herbs)
    for name, before in vars(old.prescription).items():
        if before != (after := getattr(new.prescription, name)):
            return "edited", f"{name}: {before}", f"{name}: {after}"
    before, after = ("、".join(item.processing or "" for item in one.composition.ingredients) for one in (old, new))
    if before.strip("、") != after.strip("、"):
        return "edited", f"processing: {before}", f"processing: {after}"
    return None
