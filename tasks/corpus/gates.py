"""What a candidate version must pass before it replaces the current one."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from fangji.clinic.guards import load_safety
from fangji.normalization_rules.rulebook import RuleSource
from fangji.plumbing.errors import UserError
from fangji.tasks.corpus.options import GateOptions
from fangji.tasks.corpus.review.changes import SourceChanges, changed_too_much, riskier
from fangji.tasks.corpus.review.comparison import SourceComparison
from fangji.tasks.corpus.review.faults import SHOWN, Fault
from fangji.tasks.corpus.review.losses import lost_rows, withdrawn_content
from fangji.tasks.corpus.review.meanings import SourceRows, VersionTables
from fangji.tasks.corpus.review.risks import Risks
from fangji.tasks.corpus.review.soundness import unsound_sources
from fangji.tasks.corpus.review.structure import broken_structure
from fangji.tasks.sources.privacy import private_sources
from fangji.tasks.sources.summary import FetchSummary
from fangji.warehouse.builds import GateResult
from fangji.warehouse.drift import Drift, read_drift
from fangji.warehouse.history import History, read_history
from fangji.warehouse.versions import Version, last_good_version
from fangji.warehouse.withdrawals import read_withdrawn
from fangji.warehouse.workspace import Workspace

LIMITS = "[gates] in fangji.toml sets the limits."
_STARTER_AGAIN = "fangji.toml names no source any more, and the starter data never replaces a real corpus"


@dataclass(frozen=True)
class Review:
    gates: list[GateResult]
    drift: Drift  # to be kept if the candidate is published, so that the next one's changes add to these


def check_version(workspace: Workspace, candidate: Version, options: GateOptions, rules: RuleSource = None) -> Review:
    history, drift, current = read_history(workspace), read_drift(workspace), last_good_version(workspace)
    private = {name for version in (current, candidate) if version for name in private_sources(workspace, version)}
    lost: list[Fault] = []
    if current and current.manifest.starter != candidate.manifest.starter:
        lost += [Fault(_STARTER_AGAIN)] * candidate.manifest.starter
        history, drift, current = History(), Drift(), None
    changes = _compare(current, candidate, drift, rules) if current and current.id != candidate.id else []
    if current:
        lost += lost_rows(candidate, current, history, options)
    for one in changes:
        if one.cut_off:
            lost.append(
                Fault(f"a file of {one.source} ends in the middle of a row", one.source, [one.cut_off.example()])
            )
    faults: dict[str, Iterable[Fault]] = {
        "schemas": broken_structure(candidate),
        "source_is_sound": unsound_sources(candidate, current, drift, options),
        "max_drop": lost,
        "max_changed": (fault for one in changes for fault in changed_too_much(one, options)),
        "max_riskier": (fault for one in changes for fault in riskier(one, options)),
        "not_withdrawn": withdrawn_content(candidate, history, read_withdrawn(workspace)),
    }
    gates = [_result(gate, list(found), private) for gate, found in faults.items()]
    if changes:
        drift.steps = {one.source: one.steps(options) for one in changes}
    return Review(gates, drift)


def check_fetches(summaries: Sequence[FetchSummary], options: GateOptions) -> list[GateResult]:
    broken = [f"{found.source}: {found.problem.rstrip('.')}" for found in summaries if found.problem]
    failing = [
        f"{found.failed} of the {found.pages} pages of {found.source} failed ({', '.join(found.failures)})"
        for found in summaries
        if found.failed > found.pages * options.max_failed_pages
    ]
    return [_result("site_is_sound", list(map(Fault, broken + failing)))]


def enforce(results: Sequence[GateResult], cure: str = LIMITS) -> None:
    if failed := [result for result in results if not result.passed]:
        lines = ["\n  ".join([f"Gate {result.gate} failed: {result.detail}.", *result.examples]) for result in failed]
        raise UserError("\n".join([*lines, f"The current version is unchanged. {cure}"]))


def _compare(current: Version, candidate: Version, drift: Drift, rules: RuleSource) -> list[SourceChanges]:
    """Each source that both have. A source that has only been renamed is compared with what it was."""
    old, new, risks = VersionTables(current), VersionTables(candidate), Risks(load_safety(rules))
    had, has = current.manifest.sources, candidate.manifest.sources
    gone, came = [name for name in had if name not in has], [name for name in has if name not in had]
    earlier_names = {name: name for name in has if name in had}
    if len(gone) == len(came) == 1:
        earlier_names[came[0]] = gone[0]
    changes = []
    for name, earlier in earlier_names.items():
        same_inputs = bool(had[earlier].inputs) and had[earlier].inputs == has[name].inputs
        comparison = SourceComparison(SourceRows(old, earlier), SourceRows(new, name), same_inputs, risks)
        changes.append(comparison.changes(drift.steps.get(earlier, [])))
    return changes


def _result(gate: str, faults: Sequence[Fault], private: Collection[str] = ()) -> GateResult:
    """It goes to logs, to Prefect and to the webhook, so a private source's rows are named by their ids alone."""
    examples = []
    for fault in faults[:SHOWN]:
        if fault.source not in private:
            examples += [line for example in fault.examples for line in example.lines]
        elif fault.examples:
            ids = ", ".join(example.id for example in fault.examples)
            examples.append(f"{fault.source} is private: see its records {ids} with `fangji diff`")
    return GateResult(gate=gate, passed=not faults, detail="; ".join(f.what for f in faults), examples=examples)
