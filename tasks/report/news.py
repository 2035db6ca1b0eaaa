"""The report's first section: what has changed since the last one, whether that is chance, and which model serves."""

from collections.abc import Sequence

from fangji.tasks.corpus.difference import compare_versions
from fangji.tasks.evaluate.progress import SIGNIFICANCE, ScoreChange, compare_scores
from fangji.tasks.report.blocks import Block, Chapter, Grid, Text, p_text
from fangji.tasks.report.material import Material
from fangji.warehouse.builds import read_build
from fangji.warehouse.runs import RunRecord, StoredModel, latest_of, list_models, list_runs, report_path, serving_record
from fangji.warehouse.versions import Version, is_sound, list_versions


def news(material: Material) -> Chapter:
    runs = list_runs(material.workspace)
    last = _last_run(material, runs)
    serving = _serving(material, [run for run in runs if last is None or run.number > last.number])
    if last is None:
        return Chapter(
            "Since the last run", [Text("This is the first report, so there is nothing to compare."), serving]
        )
    stored = (version for version in list_versions(material.workspace) if version.id == last.version_id)
    earlier = next(filter(is_sound, stored), None)
    when = f"Compared with run {last.id}, of {last.started_at:%Y-%m-%d}."
    if earlier is None:
        gone = f"{when} Its version {last.version_id} is no longer stored, so only the trend below can compare them."
        return Chapter("Since the last run", [Text(gone), serving])
    models = _models_of(material, last)
    splits = {split: material.references[split] for split in material.test_splits if split in material.references}
    changes = [] if _is_unchanged(material, models) else compare_scores(earlier, models, splits, material.outputs)
    blocks: list[Block] = [Text(f"{when} {_data(earlier, material.version)}")]
    blocks += [Text(_scores(material, models, changes)), serving]
    if changes:
        blocks.append(_score_table(changes))
    return Chapter("Since the last run", [*blocks, *_source_table(earlier, material.version)])


def _last_run(material: Material, runs: Sequence[RunRecord]) -> RunRecord | None:
    """The last that wrote a report or, if none has, that worked on another version."""
    earlier = [run for run in reversed(runs) if run.id != material.run_id and run.version_id]
    reported = [run for run in earlier if report_path(material.workspace, run.id).exists()]
    return next(iter(reported or [run for run in earlier if run.version_id != material.version.id]), None)


def _models_of(material: Material, run: RunRecord) -> list[StoredModel]:
    """The latest of its version, as they stood when it ended."""
    records = (model for model in list_models(material.workspace) if model.record.version_id == run.version_id)
    return latest_of([model for model in records if run.ended_at is None or model.record.stored_at <= run.ended_at])


def _is_unchanged(material: Material, earlier: Sequence[StoredModel]) -> bool:
    return {model.folder for model in material.models} == {model.folder for model in earlier}


def _data(earlier: Version, version: Version) -> str:
    if earlier.id == version.id:
        return f"The data is unchanged: version {version.id}."
    return f"The data went from version {earlier.id} to {version.id}: {compare_versions(earlier, version)}."


def _scores(material: Material, earlier: Sequence[StoredModel], changes: Sequence[ScoreChange]) -> str:
    names = {model.record.name for model in material.models} - {model.record.name for model in earlier}
    added = f" Newly trained: {', '.join(sorted(names))}." if names else ""
    if material.models and _is_unchanged(material, earlier):
        return "No model was trained again, so the scores are unchanged."
    if not any(change.shared for change in changes):
        return "No model has been scored on the same rows in both runs, so the scores cannot be compared." + added
    beyond = [change for change in changes if change.verdict in ("better", "worse")]
    if not beyond:
        return "No score has changed by more than chance." + added
    beyond.sort(key=lambda change: (change.model != material.leader, change.verdict != "worse"))
    told = [f"{one.model} is {one.verdict} on {one.split} ({100 * one.difference.value:+.1f} F1)" for one in beyond]
    more = f", and {len(told) - 4} more" if len(told) > 4 else ""
    return f"Beyond chance: {'; '.join(told[:4])}{more}.{added}"


def _serving(material: Material, since: Sequence[RunRecord]) -> Text:
    record = serving_record(material.workspace)
    if record is None:
        return Text("No model serves yet.")
    text = f"Suggestions come from {record.name}, trained for version {record.version_id}."
    builds = [build for run in since if (build := read_build(material.workspace, run.id))]
    if verdicts := [build.serving for build in builds if build.serving]:
        text += f" At the last training: {verdicts[-1]}"
    judged = [build for build in builds if build.gates]
    failed = [gate.gate for build in judged[-1:] for gate in build.gates if not gate.passed]
    if failed and judged[-1].candidate != material.version.id:  # and was not accepted since
        text += f" The last build was held, by {', '.join(failed)}."
    return Text(text)


def _score_table(changes: Sequence[ScoreChange]) -> Grid:
    rows = []
    for change in changes:
        low, high = change.difference.interval()
        rows.append(
            [
                change.split,
                change.model,
                change.verdict,
                f"{100 * change.before:.1f}",
                f"{100 * change.now:.1f}",
                f"{change.shared:,}",
                f"{100 * change.difference.value:+.1f}" if change.shared else "",
                "" if low is None or high is None else f"{100 * low:+.1f} to {100 * high:+.1f}",
                "" if change.p is None else p_text(change.p),
            ]
        )
    header = ["Split", "Model", "Verdict", "Before", "Now", "Rows", "Change", "95% interval", "p"]
    spans = [("", 3), ("F1 on all rows, %", 2), ("On the rows that both runs scored", 4)]
    caption = f"A paired test, with p corrected for the number of tests; under {SIGNIFICANCE} is beyond chance"
    return Grid(caption, header, rows, labels=3, spans=spans)


def _source_table(earlier: Version, version: Version) -> list[Grid]:
    before, now = ({name: source.usable for name, source in one.manifest.sources.items()} for one in (earlier, version))
    counts = [(name, before.get(name, 0), now.get(name, 0)) for name in before | now]
    rows = [[name, f"{old:,}", f"{new:,}", f"{new - old:+,}"] for name, old, new in counts if old != new]
    return [Grid("Sources whose usable rows have changed", ["Source", "Before", "Now", "Change"], rows)] if rows else []
