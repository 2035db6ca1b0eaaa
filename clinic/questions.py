"""The findings to ask about: those whose answers would tell most about which formula fits.

Each candidate predicts the answer, since a patient mostly has its signs and seldom any other. The first question is the
one whose answer holds most information about the candidates, and each later one adds most to the answers before it.
"""

from collections.abc import Sequence

import numpy as np

from fangji.clinic.case import Case
from fangji.normalization_rules.symptoms.findings import Findings
from fangji.normalization_rules.symptoms.spans import Status

QUESTIONS = 3
IF_ITS_SIGN, IF_NOT = 0.8, 0.04  # the chance of a yes
ASKED_KINDS = ("symptom", "circumstance", "tongue", "pulse")
SYMPTOM_WORTH = 1.3  # what a symptom's information counts for: a patient can tell it at once


def telling_findings(
    case: Case, findings: Findings, signs: Sequence[frozenset[str]], beliefs: Sequence[float]
) -> list[str]:
    """`signs` and `beliefs` are those of each candidate."""
    names = sorted(frozenset().union(*signs) - _settled(case, findings))
    names = [name for name in names if findings.kinds[name] in ASKED_KINDS]
    if not names:
        return []
    yes = np.where([[name in own for name in names] for own in signs], IF_ITS_SIGN, IF_NOT)  # candidates × findings
    worth = np.array([SYMPTOM_WORTH if findings.kinds[name] == "symptom" else 1 for name in names])
    joint = np.array([beliefs], float) / sum(beliefs)  # for each set of answers so far, the belief in each candidate
    chosen: list[str] = []
    for _ in range(min(QUESTIONS, len(names))):
        chance = joint.sum(1, keepdims=True)
        information = (chance * _entropy(joint @ yes / chance)).sum(0) - joint.sum(0) @ _entropy(yes)
        best = int(np.argmax(information.round(9) * worth - (worth == 0)))
        chosen.append(names[best])
        # 痰黄 is not asked after 痰, nor 舌淡 after 舌红.
        near = findings.with_implied(chosen[-1:]) | findings.opposes.get(names[best], set())
        worth *= [name not in near and names[best] not in findings.with_implied([name]) for name in names]
        joint = np.concatenate([joint * yes[:, best], joint * (1 - yes[:, best])])
        if not worth.any():
            break
    return chosen


def _settled(case: Case, findings: Findings) -> set[str]:
    """What the case has answered: its findings, what those imply or rule out, and all under a denied one."""
    present = findings.with_implied(one.finding for one in case.present)
    denied = {one.finding for one in case.findings if one.status in (Status.DENIED, Status.PAST)}
    opposed = {other for name in present for other in findings.opposes.get(name, ())}
    absent = denied | opposed
    # 头胀痛 is told by 头胀 and 头痛 together.
    present |= {name for name, broader in findings.implies.items() if len(broader) > 1 and broader <= present}
    return present | {name for name in findings.kinds if not absent.isdisjoint(findings.with_implied([name]))}


def _entropy(chances: np.ndarray) -> np.ndarray:
    entropy: np.ndarray = -chances * np.log(chances) - (1 - chances) * np.log(1 - chances)
    return entropy
