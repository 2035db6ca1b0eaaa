"""A patient's description in; formulas, guarded herbs and their evidence out."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fangji.clinic.advising import TOO_LITTLE, Advice, Adviser
from fangji.clinic.case import MAX_CHARACTERS, Case, Corrections
from fangji.clinic.cautions import PRACTITIONER_NOTICE, cautions, patient_cautions
from fangji.clinic.details import describe
from fangji.clinic.guards import Drug, load_safety
from fangji.clinic.patterns import Pattern
from fangji.clinic.suggestion import EXTERNAL_CAUTION, STARTER_NOTICE, TABLE_NOTICE, ReadFinding, Suggestion
from fangji.clinic.urgency.screening import EMERGENCY_REFUSAL, screen
from fangji.models.matrices import blocks
from fangji.normalization_rules.rulebook import open_rulebook, rule_files
from fangji.normalization_rules.symptoms.spans import Status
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

MAX_EVIDENCE = 50
FEW_FINDINGS = 4  # up to this many, and with nothing else said, the model reads their standard names
_ALL_WITHHELD = Message("every herb that the model proposed is withheld.")
_NO_MODEL = Message("there is no trained model to give a plain list: run `fangji run`.")
_NO_FINDING = Message("the text has no known sign: describe the symptoms in Chinese.")
_PUNCTUATION = str.maketrans(",;:()!?", "，；：（）！？")


@dataclass(frozen=True)
class _Query:
    case: Case
    symptoms: str  # what the model reads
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
        self.safety = load_safety(rulebook)  # first, so that a faulty guard is the first thing to be reported
        self._findings = self.safety.cases.findings
        self._learned: Learned | None = None
        library: list[Pattern] = []
        version = None
        if place and (place.root / EXPORTED).exists():
            self._learned = open_exported(place.root, model)
        elif place:
            self._learned, version = open_learned(place, model, rulebook), current_version(place)
            library = load_library(place, version, rulebook)
        self.adviser = Adviser(rulebook, library)
        self._evidence = EvidenceIndex(place, version, self.safety, rulebook) if place and version else None
        self.stored = self._learned.stored if self._learned else None
        self.notices = (PRACTITIONER_NOTICE, *([STARTER_NOTICE] if self._learned and self._learned.starter else []))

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
        patient: Corrections | None = None,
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
        patient: Corrections | None = None,
        despite_urgent: bool = False,
        plain: bool = False,
    ) -> list[Suggestion]:
        """One suggestion for each text. `patient` corrects what is read, and `plain` asks for the model's own list."""
        if isinstance(texts, str):
            raise TypeError("suggest_many takes a list of texts; for one text, call suggest.")
        if not 0 <= evidence <= MAX_EVIDENCE:
            raise UserError(f"Ask for 0 to {MAX_EVIDENCE} source prescriptions as evidence, not {evidence}.")
        given = replace(patient or Corrections(), pregnant=True) if pregnant else patient
        queries = [self._read(text, given, despite_urgent, plain) for text in texts]
        accepted = [query.symptoms for query in queries if not query.blank.refusal]
        proposals = (found for block in blocks(len(accepted)) for found in self._propose(accepted[block]))
        return [
            query.blank if query.blank.refusal else self._answer(query, next(proposals), evidence, plain)
            for query in queries
        ]

    def scores(self, case: Case) -> dict[str, float]:
        """The model's score for each herb that it ranks, as the ranking of formulas is given them."""
        return self._scores(self._propose([self._for_the_model(case)])[0])

    def _read(self, text: str, given: Corrections | None, despite_urgent: bool, plain: bool) -> _Query:
        case = self.safety.cases.read(text[:MAX_CHARACTERS], given)
        urgency, symptoms = screen(case, self._findings), self._for_the_model(case)
        if len(text) > MAX_CHARACTERS:
            refusal: str | None = Message(
                "the text has {count:,} characters, and the limit is {limit:,}.", count=len(text), limit=MAX_CHARACTERS
            )
        elif urgency.flags and not despite_urgent:
            refusal = EMERGENCY_REFUSAL
        else:
            refusal = _NO_MODEL if plain and self._learned is None else self._unrelated(case)
        blank = Suggestion(
            text,
            self.stored.record.name if self.stored else "patterns",
            self.notices,
            refusal=refusal,
            pregnant=case.patient.is_treated_as_pregnant,
            urgent=urgency.flags,
            urgent_notice=urgency.notice,
            rule_out=urgency.rule_out,
            conflicts=case.conflicts,
            unread=case.unread,
            patient=case.patient,
            findings=tuple(
                ReadFinding(name, status, status is Status.PRESENT, words) for name, status, words in case.findings
            ),
        )
        return _Query(case, symptoms, blank)

    def _for_the_model(self, case: Case) -> str:
        """The text as the corpus would write it. After a correction, the model gets the corrected findings."""
        is_bare = 0 < len(case.present) == len(case.findings) <= FEW_FINDINGS and not case.unread
        if is_bare or list(case.findings) != self._findings.merged(case.reading.mentions):
            return "，".join(sorted(one.finding for one in case.present))
        normal = unicodedata.normalize("NFKC", case.reading.text.written)
        visible = "".join(c for c in normal if unicodedata.category(c) not in ("Cf", "Cs"))
        return re.sub(r"[，\s]+", "，", self.safety.rules.simplify(visible).strip().translate(_PUNCTUATION))

    def _unrelated(self, case: Case) -> str | None:
        """Why the text is not about a patient at all, if so. A finding of one character may be there by chance."""
        if case.named or any(len(one.words) > 1 or self._learned is None for one in case.findings):
            return None
        return self._learned.relevance().refusal(case.reading.text.plain) if self._learned else _NO_FINDING

    def _propose(self, texts: Sequence[str]) -> list[list[Proposal]]:
        if self._learned is None:
            return [[] for _ in texts]
        model = self._learned.model
        return propose(model, [model_input(model, text, self._findings, model.served_setting()) for text in texts])

    def _scores(self, proposals: Sequence[Proposal]) -> dict[str, float]:
        if self._learned is None or self._learned.starter:  # the starter's few rows know less than the table does
            return {}
        drugs = ((drug.herb, one.score) for one in proposals for drug in self.safety.drugs(one.label))
        return {herb: score for herb, score in drugs if herb in self.safety.rules.herbs}

    def _answer(self, query: _Query, proposals: Sequence[Proposal], evidence: int, plain: bool) -> Suggestion:
        case, blank = query.case, query.blank
        advice = self._plain_list(case, proposals) if plain else self.adviser.advise(case, self._scores(proposals))
        kept, withheld = advice.guarded.kept, advice.guarded.withheld
        formulas, closest, remarks = advice.formulas, [], list(advice.remarks)
        if self._evidence and advice.refusal != TOO_LITTLE:
            likeness = self._evidence.likeness(case)
            closest = self._evidence.closest(case, likeness, evidence, advice.guarded.herbs)
            if evidence:
                formulas = tuple(self._evidence.with_own_records(formula, case, likeness) for formula in formulas)
            remarks += [EXTERNAL_CAUTION] if plain and kept and self._evidence.mostly_external(likeness) else []
        return replace(
            blank,
            refusal=advice.refusal,
            notices=(*blank.notices, *[TABLE_NOTICE] * bool(formulas)),
            formulas=formulas,
            questions=advice.questions,
            details=tuple(
                describe(drug, self._probability(drug, proposals), self.safety, case.patient.child) for drug in kept
            ),
            withheld=withheld,
            cautions=(
                *patient_cautions(case, withheld),
                *remarks,
                *(formulas[0].cautions if formulas else cautions(kept, self.safety, case)),
            ),
            evidence=tuple(closest),
        )

    def _plain_list(self, case: Case, proposals: Sequence[Proposal]) -> Advice:
        assert self._learned
        listed = sorted((one for one in proposals if one.is_listed), key=self._learned.calibration.probability)
        guarded = self.safety.guard([one.label for one in reversed(listed)], case.risks)
        nothing = _ALL_WITHHELD if listed else Message("the model proposes no herb.")
        return Advice(guarded=guarded, refusal=None if guarded.kept else nothing)

    def _probability(self, drug: Drug, proposals: Sequence[Proposal]) -> float:
        """Calibrated for every herb. One that the model does not rank counts as the next after its last."""
        if self._learned is None or not proposals:
            return 0
        own = (one for one in proposals if any(known.herb == drug.herb for known in self.safety.drugs(one.label)))
        unranked = replace(proposals[-1], label=drug.herb, score=0, position=len(proposals))
        return self._learned.calibration.probability(next(own, unranked))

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
