"""The whole pipeline: one flow, which runs all of the steps or a named part of them."""

from pathlib import Path

from prefect import State, flow
from prefect.runtime import flow_run

from fangji.flows.companions import hypertension, triage
from fangji.flows.corpus import build, crawl
from fangji.flows.learning import evaluate, report, train
from fangji.flows.mirroring import mirror
from fangji.flows.runtime.job import open_job
from fangji.flows.runtime.notify import report_end, skip
from fangji.tasks.sources.options import SourceOptions
from fangji.warehouse.lock import first_in_line
from fangji.warehouse.workspace import Workspace

PARTS = {
    "run": (crawl, build, train, evaluate, hypertension, triage, report),
    "rebuild": (crawl, build),
    "retrain-and-report": (train, evaluate, hypertension, triage, report),
    "crawl": (crawl,),
    "build": (build,),
    "train": (train,),
    "report": (report,),
}


def _run_name() -> str:
    part, folder = flow_run.parameters["part"], Path(flow_run.parameters["workspace"]).name
    return f"{part} {folder} {flow_run.scheduled_start_time.astimezone():%Y-%m-%d %H:%M}"


@flow(
    name="fangji",
    flow_run_name=_run_name,
    on_completion=[report_end],
    on_failure=[report_end],
    on_crashed=[report_end],
    on_cancellation=[report_end],
)
def pipeline(
    workspace: str, part: str = "run", models: list[str] | None = None, starter: list[SourceOptions] | None = None
) -> State[None] | None:
    """Run a part of the pipeline in a workspace. `starter` stands in where the workspace names no source."""
    place = Workspace(Path(workspace).resolve())
    with first_in_line(place, part) as first:
        if not first:  # so late runs never pile up behind a slow one
            return skip(f"An earlier {part} has not ended yet.")
        with open_job(place, part, models, starter or []) as job:
            try:
                for step in PARTS[part]:
                    step(job)
            except Exception:
                mirror(job)  # what is published goes out, whatever failed after it
                raise
            mirror(job)
    return None
