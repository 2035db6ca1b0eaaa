"""What `Advisor` returns."""

from dataclasses import asdict, dataclass

from fangji.clinic.guards import Withheld
from fangji.plumbing.messages import Message

SCOPE_NOTICE = Message(
    "Only for adults with hypertension and no other disease. "
    "It replaces neither blood-pressure medication nor urgent care."
)
SYNTHETIC_NOTICE = Message("These amounts are learned from synthetic cases: they show only that the network learns.")
UNREVIEWED_NOTICE = Message("The knowledge base is model-written and not clinically reviewed.")


@dataclass(frozen=True)
class Effect:
    symptom: str
    english: str
    severity: float
    importance: float
    effect: float


@dataclass(frozen=True)
class Degree:
    state: str
    english: str
    degree: float
    support: float  # the sum of its effects
    supported: bool
    effects: tuple[Effect, ...]  # of every symptom in its rule, strongest first


@dataclass(frozen=True)
class Amount:
    herb: str
    role: str
    grams: float
    standard: float
    limit: float | None  # the Pharmacopoeia's
    capped: bool
    remark: str  # such as "decoct first"


@dataclass(frozen=True)
class Assessment:
    degrees: tuple[Degree, ...]  # highest first
    notices: tuple[str, ...]
    refusal: str | None = None  # why there is no state
    state: str | None = None
    close: tuple[str, ...] = ()  # states that fit nearly as well
    formula: str = ""
    basis: str = ""  # where the amounts come from, as a sentence
    learned: bool = False  # else they are the standard ones
    synthetic: bool = False
    amounts: tuple[Amount, ...] = ()
    withheld: tuple[Withheld, ...] = ()
    cautions: tuple[str, ...] = ()
    urgent: tuple[str, ...] = ()  # the notice on red flags in the patient's text, and what must be ruled out

    @property
    def warnings(self) -> list[str]:
        """All that a reader must be told, in one list."""
        refusal = [f"No prescription: {self.refusal}"] if self.refusal else []
        return [
            *self.urgent,
            *refusal,
            *(f"Withheld: {item.why}" for item in self.withheld),
            *self.cautions,
            *self.notices,
        ]

    def to_json(self) -> dict[str, object]:
        return asdict(self) | {"warnings": self.warnings}
