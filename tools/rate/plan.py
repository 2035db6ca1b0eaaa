"""What each rater is shown: the same cases for all, with the models' outputs unnamed and shuffled."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from fangji.plumbing.digest import digest
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.tasks.evaluate.rating_keys import output_key, rater_key
from fangji.warehouse.changes import (
    RATING,
    Change,
    Entries,
    StaleChangeError,
    Subject,
    basis,
    editing,
    entries,
    last_change,
    record_changes,
    require_basis,
    undo_change,
)
from fangji.warehouse.ratings import Rating, append_ratings, read_ratings
from fangji.warehouse.runs import ModelRecord, latest_models, read_model, serving_model
from fangji.warehouse.versions import Version, current_version, open_version, read_version
from fangji.warehouse.workspace import Workspace

MAX_CASES = 200
SCORES = range(11)


@dataclass(frozen=True)
class Output:
    key: str
    herbs: list[str]  # sorted, since the order would betray a model
    models: list[ModelRecord]  # those that agree are shown once


@dataclass(frozen=True)
class BlindCase:
    split: str
    id: str
    symptoms: str
    reference: list[str]
    outputs: list[Output]


class Plan:
    """One rater's way through the textbook cases, or the test rows if there are none."""

    def __init__(self, workspace: Workspace, rater: str) -> None:
        self._workspace, self._rater, self._version = workspace, rater, _trained_version(workspace)
        first_seeds = sorted(latest_models(workspace, self._version.id), key=lambda model: -model.record.seed)
        folders = {model.record.name: model.folder for model in first_seeds}
        self.cases = _cases(self._version.folder, tuple(sorted(folders.values()))) if folders else []
        self.scores, self._rated = _given(workspace, rater)

    def is_done(self, case: BlindCase) -> bool:
        return all((output.key, model.fingerprint) in self._rated for output in case.outputs for model in output.models)

    def next_open(self, after: int = 0) -> int | None:
        """The number, from 1, of the next case to rate. Skipped ones come round again."""
        numbers = [number for number, case in enumerate(self.cases, 1) if not self.is_done(case)]
        return min(numbers, key=lambda number: (number <= after, number), default=None)

    def shuffled(self, case: BlindCase) -> list[Output]:
        """In an order of this rater's own, which stays when they come back."""
        return sorted(case.outputs, key=lambda output: digest(rater_key(self._rater), output.key))

    def basis(self, case: BlindCase) -> str:
        return basis(_held(self.scores, [output.key for output in case.outputs]))

    def rate(self, case_id: str, scores: Mapping[str, int], based_on: str | None = None) -> Change | None:
        """Store a score for every output of one case, each named by its key. The same scores again change nothing."""
        if not rater_key(self._rater):
            raise UserError(Message("Enter your name first."))
        case = next((case for case in self.cases if case.id == case_id), None)
        keys = {output.key for output in case.outputs} if case else set()
        if case is None or not scores.keys() <= keys:
            raise StaleChangeError(
                Message("A new version or model has changed this case, so nothing was saved: rate it as it is now.")
            )
        if len(scores) < len(case.outputs) or any(score not in SCORES for score in scores.values()):
            raise UserError(Message("Give every prescription a score from 0 to 10."))
        with editing(self._workspace):
            self.scores, self._rated = _given(self._workspace, self._rater)
            subject = Subject(RATING, case.id, rater_key(self._rater))
            change = Change(subject, self._rater, _held(self.scores, keys), _held(scores, keys))
            if change.before == change.after and self.is_done(case):
                return last_change(self._workspace, subject)
            require_basis(self._workspace, subject, change.before, based_on)
            append_ratings(self._workspace, self._ratings(case, scores, change.id))
            record_changes(self._workspace, [change])
            return change

    def _ratings(self, case: BlindCase, scores: Mapping[str, int], change: str) -> list[Rating]:
        return [
            Rating(
                rater=self._rater,
                dataset_version=self._version.id,
                split=case.split,
                id=case.id,
                symptoms=case.symptoms,
                reference=case.reference,
                model=model.name,
                fingerprint=model.fingerprint,
                trained_in=model.trained_in,
                herbs=output.herbs,
                score=scores[output.key],
                change=change,
            )
            for output in case.outputs
            for model in output.models
        ]


def undo_rating(workspace: Workspace, change: Change, author: str) -> Change:
    """The entry in the history is all that is written, since `read_ratings` leaves out what was undone."""
    keys = {row["output"] for row in (*change.before, *change.after)}
    return undo_change(
        workspace, change, author, lambda: _held(_given(workspace, change.subject.scope)[0], keys), lambda: None
    )


def _given(workspace: Workspace, rater: str) -> tuple[dict[str, int], set[tuple[str, str]]]:
    """A rater's latest score for each output, and the outputs and models' fingerprints that they have rated."""
    scores, rated = {}, set()
    for rating in read_ratings(workspace):
        if rater_key(rating.rater) == rater_key(rater):
            key = output_key(rating.symptoms, rating.reference, rating.herbs)
            scores[key] = rating.score
            rated.add((key, rating.fingerprint))
    return scores, rated


def _held(scores: Mapping[str, int], keys: Iterable[str]) -> Entries:
    return entries({"output": key, "score": str(scores[key])} for key in keys if key in scores)


def _trained_version(workspace: Workspace) -> Version:
    """Between a rebuild and the next training, raters go on with the serving model's version."""
    current, serving = current_version(workspace), serving_model(workspace)
    if serving and not latest_models(workspace, current.id):
        return open_version(workspace, serving.record.version_id)
    return current


@lru_cache(maxsize=1)
def _cases(version_folder: Path, model_folders: tuple[Path, ...]) -> list[BlindCase]:
    version = read_version(version_folder)
    split = "textbook" if version.manifest.counts["textbook"] else "test"
    # In no order of the book's, so that whoever stops early has rated a fair sample.
    rows = sorted(version.table(split).to_pylist(), key=lambda row: digest(row["symptoms"], row["herbs"]))
    answers: defaultdict[str, defaultdict[tuple[str, ...], list[ModelRecord]]] = defaultdict(lambda: defaultdict(list))
    for model in map(read_model, model_folders):
        for prediction in model.predictions():
            if (prediction.split, prediction.variant) == (split, "raw"):
                answers[prediction.id][tuple(sorted(set(prediction.herbs)))].append(model.record)
    return [
        BlindCase(
            split,
            row["id"],
            row["symptoms"],
            row["herbs"],
            [
                Output(output_key(row["symptoms"], row["herbs"], herbs), list(herbs), models)
                for herbs, models in answers[row["id"]].items()
            ],
        )
        for row in rows[:MAX_CASES]
    ]
