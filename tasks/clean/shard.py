"""The clean stage: a shard of records becomes prescriptions, ingredients, pairs and rejects."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from pathlib import Path

import pyarrow as pa

from fangji.normalization_rules.records.measures import Weight
from fangji.normalization_rules.records.rules import RecordRules, load_record_rules
from fangji.normalization_rules.rulebook import Rulebook
from fangji.normalization_rules.script import wording
from fangji.plumbing.cores import run_in_process
from fangji.plumbing.digest import digest
from fangji.tasks.clean.content import implausible_doses, promised_herbs
from fangji.tasks.clean.coverage import tally
from fangji.tasks.clean.fields import Prescription, read_records
from fangji.tasks.clean.formulas import cleaning_fingerprint, open_index
from fangji.tasks.clean.options import CleanOptions
from fangji.tasks.clean.record import CleanedRecord, clean_record
from fangji.warehouse import schemas
from fangji.warehouse.parquet import write_parquet
from fangji.warehouse.stages import cached_stage
from fangji.warehouse.workspace import Workspace

COUNTS = "counts"  # the table of each record's TALLIES
TALLIES = ("records", "complete", "mentions", "resolved", "references", "expanded", "ignored")
_COUNTS = pa.schema([("id", pa.string()), ("source", pa.string()), *((name, pa.int32()) for name in TALLIES)])

Row = dict[str, object]


def clean_shard(
    workspace: Workspace, rulebook: Rulebook, extracted: Path, formulas: Path, options: CleanOptions, textbook: bool
) -> Path:
    """Every record is in prescriptions and ingredients, and in exactly one of pairs and rejects.

    A shard is taken whole from the cache, or cleaned whole: no one can tell which of its records a rule will change.
    """
    settings = options.model_dump(mode="json"), textbook
    fingerprint = digest(extracted.name, formulas.name, settings, cleaning_fingerprint(rulebook))

    def produce(folder: Path) -> None:
        run_in_process(_clean, extracted, rulebook, formulas, options, textbook, folder)

    return cached_stage(workspace, "clean", fingerprint, produce)


def _clean(
    extracted: Path, rulebook: Rulebook, formulas: Path, options: CleanOptions, textbook: bool, folder: Path
) -> None:
    rules = load_record_rules(rulebook)
    index = open_index(formulas, rules)
    records = list(read_records(extracted / "records.parquet"))
    cleaned = [clean_record(record, rules, index, options, textbook) for record in records]
    for name, table in _tables(records, cleaned, rules).items():
        write_parquet(folder / f"{name}.parquet", table)


def _tables(raw: Sequence[Prescription], records: Sequence[CleanedRecord], rules: RecordRules) -> dict[str, pa.Table]:
    rejected = [r for r in records if r.rejection]
    rows: dict[str, tuple[pa.Schema, list[Row]]] = {
        "prescriptions": (schemas.PRESCRIPTIONS, [vars(r.prescription) for r in records]),
        "pairs": (schemas.PAIRS, [_pair(was, r) for was, r in zip(raw, records, strict=True) if not r.rejection]),
        "rejects": (schemas.REJECTS, [vars(r.prescription) | vars(r.rejection) | {"stage": "clean"} for r in rejected]),
        "findings": (schemas.FINDINGS, [row for r in records for row in _findings(r, rules)]),
        "symptoms": (schemas.SYMPTOMS, [row for r in records for row in _symptoms(r, rules)]),
        COUNTS: (_COUNTS, [_counts(record) for record in records]),
    }
    tables = {name: pa.Table.from_pylist(found, schema) for name, (schema, found) in rows.items()}
    return tables | {"ingredients": _ingredients(records, rules)}


def _pair(raw: Prescription, record: CleanedRecord) -> Row:
    anchor = digest(wording(raw.composition), wording(raw.indication))
    labels = {"herbs": record.herbs, "complete": not record.composition.unresolved}
    return vars(record.prescription) | labels | {"symptoms": record.symptoms, "anchor": anchor}


def _counts(record: CleanedRecord) -> Row:
    return {"id": record.prescription.id, "source": record.prescription.source, **tally(record.composition)}


def _ingredients(records: Sequence[CleanedRecord], rules: RecordRules) -> pa.Table:
    items = [item for record in records for item in record.composition.ingredients]
    ids = [record.prescription.id for record in records for _ in record.composition.ingredients]
    columns = [list(map(attrgetter(column), items)) for column in schemas.INGREDIENTS.names[1:-3]]
    weights = [weight for record in records for weight in _weights(record, rules)]
    columns += [list(map(attrgetter(column), weights)) for column in Weight._fields]
    return pa.table([ids, *columns], schema=schemas.INGREDIENTS)


def _symptoms(record: CleanedRecord, rules: RecordRules) -> Iterator[Row]:
    """A phrase that no rule knows has no finding, and joins the annotators' queue."""
    key, text = record.prescription.id, record.prescription.indication
    found, unknown = rules.findings.read_all(text)
    yield from ({"prescription_id": key, **finding.stored()} for finding in found)
    yield from ({"prescription_id": key, "words": phrase, "denied": False} for phrase in unknown)


def _weights(record: CleanedRecord, rules: RecordRules) -> list[Weight]:
    prescription = record.prescription
    dates = (prescription.dynasty, prescription.year), rules.books.date(prescription.book)
    return rules.measures.weigh(record.composition.ingredients, dates)


def _findings(record: CleanedRecord, rules: RecordRules) -> Iterator[Row]:
    prescription, composition = record.prescription, record.composition
    details = {
        "incomplete_composition": [
            f"{herb} is named only in the preparation{', as a coating' * coating}"
            for herb, coating in record.unlisted.items()
        ],
        "stale_correction": ["its correction was made for another record, and is not applied"]
        * record.stale_correction,
        "implausible_dose": list(implausible_doses(prescription, composition, rules)),
        "promised_herb_absent": [f"it holds no {herb}" for herb in promised_herbs(prescription, composition, rules)],
    }
    for check, found in details.items():
        for detail in found:
            named = f"{prescription.name}: {detail}" if prescription.name else detail
            yield {"check": check, "source": prescription.source, "id": prescription.id, "detail": named}
