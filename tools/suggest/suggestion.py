"""What `Suggester` returns."""

from dataclasses import asdict, dataclass

from fangji.normalization_rules.safety.guards import Withheld
from fangji.normalization_rules.safety.safety_tables import Dose
from fangji.plumbing.messages import Message

STARTER_NOTICE = Message(
    "This model knows only the model-written starter data: its output shows only that the pipeline works."
)
EXTERNAL_CAUTION = Message(
    "Most of the closest sources are plasters, washes or other external remedies: "
    "these herbs may not be meant for taking by mouth."
)


@dataclass(frozen=True)
class SuggestedHerb:
    herb: str
    probability: float  # that a source prescription for such a text holds the herb
    pinyin: str
    latin: str
    dose: Dose | None  # of the form that is meant; None where the Pharmacopoeia gives no range
    other_doses: tuple[Dose, ...]  # of its other forms
    toxicity: str  # of the form that is meant: "", or one of `safety_tables.TOXICITIES`
    pregnancy: str  # "", caution or forbidden


@dataclass(frozen=True)
class Evidence:
    id: str
    name: str
    origin: str  # the book
    url: str
    source: str
    symptoms: str
    herbs: tuple[str, ...]
    similarity: float  # the cosine of its symptoms and the text
    warnings: tuple[str, ...]  # what the guards say against it


@dataclass(frozen=True)
class Suggestion:
    text: str  # as it was given
    model: str
    notices: tuple[str, ...]
    refusal: str | None = None  # why there is no suggestion
    pregnant: bool = False
    details: tuple[SuggestedHerb, ...] = ()  # likeliest first
    withheld: tuple[Withheld, ...] = ()
    cautions: tuple[str, ...] = ()
    evidence: tuple[Evidence, ...] = ()

    @property
    def herbs(self) -> list[str]:
        return [detail.herb for detail in self.details]

    @property
    def warnings(self) -> list[str]:
        """All that a reader must be told, in one list."""
        refusal = [f"No suggestion: {self.refusal}"] if self.refusal else []
        return [*refusal, *(f"Withheld: {item.why}" for item in self.withheld), *self.cautions, *self.notices]

    def to_json(self) -> dict[str, object]:
        return {"text": self.text, "herbs": self.herbs, **asdict(self), "warnings": self.warnings}
