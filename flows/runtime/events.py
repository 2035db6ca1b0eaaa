"""How Prefect knows a workspace, and hears of its new versions."""

import re
import socket

from prefect.events import DeploymentEventTrigger, emit_event

from fangji.plumbing.digest import digest
from fangji.warehouse.workspace import Workspace

PUBLISHED = "fangji.version.published"


def workspace_key(workspace: Workspace) -> str:
    """A valid name in Prefect, which no other folder or machine shares."""
    readable = re.sub(r"\W+", "-", workspace.root.name)[:40]
    return f"{readable}-{digest(socket.gethostname(), str(workspace.root))[:8]}"


def emit_published(workspace: Workspace, version_id: str, part: str) -> None:
    labels = _resource(workspace) | {"fangji.workspace": str(workspace.root), "fangji.part": part}
    emit_event(PUBLISHED, labels, payload={"version_id": version_id})


def on_published(workspace: Workspace) -> DeploymentEventTrigger:
    """The part `run` is left out, since it trains on what it publishes."""
    return DeploymentEventTrigger(expect={PUBLISHED}, match=_resource(workspace) | {"fangji.part": "!run"})


def _resource(workspace: Workspace) -> dict[str, str]:
    return {"prefect.resource.id": f"fangji.workspace.{workspace_key(workspace)}"}
