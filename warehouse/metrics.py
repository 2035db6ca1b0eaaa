"""The append-only table of scores: one Parquet file for each append."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime

import pyarrow as pa

from fangji.warehouse.parquet import append_rows, read_appended
from fangji.warehouse.workspace import Workspace

FORMAT = 1
METRICS = pa.schema(
    [
        ("run_id", pa.string()),
        ("created_at", pa.timestamp("us", "UTC")),
        *[(name, pa.string()) for name in ("task", "dataset_version", "model", "variant")],
        ("seed", pa.int64()),
        *[(name, pa.string()) for name in ("split", "slice", "metric")],
        *[(name, pa.float64()) for name in ("value", "low", "high")],
        ("n", pa.int64()),
    ],
    metadata={"fangji.format": str(FORMAT)},
)


@dataclass(frozen=True, kw_only=True)
class Metric:
    run_id: str
    created_at: datetime = field(default_factory=lambda: datetime.now(UTC))
    task: str = "prescription"
    dataset_version: str
    model: str
    variant: str = "raw"
    seed: int | None  # None for a figure over several seeds
    split: str
    slice: str = "all"
    metric: str
    value: float
    low: float | None = None
    high: float | None = None
    n: int


def append_metrics(workspace: Workspace, metrics: Sequence[Metric]) -> None:
    append_rows(workspace.metrics, METRICS, list(map(asdict, metrics)))


def read_metrics(workspace: Workspace) -> pa.Table:
    """Every score so far, oldest first."""
    paths = sorted(workspace.metrics.glob("[!.]*.parquet"))
    return pa.concat_tables([METRICS.empty_table(), *(read_appended(path, FORMAT) for path in paths)])
