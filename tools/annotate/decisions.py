"""An annotator's decisions become rows of the workspace's rule tables, all of them or none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow.compute as pc
from pypinyin import lazy_pinyin

from fangji.normalization_rules.compositions.rules import Rules, builtin_rules
from fangji.normalization_rules.editing import Additions, add_rules
from fangji.normalization_rules.records.corrections import record_opening
from fangji.normalization_rules.records.rules import RecordRules, load_record_rules
from fangji.normalization_rules.registry import CORRECTIONS, EXCLUDE, HERBS, SCOPE
from fangji.normalization_rules.rule_tables import RuleRow, split_list
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.plumbing.tables import read_table
from fangji.tools.annotate.todo import DECISION, NAME, TODO_HEADER, NameSuggester
from fangji.warehouse.versions import current_version, has_current
from fangji.warehouse.workspace import Workspace

NEW, IGNORE = "new", "ignore"
ROLES = HERBS.choices["role"]
_WORDS = {"新": NEW, "新增": NEW, "新药": NEW, "忽略": IGNORE, "ignored": IGNORE}


@dataclass(frozen=True)
class Decision:
    """`herb` is a known herb, several joined by 、, `ignore`, or for a substance of its own `new` or a role."""

    name: str
    herb: str
    labelled_by: str
    note: str = ""
    source: str = ""  # the evidence: a book or a dictionary
    only_source: str = ""
    only_book: str = ""
    where: str = ""  # the file and row, for messages


def add_decisions(workspace: Workspace, decisions: Sequence[Decision]) -> list[RuleRow]:
    return add_rules(workspace.rules, plan_decisions(workspace, decisions))


def plan_decisions(workspace: Workspace, decisions: Sequence[Decision]) -> Additions:
    """The rows that the decisions come to, by table. Nothing is written."""
    rules = load_record_rules(workspace.rules)
    new_herbs = {rules.names.fold(each.name): each.name for each in decisions if _word(each.herb) in (NEW, *ROLES)}
    sources = list(current_version(workspace).manifest.sources) if has_current(workspace) else []
    additions: dict[str, list[Mapping[str, str]]] = {}
    for decision in decisions:
        try:
            table, cells = _rule_for(decision, rules, new_herbs, sources)
        except UserError as error:
            raise UserError(f"{decision.where}: {error}" if decision.where else str(error)) from None
        additions.setdefault(table, []).append(cells)
    return additions


def add_from_todo(workspace: Workspace, path: Path, labelled_by: str) -> list[RuleRow]:
    """The filled-in rows of a sheet from `write_todo`. Rows with an empty herb cell are left for later."""
    table = read_table(path, (*TODO_HEADER, "alias"))
    name = NAME if NAME in table.header else "alias"
    if name not in table.header or DECISION not in table.header:
        raise UserError(f"{path} needs the columns {NAME} and {DECISION}: start from `fangji rules todo --csv FILE`.")
    decisions = [
        Decision(
            row.cells[name],
            row.cells[DECISION],
            row.cells.get("labelled_by") or labelled_by,
            **{column: row.cells.get(column, "") for column in ("note", "source", *SCOPE)},
            where=f"{path}, row {row.number}",
        )
        for row in table.rows
        if row.cells[DECISION]
    ]
    if not decisions:
        raise UserError(f"{path} has nothing in its {DECISION} column: fill in a herb, {NEW} or {IGNORE}, and save it.")
    return add_decisions(workspace, decisions)


def correct_record(
    workspace: Workspace, record_id: str, field: str, value: str, reason: str, labelled_by: str
) -> RuleRow:
    """Replace one field of one record, or with the field `exclude`, keep the record out of the pairs."""
    record_id = record_id.strip().casefold()
    records = current_version(workspace).table("records", ["id", "name", "composition"])
    if not (found := records.filter(pc.field("id") == record_id).to_pylist()):
        raise UserError(f"The current version has no record {record_id}: copy an id from `fangji rules todo`.")
    cells = {"id": record_id, "field": field, "value": "" if field == EXCLUDE else value, "reason": reason}
    cells |= {"seen": record_opening(found[0]["name"], found[0]["composition"]), "labelled_by": labelled_by}
    return add_rules(workspace.rules, {CORRECTIONS.name: [cells]})[0]


def overruled(row: RuleRow) -> list[str]:
    """The other herbs that a new alias's name means by the built-in rules."""
    found = builtin_rules().resolve(row["alias"]) if row.table == "aliases" else None
    return found.herbs if found and found.herbs != [row["herb"]] else []


def _word(herb: str) -> str:
    word = herb.strip().casefold()
    return _WORDS.get(word, word)


def _rule_for(
    decision: Decision, rules: RecordRules, new_herbs: Mapping[str, str], sources: Sequence[str]
) -> tuple[str, dict[str, str]]:
    name, word = decision.name.strip(), _word(decision.herb)
    if not name or not word or not decision.labelled_by.strip():
        raise UserError("A rule needs a name, a herb and who labelled it: fill in all three.")
    if decision.only_source and sources and decision.only_source.casefold() not in map(str.casefold, sources):
        raise UserError(f"There is no source called {decision.only_source}: use one of {', '.join(sources)}.")
    credits = {"source": decision.source, "note": decision.note, "labelled_by": decision.labelled_by}
    scope = {
        "only_source": decision.only_source,
        "only_book": rules.books.title(rules.names.simplify(decision.only_book)),
    }
    if word == IGNORE:
        return "ignored", {"text": name} | scope | credits
    if word in (NEW, *ROLES):
        return "herbs", _new_herb(name, "herb" if word == NEW else word, rules.names, scope) | credits
    parts: list[tuple[str, str]] = []
    for target in split_list(decision.herb):
        if found := rules.names.resolve(target, decision.only_source, scope["only_book"]):
            parts += [(herb, processing or "") for herb, processing in found.parts]
        elif rules.names.fold(target) in new_herbs:
            parts.append((rules.names.simplify(new_herbs[rules.names.fold(target)]), ""))
        else:
            alike = "、".join(NameSuggester(rules.names).suggest(target))
            hint = Message(" (alike: {herbs})", herbs=alike) if alike else ""
            raise UserError(
                Message("{name} is not a known herb{hint}: correct it, or add it as new.", name=target, hint=hint)
            )
    if len(parts) == 1:
        return "aliases", {"alias": name, "herb": parts[0][0], "processing": parts[0][1]} | scope | credits
    return "compounds", {"word": name, "herbs": "、".join(split_list(decision.herb))} | scope | credits


def _new_herb(name: str, role: str, rules: Rules, scope: Mapping[str, str]) -> dict[str, str]:
    if any(scope.values()):
        raise UserError(
            Message("The new herb {name} cannot be limited to a source or a book: leave those out.", name=name)
        )
    if len(split_list(name)) > 1:
        raise UserError(f"{name} holds a separator: give each new herb its own row.")
    known = next((herb for herb in rules.herbs.values() if rules.fold(herb.name) == rules.fold(name)), None)
    if known:  # only its role can change
        return {
            "herb": known.name,
            "pinyin": known.pinyin,
            "latin": known.latin,
            "english": known.english,
            "role": role,
        }
    simple = rules.simplify(name)
    return {"herb": simple, "pinyin": " ".join(lazy_pinyin(simple)), "role": role}
