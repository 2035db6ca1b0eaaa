"""The end of a run, however it comes, reaches `fangji status` and the webhook."""

import logging
import os
import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import requests
from prefect import Flow, State
from prefect.client.schemas import FlowRun
from prefect.context import FlowRunContext
from prefect.logging.loggers import flow_run_logger
from prefect.states import Cancelled

from fangji.plumbing.errors import UserError
from fangji.plumbing.terminal import err
from fangji.settings import load_settings
from fangji.warehouse.builds import read_build
from fangji.warehouse.runs import RunRecord, list_runs, new_run, new_run_id, write_run
from fangji.warehouse.workspace import Workspace

FALLBACK_WEBHOOK = "FANGJI_FALLBACK_WEBHOOK"  # an environment variable, since Prefect shows a run's parameters


def report_end(flow: Flow[..., Any], flow_run: FlowRun, state: State[Any]) -> None:
    """The flow's state hook. For a run that was killed, Prefect calls it in the process that started the run."""
    workspace = Workspace(Path(flow_run.parameters["workspace"]).resolve())
    asked, now = flow_run.parameters.get("part", "run"), datetime.now(UTC)
    run = RunRecord(id=new_run_id(), asked=asked, started_at=now, flow_run_id=str(flow_run.id))
    with suppress(OSError, UserError):  # a full disk or a damaged record is when the webhook matters most
        known = {found.flow_run_id: found for found in list_runs(workspace)}
        run = known.get(run.flow_run_id) or new_run(workspace, asked, run.flow_run_id)
    if run.outcome == "running":  # it could not record its own end
        run.outcome = "skipped" if state.name == "Skipped" else "failed" if state.is_failed() else "interrupted"
        run.error, run.ended_at = state.message or "", now
        with suppress(OSError):
            write_run(workspace, run)
    if flow_run.deployment_id:
        err.print(f"{asked} {run.id} {run.outcome}. {run.error}")
    if (webhook := _find_webhook(workspace)) and (problem := _post(webhook, workspace, run)):
        flow_run_logger(flow_run, flow).warning(message := f"The webhook was not told of this run: {problem}.")
        err.print(message)


def skip(reason: str) -> State[None]:
    """The state of a run that gives way. Prefect has no hook for it."""
    state: State[None] = Cancelled(name="Skipped", message=reason)
    if (context := FlowRunContext.get()) and context.flow and context.flow_run:
        report_end(context.flow, context.flow_run, state)
    return state


def _find_webhook(workspace: Workspace) -> str | None:
    """If the settings are faulty: what their webhook line says, or said when the schedule started."""
    with suppress(UserError):
        return load_settings(workspace).schedule.webhook
    with suppress(OSError):
        text = workspace.settings.read_text(encoding="utf-8", errors="replace")
        if line := re.search(r"""^[^#\n]*\bwebhook\s*=\s*["'](https?://[^"'\s]+)["']""", text, re.MULTILINE):
            return line[1]
    return os.getenv(FALLBACK_WEBHOOK)


def _post(webhook: str, workspace: Workspace, run: RunRecord) -> str | None:
    """What went wrong, if anything. The address is often a secret, and urllib3's logs and errors would repeat it."""
    build = read_build(workspace, run.id)
    message = run.model_dump(mode="json", exclude={"format"}) | {
        "workspace": workspace.root.name,
        "failed_gates": [result.gate for result in build.gates if not result.passed] if build else [],
    }
    level = (logger := logging.getLogger("urllib3")).level
    logger.setLevel(logging.CRITICAL)
    try:
        with requests.post(webhook, json=message, timeout=10, allow_redirects=False, stream=True) as response:
            return None if response.status_code < 300 else f"it answered {response.status_code}"
    except (OSError, ValueError) as error:
        return type(error).__name__
    finally:
        logger.setLevel(level)
