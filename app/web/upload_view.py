"""What the page of an upload shows: its first rows, their roles and prescriptions, and the unknown names."""

from dataclasses import dataclass
from itertools import islice

from fangji.normalization_rules.compositions.loading import load_rules
from fangji.tasks.sources.tables.table import FileRow
from fangji.tools.annotate.suggestions import suggest_herbs
from fangji.tools.own.normalizing import unresolved_names
from fangji.tools.own.parsing import OwnPrescription
from fangji.web.uploads import Upload

ROWS_SHOWN, PRESCRIPTIONS_SHOWN, NAMES_SHOWN = 8, 6, 30
HERB_COLUMNS_SHOWN, COLUMNS_SHOWN = 24, 150
LONGEST_NAME, MOST_DECISIONS = 40, 200
ROLES = (
    *("composition", "dose", "unit", "processing", "id", "key", "visit", "patient", "name", "origin", "indication"),
    *("effect", "pattern", "disease", "principle", "preparation", "usage", "contraindications", "unused"),
)
ENCODINGS = {"utf-8": "UTF-8", "gb18030": "GBK / GB18030", "big5": "Big5", "utf-16": "UTF-16"}


@dataclass(frozen=True)
class ShownColumn:
    place: int  # in the table's header, which names it in the form
    label: str
    role: str


@dataclass(frozen=True)
class UnknownName:
    name: str
    count: int  # 0 once it is decided
    meant: str
    alike: list[str]


def shown_roles(upload: Upload) -> dict[str, str]:
    """Each column's role as it was read; of an unclear table, only those that its owner has chosen."""
    if upload.read is None:
        return dict(upload.choices.roles)
    reading = upload.read.table.reading
    return {label: reading.columns.get(label, "unused") for label in reading.header}


def shown_columns(upload: Upload) -> list[ShownColumn]:
    """Of a matrix's hundreds of herbs, only the first."""
    if upload.table is None:
        return []
    roles = shown_roles(upload)
    columns = [ShownColumn(place, label, roles.get(label, "")) for place, label in enumerate(upload.table.header)]
    further = {column.place for column in [one for one in columns if one.role == "composition"][HERB_COLUMNS_SHOWN:]}
    return [column for column in columns if column.place not in further][:COLUMNS_SHOWN]


def first_rows(upload: Upload) -> list[FileRow]:
    return upload.table.rows[:ROWS_SHOWN] if upload.table else []


def first_prescriptions(upload: Upload) -> list[OwnPrescription]:
    return upload.read.table.prescriptions[:PRESCRIPTIONS_SHOWN] if upload.read else []


def unknown_names(upload: Upload) -> tuple[list[UnknownName], int]:
    """The commonest, then the decided ones; and how many are still unknown."""
    decided = upload.choices.names
    names = [UnknownName(name, 0, meant, []) for name, meant in decided.items()]
    if upload.read is None:
        return names, 0
    rules, counts = load_rules(upload.read.rulebook), unresolved_names(upload.read.table)
    open_names = (
        (name, count) for name, count in counts.most_common() if name not in decided and len(name) <= LONGEST_NAME
    )
    commonest = [
        UnknownName(name, count, "", suggest_herbs(name, rules)) for name, count in islice(open_names, NAMES_SHOWN)
    ]
    return [*commonest, *names], len(counts)
