"""Symptoms in; guarded herbs, their probabilities and their evidence out."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from fangji.models.matrices import blocks
from fangji.normalization_rules.safety.cautions import PRACTITIONER_NOTICE, cautions
from fangji.normalization_rules.safety.guards import load_safety
from fangji.normalization_rules.safety.pregnancy import pregnancy_mention
from fangji.plumbing.digest import code_digest, digest
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.plumbing.progress import progress_bar
from fangji.tasks.train.run import load_model
from fangji.tools.suggest.calibration import Calibration, Proposal, propose
from fangji.tools.suggest.details import describe
from fangji.tools.suggest.evidence import EvidenceIndex
from fangji.tools.suggest.relevance import load_relevance
from fangji.tools.suggest.suggestion import EXTERNAL_CAUTION, STARTER_NOTICE, Suggestion
from fangji.warehouse.history import read_history
from fangji.warehouse.runs import StoredModel, latest_models, list_models, serving_model
from fangji.warehouse.stages import cached_stage
from fangji.warehouse.versions import Version, current_version, open_version
from fangji.warehouse.workspace import Workspace

MAX_CHARACTERS = 1000
MAX_EVIDENCE = 50
CALIBRATION_ROWS = 1500

_ALL_WITHHELD = Message("every herb that the model proposed is withheld.")
_PUNCTUATION = str.maketrans(",;:()!?", "，；：（）！？")
_CHILD = re.compile(
    r"[小幼婴患]儿|新生儿|婴幼|儿童|小孩|孩子|宝宝|[男女][孩童]|(?<![\d一二三四五六七八九十])(?:1[0-3]|\d|十[一二三]?|[一二两三四五六七八九半])周?岁"
)


@dataclass(frozen=True)
class _Query:
    symptoms: str  # as the corpus would write them
    blank: Suggestion  # with a refusal, or yet to be filled in


class Suggester:
    """A workspace's serving model, or the named one, behind the safety guards. Threads may share one."""

    def __init__(self, workspace: Workspace | Path | str, model: str | None = None) -> None:
        self.workspace = workspace if isinstance(workspace, Workspace) else Workspace(Path(workspace).resolve())
        self._asked_for = model
        self._opened_on = self._state()
        self.stored = _choose(self.workspace, model)
        self.safety = load_safety(self.workspace.rules)
        learned = open_version(self.workspace, self.stored.record.version_id)
        self.notices = (PRACTITIONER_NOTICE, *([STARTER_NOTICE] if learned.manifest.starter else []))
        self._model = load_model(self.stored, "cpu")  # one text at a time gains nothing from a GPU
        self._calibration = self._load_calibration(learned)
        self._relevance = load_relevance(self.workspace, learned)
        self._evidence = EvidenceIndex(self.workspace, current_version(self.workspace), self.safety)

    def is_stale(self) -> bool:
        """Whether a model or a corpus has been published, or a rule edited, since this was opened. It is cheap."""
        return self._state() != self._opened_on

    def refreshed(self) -> "Suggester":
        """This suggester, or a new one if it is stale."""
        return Suggester(self.workspace, self._asked_for) if self.is_stale() else self

    def suggest(self, text: str, *, pregnant: bool = False, evidence: int = 3) -> Suggestion:
        return self.suggest_many([text], pregnant=pregnant, evidence=evidence)[0]

    def suggest_many(self, texts: Iterable[str], *, pregnant: bool = False, evidence: int = 3) -> list[Suggestion]:
        """One suggestion for each text. A text that speaks of a pregnancy counts as pregnant, whatever the option."""
        if isinstance(texts, str):
            raise TypeError("suggest_many takes a list of texts; for one text, call suggest.")
        if not 0 <= evidence <= MAX_EVIDENCE:
            raise UserError(f"Ask for 0 to {MAX_EVIDENCE} source prescriptions as evidence, not {evidence}.")
        queries = [self._read(text, pregnant) for text in texts]
        accepted = [query.symptoms for query in queries if not query.blank.refusal]
        proposals = (found for block in blocks(len(accepted)) for found in propose(self._model, accepted[block]))
        return [
            query.blank if query.blank.refusal else self._answer(query, next(proposals), evidence) for query in queries
        ]

    def _read(self, text: str, pregnant: bool) -> _Query:
        blank = Suggestion(text, self.stored.record.name, self.notices, pregnant=pregnant)
        if len(text) > MAX_CHARACTERS:
            too_long = Message(
                "the text has {count:,} characters, and the limit is {limit:,}.", count=len(text), limit=MAX_CHARACTERS
            )
            return _Query("", replace(blank, refusal=too_long))
        visible = "".join(c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) not in ("Cf", "Cs"))
        simplified = self.safety.rules.simplify(visible).strip()
        symptoms = re.sub(r"[，\s]+", "，", simplified.translate(_PUNCTUATION))
        if refusal := self._relevance.refusal(symptoms):
            return _Query(symptoms, replace(blank, refusal=refusal))
        if not pregnant and (mention := pregnancy_mention(simplified)):
            caution = Message("Treated as pregnant, because the text says {words}.", words=mention)
            blank = replace(blank, pregnant=True, cautions=(caution,))
        if child := _CHILD.search(simplified):
            caution = Message("The text says {words}, but every range is for an adult.", words=child[0])
            blank = replace(blank, cautions=(*blank.cautions, caution))
        return _Query(symptoms, blank)

    def _answer(self, query: _Query, proposals: Sequence[Proposal], evidence: int) -> Suggestion:
        blank = query.blank
        chances = {proposal.label: self._calibration.probability(proposal) for proposal in proposals}
        guarded = self.safety.guard(sorted(chances, key=lambda label: -chances[label]), blank.pregnant)
        nothing = _ALL_WITHHELD if chances else Message("the model proposes no herb.")
        cosines = self._evidence.cosines(query.symptoms)
        external = [EXTERNAL_CAUTION] if guarded.kept and self._evidence.mostly_external(cosines) else []
        return replace(
            blank,
            refusal=None if guarded.kept else nothing,
            details=tuple(describe(drug, chances[drug.label], self.safety) for drug in guarded.kept),
            withheld=guarded.withheld,
            cautions=(*blank.cautions, *external, *cautions(guarded.kept, self.safety, blank.pregnant)),
            evidence=tuple(self._evidence.closest(cosines, evidence, blank.pregnant)),
        )

    def _load_calibration(self, learned: Version) -> Calibration:
        """On the dev rows of the model's own version: a later version's may be rows that it trained on."""

        def produce(folder: Path) -> None:
            dev = sorted(learned.table("dev").to_pylist(), key=lambda row: row["id"])[:CALIBRATION_ROWS]
            proposals: list[Proposal] = []
            hits: list[bool] = []
            with progress_bar("calibrating", len(dev)) as bar:
                for rows in (dev[block] for block in blocks(len(dev))):
                    for row, found in zip(rows, propose(self._model, [row["symptoms"] for row in rows]), strict=True):
                        proposals += found
                        hits += [proposal.label in row["herbs"] for proposal in found]
                    bar.advance(len(rows))
            train = learned.table("train", ["herbs"])["herbs"].to_pylist()
            (folder / "calibration.json").write_bytes(
                Calibration.fit(train, proposals, hits).model_dump_json().encode()
            )

        record = self.stored.record
        code = code_digest(__name__), code_digest(type(self._model).__module__)
        folder = cached_stage(
            self.workspace, "calibration", digest(record.fingerprint, record.trained_in, code), produce
        )
        return Calibration.model_validate_json((folder / "calibration.json").read_bytes())

    def _state(self) -> list[object]:
        workspace, history = self.workspace, read_history(self.workspace)
        watched = [*workspace.rules.glob("[!.]*"), *(workspace.runs.glob("[!.]*") if self._asked_for else [])]
        changed = sorted((str(path), path.stat().st_mtime_ns) for path in watched if path.exists())
        return [history.serving, history.current, changed]


def _choose(workspace: Workspace, name: str | None) -> StoredModel:
    """The serving model; or a named model's best seed, on the current version if it was trained there."""
    if name is None:
        if serving := serving_model(workspace):
            return serving
        raise UserError(f"{workspace.root} has no serving model yet: run `fangji run`.")
    stored = list_models(workspace)
    named = [model for model in stored if model.record.name == name]
    if not named:
        trained = ", ".join(sorted({model.record.name for model in stored})) or "none"
        raise UserError(f"{workspace.root} has no trained model called {name} (it has {trained}): run `fangji train`.")
    current = [model for model in latest_models(workspace, current_version(workspace).id) if model.record.name == name]
    return max(current, key=lambda model: model.record.dev_f1, default=named[-1])
