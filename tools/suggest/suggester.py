"""A patient's description in; formulas, guarded herbs and their evidence out."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fangji.clinic.cautions import (
    EMERGENCY_REFUSAL,
    PRACTITIONER_NOTICE,
    cautions,
    patient_cautions,
    urgent_notice,
)
from fangji.clinic.composing import fit_formula
from fangji.clinic.details import describe
from fangji.clinic.guards import Guarded, Withheld, load_safety
from fangji.clinic.patient import Overrules, Reading
from fangji.clinic.patterns import Pattern, load_patterns
from fangji.clinic.ranking import Differentiation
from fangji.clinic.suggestion import (
    EXTERNAL_CAUTION,
    STARTER_NOTICE,
    TABLE_NOTICE,
    Formula,
    ReadFinding,
    RedFlag,
    Suggestion,
)
from fangji.models.matrices import blocks
from fangji.normalization_rules.rulebook import open_rulebook, rule_files
from fangji.normalization_rules.symptoms.findings import Finding, load_findings
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.tasks.train.run import model_input
from fangji.tools.suggest.calibration import Proposal, propose
from fangji.tools.suggest.evidence import EvidenceIndex
from fangji.tools.suggest.learned import Learned, load_library, open_learned
from fangji.tools.suggest.portable import EXPORTED, open_exported
from fangji.warehouse.history import read_history
from fangji.warehouse.versions import current_version
from fangji.warehouse.workspace import Workspace

MAX_CHARACTERS = 10_000
MAX_EVIDENCE = 50
FORMULAS, TRIED = 3, 12
FEW_FINDINGS = 4  # up to this many, and with nothing else said, the model reads their standard names
_ALL_WITHHELD = Message("every herb that the model proposed is withheld.")
_NO_FORMULA = Message("No formula fits these findings, so this is the model's plain list of herbs.")
_NO_FINDING = Message("the text has no known sign, and there is no trained model: run `fangji run`.")
_PUNCTUATION = str.maketrans(",;:()!?", "，；：（）！？")


@dataclass(frozen=True)
class _Query:
    symptoms: str  # as the corpus would write them
    written: str  # in the patient's own words
    found: list[Finding]
    reading: Reading
    blank: Suggestion  # with a refusal, or yet to be filled in


class Suggester:
    """A workspace's serving model or the named one, an exported model, or the table of patterns alone.

    Everything passes the safety guards. Threads may share one.
    """

    def __init__(self, workspace: Workspace | Path | str | None = None, model: str | None = None) -> None:
        self.workspace = Workspace(Path(workspace).resolve()) if isinstance(workspace, Path | str) else workspace
        place, self._asked_for = self.workspace, model
        self._opened_on = self._state()
        rulebook = open_rulebook(place.rules if place else None)
        self.safety, self._findings = load_safety(rulebook), load_findings(rulebook)
        self._learned: Learned | None = None
        self._evidence: EvidenceIndex | None = None
        library: list[Pattern] = []
        if place and (place.root / EXPORTED).exists():
            self._learned = open_exported(place.root)
        elif place:
            self._learned, version = open_learned(place, model, rulebook), current_version(place)
            self._evidence, library = EvidenceIndex(place, version, self.safety), load_library(place, version, rulebook)
        self.stored = self._learned.stored if self._learned else None
        self.notices = (PRACTITIONER_NOTICE, *([STARTER_NOTICE] if self._learned and self._learned.starter else []))
        self._differentiation = Differentiation(self._findings, load_patterns(rulebook), library)

    def is_stale(self) -> bool:
        """Whether a model or a corpus has been published, or a rule edited, since this was opened. It is cheap."""
        return self._state() != self._opened_on

    def refreshed(self) -> "Suggester":
        """This suggester, or a new one if it is stale."""
        return Suggester(self.workspace, self._asked_for) if self.is_stale() else self

    def suggest(
        self,
        text: str,
        *,
        pregnant: bool = False,
        evidence: int = 3,
        patient: Overrules | None = None,
        despite_urgent: bool = False,
        plain: bool = False,
    ) -> Suggestion:
        return self.suggest_many(
            [text], pregnant=pregnant, evidence=evidence, patient=patient, despite_urgent=despite_urgent, plain=plain
        )[0]

    def suggest_many(
        self,
        texts: Iterable[str],
        *,
        pregnant: bool = False,
        evidence: int = 3,
        patient: Overrules | None = None,
        despite_urgent: bool = False,
        plain: bool = False,
    ) -> list[Suggestion]:
        """One suggestion for each text. `patient` overrules what is read, and `plain` asks for no formulas."""
        if isinstance(texts, str):
            raise TypeError("suggest_many takes a list of texts; for one text, call suggest.")
        if not 0 <= evidence <= MAX_EVIDENCE:
            raise UserError(f"Ask for 0 to {MAX_EVIDENCE} source prescriptions as evidence, not {evidence}.")
        given = replace(patient or Overrules(), pregnant=True) if pregnant else patient
        queries = [self._read(text, given, despite_urgent, plain) for text in texts]
        accepted = [query for query in queries if not query.blank.refusal]
        proposals = (found for block in blocks(len(accepted)) for found in self._propose(accepted[block]))
        return [
            query.blank if query.blank.refusal else self._answer(query, *next(proposals), evidence, plain)
            for query in queries
        ]

    def _read(self, text: str, given: Overrules | None, despite_urgent: bool, plain: bool) -> _Query:
        reading = self.safety.patients.read(text[:MAX_CHARACTERS], given)
        normal = unicodedata.normalize("NFKC", text[:MAX_CHARACTERS])
        simplified = self.safety.rules.simplify(
            "".join(c for c in normal if unicodedata.category(c) not in ("Cf", "Cs"))
        )
        symptoms = re.sub(r"[，\s]+", "，", simplified.strip().translate(_PUNCTUATION))
        found, unknown = self._findings.read_all(symptoms)
        blank = Suggestion(
            text,
            self.stored.record.name if self.stored else "patterns",
            self.notices,
            pregnant=reading.patient.pregnancy == "yes" or bool(reading.patient.pregnancy_words),
            urgent=tuple(RedFlag(*flag) for flag in reading.flags),
            urgent_notice=urgent_notice(reading.flags) if reading.flags else "",
            patient=reading.patient,
            findings=tuple(ReadFinding(one.finding, not one.denied, one.words) for one in found),
        )
        if len(text) > MAX_CHARACTERS:
            refusal: str | None = Message(
                "the text has {count:,} characters, and the limit is {limit:,}.", count=len(text), limit=MAX_CHARACTERS
            )
        elif reading.is_emergency and not despite_urgent:
            refusal = EMERGENCY_REFUSAL
        else:
            refusal = self._refusal(symptoms, found, unknown, reading, plain)
        is_bare = 0 < len(found) <= FEW_FINDINGS and not unknown and not any(one.denied for one in found)
        standard = "，".join(sorted(one.finding for one in found)) if is_bare else symptoms
        return _Query(standard, symptoms, found, reading, replace(blank, refusal=refusal))

    def _refusal(
        self, symptoms: str, found: Sequence[Finding], unknown: Sequence[str], reading: Reading, plain: bool
    ) -> str | None:
        present = [one for one in found if not one.denied]
        signs = [one.words for one in present if self._findings.kinds[one.finding] not in ("disease", "circumstance")]
        if any(len(words) > 1 or self._learned is None for words in signs):  # one character may be there by chance
            return None
        named = [one.words for one in present if self._findings.kinds[one.finding] == "disease"] + list(
            reading.named.values()
        )
        if named and not signs and not plain and len("".join(unknown)) <= FEW_FINDINGS:
            return Message(
                "{words} is too little to go by: add the main signs, the tongue and the pulse.", words=named[0]
            )
        if self._learned is None:
            return None if named and present else _NO_FINDING
        return None if named else self._learned.relevance().refusal(symptoms)

    def _propose(self, queries: Sequence[_Query]) -> list[tuple[list[Proposal], dict[str, float]]]:
        if self._learned is None:
            return [([], {}) for _ in queries]
        model = self._learned.model
        return propose(model, [model_input(model, query.symptoms, self._findings, modern=True) for query in queries])

    def _answer(
        self, query: _Query, proposals: Sequence[Proposal], scores: dict[str, float], evidence: int, plain: bool
    ) -> Suggestion:
        blank, reading, learned = query.blank, query.reading, self._learned
        own = {proposal.label: learned.calibration.probability(proposal) for proposal in proposals} if learned else {}
        chances = {
            drug.herb: score
            for label, score in scores.items()
            for drug in self.safety.drugs(label)
            if drug.herb in self.safety.rules.herbs
        }
        # The starter's few rows know less than the table does.
        formulas, question, guarded = (
            ((), "", None) if plain else self._formulas(query, {} if learned and learned.starter else chances)
        )
        if guarded is None:
            ranked = sorted(own, key=lambda label: -own[label])
            guarded = self.safety.guard(ranked, reading.patient.pregnancy != "no", reading.named)
        nothing = _ALL_WITHHELD if own else Message("the model proposes no herb.")
        cosines = self._evidence.cosines({query.symptoms, query.written}) if self._evidence else None
        is_external = (
            self._evidence and cosines is not None and not formulas and self._evidence.mostly_external(cosines)
        )
        remarks = (
            [*[_NO_FORMULA] * (not formulas and not plain), *[EXTERNAL_CAUTION] * bool(is_external)]
            if guarded.kept
            else []
        )
        return replace(
            blank,
            refusal=None if guarded.kept else nothing,
            notices=(*blank.notices, *[TABLE_NOTICE] * bool(formulas)),
            formulas=formulas,
            question=question,
            details=tuple(
                describe(
                    drug,
                    own.get(drug.label) or own.get(drug.herb) or chances.get(drug.herb, 0),
                    self.safety,
                    reading.patient.child,
                )
                for drug in guarded.kept
            ),
            withheld=guarded.withheld,
            cautions=(
                *patient_cautions(reading, guarded.withheld),
                *remarks,
                *cautions(guarded.kept, self.safety, reading),
            ),
            evidence=tuple(self._evidence.closest(cosines, evidence, reading))
            if self._evidence and cosines is not None
            else (),
        )

    def _formulas(self, query: _Query, chances: dict[str, float]) -> tuple[tuple[Formula, ...], str, Guarded | None]:
        """The candidates, the question that tells the first two apart, and what the guards made of the first."""
        differentiation = self._differentiation
        offered: list[tuple[Pattern, Formula, Guarded]] = []
        passed_over: list[Withheld] = []  # what took the chief herb from a formula that fitted better
        for match in differentiation.rank(query.found, chances, query.symptoms)[:TRIED]:
            if self._is_for_the_other_sex(match.pattern, query.reading):
                continue
            formula, guarded = fit_formula(match, query.found, chances, query.reading, differentiation, self.safety)
            if formula:
                offered.append((match.pattern, formula, guarded))
            elif not offered:
                passed_over += guarded.withheld
            if len(offered) == FORMULAS:
                break
        if not offered:
            return (), "", None
        question = ""
        if len(offered) > 1 and (telling := differentiation.telling_sign(offered[0][0], offered[1][0], query.found)):
            question = Message(
                "Ask about {sign}: it would speak for {formula}.", sign=telling[0], formula=telling[1].formula
            )
        first = offered[0][2]
        withheld = tuple({one.herb: one for one in (*passed_over, *first.withheld)}.values())
        return tuple(formula for _, formula, _ in offered), question, replace(first, withheld=withheld)

    def _is_for_the_other_sex(self, pattern: Pattern, reading: Reading) -> bool:
        sex = reading.patient.sex
        return sex != "unknown" and self.safety.patients.read(pattern.disease).patient.sex not in (sex, "unknown")

    def _state(self) -> list[object]:
        if (workspace := self.workspace) is None:
            return []
        history = read_history(workspace)
        watched = [*rule_files(workspace.rules), *(workspace.runs.glob("[!.]*") if self._asked_for else [])]
        return [
            history.serving,
            history.current,
            sorted((str(path), path.stat().st_mtime_ns) for path in watched if path.exists()),
        ]
