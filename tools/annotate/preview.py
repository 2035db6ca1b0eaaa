"""What one decision would change, beyond the rules as they are now: an estimate (see `reach`). Nothing is written."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from fangji.normalization_rules.records.rules import RecordRules, load_record_rules
from fangji.normalization_rules.rulebook import open_rulebook
from fangji.tasks.clean.fields import Prescription
from fangji.tasks.clean.options import CleanOptions
from fangji.tasks.corpus.rule_snapshot import take_snapshot
from fangji.tools.annotate.decisions import Decision
from fangji.tools.annotate.diff import (
    RowChange,
    clean_records,
    compare,
    formula_index,
    indications,
    parse_record,
    reading,
    renamed,
)
from fangji.tools.annotate.finding_changes import read_findings, reworded
from fangji.tools.annotate.ledger import rule_entries
from fangji.tools.annotate.reach import Reach
from fangji.tools.annotate.settle import plan_edit
from fangji.tools.loaded import load_version
from fangji.warehouse.changes import Entries, basis, who_wrote
from fangji.warehouse.versions import Version, current_version
from fangji.warehouse.workspace import Workspace

TRIED = 400  # records that are cleaned whole. Names and findings are counted over all of them

Renamings = Counter[tuple[str, str, str]]


@dataclass(frozen=True)
class Preview:
    rules: Entries
    replaces: Entries
    replaces_by: str
    names: Renamings
    findings: Renamings
    resolved: int
    changes: list[RowChange]  # those that may be unwanted first
    tried: int
    reached: int

    @property
    def basis(self) -> str:
        return basis(self.replaces)

    @property
    def counts(self) -> Counter[str]:
        return Counter(change.kind for change in self.changes)


def preview_decision(
    workspace: Workspace,
    decision: Decision,
    options: CleanOptions,
    textbooks: Collection[str] = (),
    version: Version | None = None,
) -> Preview:
    """Raises what saving it would raise."""
    loaded, rulebook = load_version(version or current_version(workspace)), open_rulebook(workspace.rules)
    old, edit = load_record_rules(rulebook), plan_edit(workspace, [decision], loaded.version)
    new = load_record_rules(edit.trial)
    reach = Reach(set(take_snapshot(rulebook).rows) ^ set(take_snapshot(edit.trial).rows), new, edit.trial)
    cleaning, listing = reach.records(loaded)
    reread = _reread([*listing, *cleaning], old, new)
    records = list({record.id: record for record in (*reread, *cleaning)}.values())
    records += reach.through_formulas(loaded, records)
    tried = records[:TRIED]
    before, after = (
        list(clean_records(tried, rules, formula_index(loaded, tried, rules), options, textbooks))
        for rules in (old, new)
    )
    diff, texts = compare(loaded.version, before, after), reach.indications(loaded)
    for record in records[TRIED:]:
        diff.names.update(reread.get(record, ()))
    changes = [change for change in diff.rows if change.kind != "edited" or decision.record]
    changes.sort(key=lambda change: (not (change.elsewhere or change.removed), change.kind))
    replaces = rule_entries(edit.removed)
    return Preview(
        rule_entries(edit.rows),
        replaces,
        who_wrote(workspace, edit.subjects[0], replaces) if replaces else "",
        diff.names,
        reworded(
            read_findings(texts | indications(before), old.findings),
            read_findings(texts | indications(after), new.findings),
        ),
        diff.resolved,
        changes,
        len(tried),
        len(records),
    )


def _reread(
    records: Sequence[Prescription], old: RecordRules, new: RecordRules
) -> dict[Prescription, list[tuple[str, str, str]]]:
    """Those whose composition reads otherwise, with the names that do."""
    found = {}
    for record in records:
        was, now = (parse_record(record, rules).ingredients for rules in (old, new))
        if list(map(reading, was)) != list(map(reading, now)):
            found[record] = list(renamed(was, now))
    return found
