"""A checked prescription as one page to hand over. It is always in Chinese, the language of the pharmacy."""

from dataclasses import dataclass
from functools import partial

from fangji.clinic.cautions import PRACTITIONER_NOTICE
from fangji.clinic.check import Review
from fangji.clinic.written import Line
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message, translate

DOSES, MOST_DOSES = 3, 90
DIRECTIONS = "每日1剂，水煎，分早晚两次温服。"
LONGEST_FIELD = 300
REVIEWER = "审核医师：＿＿＿＿＿＿＿＿　日期：＿＿＿＿＿＿＿＿"
_LABELS = {"urgent": "【紧急】", "stop": "【警告】", "caution": "【注意】"}
_SEXES = {"male": "男", "female": "女", "unknown": ""}
_chinese = partial(translate, "zh")


@dataclass(frozen=True)
class Sheet:
    title: str
    patient: str
    urgent: tuple[str, ...]
    warnings: tuple[str, ...]
    lines: tuple[Line, ...]
    doses: int
    directions: str
    notes: tuple[str, ...]
    reviewer: str = REVIEWER

    def to_text(self) -> str:
        """What is urgent, and every warning, stands above the herbs."""
        herbs = [f"{line.form} {line.dose}".strip() + (f"（{line.way}）" if line.way else "") for line in self.lines]
        below = [f"剂数：{self.doses}剂", f"用法：{self.directions}", *self.notes, "", self.reviewer]
        return "\n".join([self.title, f"患者：{self.patient}", *self.urgent, *self.warnings, "", *herbs, "", *below])


def make_sheet(review: Review, name: str = "", doses: int | None = None, directions: str = "") -> Sheet:
    """Doses and directions that are not given are those of the prescription, or else the usual ones."""
    doses = (review.doses or DOSES) if doses is None else doses
    if not 1 <= doses <= MOST_DOSES or max(len(name), len(directions)) > LONGEST_FIELD:
        limits = {"doses": MOST_DOSES, "length": LONGEST_FIELD}
        raise UserError(
            Message("Give 1 to {doses} doses, and a name and directions of up to {length} characters.", **limits)
        )
    urgent = [review.urgent_notice, *review.rule_out] if review.urgent else []
    warnings = [("caution", line) for line in (*(() if urgent else review.rule_out), *review.conflicts)]
    warnings += [(problem.severity, problem.why) for problem in review.problems]
    return Sheet(
        title=f"中药处方　{name.strip()}".strip(),
        patient=_patient(review),
        urgent=tuple(_LABELS["urgent"] + _chinese(line) for line in urgent),
        warnings=tuple(_LABELS[severity] + _chinese(line) for severity, line in warnings),
        lines=review.lines,
        doses=doses,
        directions=directions.strip() or review.directions or DIRECTIONS,
        notes=tuple(map(_chinese, (*review.notes, PRACTITIONER_NOTICE))),
    )


def _patient(review: Review) -> str:
    """The name is left for the pen, since fangji keeps none."""
    patient = review.patient
    facts = [_SEXES[patient.sex], _age(patient.age) if patient.age is not None else "儿童" if patient.child else ""]
    facts += ["妊娠" if patient.pregnancy == "yes" else "可能妊娠"] if patient.is_treated_as_pregnant else []
    facts += map(_chinese, (*patient.conditions, *patient.medicines))
    facts += [f"过敏：{'、'.join(patient.allergies)}"] if patient.allergies else []
    return "　".join(["＿＿＿＿＿＿", *filter(None, facts)])


def _age(years: float) -> str:
    if years >= 2:
        return f"{int(years)}岁"
    return f"{round(years * 12)}个月" if years >= 1 / 12 - 0.001 else f"{round(years * 365)}天"
