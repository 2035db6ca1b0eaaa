"""The steps from sources to a new current version."""

from contextlib import ExitStack
from pathlib import Path

from prefect import unmapped

from fangji.flows.fetching import UnsoundSiteError, fetch
from fangji.flows.runtime.events import emit_published
from fangji.flows.runtime.job import Job, say, show_table
from fangji.flows.runtime.units import show_as_cached, stage, unit
from fangji.flows.runtime.workers import gather, mapping_on
from fangji.normalization_rules.checks import require_sound_rules
from fangji.normalization_rules.rulebook import Rulebook
from fangji.plumbing.cores import run_in_process
from fangji.tasks.clean.formulas import index_formulas
from fangji.tasks.clean.options import CleanOptions
from fangji.tasks.clean.shard import clean_shard
from fangji.tasks.corpus.assemble import CleanedShard, assemble_version
from fangji.tasks.corpus.gates import check_fetches, check_version, enforce
from fangji.tasks.sources.options import SourceOptions
from fangji.tasks.sources.shards import Extracted, Shard, extract_shard, plan_shards
from fangji.warehouse.builds import GateResult, write_build
from fangji.warehouse.history import read_history
from fangji.warehouse.publishing import hold, publish
from fangji.warehouse.stages import Tracked, track_reuse
from fangji.warehouse.versions import Manifest, Version, read_version
from fangji.warehouse.workspace import Workspace

FEW_SHARDS = 4  # starting processes would cost more than they save

_check_rules = unit("rules", "check the rules")(require_sound_rules)
_index = stage("index", "index formulas", index_formulas)
_assemble = stage("assemble", "merge, group and split", assemble_version)


def crawl(job: Job) -> None:
    remote = [source for source in job.sources if source.is_site or source.is_download]
    with mapping_on(None, len(remote) or 1):  # all at once, since they mostly wait
        fetches = fetch(job.settings.crawl).map(job.workspace, remote, unmapped(job.settings.gates))
        fetches.wait()
    summaries = []
    for fetching in fetches:
        try:
            summaries.append(found := fetching.result())
        except UnsoundSiteError as error:  # the run fails below, once every site is recorded
            summaries.append(found := error.summary)
        counts = {name: value for name, value in found if type(value) is int}
        job.build.crawls[found.source] = counts
        job.build.pages_parsed += found.parsed
        say(f"{found.source}: {', '.join(f'{count} {name}' for name, count in counts.items() if count)}.")
    _enforce_gates(job, check_fetches(summaries, job.settings.gates))
    job.upstream = list(summaries)


def build(job: Job) -> None:
    workspace, settings = job.workspace, job.settings
    rules = (checking := _check_rules.submit(workspace.rules)).result()  # one reading, for every stage
    with ExitStack() as workers:
        workers.enter_context(mapping_on(job.cluster, job.cores, job.cores))
        plans = _plan.map(workspace, job.sources, wait_for=job.upstream)
        shards = [shard for plan in gather("plan", plans) for shard in plan]
        for shard in shards:
            if shard.columns and not shard.number:
                say(f"{shard.source.name}: {shard.columns}")
        if len(shards) <= FEW_SHARDS:
            workers.close()
            workers.enter_context(mapping_on(job.cluster, job.cores))
        extracting = [future for plan in plans for future in _extract.map(workspace, plan, unmapped(rules))]
        extracted = gather("extract", extracting)
        folders = [result.folder for result in extracted]
        formulas = _index(workspace, rules, folders, wait_for=[checking, *extracting])
        cleaning = _clean.map(workspace, unmapped(rules), shards, extracting, formulas, unmapped(settings.clean))
        cleaned = gather("clean", cleaning)
    job.build.pages_parsed += sum(result.parsed for result in extracted)

    parts = [CleanedShard(*part) for part in zip([s.source.name for s in shards], folders, cleaned, strict=True)]
    folder = _assemble(workspace, rules, job.sources, parts, settings.splits, not settings.sources, wait_for=cleaning)
    version = _publish(job, _check_candidate(job, rules, folder))
    _show_counts(version.manifest)
    job.upstream = [version]


@unit("plan", "plan the shards of {source.name}")
def _plan(workspace: Workspace, source: SourceOptions) -> list[Shard]:
    planned = track_reuse(plan_shards, workspace, source)
    return show_as_cached(planned) if source.profile is None else planned.value  # only a table's plan is stored


@unit("extract", "extract {shard.source.name}, shard {shard.number}")
def _extract(workspace: Workspace, shard: Shard, rules: Rulebook) -> Extracted:
    if shard.rows:  # they are only copied
        return show_as_cached(track_reuse(extract_shard, workspace, shard, rules))
    return show_as_cached(run_in_process(track_reuse, extract_shard, workspace, shard, rules))


@unit("clean", "clean {shard.source.name}, shard {shard.number}")
def _clean(
    workspace: Workspace, rules: Rulebook, shard: Shard, extracted: Extracted, formulas: Path, options: CleanOptions
) -> Path:
    textbook = shard.source.role != "corpus"
    return show_as_cached(track_reuse(clean_shard, workspace, rules, extracted.folder, formulas, options, textbook))


@unit("gates", "check gates")
def _check_candidate(job: Job, rules: Rulebook, folder: Path) -> Version:
    candidate = read_version(folder)
    job.build.candidate = candidate.id
    gates = check_version(job.workspace, candidate, job.settings.gates, rules)
    if not all(gate.passed for gate in gates):
        hold(job.workspace, candidate)
    _enforce_gates(job, gates, candidate.id)
    return candidate


@unit("publish", "publish {candidate.id}")
def _publish(job: Job, candidate: Version) -> Version:
    unchanged = read_history(job.workspace).current == candidate.id
    version = publish(job.workspace, candidate)
    job.run.version_id = version.id
    if not unchanged:
        emit_published(job.workspace, version.id, job.run.asked)
    say(f"{job.build.pages_parsed} pages parsed. Version {version.id} is {'unchanged' if unchanged else 'current'}.")
    return show_as_cached(Tracked(version, unchanged))


def _enforce_gates(job: Job, gates: list[GateResult], held: str = "") -> None:
    job.build.gates += gates
    write_build(job.workspace, job.run.id, job.build)
    enforce(gates, held)


def _show_counts(manifest: Manifest) -> None:
    rows = [(table, manifest.counts[table]) for table in ("records", *manifest.splits)]
    rows += [(f"rejected: {reason}", count) for reason, count in manifest.rejects.items()]
    show_table("fangji-corpus", ["rows", "count"], rows, f"Version {manifest.id}")
    if (coverage := manifest.figures.get("mention_coverage")) is not None:
        say(
            f"{coverage:.1%} of ingredient mentions resolve; the content checks have {manifest.counts['findings']} "
            "findings, in findings.parquet."
        )
