"""A decision about one record alone, as a correction of its text."""

from fangji.normalization_rules.records.corrections import record_opening
from fangji.normalization_rules.records.rules import RecordRules
from fangji.normalization_rules.registry import CORRECTIONS, EXCLUDE
from fangji.normalization_rules.rule_tables import split_list
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.tasks.clean.fields import RAW_COLUMNS, Prescription, corrected
from fangji.tools.annotate.decisions import (
    FINDING_KINDS,
    IGNORE,
    NEW,
    ROLES,
    Cells,
    Decision,
    findings_meant,
    herbs_meant,
)
from fangji.tools.annotate.diff import parse_record
from fangji.tools.loaded import LoadedVersion


def correction_for(decision: Decision, loaded: LoadedVersion, rules: RecordRules) -> Cells:
    """It starts from the record's earlier corrections, so that a second one keeps the first."""
    key = decision.record.strip().casefold()
    if not (found := loaded.rows("records", "id", [key]).select(RAW_COLUMNS).to_pylist()):
        raise UserError(Message("The current version has no record {id}: copy an id from `fangji rules todo`.", id=key))
    raw, reason = Prescription(**found[0]), decision.note or f"{decision.name} → {decision.herb}"
    if decision.kind == "field":
        field, value, reason = decision.name, "" if decision.name == EXCLUDE else decision.herb, decision.note
        if not reason.strip():
            raise UserError(Message("Say why, for whoever reads the correction later."))
    elif decision.word in (NEW, *ROLES, *FINDING_KINDS):
        raise UserError(Message("Something new cannot be limited to one record: add it everywhere."))
    elif decision.kind == "phrase":
        field, value = "indication", _indication(decision, corrected(raw, rules), rules)
    else:
        field, value = "composition", _composition(decision, raw, rules)
    cells = {"id": key, "field": field, "value": value, "reason": reason, "source": decision.source}
    return CORRECTIONS.name, cells | {
        "seen": record_opening(raw.name, raw.composition),
        "labelled_by": decision.labelled_by,
    }


def _composition(decision: Decision, raw: Prescription, rules: RecordRules) -> str:
    """Entry by entry, so that correcting 参 leaves 人参 alone."""
    if decision.word != IGNORE:
        herbs_meant(decision, rules, {})  # they must be known
    text, name, done, found = corrected(raw, rules).composition, decision.name, 0, False
    items = parse_record(raw, rules).ingredients
    for entry, written in dict.fromkeys((item.raw, item.via_formula or item.name) for item in items):
        if (start := text.find(entry, done)) < 0:
            continue
        new = entry
        if written == name and name in entry:
            new = "" if decision.word == IGNORE else entry.replace(name, "、".join(split_list(decision.herb)), 1)
            text, found = text[:start] + new + text[start + len(entry) :], True
        done = start + len(new)
    if not found:
        raise _not_written(name)
    return text


def _indication(decision: Decision, record: Prescription, rules: RecordRules) -> str:
    new = "" if decision.word == IGNORE else "，".join(findings_meant(decision, rules))
    for text in (record.indication, rules.names.simplify(record.indication)):
        if decision.name in text:
            return text.replace(decision.name, new)
    raise _not_written(decision.name)


def _not_written(name: str) -> UserError:
    return UserError(Message("This record's text does not hold {name}: correct the text on its page.", name=name))
