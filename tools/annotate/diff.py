"""What an edit to the rules would change in the current version. Nothing is written."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from fangji.normalization_rules.compositions.composition import LONGEST_COMPOSITION, parse_composition
from fangji.normalization_rules.compositions.formula_index import FormulaIndex
from fangji.normalization_rules.compositions.ingredients import Composition, Ingredient
from fangji.normalization_rules.editing import try_rules
from fangji.normalization_rules.records.rules import RecordRules, load_record_rules
from fangji.normalization_rules.rule_tables import RuleRow
from fangji.normalization_rules.rulebook import Rulebook, open_rulebook
from fangji.tasks.clean.coverage import shares, tally_mentions
from fangji.tasks.clean.fields import RAW_COLUMNS, Prescription, read_records
from fangji.tasks.clean.formulas import Entry, build_index, named_entries, survey_records
from fangji.tasks.clean.options import CleanOptions
from fangji.tasks.clean.record import clean_record
from fangji.tasks.clean.rule_snapshot import saved_rules, take_snapshot
from fangji.tools.annotate.decisions import Decision, plan_decisions
from fangji.tools.annotate.reach import Reach
from fangji.warehouse.versions import Version, current_version
from fangji.warehouse.workspace import Workspace

UNRESOLVED = "(unresolved)"
ABSENT = "(no such entry)"
TRIED = 200  # for a preview: records that hold the name, and as many again that only hold its characters
_READING = ("name", "herb", "role", "processing")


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
    rows: list[RowChange] = field(default_factory=list)  # counted before duplicates are merged
    resolved: int = 0  # unresolved mentions that go
    before: dict[str, float] = field(default_factory=dict)  # mention_coverage, complete_prescriptions
    after: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Preview:
    rule: RuleRow
    resolved: int
    changes: list[RowChange]  # those that may be unwanted first
    tried: int
    reached: int  # records whose composition holds the text

    @property
    def counts(self) -> Counter[str]:
        return Counter(change.kind for change in self.changes)


def diff_rules(workspace: Workspace, options: CleanOptions, textbooks: Collection[str] = ()) -> RuleDiff:
    """The rules as they are now, against those of the current version. `textbooks` names the textbook sources."""
    version, rulebook = current_version(workspace), open_rulebook(workspace.rules)
    rejects = version.table("rejects", ["id", "stage", "reason"]).filter(pc.field("stage") == "clean")
    reasons = dict(zip(rejects["id"].to_pylist(), rejects["reason"].to_pylist(), strict=True))
    records, rules = _touched(version, rulebook, reasons), load_record_rules(rulebook)
    after = _cleaned(records, rules, _index(version, records, rules), options, textbooks)
    return _compare(version, _stored(version, records, reasons), after)


def preview_decision(workspace: Workspace, decision: Decision, options: CleanOptions, textbooks: set[str]) -> Preview:
    """The rules with one more decision, against the rules as they are now. Raises what saving it would raise."""
    version, rules = current_version(workspace), load_record_rules(workspace.rules)
    trial, (rule,) = try_rules(workspace.rules, plan_decisions(workspace, [decision]))
    names = version.table("ingredients", ["prescription_id", "name", "herb"])
    names = names.filter((pc.field("name") == decision.name) & pc.field("herb").is_null())
    table = version.table("records", RAW_COLUMNS)
    holds = pc.field("id").isin(pc.unique(names["prescription_id"]))
    parts = [table.filter(holds), table.filter(~holds & pc.match_substring(pc.field("composition"), decision.name))]
    records = [Prescription(**row) for part in parts for row in part.slice(0, TRIED).to_pylist()]
    formulas = _index(version, records, rules)
    before, after = (_cleaned(records, r, formulas, options, textbooks) for r in (rules, load_record_rules(trial)))
    diff = _compare(version, before, after)
    changes = [change for change in diff.rows if change.kind != "edited"]
    changes.sort(key=lambda change: (not (change.elsewhere or change.removed), change.kind))
    return Preview(rule, diff.resolved, changes, len(records), sum(part.num_rows for part in parts))


def _compare(version: Version, before: Iterable[Outcome], after: Iterable[Outcome]) -> RuleDiff:
    counts = _stored_counts(version)
    diff = RuleDiff(version.id, before=_coverage(counts))
    for old, new in zip(before, after, strict=True):
        was, now = old.composition, new.composition
        counts.subtract(tally_mentions(was.ingredients))
        counts.update(tally_mentions(now.ingredients))
        diff.names.update(_renamed(was.ingredients, now.ingredients))
        diff.resolved += len(was.unresolved) - len(now.unresolved)
        if change := _row_change(old, new):
            added, removed = ([herb for herb in a.herbs if herb not in b.herbs] for a, b in ((now, was), (was, now)))
            elsewhere = set(was.unresolved) <= set(now.unresolved)
            diff.rows.append(RowChange(new.prescription.id, new.prescription.name, *change, added, removed, elsewhere))
    diff.after = _coverage(counts)
    return diff


def _cleaned(
    records: Iterable[Prescription],
    rules: RecordRules,
    formulas: FormulaIndex,
    options: CleanOptions,
    textbooks: Collection[str],
) -> Iterator[Outcome]:
    for record in records:
        new = clean_record(record, rules, formulas, options, record.source in textbooks)
        yield Outcome(new.prescription, new.composition, new.rejection.reason if new.rejection else "")


def _touched(version: Version, rulebook: Rulebook, reasons: dict[str, str]) -> list[Prescription]:
    then, now, rules = saved_rules(version.folder), take_snapshot(rulebook), load_record_rules(rulebook)
    records = read_records(version.path("records"))
    if then is None or then.builtin != now.builtin:
        return list(records)
    if not (edited := set(then.rows) ^ set(now.rows)):
        return []
    reach = Reach(edited, rules.names)
    # A record that names a formula takes on whatever changes in that formula.
    expanded = version.table("ingredients", ["prescription_id", "via_formula"]).drop_null()["prescription_id"]
    derived = {*expanded.to_pylist(), *(key for key, reason in reasons.items() if "formula" in reason)}
    changed = derived | _reread(version, rules, reach)
    return [record for record in records if record.id in changed or reach.needs_cleaning(record)]


def _reread(version: Version, rules: RecordRules, reach: Reach) -> set[str]:
    """The records whose composition now reads otherwise. 草 is in most of them, and a rule for it changes few."""
    columns = version.table("prescriptions", ["id", "source", "origin", "composition"]).to_pydict().values()
    rows = [row for row in zip(*columns, strict=True) if reach.needs_parsing(row[-1])]
    ingredients = version.table("ingredients", ["prescription_id", *_READING])
    ingredients = ingredients.filter(pc.field("prescription_id").isin(pa.array([row[0] for row in rows], pa.string())))
    stored: defaultdict[str, list[tuple[str, ...]]] = defaultdict(list)
    for item in zip(*ingredients.to_pydict().values(), strict=True):
        stored[item[0]].append(item[1:])
    reading = attrgetter(*_READING)
    changed = set()
    for key, source, book, text in rows:
        parsed = parse_composition(text[:LONGEST_COMPOSITION], rules.names, source=source, book=book)
        if list(map(reading, parsed.ingredients)) != stored[key]:
            changed.add(key)
    return changed


def _index(version: Version, touched: Sequence[Prescription], rules: RecordRules) -> FormulaIndex:
    ids = {record.id for record in touched}
    entries: list[Entry] = list(survey_records(touched, rules))
    columns = version.table("prescriptions", ["id", "name", "origin", "composition"]).to_pydict().values()
    for key, name, book, composition in zip(*columns, strict=True) if touched else ():
        excluded = key in rules.corrections and rules.corrections[key].excluded_because
        if name and composition and key not in ids and not excluded:
            entries.append((rules.names.fold(name), book, composition))
    return build_index(named_entries(lambda: entries), rules)


def _stored(version: Version, records: Sequence[Prescription], reasons: dict[str, str]) -> Iterator[Outcome]:
    ids = pa.array([record.id for record in records], pa.string())
    rows = {row["id"]: row for row in version.table("prescriptions").filter(pc.field("id").isin(ids)).to_pylist()}
    ingredients: defaultdict[str, list[Ingredient]] = defaultdict(list)
    for row in (
        version.table("ingredients")
        .drop_columns(["grams", "share", "convention"])
        .filter(pc.field("prescription_id").isin(ids))
        .to_pylist()
    ):
        ingredients[row.pop("prescription_id")].append(Ingredient(**row))
    for key in ids.to_pylist():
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


def _renamed(old: Sequence[Ingredient], new: Sequence[Ingredient]) -> Iterator[tuple[str, str, str]]:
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
