"""Telling a webhook how a run ended."""

import requests

from fangji.warehouse.builds import read_build
from fangji.warehouse.runs import RunRecord
from fangji.warehouse.workspace import Workspace


def post_outcome(webhook: str, workspace: Workspace, run: RunRecord) -> str | None:
    """What went wrong with the delivery, if anything did. The URL is often a secret, so it is never repeated."""
    build = read_build(workspace, run.id)
    message = run.model_dump(mode="json", exclude={"format"}) | {
        "workspace": workspace.root.name,
        "failed_gates": [result.gate for result in build.gates if not result.passed] if build else [],
    }
    try:
        with requests.post(webhook, json=message, timeout=10, allow_redirects=False, stream=True) as response:
            return None if response.status_code < 300 else f"it answered {response.status_code}"
    except requests.RequestException as error:
        return type(error).__name__
