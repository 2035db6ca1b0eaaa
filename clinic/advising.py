"""From a case to formulas, or to questions where there is too little to go by.

Evaluation and every tool call `Adviser`, so what is scored is what is served.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from fangji.clinic.case import Case
from fangji.clinic.composing import Composed, Composer
from fangji.clinic.guards import Guarded, Withheld, load_safety
from fangji.clinic.heat import Heat, go_apart
from fangji.clinic.patterns import Pattern, load_patterns
from fangji.clinic.questions import telling_findings
from fangji.clinic.ranking import Match, Ranking, with_shares
from fangji.clinic.suggestion import Formula, Question
from fangji.normalization_rules.records.properties import load_properties
from fangji.normalization_rules.rulebook import RuleSource, open_rulebook
from fangji.plumbing.messages import Message

FORMULAS, TRIED = 3, 15
ASKED_AMONG = 40  # the candidates that the questions tell apart
# The first formula is offered if it has this fit. From a few findings it needs more, and one is never enough.
LEAST_FIT, FEW_FINDINGS, LEAST_FIT_FROM_FEW = 0.15, 2, 0.5
LEAST_FIT_OF_OTHERS = 0.03
LEAST_CHIEF_OF_SECOND_CHOICE = 0.5  # the share of its chief signs
TOO_LITTLE = Message("there is too little to go by: add the main signs, the tongue and the pulse.")
_NO_DRUGS = Guarded((), ())
_GUARDED_OUT = Message("the guards take out the formulas that fit, and no other fits well enough.")


@dataclass(frozen=True)
class Advice:
    formulas: tuple[Formula, ...] = ()
    guarded: Guarded = _NO_DRUGS  # the first formula's drugs, and what was taken from it and from better ones
    questions: tuple[Question, ...] = ()
    remarks: tuple[str, ...] = ()
    refusal: str | None = None


class Adviser:
    def __init__(self, rules: RuleSource = None, library: Sequence[Pattern] = ()) -> None:
        """`library` has further patterns, from a corpus."""
        rulebook = open_rulebook(rules)
        self.safety, table, heat = load_safety(rulebook), load_patterns(rulebook), Heat(load_properties(rulebook))
        self.ranking = Ranking(self.safety.cases, heat, table, library)
        self._composer = Composer(self.safety, heat, table)

    def advise(self, case: Case, scores: Mapping[str, float]) -> Advice:
        """`scores` are a model's, by herb. They may be empty."""
        ranked = self.ranking.rank(case, scores)
        passed_over: list[tuple[Match, Composed]] = []  # those that fitted better than any that the guards allow
        for match in ranked[:TRIED]:
            if passed_over and go_apart(passed_over[0][0].heat, match.heat):
                continue
            if (composed := self._composer.compose(match, case, scores)).formula:
                break
            passed_over.append((match, composed))
        left = self._left(ranked, [match for match, _ in passed_over])
        fitting = [(match, composed) for match, composed in passed_over if _is_enough(match)]
        remarks = tuple(_why_not(match, composed) for match, composed in fitting[:FORMULAS])
        withheld = [one for _, composed in fitting for one in composed.guarded.withheld]
        offered = self._offered(left, case, scores) if left and _is_enough(left[0]) else []
        questions = self._questions(case, left, [formula for formula, _ in offered])
        if not offered:
            refusal = _GUARDED_OUT if fitting else TOO_LITTLE
            return Advice((), Guarded((), _each_once(withheld)), questions, remarks, refusal)
        first = offered[0][1]
        guarded = replace(first, withheld=_each_once([*withheld, *first.withheld]))
        return Advice(tuple(formula for formula, _ in offered), guarded, questions, remarks)

    def _left(self, ranked: list[Match], passed_over: Sequence[Match]) -> list[Match]:
        """Once the best is gone, none that goes the other way in heat and cold may take its place, nor a loose fit."""
        if not passed_over:
            return ranked
        left = [one for one in ranked if one not in passed_over and not go_apart(passed_over[0].heat, one.heat)]
        return with_shares([one for one in left if one.features.chief > LEAST_CHIEF_OF_SECOND_CHOICE])

    def _offered(
        self, ranked: Sequence[Match], case: Case, scores: Mapping[str, float]
    ) -> list[tuple[Formula, Guarded]]:
        offered: list[tuple[Formula, Guarded]] = []
        for match in ranked[:TRIED]:
            if match.fit >= LEAST_FIT_OF_OTHERS and not go_apart(ranked[0].heat, match.heat):
                # The model's additions were measured on first formulas alone.
                formula, guarded = self._composer.compose(match, case, {} if offered else scores)
                if formula:  # the fit has terms that the rank lacks, and must not contradict it
                    offered.append((replace(formula, fit=min([formula.fit, *(f.fit for f, _ in offered)])), guarded))
            if not offered or len(offered) == FORMULAS:
                break
        return offered

    def _questions(self, case: Case, ranked: Sequence[Match], offered: Sequence[Formula]) -> tuple[Question, ...]:
        likeliest = ranked[:ASKED_AMONG]
        signs = [match.signs for match in likeliest] or self.ranking.possible(case)
        beliefs = [match.share for match in likeliest] or [1.0] * len(signs)
        shown = [match for match in likeliest if any(match.pattern.formula == formula.name for formula in offered)]
        return tuple(
            Question(name, tuple(match.pattern.formula for match in shown if name in match.signs))
            for name in telling_findings(case, self.safety.cases.findings, signs, beliefs)
        )


def _is_enough(match: Match) -> bool:
    return match.told > 1 and match.fit >= (LEAST_FIT if match.told > FEW_FINDINGS else LEAST_FIT_FROM_FEW)


def _why_not(match: Match, composed: Composed) -> str:
    herbs = "、".join(one.herb for one in composed.guarded.withheld)
    return Message(
        "{formula} would fit, but is not offered, since the guards take out {herbs}.",
        formula=match.pattern.formula,
        herbs=herbs,
    )


def _each_once(withheld: Sequence[Withheld]) -> tuple[Withheld, ...]:
    return tuple({one.herb: one for one in withheld}.values())
