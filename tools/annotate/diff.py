"""What the rules as they are now would change in the current version. Nothing is written."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from operator import attrgetter

import pyarrow as pa
import pyarrow.compute as pc

from fangji.normalization_rules.compositions.composition import LONGEST_COMPOSITION, parse_composition
from fangji.normalization_rules.compositions.formula_index import FormulaIndex
from fangji.normalization_rules.compositions.ingredients import Composition, Ingredient
from fangji.tasks.clean.coverage import shares, tally_mentions
from fangji.tasks.clean.fields import Prescription, read_records
from fangji.tasks.clean.formulas import Entry, build_index, named_entries, survey_records
from fangji.tasks.clean.options import CleanOptions
from fangji.tasks.clean.record import CleanedRecord, clean_record
from fangji.tasks.clean.record_rules import RecordRules, load_record_rules
from fangji.tools.annotate.reach import Reach
from fangji.tools.annotate.snapshot import saved_rules, take_snapshot
from fangji.warehouse.versions import Version, current_version
from fangji.warehouse.workspace import Workspace

UNRESOLVED = "(unresolved)"
ABSENT = "(no such entry)"
_READING = ("name", "herb", "role", "processing")


@dataclass(frozen=True)
class RowChange:
    id: str
    name: str
    kind: str  # gained, lost, relabelled, or edited: anything else in the row
    before: str
    after: str


@dataclass
class RuleDiff:
    version_id: str
    names: Counter[tuple[str, str, str]] = field(default_factory=Counter)  # name, herb before, herb after
    rows: list[RowChange] = field(default_factory=list)
    before: dict[str, float] = field(default_factory=dict)  # mention_coverage, complete_prescriptions
    after: dict[str, float] = field(default_factory=dict)


def diff_rules(workspace: Workspace, options: CleanOptions, textbooks: Collection[str] = ()) -> RuleDiff:
    """`textbooks` names the textbook sources. Gained and lost rows are counted before duplicates are merged."""
    version, rules = current_version(workspace), load_record_rules(workspace.rules)
    rejects = version.table("rejects", ["id", "stage", "reason"]).filter(pc.field("stage") == "clean")
    reasons = dict(zip(rejects["id"].to_pylist(), rejects["reason"].to_pylist(), strict=True))
    records = _touched(workspace, version, rules, reasons)
    ids = pa.array([record.id for record in records], pa.string())
    prescriptions = version.table("prescriptions").filter(pc.field("id").isin(ids))
    stored = {row["id"]: Prescription(**row) for row in prescriptions.to_pylist()}
    ingredients = _stored_ingredients(version, ids)
    formulas = _index(version, records, rules)

    counts = _stored_counts(version)
    diff = RuleDiff(version.id, before=_coverage(counts))
    for record in records:
        new = clean_record(record, rules, formulas, options, record.source in textbooks)
        old = ingredients[record.id]
        counts.subtract(tally_mentions(old))
        counts.update(tally_mentions(new.composition.ingredients))
        diff.names.update(_renamed(old, new.composition.ingredients))
        if change := _row_change(stored[record.id], old, reasons.get(record.id, ""), new):
            diff.rows.append(RowChange(record.id, new.prescription.name, *change))
    diff.after = _coverage(counts)
    return diff


def _touched(workspace: Workspace, version: Version, rules: RecordRules, reasons: dict[str, str]) -> list[Prescription]:
    then, now = saved_rules(version.folder), take_snapshot(workspace)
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


def _stored_ingredients(version: Version, ids: pa.Array) -> defaultdict[str, list[Ingredient]]:
    found: defaultdict[str, list[Ingredient]] = defaultdict(list)
    for row in version.table("ingredients").filter(pc.field("prescription_id").isin(ids)).to_pylist():
        found[row.pop("prescription_id")].append(Ingredient(**row))
    return found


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


def _row_change(
    old: Prescription, items: list[Ingredient], reason: str, new: CleanedRecord
) -> tuple[str, str, str] | None:
    herbs, new_herbs = "、".join(Composition(tuple(items)).herbs), "、".join(new.composition.herbs)
    if reason and not new.rejection:
        return "gained", f"rejected: {reason}", new_herbs
    if new.rejection and not reason:
        return "lost", herbs, f"rejected: {new.rejection.reason}"
    if new.rejection and new.rejection.reason != reason:
        return "edited", f"rejected: {reason}", f"rejected: {new.rejection.reason}"
    if herbs != new_herbs:
        return "relabelled", herbs, new_herbs
    for name, before in vars(old).items():
        if before != (after := getattr(new.prescription, name)):
            return "edited", f"{name}: {before}", f"{name}: {after}"
    done, new_done = (
        "、".join(item.processing or "" for item in found) for found in (items, new.composition.ingredients)
    )
    return (
        ("edited", f"processing: {done}", f"processing: {new_done}")
        if done.strip("、") != new_done.strip("、")
        else None
    )
