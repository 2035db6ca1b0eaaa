"""Labelled descriptions: MTSamples, a user's two-column file, or the starter set."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from fangji.companions.options import TableOptions
from fangji.companions.tables import require_mostly_usable, table_files
from fangji.companions.triage.models.base import LabelledText, description_key
from fangji.normalization_rules.compositions.rules import builtin_rules
from fangji.normalization_rules.registry import DOCUMENT_TYPES
from fangji.normalization_rules.rulebook import RuleSource, open_rulebook
from fangji.plumbing.errors import UserError
from fangji.plumbing.tables import header_key, read_table
from fangji.warehouse.companions import Dataset, RejectedRow
from fangji.warehouse.workspace import Workspace

STARTER = Path(__file__).with_name("starter.tsv")

# No other column is ever read: MTSamples' keywords column holds the label.
TEXT_HEADERS = (
    "description",
    "text",
    "complaint",
    "chief complaint",
    "symptom",
    "symptoms",
    "主诉",
    "主訴",
    "症状",
    "症狀",
    "描述",
)
LABEL_HEADERS = ("medical_specialty", "specialty", "speciality", "department", "label", "科室", "专科", "專科")
MAX_CHARACTERS = 2000
MAX_ROWS = 50_000
MAX_LABELS = 200


@dataclass(frozen=True)
class Description:
    file: str
    row: int
    text: str
    label: str


@dataclass(frozen=True)
class Descriptions:
    rows: list[Description]
    rejects: list[RejectedRow]
    synthetic: bool

    @property
    def examples(self) -> list[LabelledText]:
        return sorted(LabelledText(row.text, row.label) for row in self.rows)


def stored_examples(dataset: Dataset) -> list[LabelledText]:
    return sorted(LabelledText(row["text"], row["label"]) for row in dataset.table("rows").to_pylist())


def plain_text(text: str) -> str:
    """On one line, and in Simplified characters if it is Chinese."""
    text = " ".join(text.split())
    return builtin_rules().simplify(text) if max(text, default="") >= "\u3400" else text


def label_key(label: str) -> str:
    return header_key(plain_text(label)).replace("/", "").replace(".", "")


def document_types(rules: RuleSource) -> set[str]:
    """The keys of labels that name a kind of document, and no specialty."""
    return {label_key(row["label"]) for row in open_rulebook(rules).rows(DOCUMENT_TYPES)}


def gather_descriptions(workspace: Workspace | None, options: TableOptions) -> Descriptions:
    files = table_files(workspace, "triage", options)
    parts = [_read(found.file, found.path, options) for found in files] or [_read(STARTER, "starter", TableOptions())]
    rows = [row for kept, _ in parts for row in kept]
    # Cardiology and cardiology are one label, under its commonest spelling.
    counts = Counter(row.label for row in rows)
    spellings = {label_key(label): label for label in sorted(sorted(counts, reverse=True), key=counts.__getitem__)}
    usual = {label: spellings[label_key(label)] for label in counts}
    where = files[0].file if files else STARTER
    if not 2 <= len(spellings) <= MAX_LABELS:
        raise UserError(
            f"{where} has {len(spellings)} different labels, but needs 2 to {MAX_LABELS}: check its columns."
        )
    if len(rows) > MAX_ROWS:
        raise UserError(f"{where} has more than {MAX_ROWS:,} rows: keep a sample of them.")
    rows = [Description(row.file, row.row, row.text, usual[row.label]) for row in rows]
    return Descriptions(rows, [reject for _, rejects in parts for reject in rejects], synthetic=not files)


def _read(path: Path, name: str, options: TableOptions) -> tuple[list[Description], list[RejectedRow]]:
    table = read_table(path, (*TEXT_HEADERS, *LABEL_HEADERS), options.encoding, options.sheet)
    ignored = {header_key(column) for column in options.ignore_columns}
    texts, labels = (
        [column for column in known if column in table.header and header_key(column) not in ignored]
        for known in (TEXT_HEADERS, LABEL_HEADERS)
    )
    for rivals in (columns for columns in (texts, labels) if columns[1:]):
        raise UserError(
            f"{path} has both {rivals[0]} and {rivals[1]}: remove one, or list it under triage.ignore_columns "
            "in fangji.toml."
        )
    if not (texts and labels):
        raise UserError(
            f"{path} needs a header with one column called description (or 主诉) and one specialty (or 科室)."
        )
    rows, rejects = [], []
    for row in table.rows:
        text, label = row.cells[texts[0]], " ".join(row.cells[labels[0]].split())
        if len(text) > MAX_CHARACTERS:
            rejects.append(RejectedRow(name, row.number, "too_long", f"Its text passes {MAX_CHARACTERS} characters."))
        elif not description_key(text):
            rejects.append(RejectedRow(name, row.number, "no_text", f"Its {texts[0]} is empty."))
        elif not description_key(label):
            rejects.append(RejectedRow(name, row.number, "no_label", f"Its {labels[0]} is empty."))
        else:
            rows.append(Description(name, row.number, plain_text(text), label))
    require_mostly_usable(path, len(table.rows), rejects)
    return rows, rejects
