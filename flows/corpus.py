"""The steps from sources to a new current version."""

from fangji.flows import wrappers
from fangji.flows.runtime.job import Job, say, show_table
from fangji.normalization_rules.checks import require_sound_rules
from fangji.tasks.corpus.assemble import CleanedShard
from fangji.tasks.corpus.gates import check_fetches, enforce
from fangji.warehouse.builds import GateResult, write_build
from fangji.warehouse.publishing import publish
from fangji.warehouse.schemas import SPLITS
from fangji.warehouse.versions import Manifest, current_version, has_current, read_version


def crawl(job: Job) -> None:
    remote = [source for source in job.sources if source.is_site or source.is_download]
    calls = [{"workspace": job.workspace, "source": source, "crawl": job.settings.crawl} for source in remote]
    summaries = job.workers.map(wrappers.fetch, calls, threads=len(calls))
    for found in summaries:
        counts = {name: value for name, value in found if type(value) is int}
        job.build.crawls[found.source] = counts
        job.build.pages_parsed += found.parsed
        say(f"{found.source}: {', '.join(f'{count} {name}' for name, count in counts.items() if count)}.")
    _pass(job, check_fetches(summaries, job.settings.gates))


def build(job: Job) -> None:
    workspace, settings, place = job.workspace, job.settings, {"workspace": job.workspace}
    require_sound_rules(workspace.rules)
    plans = job.workers.map(wrappers.plan, [place | {"source": source} for source in job.sources])
    shards = [shard for plan in plans for shard in plan]
    with job.workers.processes(len(shards)):
        extracted = job.workers.map(wrappers.extract, [place | {"shard": shard} for shard in shards])
        folders = [result.folder for result in extracted]
        cleaning = place | {"formulas": wrappers.index(workspace, folders), "options": settings.clean}
        calls = [cleaning | {"shard": shard, "extracted": path} for shard, path in zip(shards, folders, strict=True)]
        cleaned = job.workers.map(wrappers.clean, calls)
    job.build.pages_parsed += sum(result.parsed for result in extracted)

    parts = [CleanedShard(*part) for part in zip([s.source.name for s in shards], folders, cleaned, strict=True)]
    candidate = read_version(wrappers.assemble(workspace, job.sources, parts, settings.splits, not settings.sources))
    job.build.candidate = candidate.id
    _pass(job, wrappers.check(workspace, candidate, settings.gates))
    unchanged = has_current(workspace) and current_version(workspace).id == candidate.id
    job.run.version_id = publish(workspace, candidate).id
    say(f"{job.build.pages_parsed} pages parsed. Version {candidate.id} is {'unchanged' if unchanged else 'current'}.")
    _show(candidate.manifest)


def _pass(job: Job, gates: list[GateResult]) -> None:
    job.build.gates += gates
    write_build(job.workspace, job.run.id, job.build)
    enforce(gates)


def _show(manifest: Manifest) -> None:
    rows = [(table, manifest.counts[table]) for table in ("records", *SPLITS)]
    rows += [(f"rejected: {reason}", count) for reason, count in manifest.rejects.items()]
    show_table("fangji-corpus", ["rows", "count"], rows, f"Version {manifest.id}")
    if (coverage := manifest.figures.get("mention_coverage")) is not None:
        say(
            f"{coverage:.1%} of ingredient mentions resolve; the content checks have {manifest.counts['findings']} "
            "findings, in findings.parquet."
        )
