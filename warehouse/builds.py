"""What a run's crawl and build found, kept beside its record whether or not its gates passed."""

from pydantic import BaseModel

from fangji.plumbing.formats import read_stored, write_stored
from fangji.warehouse.workspace import Workspace

FORMAT = 1
BUILD_RECORD = "build.json"


class GateResult(BaseModel):
    gate: str
    passed: bool
    detail: str


class BuildRecord(BaseModel):
    format: int = FORMAT
    crawls: dict[str, dict[str, int]] = {}  # pages by outcome, for each site
    pages_parsed: int = 0
    candidate: str | None = None
    gates: list[GateResult] = []


def write_build(workspace: Workspace, run_id: str, build: BuildRecord) -> None:
    write_stored(workspace.runs / run_id / BUILD_RECORD, build)


def read_build(workspace: Workspace, run_id: str) -> BuildRecord | None:
    path = workspace.runs / run_id / BUILD_RECORD
    return read_stored(path, BuildRecord, FORMAT) if path.exists() else None
