"""How Prefect knows a workspace, and hears of its new versions."""

import re
import socket

from prefect.events import DeploymentEventTrigger, ResourceSpecification, emit_event

from fangji.plumbing.digest import digest
from fangji.warehouse.workspace import Workspace

PUBLISHED = "fangji.version.published"


def workspace_key(workspace: Workspace) -> str:
    """A valid name in Prefect, which no other folder or machine shares."""
    readable = re.sub(r"\W+", "-", workspace.root.name)[:40]
    return f"{readable}-{digest(socket.gethostname(), str(workspace.root))[:8]}"


def emit_published(workspace: Workspace, version_id: str, part: str) -> None:
    labels = {"prefect.resource.id": _resource_id(workspace), "fangji.workspace": str(workspace.root)}
    emit_event(PUBLISHED, labels | {"fangji.part": part}, payload={"version_id": version_id})


def on_published(workspace: Workspace) -> DeploymentEventTrigger:
    """The part `run` is left out, since it trains on what it publishes."""
    match = ResourceSpecification({"prefect.resource.id": _resource_id(workspace), "fangji.part": "!run"})
    return DeploymentEventTrigger(expect={PUBLISHED}, match=match)


def _resource_id(workspace: Workspace) -> str:
    return f"fangji.workspace.{workspace_key(workspace)}"
