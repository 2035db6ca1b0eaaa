"""The step that ends every run: copying what is published to object storage."""

from fangji.flows.runtime.job import Job, say
from fangji.flows.runtime.units import unit
from fangji.warehouse.mirror import MirrorError, mirror_workspace

_upload = unit("mirror", "mirror what is published")(mirror_workspace)


def mirror(job: Job) -> None:
    """A failed upload shows as a failed task, and fails no run."""
    if not job.settings.mirror.url:
        return
    try:
        done = _upload(job.workspace, job.settings.mirror, wait_for=job.upstream)
    except MirrorError as error:
        say(str(error))
    else:
        for line in done.warnings:
            say(line)
        say(
            f"Mirror: {done.uploaded} files uploaded"
            + (f"; version {done.current} is current." if done.current else ".")
        )
