"""What `Suggester` returns."""

from dataclasses import asdict, dataclass, field

from fangji.clinic.case import Patient
from fangji.clinic.guard_tables import Dose
from fangji.clinic.guards import Withheld
from fangji.clinic.urgency.screening import RedFlag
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
    way: str = ""  # how it is handled in the decoction: 先煎, 后下, 包煎, 烊化...
    beyond_range: bool = False  # its classical amount is above the Pharmacopoeia's range


@dataclass(frozen=True)
class HerbChange:
    herb: str
    reason: str


@dataclass(frozen=True)
class Evidence:
    id: str
    name: str
    origin: str  # the book
    url: str
    source: str
    symptoms: str
    herbs: tuple[str, ...]
    similarity: float  # the cosine of its findings and the case's
    warnings: tuple[str, ...]  # what the guards say against it
    shared: tuple[str, ...] = ()  # the findings that it has in common with the case
    year: int | None = None


@dataclass(frozen=True)
class Formula:
    name: str
    origin: str
    disease: str
    pattern: str
    principle: str
    fit: float  # the chance that a physician would accept it as the base prescription
    supporting: tuple[str, ...]  # `for` in JSON
    against: tuple[str, ...]
    herbs: tuple[FormulaHerb, ...]  # after the changes, the chief herb first
    added: tuple[HerbChange, ...]
    removed: tuple[HerbChange, ...]
    sources: tuple[str, ...]
    cautions: tuple[str, ...]
    earliest: tuple[Evidence, ...] = ()  # the corpus's oldest records of this formula
    cases: tuple[Evidence, ...] = ()  # recorded visits at which it was given, the most like this one first

    @property
    def written(self) -> str:
        """As a composition that `check` reads, with one herb a line."""
        return "\n".join(f"{herb.form} {herb.grams:g}g" if herb.grams else herb.form for herb in self.herbs)


@dataclass(frozen=True)
class ReadFinding:
    finding: str
    status: str  # present, denied, past, doubtful or other
    present: bool
    words: str


@dataclass(frozen=True)
class Question:
    finding: str
    speaks_for: tuple[str, ...]  # those of the offered formulas that a yes supports

    @property
    def sentence(self) -> str:
        if not self.speaks_for:
            return Message("Ask about {sign}.", sign=self.finding)
        formulas = "、".join(self.speaks_for)
        return Message("Ask about {sign}: it would speak for {formula}.", sign=self.finding, formula=formulas)


@dataclass(frozen=True)
class Suggestion:
    text: str  # as it was given
    model: str
    notices: tuple[str, ...]
    refusal: str | None = None  # why there is no suggestion
    pregnant: bool = False  # the text or the user says or suggests so
    urgent: tuple[RedFlag, ...] = ()
    urgent_notice: str = ""
    rule_out: tuple[str, ...] = ()  # the dangerous causes of what the text tells, as sentences
    conflicts: tuple[str, ...] = ()  # where the text contradicts what the user gave
    unread: tuple[str, ...] = ()  # the words that were not understood
    patient: Patient = field(default_factory=Patient)
    findings: tuple[ReadFinding, ...] = ()
    formulas: tuple[Formula, ...] = ()  # best first
    questions: tuple[Question, ...] = ()  # those that would tell most
    details: tuple[SuggestedHerb, ...] = ()  # the first formula's herbs, or the model's plain list
    withheld: tuple[Withheld, ...] = ()
    cautions: tuple[str, ...] = ()
    evidence: tuple[Evidence, ...] = ()

    @property
    def herbs(self) -> list[str]:
        return [detail.herb for detail in self.details]

    @property
    def question(self) -> str:
        return self.questions[0].sentence if self.questions else ""

    @property
    def warnings(self) -> list[str]:
        """All that a reader must be told, in one list."""
        refusal = [f"No suggestion: {self.refusal}"] if self.refusal else []
        withheld = [f"Withheld: {item.why}" for item in self.withheld]
        urgent = [*filter(None, [self.urgent_notice]), *self.rule_out]
        return [*urgent, *self.conflicts, *refusal, *withheld, *self.cautions, *self.notices]

    def to_json(self) -> dict[str, object]:
        fields = asdict(self)
        for formula in fields["formulas"]:
            formula["for"] = formula.pop("supporting")
        return {"text": self.text, "herbs": self.herbs, **fields, "question": self.question, "warnings": self.warnings}
