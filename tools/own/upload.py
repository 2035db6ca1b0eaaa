"""A file that is held in memory, and read as its owner chooses: its sheet, its columns' roles and its unknown names."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from fangji.normalization_rules.records.rules import load_record_rules
from fangji.normalization_rules.registry import TABLES
from fangji.normalization_rules.rule_tables import new_row
from fangji.normalization_rules.rulebook import Rulebook
from fangji.plumbing.documents import validated
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.tasks.sources.options import SourceOptions
from fangji.tools.annotate.decisions import Decision, rows_for
from fangji.tools.own.collection import collection_of
from fangji.tools.own.normalizing import write_normalized
from fangji.tools.own.parsing import OwnTable, parse_table, read_own_table
from fangji.tools.select.collection import Collection

Report = Callable[[str, int, int], None]  # a step, how much of it is done, and of how much: 0 if that is unknown


@dataclass(frozen=True)
class Choices:
    """Whatever is left empty is found from the file."""

    sheet: str = ""
    encoding: str = ""
    by: str = ""
    roles: Mapping[str, str] = field(default_factory=dict)  # by the column's label
    names: Mapping[str, str] = field(default_factory=dict)  # what each unknown name means, as an annotator says it

    def with_roles(self, shown: Mapping[str, str], wanted: Mapping[str, str]) -> "Choices":
        """A role that gains or loses a column is the owner's from then on, with all its columns. "" gives one back."""
        changed = {label: role for label, role in wanted.items() if role != shown.get(label, "")}
        touched = {*changed.values(), *(shown.get(label, "") for label in changed)} - {"unused"}
        roles = {**self.roles, **{label: role for label, role in shown.items() if role in touched}, **changed}
        return replace(self, roles={label: role for label, role in roles.items() if role})

    def options(self, name: str) -> SourceOptions:
        columns: dict[str, list[str]] = {}
        for label, role in self.roles.items():
            columns.setdefault(role, []).append(label)
        given = {"sheet": self.sheet or None, "encoding": self.encoding or None, "by": self.by or None}
        return validated(SourceOptions, {"name": "table", "path": name, "columns": columns, **given}, name)


@dataclass(frozen=True)
class ReadUpload:
    table: OwnTable
    collection: Collection
    rulebook: Rulebook  # the workspace's, with the owner's decisions


@dataclass(frozen=True)
class UploadedFile:
    name: str  # with no folder
    content: bytes = field(repr=False)

    def read(self, choices: Choices, rulebook: Rulebook, report: Report) -> ReadUpload:
        report(Message("Reading the file"), 0, 0)
        with self._on_disk() as path:
            rulebook = _with_decisions(rulebook, choices.names, path.parent)
            reading = read_own_table(path, choices.options(self.name), rulebook)
        done, total = iter(range(1, len(reading.prescriptions) + 1)), len(reading.prescriptions)
        step = Message("Reading the herbs")
        reading.table.file = Path(self.name)
        table = parse_table(reading, load_record_rules(rulebook), lambda: report(step, next(done), total))
        return ReadUpload(table, collection_of(table), rulebook)

    def write_clean(self, table: OwnTable, folder: Path) -> None:
        """The files of `fangji normalize`."""
        with self._on_disk() as path:
            reading = replace(table.reading, table=replace(table.reading.table, file=path))
            write_normalized(replace(table, reading=reading), folder)

    @contextmanager
    def _on_disk(self) -> Iterator[Path]:
        """For as long as it is being read, in a folder that only this account can open."""
        with TemporaryDirectory(prefix="fangji-upload-") as folder:
            path = Path(folder, self.name)
            path.write_bytes(self.content)
            try:
                yield path
            except UserError as error:
                error.args = (self._renamed(error.args[0], path),)
                raise

    def _renamed(self, message: str, path: Path) -> str:
        """With the file as its owner knows it."""
        if isinstance(message, Message):
            values = {key: self.name if value == path else value for key, value in message.values.items()}
            return Message(message.template, **values)
        return message.replace(str(path), self.name)


def _with_decisions(rulebook: Rulebook, names: Mapping[str, str], folder: Path) -> Rulebook:
    """The decisions stay with the upload, and never reach the workspace's rules."""
    rules = load_record_rules(rulebook)
    decisions = [Decision(name, meant, "upload").as_meant() for name, meant in names.items()]
    cells = [found for decision in decisions for found in rows_for(decision, rules, {})]
    return rulebook.edited(new_row(TABLES[table], folder, row) for table, row in cells)
