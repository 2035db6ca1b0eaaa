"""From a text to three specialties, and the words behind them."""

from dataclasses import asdict, dataclass, replace

from fangji.clinic.reading import load_case_reader
from fangji.clinic.urgency.screening import screen
from fangji.companions.options import TableOptions
from fangji.companions.tables import left_out, stamp, table_files
from fangji.companions.triage.descriptions import (
    MAX_CHARACTERS,
    document_types,
    gather_descriptions,
    label_key,
    plain_text,
)
from fangji.companions.triage.models.registry import DEFAULT
from fangji.companions.triage.patients import Limits, as_words, without_denied
from fangji.companions.triage.training import model_for
from fangji.plumbing.messages import Message
from fangji.warehouse.workspace import Workspace

ANSWERS = 3
WORDS = 5
EMERGENCY_NOTICE = Message(
    "Not for emergencies: for sudden chest pain, trouble breathing, signs of a stroke, heavy bleeding or thoughts of "
    "self-harm, call your emergency number now. These are candidates for staff to review, not medical advice."
)
NO_GROUND = Message("too little in this text points to a specialty. Name the symptoms and the part of the body.")
STARTER_NOTICE = Message("This model knows only a small model-written starter set: give it MTSamples or your own file.")


@dataclass(frozen=True)
class Specialty:
    name: str
    score: float  # the default model's probability that such a text is filed there; minus the distance, for keywords
    words: tuple[str, ...]


@dataclass(frozen=True)
class Triage:
    text: str
    model: str
    notices: tuple[str, ...]
    refusal: str | None = None  # why there is no answer
    specialties: tuple[Specialty, ...] = ()  # likeliest first
    urgent: tuple[str, ...] = ()  # wording that may mean an emergency
    rule_out: tuple[str, ...] = ()  # the dangerous causes of what the text tells, as sentences

    @property
    def warnings(self) -> list[str]:
        words = ", ".join(self.urgent)
        urgent = Message("This may be an emergency ({words}): if it is happening now, get help at once.", words=words)
        refusal = [f"No answer: {self.refusal}"] if self.refusal else []
        return [*[urgent] * bool(self.urgent), *self.rule_out, *refusal, *self.notices]

    def to_json(self) -> dict[str, object]:
        return asdict(self) | {"warnings": self.warnings}


class Router:
    def __init__(
        self, workspace: Workspace | None = None, options: TableOptions | None = None, model: str = DEFAULT
    ) -> None:
        self._workspace, self._options, self._name = workspace, options or TableOptions(), model
        self._stamp = self._current_stamp()
        found, documents = (
            gather_descriptions(workspace, self._options),
            document_types(workspace.rules if workspace else None),
        )
        rules = workspace.rules if workspace else None
        self._cases, self._limits = load_case_reader(rules), Limits(rules)
        self.model = model_for(workspace, model, found.examples)
        self.specialties = [label for label in self.model.labels if label_key(label) not in documents]
        self._notices = (*left_out(found.rejects), *[STARTER_NOTICE] * found.synthetic, EMERGENCY_NOTICE)

    def refreshed(self) -> "Router":
        """Itself, or a new one if a rule or a file of descriptions has changed."""
        return self if self._stamp == self._current_stamp() else Router(self._workspace, self._options, self._name)

    def triage(self, text: str) -> Triage:
        case = self._cases.read(text[:MAX_CHARACTERS])
        urgency, plain = screen(case, self._cases.findings), plain_text(without_denied(case))
        urgent = tuple(flag.words for flag in urgency.flags)
        blank = Triage(text, self._name, self._notices, urgent=urgent, rule_out=urgency.rule_out)
        if len(text) > MAX_CHARACTERS:
            return replace(
                blank, refusal=Message("the text passes {limit} characters; shorten it.", limit=MAX_CHARACTERS)
            )
        possible = [label for label in self.specialties if self._limits.allow(label, case)]
        if not (possible and self.model.knows(plain, possible)):
            return replace(blank, refusal=NO_GROUND)
        scores = dict(zip(self.model.labels, self.model.scores([plain])[0].tolist(), strict=True))
        best = sorted((label for label in possible if scores[label] > 0), key=lambda label: -scores[label])[:ANSWERS]
        for_a_child = [label for label in possible if case.patient.child and self._limits.only(label) == "child"]
        if for_a_child and set(for_a_child).isdisjoint(best):
            best = [*best[: ANSWERS - 1], max(for_a_child, key=lambda label: scores[label])]
        answers = tuple(
            Specialty(label, round(scores[label], 4), tuple(as_words(self.model.words_for(plain, label), case)[:WORDS]))
            for label in best
        )
        return (
            replace(blank, specialties=answers) if answers and answers[0].words else replace(blank, refusal=NO_GROUND)
        )

    def _current_stamp(self) -> object:
        return stamp(self._workspace, [found.file for found in table_files(self._workspace, "triage", self._options)])
