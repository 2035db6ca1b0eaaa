"""What a study must know of a version beyond its rows: how right it is, and whose text may be copied."""

from dataclasses import dataclass

from fangji.plumbing.messages import Message
from fangji.tasks.audit.summary import audit_version
from fangji.tasks.sources.privacy import private_sources
from fangji.warehouse.versions import Version
from fangji.warehouse.workspace import Workspace


@dataclass(frozen=True)
class Provenance:
    audit: tuple[Message, ...] = ()  # nothing for one's own table
    public: frozenset[str] = frozenset()  # of a version's sources


def provenance_of(workspace: Workspace, version: Version) -> Provenance:
    audit = audit_version(workspace, version)
    public = frozenset(version.manifest.sources) - private_sources(workspace, version)
    return Provenance((*audit.sentences(), *audit.errors()), public)
