"""A version's audit in a few sentences, which the report, the data card and a study's methods all quote."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import isclose

from fangji.plumbing.messages import Message
from fangji.tasks.audit.agreement import ALL_BOOKS, Agreement, Agreements, version_agreements
from fangji.tasks.audit.scores import EVERY_FIELD, SYMPTOMS_AND_HERBS, Score, read_scores
from fangji.tasks.audit.shares import FEWEST, Share
from fangji.warehouse.versions import Version
from fangji.warehouse.workspace import Workspace

NOTHING_TO_COMPARE = Message("No two sources transcribe the same prescription, so there is nothing to compare.")
NOT_MARKED = Message("No sample of this version has been checked against its sources.")
_STUDIED_FIELDS = ("herbs", "doses", "findings", "dynasty")


@dataclass(frozen=True)
class Audit:
    version: Version
    agreements: Agreements
    scores: list[Score]  # of this version's samples alone
    other_scores: list[Score]

    def sentences(self) -> tuple[Message, ...]:
        """The agreement that rests on the most records, and the score that rests on the most marked rows."""
        headline = self.agreements.headline
        agreement = list(_of_agreement(headline)) if headline else [NOTHING_TO_COMPARE]
        if not (largest := _largest(self.scores)):
            return (*agreement, NOT_MARKED)
        return (*agreement, *_of_score(largest, self.version))

    def errors(self) -> tuple[Message, ...]:
        """What follows `sentences` in a study: how often each field that it counts was wrong.

        Each edit of a rule makes a new version, so a version with no sample quotes the latest that has one, by name.
        """
        if largest := _largest(self.scores):
            return (_of_errors(largest),)
        decided = [score for score in self.other_scores if score.whole.right[EVERY_FIELD].total]
        if not (largest := _largest([score for score in decided if score.version == decided[-1].version])):
            return ()
        other = Message("The last version to be checked was {name}, which may differ.", name=largest.version)
        return other, *_of_score(largest, self.version), _of_errors(largest)


def audit_version(workspace: Workspace, version: Version) -> Audit:
    scores = read_scores(workspace)
    own, others = ([score for score in scores if (score.version == version.id) == same] for same in (True, False))
    return Audit(version, version_agreements(workspace, version), own, others)


def _largest(scores: list[Score]) -> Score | None:
    """By its marked rows; of equals, the latest."""
    decided = [score for score in scores if score.whole.right[EVERY_FIELD].total]
    return max(reversed(decided), key=lambda score: score.marked, default=None)


def _of_agreement(found: Agreement) -> Iterator[Message]:
    yield Message(
        "Of {count} prescriptions that both {source} and {reference} transcribe, matched by book, name and indication, "
        "{herbs} were read with the same herbs.",
        count=f"{found.matched:,}",
        source=Message("the corpus's books") if found.source == ALL_BOOKS else found.source,
        reference=found.reference,
        herbs=quoted_share(found.herbs),
    )
    if found.weights.total:
        yield Message(
            "Of their {count} comparable weights, {share} agreed.",
            count=f"{found.weights.total:,}",
            share=quoted_share(found.weights, resting_on=found.matched),
        )
    yield Message("Editions differ too, so a disagreement is not always a misreading.")


def _of_score(score: Score, version: Version) -> Iterator[Message]:
    whole = score.whole
    yield Message(
        "In a random sample of {count} prescriptions, marked against their sources by {marker}, {every} were right in "
        "every field, and {core} in symptoms and herbs.",
        count=f"{whole.drawn:,}",
        marker=score.marker,
        every=quoted_share(whole.right[EVERY_FIELD]),
        core=quoted_share(whole.right[SYMPTOMS_AND_HERBS]),
    )
    if score.weighted:
        yield Message("It was drawn by source, and each source was weighted by its size.")
    if whole.unmarked or whole.partly_marked:
        yield Message(
            "Of its rows, {unmarked} had no marks and {partly} only some; what was not marked is not counted.",
            unmarked=whole.unmarked,
            partly=whole.partly_marked,
        )
    judged = [source for source in whole.sources if source not in score.unjudged_sources]
    corpus = {name for name, counts in version.manifest.sources.items() if counts.role == "corpus" and counts.kept}
    if set(judged) != corpus:
        yield Message("It speaks only for these sources: {sources}.", sources=", ".join(judged))


def _of_errors(score: Score) -> Message:
    wrong = {field: quoted_share(score.whole.right[field].complement()) for field in _STUDIED_FIELDS}
    return Message(
        "In that sample, the herbs were wrong in {herbs}, the doses in {doses}, the findings in {findings} and the "
        "dynasty in {dynasty}.",
        **wrong,
    )


def quoted_share(share: Share, resting_on: int | None = None) -> Message:
    """With its count and interval. `resting_on` counts the prescriptions, where the share is of something else."""
    if share.value is None:
        return Message("an unknown share")
    counts = {"hits": f"{share.hits:,}", "total": f"{share.total:,}"}
    if min(share.total, resting_on or share.total) < FEWEST:
        return Message("{hits} of {total}", **counts)
    parts = {"value": share.value, "low": share.low, "high": share.high, **counts}
    if not isclose(share.value, share.hits / share.total, abs_tol=1e-9):
        return Message("{value:.1%} (weighted, from {hits} of {total}; 95% CI {low:.1%}–{high:.1%})", **parts)
    return Message("{value:.1%} ({hits} of {total}; 95% CI {low:.1%}–{high:.1%})", **parts)
