"""New rows for a workspace's rule tables, checked against all the other rules before they are written."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from fangji.normalization_rules.checks import find_problems
from fangji.normalization_rules.rule_tables import RuleRow, append_rules, read_rules
from fangji.normalization_rules.rules import Rules, read_tables, script_of
from fangji.normalization_rules.specs import CHARACTERS, SPECS
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message


def add_rule(overlay: Path, table: str, cells: Mapping[str, str]) -> RuleRow:
    return add_rules(overlay, table, [cells])[0]


def add_rules(overlay: Path, table: str, additions: Iterable[Mapping[str, str]]) -> list[RuleRow]:
    """Write all the rows, or raise a UserError for the first fault that they would bring and write none."""
    if table not in SPECS:
        raise UserError(f"There is no rule table called {table}: use one of {', '.join(SPECS)}.")

    def check(new: list[RuleRow]) -> None:
        tables = read_tables(overlay)
        after = find_problems(Rules({**tables, table: [*tables[table], *new]}), builtin=False)
        before = set(find_problems(Rules(tables), builtin=False)) if after else set()
        brought = [problem for problem in after if problem not in before]
        if brought:
            # Why two herbs stay apart says more than that one of them is canonical.
            where, message = min(brought, key=lambda problem: "must stay distinct" not in problem.message)
            why = message if where.endswith(", row 0") else Message("{where}: {why}", where=where, why=message)
            raise UserError(Message("No rule was added: {why}", why=why))

    fold = str if table == "characters" else script_of(read_rules(CHARACTERS, overlay)).fold
    return append_rules(SPECS[table], overlay, additions, check, fold)
