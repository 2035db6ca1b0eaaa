"""What `Suggester` returns."""

from dataclasses import asdict, dataclass, field

from fangji.clinic.guard_tables import Dose
from fangji.clinic.guards import Withheld
from fangji.clinic.patient import Patient
from fangji.plumbing.messages import Message

STARTER_NOTICE = Message(
    "This model knows only the model-written starter data: its output shows only that the pipeline works."
)
TABLE_NOTICE = Message("The table of patterns is model-written and not clinically reviewed.")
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
    toxicity: str  # of the form that is meant: "", or one of `guard_tables.TOXICITIES`
    pregnancy: str  # "", caution or forbidden


@dataclass(frozen=True)
class FormulaHerb:
    herb: str
    grams: float | None  # None for a child, and where no safe amount is known
    form: str  # with its processing: 炙甘草


@dataclass(frozen=True)
class HerbChange:
    herb: str
    reason: str


@dataclass(frozen=True)
class Formula:
    name: str
    origin: str
    disease: str
    pattern: str
    principle: str
    supporting: tuple[str, ...]  # `for` in JSON
    against: tuple[str, ...]
    herbs: tuple[FormulaHerb, ...]  # after the changes, the chief herb first
    added: tuple[HerbChange, ...]
    removed: tuple[HerbChange, ...]
    sources: tuple[str, ...]
    cautions: tuple[str, ...]


@dataclass(frozen=True)
class ReadFinding:
    finding: str
    present: bool  # or else denied
    words: str


@dataclass(frozen=True)
class RedFlag:
    kind: str
    words: str
    emergency: bool  # it seems to be happening now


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
    pregnant: bool = False  # the text or the user says or suggests so
    urgent: tuple[RedFlag, ...] = ()
    urgent_notice: str = ""
    patient: Patient = field(default_factory=Patient)
    findings: tuple[ReadFinding, ...] = ()
    formulas: tuple[Formula, ...] = ()  # best first
    question: str = ""  # the finding that would best tell the first two apart, as a sentence
    details: tuple[SuggestedHerb, ...] = ()  # the first formula's herbs; with no formula, the model's, likeliest first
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
        withheld = [f"Withheld: {item.why}" for item in self.withheld]
        return [*filter(None, [self.urgent_notice]), *refusal, *withheld, *self.cautions, *self.notices]

    def to_json(self) -> dict[str, object]:
        fields = asdict(self)
        for formula in fields["formulas"]:
            formula["for"] = formula.pop("supporting")
        return {"text": self.text, "herbs": self.herbs, **fields, "warnings": self.warnings}
