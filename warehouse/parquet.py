"""Parquet files that plain pandas and DuckDB read back."""

import uuid
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from fangji.plumbing.atomic import replacing
from fangji.plumbing.formats import check_format


def write_parquet(path: Path, table: pa.Table) -> None:
    with replacing(path) as partial:
        pq.write_table(table, partial, compression="zstd")


def write_rows(path: Path, schema: pa.Schema, rows: Iterable[Mapping[str, object]]) -> None:
    """A key that the schema lacks is left out, and a column that a row lacks is null."""
    write_parquet(path, pa.Table.from_pylist(list(rows), schema=schema))


def write_parts(path: Path, schema: pa.Schema, parts: Iterable[pa.Table]) -> None:
    """Join tables into one file, holding one of them in memory at a time."""
    with replacing(path) as partial, pq.ParquetWriter(partial, schema, compression="zstd") as writer:
        for part in parts:
            writer.write_table(part)


def read_parquet(path: Path, columns: list[str] | None = None) -> pa.Table:
    with pq.ParquetFile(path) as file:
        return file.read(columns)


def append_rows(folder: Path, schema: pa.Schema, rows: Sequence[Mapping[str, object]]) -> None:
    """Each append is a file of its own, so that writers never wait for each other."""
    if rows:
        write_rows(folder / f"{datetime.now(UTC):%Y%m%dT%H%M%S%f}-{uuid.uuid4().hex[:8]}.parquet", schema, rows)


def read_appended(path: Path, supported: int) -> pa.Table:
    table = read_parquet(path)
    check_format(int(table.schema.metadata[b"fangji.format"]), supported, path)
    return table


def count_rows(path: Path) -> int:
    return int(pq.read_metadata(path).num_rows)
