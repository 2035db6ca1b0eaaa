"""What a run's crawl and build found, kept beside its record whether or not its gates passed."""

from pydantic import BaseModel

from fangji.plumbing.formats import read_all_stored, write_stored
from fangji.warehouse.workspace import Workspace

FORMAT = 2
BUILD_RECORD = "build.json"


class GateResult(BaseModel):
    gate: str
    passed: bool
    detail: str
    examples: list[str] = []  # rows before and after


class BuildRecord(BaseModel):
    format: int = FORMAT
    crawls: dict[str, dict[str, int]] = {}  # pages by outcome, for each site
    pages_parsed: int = 0
    candidate: str | None = None
    gates: list[GateResult] = []
    serving: str = ""  # why the best new model took over, or did not


def write_build(workspace: Workspace, run_id: str, build: BuildRecord) -> None:
    write_stored(workspace.runs / run_id / BUILD_RECORD, build)


def read_build(workspace: Workspace, run_id: str) -> BuildRecord | None:
    path = workspace.runs / run_id / BUILD_RECORD
    return read_all_stored([path], BuildRecord, FORMAT).get(path)
