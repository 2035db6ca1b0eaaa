"""The steps from the current version to trained models, scores and a report."""

from fangji.flows import wrappers
from fangji.flows.runtime.job import Job, say, show_table
from fangji.plumbing.errors import describe
from fangji.tasks.evaluate.headline import headline
from fangji.tasks.train.run import check_options
from fangji.warehouse.runs import latest_models
from fangji.warehouse.versions import current_version


def train(job: Job) -> None:
    options, version_id = job.settings.train, _version_id(job)
    check_options(options)
    shared = {"workspace": job.workspace, "version_id": version_id, "run_id": job.run.id, "options": options}
    calls = [shared | {"name": name, "seed": seed} for name in options.models for seed in options.seeds]
    folders = []
    for call, trained in zip(calls, job.workers.each(wrappers.train, calls), strict=True):
        if isinstance(trained, BaseException):
            job.failures.append(f"Training {call['name']} failed: {describe(trained)}")
            continue
        folders.append(trained.folder)
        record = trained.record
        how = f"{record.stopped} after {record.seconds:.0f} s" if record.trained_in == job.run.id else "unchanged"
        say(f"{call['name']}: {how}, dev F1 {trained.record.dev_f1:.1%}.")
    if folders:
        say(wrappers.choose(job.workspace, version_id, folders).reason)
        wrappers.prepare_suggestions(job.workspace)


def evaluate(job: Job) -> None:
    version_id = _version_id(job)
    if folders := [model.folder for model in latest_models(job.workspace, version_id)]:
        metrics = wrappers.evaluate(job.workspace, version_id, job.run.id, folders)
        show_table("fangji-scores", *headline(metrics), f"Micro-averaged scores on version {version_id}, in percent")


def report(job: Job) -> None:
    say(f"Report: {wrappers.report(job.workspace, _version_id(job), job.run.id)}")


def _version_id(job: Job) -> str:
    job.run.version_id = current_version(job.workspace).id
    return job.run.version_id
