import pytest

from fangji.normalization_rules.records.rules import load_record_rules
from fangji.plumbing.digest import digest
from fangji.tasks.clean.fields import Prescription
from fangji.tasks.clean.options import CleanOptions
from fangji.tasks.clean.record import clean_record
from fangji.warehouse import schemas
from fangji.warehouse.parquet import write_rows


@pytest.fixture(scope="session")
def clean():
    rules = load_record_rules()

    def run(textbook=False, options=None, **fields):
        record = Prescription(**{"composition": "人参1两，甘草1两", "indication": "盗汗。"} | fields)
        return clean_record(record, rules, None, options or CleanOptions(), textbook)

    return run


@pytest.fixture
def shard(tmp_path):
    """An extracted shard, named for its content as the extract stage would name it."""

    def write(source, *records):
        folder = tmp_path / "extracted" / digest(source, records)
        place = {"source": source, "url": "", "path": "table.csv"}
        rows = [
            dict.fromkeys(schemas.RECORD_FIELDS, "") | place | {"id": f"{source}{n}", "position": n} | record
            for n, record in enumerate(records)
        ]
        write_rows(folder / "records.parquet", schemas.RECORDS, rows)
        return folder

    return write
