"""The columns of the corpus tables. Declared, never inferred, so that an empty shard has the right types."""

import pyarrow as pa

TEXT_FIELDS = ("name", "origin", "composition", "indication", "effect", "contraindications", "preparation", "usage")
CLINIC_FIELDS = ("pattern", "disease", "principle", "patient", "visit")  # `patient` is a keyed hash
BOOK_FIELDS = ("book", "locator")  # where a whole book is the source: its title, and the place in it
RECORD_FIELDS = (*TEXT_FIELDS, *CLINIC_FIELDS, *BOOK_FIELDS)
SPLITS = ("train", "dev", "test", "textbook")


def _strings(*names: str) -> list[tuple[str, pa.DataType]]:
    return [(name, pa.string()) for name in names]


_HERBS = ("herbs", pa.list_(pa.string()))
_COMPLETE = ("complete", pa.bool_())  # every ingredient resolved; null in a version of format 1 or 2

# Text exactly as extracted; a missing field is "". `path` is the place within the source, without host or
# folder, and `position` counts from 0 on that page or in that file.
RECORDS = pa.schema([*_strings("id", "source", "url", "path"), ("position", pa.int32()), *_strings(*RECORD_FIELDS)])

# `dynasty` and `year` are those of the origin, or else of the book.
PRESCRIPTIONS = pa.schema(
    [
        *_strings("id", "source", "url", *TEXT_FIELDS, "route", *CLINIC_FIELDS, *BOOK_FIELDS, "dynasty"),
        ("year", pa.int32()),
    ]
)

INGREDIENTS = pa.schema(
    [
        ("prescription_id", pa.string()),
        ("position", pa.int32()),
        *_strings("raw", "name", "herb", "role", "processing", "dose"),
        ("amount", pa.float64()),
        ("amount_max", pa.float64()),
        *_strings("unit", "via_formula", "rule"),
        ("grams", pa.float64()),  # as written, so perhaps for a whole batch
        ("share", pa.float64()),  # of the prescription's weight
        ("convention", pa.string()),  # the row of measures.csv that gave the grams
    ]
)
SYMPTOMS = pa.schema([*_strings("prescription_id", "words", "finding"), ("denied", pa.bool_())])

# Prescriptions fit to learn from, before they are merged, grouped and split.
PAIRS = pa.schema(
    [*_strings("id", "source", "name", "symptoms", "effect", "origin", "anchor", "patient"), _HERBS, _COMPLETE]
)

SPLIT = pa.schema([*_strings("id", "group_id", "name", "symptoms"), _HERBS, _COMPLETE])

# `id` is "" where a page or a file's row gave no record.
REJECTS = pa.schema(_strings("source", "url", "stage", "reason", "raw", "id"))
NEAR_TEST = "near_test"  # the reason for a pair that would give a scored row away, and the table of such pairs
FORGOTTEN = "forgotten"  # the reason for a row of a patient who was erased

# Beside a shard's records, and in no version: each patient with the keyed hashes of all their identifiers.
PATIENTS = pa.schema([("patient", pa.string()), ("identifiers", pa.list_(pa.string()))])
PATIENTS_FILE = "patients.parquet"

UNRESOLVED = pa.schema([("raw", pa.string()), ("count", pa.int64()), ("example", pa.string())])

DUPLICATES = pa.schema(_strings("id", "kept_id"))

# Every usable row, duplicates included. `family_id` is the id of the family's earliest witness, and the date is the
# one that the row attests.
FAMILIES = pa.schema([*_strings("id", "family_id", "dynasty"), ("year", pa.int32())])

FINDINGS = pa.schema(_strings("check", "source", "id", "detail"))

# How many lines of each book are of each kind of text.
LINES = pa.schema([*_strings("source", "book", "kind"), ("lines", pa.int64())])

VERSION_TABLES = {
    **dict.fromkeys(SPLITS, SPLIT),
    "records": RECORDS,
    "prescriptions": PRESCRIPTIONS,
    "ingredients": INGREDIENTS,
    "rejects": REJECTS,
    "unresolved": UNRESOLVED,
    "duplicates": DUPLICATES,
    "findings": FINDINGS,
    "symptoms": SYMPTOMS,
    "lines": LINES,
    "families": FAMILIES,
    NEAR_TEST: SPLIT,
}
