"""What a suggestion may never hold, what it marks, and the dose range of each form of an herb."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

from fangji.clinic import guard_tables as tables
from fangji.clinic.case import Risks
from fangji.clinic.guard_tables import ADVICE, REASONS, TOXICITIES, Dose, HerbRule, strictest
from fangji.clinic.kinship import Kinship
from fangji.clinic.reading import load_case_reader
from fangji.normalization_rules.compositions.loading import load_rules
from fangji.normalization_rules.compositions.rules import builtin_rules
from fangji.normalization_rules.registry import DECOCTION, DOSES, PREGNANCY, SAFETY, TOXIC, WITHHELD, WITHHELD_WORDS
from fangji.normalization_rules.rulebook import Rulebook, RuleSource, open_rulebook
from fangji.plumbing.messages import Message

NO_RISKS = Risks()


@dataclass(frozen=True)
class Drug:
    """An herb under its current name, and the label that it came from."""

    herb: str
    processing: str
    label: str


@dataclass(frozen=True)
class Withheld:
    herb: str
    reason: str  # one of `REASONS`; pregnancy, age, condition, medicine, allergy, incompatible, not-an-herb or unknown
    why: str  # a sentence
    source: str


@dataclass(frozen=True)
class Guarded:
    kept: tuple[Drug, ...]
    withheld: tuple[Withheld, ...]

    @property
    def herbs(self) -> list[str]:
        return [drug.herb for drug in self.kept]


@dataclass(frozen=True)
class Mark:
    level: str
    note: str
    source: str


class Safety:
    def __init__(self, rulebook: Rulebook) -> None:
        self.rules = rules = load_rules(rulebook)
        self._builtin = builtin_rules()
        self._withheld = tables.read_entries(WITHHELD, "reason", rules, rulebook)
        self._words = [
            HerbRule(rules.simplify(row["word"]), (), row["reason"], row) for row in rulebook.rows(WITHHELD_WORDS)
        ]
        self._pairs = tables.read_incompatible(rules, rulebook)
        self._toxic = tables.read_levels(TOXIC, "toxicity", rules, rulebook)
        self._pregnancy = tables.read_levels(PREGNANCY, "advice", rules, rulebook)
        doses = tables.read_entries(DOSES, "form", rules, rulebook)
        self._doses = {herb: [(entry, tables.read_dose(entry)) for entry in rows] for herb, rows in doses.items()}
        self._ways = tables.read_entries(DECOCTION, "way", rules, rulebook)
        self.cases, self.kinship = load_case_reader(rulebook), Kinship(rules, rulebook)
        self._against = tables.read_contraindications(rules, rulebook, self.cases.names)
        self._guarded_facts = {fact for fact, _ in self._against}
        self._drugs: dict[str, tuple[Drug, ...]] = {}
        self._names: dict[str, tuple[str, ...]] = {}
        self.fingerprint = rulebook.fingerprint(SAFETY)

    def guard(self, labels: Iterable[str], risks: Risks = NO_RISKS) -> Guarded:
        """A model's labels under their current names, less what is unsafe. Of an incompatible pair, the first stays."""
        return self.guard_drugs([drug for label in labels for drug in self.drugs(label)], risks)

    def guard_drugs(self, drugs: Iterable[Drug], risks: Risks) -> Guarded:
        kept: dict[str, Drug] = {}
        withheld: dict[str, Withheld] = {}
        for drug in drugs:
            clashes = filter(None, (self.clash(drug.herb, earlier) for earlier in kept))
            if (
                objection := next(self.objections_to(drug, risks), None)
                or self._not_an_herb(drug)
                or next(clashes, None)
            ):
                withheld.setdefault(objection.herb, objection)
            else:
                kept.setdefault(drug.herb, drug)
        return Guarded(tuple(kept.values()), tuple(withheld.values()))

    def objections_to(self, drug: Drug, risks: Risks) -> Iterator[Withheld]:
        """Every reason to withhold this one drug from this patient. All that is suggested or checked passes here."""
        if ban := self.ban(drug):
            yield ban
        for allergen, words in risks.allergens:
            kin = self.kinship.of_one_source(allergen)
            if not kin.isdisjoint(self._known_as(drug.herb)) or any(name in drug.processing for name in kin):  # 姜半夏
                why = Message("{herb} may set off the patient's allergy: {words}.", herb=drug.herb, words=words)
                yield Withheld(drug.herb, "allergy", why, Message("what is known of the patient"))
        mark = self.pregnancy(drug.herb) if risks.may_be_pregnant else None
        if mark and mark.level == "forbidden":
            why = Message("{herb} is forbidden in pregnancy.", herb=drug.herb)
            yield Withheld(drug.herb, "pregnancy", why, mark.source)
        yield from self.contraindications(drug.herb, risks, "withhold")

    def relevant(self, risks: Risks) -> Risks:
        """Only what some guard asks about, and without its words, so that many patients come out alike."""
        return risks._replace(facts=tuple((fact, "") for fact, _ in risks.facts if fact in self._guarded_facts))

    def drugs(self, label: str) -> tuple[Drug, ...]:
        """What a label, perhaps from older rules, means today. One that means nothing stands for itself."""
        if label not in self._drugs:
            resolution = self.rules.resolve(label)
            found = [Drug(part.herb, part.processing, label) for part in resolution.parts] if resolution else []
            self._drugs[label] = tuple(found or [Drug(label, "", label)])
        return self._drugs[label]

    def ban(self, drug: Drug) -> Withheld | None:
        """Why this form of the herb is withheld from everyone, if it is."""
        for entry in (
            entry for name in (*self._known_as(drug.herb), tables.ANY_HERB) for entry in self._withheld.get(name, ())
        ):
            if not entry.processings:
                return _banned(drug.herb, entry)
            if entry.covers(drug.processing):
                return _banned(drug.label if drug.label != drug.herb else f"{drug.herb}（{drug.processing}）", entry)
        # Every built-in herb has been looked at; for other names, a telltale word is all that there is to go by.
        words = (entry for entry in self._words if not (entry.row.builtin and drug.herb in self._builtin.herbs))
        return next((_banned(drug.herb, entry) for entry in words if entry.herb in drug.herb), None)

    def contraindications(self, herb: str, risks: Risks, action: str) -> Iterator[Withheld]:
        for fact, words in risks.facts:
            for row in filter(None, (self._against.get((fact, name)) for name in self._known_as(herb))):
                if row["action"] == action:
                    parts = {"herb": herb, "trait": Message(row["note"] or "needs caution"), "words": words}
                    why = Message("{herb} {trait}, and the case has: {words}.", **parts)
                    yield Withheld(herb, self.cases.kind_of(fact), why, row["source"])

    def clash(self, herb: str, other: str) -> Withheld | None:
        for pair in (frozenset((a, b)) for a in self._known_as(herb) for b in self._known_as(other)):
            if row := self._pairs.get(pair):
                why = Message("{herb} is incompatible with {other} ({kind}).", herb=herb, other=other, kind=row["kind"])
                return Withheld(herb, "incompatible", why, row["source"])
        return None

    def objections(self, drugs: Sequence[Drug], risks: Risks = NO_RISKS) -> list[Withheld]:
        """All that the guards would say against a written prescription."""
        found = [one for drug in drugs for one in self.objections_to(drug, risks)]
        clashes = (self.clash(*pair) for pair in combinations(dict.fromkeys(drug.herb for drug in drugs), 2))
        return list(dict.fromkeys([*found, *filter(None, clashes)]))

    def toxicity(self, herb: str, processing: str = "") -> Mark | None:
        return self._mark(self._toxic, herb, processing, TOXICITIES)

    def pregnancy(self, herb: str, processing: str = "") -> Mark | None:
        """With no processing named, any form may be meant, and so the strictest counts."""
        rows = (entry for name in self._known_as(herb) for entry in self._pregnancy.get(name, ()))
        forms = [processing] if processing else ["", *(form for entry in rows for form in entry.processings)]
        marks = filter(None, (self._mark(self._pregnancy, herb, form, ADVICE) for form in forms))
        return max(marks, key=lambda mark: ADVICE.index(mark.level), default=None)

    def meant_processing(self, herb: str, written: str = "") -> str:
        """How an herb is processed, if it is taken only so and the label does not say: 川乌（先煎） means 制川乌."""
        entries = [entry for entry, _ in self._doses.get(herb, ())]
        is_told = tables.is_raw(written) or any(entry.covers(written) or not entry.processings for entry in entries)
        return written if is_told or not entries else "、".join(filter(None, [entries[0].processings[0], written]))

    def dose(self, herb: str, processing: str = "") -> Dose | None:
        """The range for this form. A workspace's row comes before a built-in one."""
        if self.ban(Drug(herb, processing, herb)):
            return None
        rows = self._doses.get(herb, [])[::-1]
        exact = (dose for entry, dose in rows if entry.covers(processing))
        return next(exact, None) or next((dose for entry, dose in rows if not entry.processings), None)

    def doses(self, herb: str) -> list[Dose]:
        """The range of each form that the tables know."""
        return list({dose.form: dose for _, dose in self._doses.get(herb, ())}.values())

    def way(self, herb: str, processing: str = "") -> str:
        """How this form is handled in a decoction, such as 先煎, or "" if it goes in with the rest."""
        rows = self._ways.get(herb, [])[::-1]
        fitting = [entry for entry in rows if entry.covers(processing)] + [e for e in rows if not e.processings]
        return fitting[0].value if fitting else ""

    def is_clinics_own(self, dose: Dose) -> bool:
        return any(not entry.row.builtin for rows in self._doses.values() for entry, known in rows if known is dose)

    def _known_as(self, herb: str) -> tuple[str, ...]:
        """With its built-in name, so that a workspace that makes 辰砂 an herb of its own does not free it."""
        if herb not in self._names:
            resolution = self._builtin.resolve(herb)
            self._names[herb] = tuple(
                dict.fromkeys([herb, *(part.herb for part in resolution.parts)] if resolution else [herb])
            )
        return self._names[herb]

    def _not_an_herb(self, drug: Drug) -> Withheld | None:
        known = self.rules.herbs.get(drug.herb)
        if known is None:
            why = Message("{herb} is unknown to the current rules, so it cannot be checked.", herb=drug.herb)
            return Withheld(drug.herb, "unknown", why, "herbs.csv")
        if known.role != "herb":
            why = Message("{herb} now has the role {role}.", herb=drug.herb, role=known.role)
            return Withheld(drug.herb, "not-an-herb", why, "herbs.csv")
        return None

    def _mark(self, table: tables.HerbRules, herb: str, processing: str, levels: Sequence[str]) -> Mark | None:
        found = (strictest(table.get(name, ()), processing, levels) for name in self._known_as(herb))
        entry = max(filter(None, found), key=lambda entry: levels.index(entry.value), default=None)
        return Mark(entry.value, entry.row["note"], entry.row["source"]) if entry else None


def load_safety(source: RuleSource = None) -> Safety:
    """The built-in guards with a workspace's `rules/` folder added. A faulty row raises `UserError`."""
    return _load(open_rulebook(source).part_for(SAFETY))


_load = lru_cache(maxsize=2)(Safety)


def warning(herb: str, trait: str, note: str) -> Message:
    if note:
        return Message("{herb} {trait} ({note}).", herb=herb, trait=trait, note=Message(note))
    return Message("{herb} {trait}.", herb=herb, trait=trait)


def _banned(name: str, entry: HerbRule) -> Withheld:
    return Withheld(name, entry.value, warning(name, REASONS[entry.value], entry.row["note"]), entry.row["source"])
