"""What one decision would change, found by trying it on a copy of the rules."""

from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc

from fangji.normalization_rules.compositions.formula_index import FormulaIndex
from fangji.normalization_rules.rule_tables import RuleRow
from fangji.normalization_rules.rules import Rules, load_rules
from fangji.plumbing.errors import UserError
from fangji.tasks.clean.fields import Prescription
from fangji.tasks.clean.formulas import build_index
from fangji.tasks.clean.options import CleanOptions
from fangji.tasks.clean.record import CleanedRecord, clean_record
from fangji.tools.annotate.decisions import Decision, plan_decisions
from fangji.tools.annotate.edits import add_all, copy_tables
from fangji.tools.annotate.queue import Queue
from fangji.tools.browse.search import open_catalogue
from fangji.warehouse.workspace import Workspace

TRIED = 200  # prescriptions that hold the name, and as many again that only hold its characters


@dataclass(frozen=True)
class Change:
    id: str
    name: str
    kind: str  # gained, lost or relabelled
    added: list[str]
    removed: list[str]
    elsewhere: bool  # the name was not unresolved here, so the change may be unwanted


@dataclass(frozen=True)
class Preview:
    rule: RuleRow
    resolved: int  # unresolved mentions that go
    changes: list[Change]  # those that may be unwanted first
    tried: int
    reached: int  # prescriptions whose composition holds the text

    @property
    def counts(self) -> Counter[str]:
        return Counter(change.kind for change in self.changes)


def preview_decision(workspace: Workspace, decision: Decision, options: CleanOptions, textbooks: set[str]) -> Preview:
    """Raises the UserError that saving would raise. Rows are counted before duplicates are merged."""
    queue = Queue(workspace)
    rule, names = _try(workspace, decision)
    rules = replace(queue.rules, names=names)
    found = queue.find(decision.name)
    holders = [mention.id for mention in found.prescriptions] if found else []
    table = open_catalogue(queue.version.folder).records
    holding = pc.is_in(table["id"], pa.array(holders, pa.string()))
    others = table.filter(pc.and_not(pc.match_substring(table["composition"], decision.name), holding))
    parts = [table.filter(holding), others]
    records = [Prescription(**row) for part in parts for row in part.slice(0, TRIED).to_pylist()]
    formulas = _formulas(queue, records)
    resolved, changes = 0, []
    for record in records:
        old, new = (
            clean_record(record, r, formulas, options, record.source in textbooks) for r in (queue.rules, rules)
        )
        resolved += len(old.composition.unresolved) - len(new.composition.unresolved)
        if kind := _kind(old, new):
            added, removed = ([h for h in a.herbs if h not in b.herbs] for a, b in ((new, old), (old, new)))
            changes.append(Change(record.id, new.prescription.name, kind, added, removed, record.id not in holders))
    changes.sort(key=lambda change: (not (change.elsewhere or change.removed), change.kind))
    return Preview(rule, resolved, changes, len(records), sum(part.num_rows for part in parts))


def _try(workspace: Workspace, decision: Decision) -> tuple[RuleRow, Rules]:
    additions = plan_decisions(workspace, [decision])
    with TemporaryDirectory() as folder:
        trial = copy_tables(workspace.rules, Path(folder))
        try:
            return add_all(trial, additions)[0], load_rules(trial)
        except UserError as error:
            raise UserError(str(error).replace(folder, str(workspace.rules))) from None


def _formulas(queue: Queue, records: list[Prescription]) -> FormulaIndex:
    """The formulas of these records' own books."""
    table = open_catalogue(queue.version.folder).prescriptions.select(["id", "name", "origin", "composition"])
    books = table.filter(pc.field("id").isin(pa.array([record.id for record in records], pa.string())))["origin"]
    rows = table.filter(pc.field("origin").isin(pc.unique(books)) & (pc.field("origin") != "")).to_pydict()
    names = map(queue.rules.names.fold, rows["name"])
    return build_index(zip(names, rows["origin"], rows["composition"], strict=True), queue.rules)


def _kind(old: CleanedRecord, new: CleanedRecord) -> str:
    if bool(old.rejection) != bool(new.rejection):
        return "lost" if new.rejection else "gained"
    return "relabelled" if old.herbs != new.herbs else ""
