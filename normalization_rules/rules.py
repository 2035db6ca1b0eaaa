"""The rule tables in force: the built-in ones, with a workspace's laid over them."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path

from fangji.normalization_rules.compositions.formula_index import standard_spelling
from fangji.normalization_rules.compositions.names import Herb, Names, NameTables, Resolution
from fangji.normalization_rules.compositions.plain_lists import PlainLists
from fangji.normalization_rules.compositions.tokens import Lexer
from fangji.normalization_rules.rule_tables import CREDITS, Key, RuleRow, key_of, read_rules
from fangji.normalization_rules.script import Script
from fangji.normalization_rules.specs import SCOPE, SPECS, rule_id
from fangji.plumbing.digest import code_digest, digest
from fangji.plumbing.errors import UserError


class Rules:
    def __init__(self, tables: Mapping[str, Sequence[RuleRow]]) -> None:
        self.tables = tables
        self.script = script_of(tables["characters"])
        self.fold = self.script.fold
        self.simplify = self.script.simplify
        self.current: dict[str, dict[Key, RuleRow]] = {
            name: {key_of(spec, row, str if name == "characters" else self.fold): row for row in tables[name]}
            for name, spec in SPECS.items()
        }
        self.herbs = {
            row["herb"]: Herb(row["herb"], row["pinyin"], row["latin"], row["english"], row["role"] or "herb")
            for row in self.current["herbs"].values()
        }
        self._scopes = {
            self.scope_of(row)
            for name, spec in SPECS.items()
            if spec.key[-2:] == SCOPE
            for row in tables[name]
            if row["only_source"] or row["only_book"]
        }
        self._lexers: dict[frozenset[tuple[str, str]], Lexer] = {}
        self.lexer = lru_cache(1 << 14)(self._lexer)
        self._plain_lists = cache(lambda lexer: PlainLists(lexer, self.herbs))

    def plain_lists(self, source: str, book: str) -> PlainLists:
        return self._plain_lists(self.lexer(source, book))

    def resolve(self, name: str, source: str = "", book: str = "") -> Resolution | None:
        """The herb or herbs that one name stands for, or None."""
        return self.lexer(source, book).names.resolve(self.fold(name))

    def spellings(self) -> dict[str, str]:
        """Each canonical name, and each alias that holds everywhere, with its herb."""
        aliases = [row["alias"] for row in self.current["aliases"].values() if not any(self.scope_of(row))]
        written = {spelling for name in [*self.herbs, *aliases] for spelling in (name, self.simplify(name))}
        return {name: found.herbs[0] for name in sorted(written) if (found := self.resolve(name))}

    @cached_property
    def rows(self) -> dict[str, RuleRow]:
        """The rows in force, by the ids in `Ingredient.rule`."""
        return {rule_id(row): row for table in self.current.values() for row in table.values()}

    @cached_property
    def fingerprint(self) -> str:
        """Changes with whatever can change a parse: a rule, the parser's code or OpenCC. Not with a note."""
        from importlib.metadata import version

        content = {
            name: [
                [row.builtin, *(row[column] for column in SPECS[name].header if column not in CREDITS)]
                for _, row in sorted(table.items(), key=lambda item: item[0])
            ]
            for name, table in self.current.items()
        }
        return digest(content, code_digest("fangji.normalization_rules"), version("opencc"))

    def title(self, book: str) -> str:
        return self.fold(book).strip("()")

    def scope_of(self, row: RuleRow) -> tuple[str, str]:
        return self.fold(row.cells.get("only_source", "")), self.title(row.cells.get("only_book", ""))

    def _lexer(self, source: str, book: str) -> Lexer:
        """Sources and books with no rules of their own share one lexer, and so its cache."""
        source, book = self.fold(source), self.title(book)
        scopes = frozenset(self._scopes & {(source, book), (source, ""), ("", book)})
        if scopes not in self._lexers:
            self._lexers[scopes] = Lexer(Names(self._name_tables(scopes), self.fold), self.script)
        return self._lexers[scopes]

    def _name_tables(self, scopes: frozenset[tuple[str, str]]) -> NameTables:
        def rank(row: RuleRow) -> tuple[bool, bool, bool]:
            return bool(row["only_book"]), bool(row["only_source"]), not row.builtin

        def within(*names: str) -> list[tuple[str, RuleRow]]:
            """Narrower rules come later, and so win."""
            rows = [(key, row) for name in names for key, row in self.current[name].items()]
            held = [(key[0], row) for key, row in rows if key[-2:] == ("", "") or self.scope_of(row) in scopes]
            return sorted(held, key=lambda item: rank(item[1]))

        herbs = {key[0]: row for key, row in self.current["herbs"].items()}
        words: dict[str, RuleRow] = {}
        ignored = {}
        for word, row in within("ignored", "compounds", "aliases"):
            if row.table == "ignored":
                ignored[word] = row
                words.pop(word, None)
            else:
                words[word] = row
        formulas: dict[str, list[RuleRow]] = {}
        for name, row in within("formulas"):
            rivals = formulas.get(standard_spelling(name), [])
            formulas[standard_spelling(name)] = [other for other in rivals if rank(other) == rank(row)] + [row]
            if not row.builtin and name in words and words[name].builtin:
                del words[name]
        processed: dict[str, list[RuleRow]] = {}
        for (herb, _), row in self.current["processed"].items():
            if herb in herbs:
                processed.setdefault(herbs[herb]["herb"], []).append(row)
        affixes = self.current["affixes"].items()
        return NameTables(
            herbs,
            words,
            {affix: row for (affix, position), row in affixes if position == "prefix"},
            {affix: row for (affix, position), row in affixes if position == "suffix"},
            processed,
            {key[0]: row for key, row in self.current["families"].items()},
            ignored,
            formulas,
        )


def script_of(characters: Sequence[RuleRow]) -> Script:
    return Script({row["character"]: row["standard"] for row in characters})


def read_tables(overlay: Path | None = None) -> dict[str, list[RuleRow]]:
    return {name: read_rules(spec, overlay) for name, spec in SPECS.items()}


def load_rules(overlay: Path | str | None = None) -> Rules:
    """The built-in rules, under the tables in the folder `overlay`. A faulty row there is a UserError."""
    rules = Rules(read_tables(Path(overlay) if overlay else None))
    if any(not row.builtin for table in rules.tables.values() for row in table):
        from fangji.normalization_rules.checks import find_problems

        for problem in find_problems(rules, builtin=False):
            raise UserError(str(problem))
    return rules


@cache
def builtin_rules() -> Rules:
    return load_rules()
