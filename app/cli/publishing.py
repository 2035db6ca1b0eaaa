"""`fangji accept`, `rollback` and `forget`: the commands that change what is current without a build."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from fangji.cli.console import WorkspaceOption, open_workspace, out
from fangji.plumbing.errors import UserError
from fangji.warehouse.workspace import Workspace

if TYPE_CHECKING:
    from fangji.tools.forget.erasure import Erasure

commands = typer.Typer()


@commands.command()
def accept(
    version: Annotated[str | None, typer.Argument(metavar="ID", help="A held version.")] = None,
    model: Annotated[str | None, typer.Option(help="Or let this model of the current version serve.")] = None,
    new_key: Annotated[bool, typer.Option("--new-key", help="Or go on without a patient.key that is lost.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Publish a version that a gate held. Later changes are measured from it."""
    from fangji.flows.publication import publish, typed_run
    from fangji.warehouse import publishing
    from fangji.warehouse.lock import exclusive
    from fangji.warehouse.runs import is_sound, latest_models, serve
    from fangji.warehouse.versions import open_version

    if not (version or model or new_key):
        raise UserError("Name a held version, or a --model: `fangji status` lists the ids.")
    with exclusive(place := open_workspace(workspace)):
        if new_key:
            _take_new_key(place)
        if not (version or model):
            return
        chosen = open_version(place, version or "current")
        named = [found for found in latest_models(place, chosen.id) if found.record.name == model and is_sound(found)]
        if model and not named:
            raise UserError(f"Version {chosen.id} has no trained model called {model}: run `fangji train`.")
        if named and not named[0].record.may_serve:
            raise UserError(
                f"{model} is your own code, which never runs unasked: use `fangji suggest --model {model}`."
            )

        def move() -> None:
            if version:
                publishing.publish(place, chosen, accepted=True)
            if named:
                serve(place, max(named, key=lambda found: found.record.dev_f1))

        with typed_run(place, "accept") as run:
            publish(place, run, move)
    _show_what_is_current(place)


@commands.command()
def rollback(version: Annotated[str | None, typer.Argument()] = None, workspace: WorkspaceOption = None) -> None:
    """Go back to the version before the current one, or to a named one. All that came after it is withdrawn."""
    from fangji.flows.publication import publish, typed_run
    from fangji.warehouse.lock import exclusive
    from fangji.warehouse.publishing import roll_back, rollback_target
    from fangji.warehouse.versions import open_version

    with exclusive(place := open_workspace(workspace)):
        target = rollback_target(place, open_version(place, version) if version else None)
        with typed_run(place, "rollback") as run:
            publish(place, run, partial(roll_back, place, target))
    _show_what_is_current(place)


@commands.command()
def forget(
    patient: Annotated[str | None, typer.Option(help="A patient's number, name or phone, as the table has it.")] = None,
    source: Annotated[
        str | None, typer.Option(help="Alone, a whole source to erase. With --patient, the only one to look in.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
    workspace: WorkspaceOption = None,
) -> None:
    """Erase a patient or a source from the workspace, for good. No later build reads them again."""
    from fangji.flows.publication import publish, typed_run
    from fangji.flows.runtime.server import scheduler_api
    from fangji.tools.forget.erasure import erase, plan_erasure
    from fangji.tools.forget.finding import find_traces
    from fangji.warehouse.lock import exclusive

    if patient is None and source is None:
        raise UserError("Name a --patient or a --source.")
    with exclusive(place := open_workspace(workspace)):
        erasure = plan_erasure(place, find_traces(place, patient, source))
        if dry_run:
            _show_erasure(place, erasure, "Would erase")
            return
        if erasure.exposed and scheduler_api(place):
            raise UserError("Prefect's logs may quote these rows, and must go too: stop `fangji schedule` first.")
        with typed_run(place, "forget") as run:
            erased = publish(place, run, partial(erase, place, erasure))
    _show_erasure(place, erasure, "Erased")
    counts = ", ".join(f"{count} {kind}" for kind, count in erased.annotations.items())
    out.print(f"Also erased: {counts}, and the cache.")
    for old, new in erased.renamed.items():
        out.print(f"Version {old} is now {new}." if new else f"Version {old} held nothing else, and is gone.")
    out.print("Your own files, your backups, and any export or study that you have made are as they were.")
    _show_what_is_current(place)


def _take_new_key(workspace: Workspace) -> None:
    from fangji.warehouse.patients import replace_key, require_key

    try:
        require_key(workspace)
    except UserError:
        forgotten = replace_key(workspace)
    else:
        raise UserError(f"{workspace.patient_key} is not lost, so nothing was changed.")
    out.print("The patients have a new key, and the next build gives them new hashes.")
    if forgotten:
        out.print(f"It does not know the {forgotten} forgotten patients: `fangji forget` them again before you build.")


def _show_erasure(workspace: Workspace, erasure: "Erasure", verb: str) -> None:
    from fangji.tasks.sources.privacy import configured_sources

    subject = erasure.traces.subject
    records = max((len(ids) for _, ids in erasure.versions), default=0)
    whose = (
        f"one patient of {', '.join(sorted(subject.sources))}" if subject.patients else f"source {min(subject.sources)}"
    )
    stored = f"up to {records} records in each of {len(erasure.versions)} versions" if records else "no version has any"
    out.print(f"{verb} the records of {whose}: {stored}.")
    if names := sorted({model.record.name for model in erasure.models}):
        out.print(
            f"{verb} the models that learned from them. Train these again: fangji train --models {','.join(names)}"
        )
    else:
        out.print("No model learned from them, so none needs training again.")
    if erasure.exposed:
        out.print(f"{verb} the messages and reports of {len(erasure.exposed)} runs that may quote them, and prefect/.")
    for source in configured_sources(workspace):
        if subject.patients and source.name in subject.sources and not source.path:
            out.print(f"archive/{source.name} holds what was fetched, patient and all: delete it once the site has.")


def _show_what_is_current(workspace: Workspace) -> None:
    from fangji.warehouse.history import read_history
    from fangji.warehouse.problems import open_problems
    from fangji.warehouse.runs import serving_record

    current = read_history(workspace).current
    out.print(f"Version {current} is current." if current else "No version is current.")
    if serving := serving_record(workspace):
        out.print(f"Serving: {serving.name}, trained on version {serving.version_id}.")
    if problem := open_problems(workspace).get("model"):
        out.print(problem)
