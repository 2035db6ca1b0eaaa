"""The clean stage: a shard of records becomes prescriptions, ingredients, pairs and rejects."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from operator import attrgetter
from pathlib import Path

import pyarrow as pa

from fangji.normalization_rules.records.measures import Weight
from fangji.normalization_rules.records.rules import RecordRules, load_record_rules
from fangji.normalization_rules.rulebook import Rulebook
from fangji.plumbing.digest import digest
from fangji.tasks.clean.content import implausible_doses, promised_herbs
from fangji.tasks.clean.coverage import tally
from fangji.tasks.clean.fields import read_records
from fangji.tasks.clean.formulas import code_fingerprint, open_index
from fangji.tasks.clean.options import CleanOptions
from fangji.tasks.clean.record import CleanedRecord, clean_record
from fangji.warehouse import schemas
from fangji.warehouse.parquet import write_parquet, write_rows
from fangji.warehouse.stages import cached_stage
from fangji.warehouse.workspace import Workspace

COUNTS = "counts.json"

Row = dict[str, object]


def clean_shard(
    workspace: Workspace, rulebook: Rulebook, extracted: Path, formulas: Path, options: CleanOptions, textbook: bool
) -> Path:
    """Every record is in prescriptions and ingredients, and in exactly one of pairs and rejects."""
    rules = load_record_rules(rulebook)

    def produce(folder: Path) -> None:
        index = open_index(formulas, rules)
        records = read_records(extracted / "records.parquet")
        _write(folder, [clean_record(record, rules, index, options, textbook) for record in records], rules)

    inputs = extracted.name, formulas.name, rules.fingerprint, options.model_dump(mode="json"), textbook
    return cached_stage(workspace, "clean", digest(inputs, code_fingerprint()), produce)


def _write(folder: Path, records: Sequence[CleanedRecord], rules: RecordRules) -> None:
    pairs = (
        vars(record.prescription) | {"symptoms": record.symptoms, "herbs": record.herbs}
        for record in records
        if not record.rejection
    )
    rejects = (
        vars(record.prescription) | vars(record.rejection) | {"stage": "clean"}
        for record in records
        if record.rejection
    )
    write_rows(folder / "prescriptions.parquet", schemas.PRESCRIPTIONS, (vars(r.prescription) for r in records))
    write_parquet(folder / "ingredients.parquet", _ingredients(records, rules))
    write_rows(folder / "pairs.parquet", schemas.PAIRS, pairs)
    write_rows(folder / "rejects.parquet", schemas.REJECTS, rejects)
    write_rows(folder / "findings.parquet", schemas.FINDINGS, (row for r in records for row in _findings(r, rules)))
    write_rows(folder / "symptoms.parquet", schemas.SYMPTOMS, (row for r in records for row in _symptoms(r, rules)))
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for record in records:
        counts[record.prescription.source].update(tally(record.composition))
    (folder / COUNTS).write_text(json.dumps(counts), encoding="utf-8")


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
    yield from ({"prescription_id": key, **finding._asdict()} for finding in found)
    yield from ({"prescription_id": key, "words": phrase, "denied": False} for phrase in unknown)


def _weights(record: CleanedRecord, rules: RecordRules) -> list[Weight]:
    years = record.prescription.year, rules.books.date(record.prescription.book)[1]
    return rules.measures.weigh(record.composition.ingredients, [year for year in years if year is not None])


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
