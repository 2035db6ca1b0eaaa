"""The patient's age, sex and pregnancy, from the text and from the user. Where the two disagree, the safer holds.

No table of words is complete, so a word that is missed must leave the safe default: a pregnancy stays possible.
"""

from collections.abc import Iterator, Sequence

from fangji.clinic.case import Corrections, Patient, Pregnancy
from fangji.normalization_rules.symptoms.findings import Reading
from fangji.normalization_rules.symptoms.people import GROWN_UP
from fangji.normalization_rules.symptoms.spans import Mention, Status, Time
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message

FERTILE_FROM, FERTILE_BELOW, OLDEST = 10, 55, 130  # years
PREGNANCY, AFTER_BIRTH, CHILDHOOD, OLD_AGE = "妊娠", "产后", "小儿", "老年"  # standard findings
_NOW = (Time.TODAY, Time.UNDATED)
_SEXES = {"male": Message("male"), "female": Message("female")}


class Person:
    def __init__(self, reading: Reading, mentions: Sequence[Mention], given: Corrections) -> None:
        if given.sex not in (None, *_SEXES) or not 0 <= (given.age or 0) <= OLDEST:
            raise UserError(f"Give the sex as male or female, and the age in years, from 0 to {OLDEST}.")
        self._reading, self._given = reading, given
        self._own = [one for one in mentions if one.status is not Status.OTHER]
        self._ages = [one for one in self._own if one.name == "age"]
        self.ages = [(one.value or 0, one.words) for one in self._ages]  # in years, each with its words
        self.ages += [] if given.age is None else [(given.age, f"{given.age:g}岁")]
        self._sex = next(iter(self._named("female") or self._named("male")), None)
        tests = self._named("no-pregnancy-now")  # 妊娠试验阴性 holds 妊娠
        self._own = [one for one in self._own if one.name != "pregnant" or not any(_is_in(one, test) for test in tests)]
        self._said = next(iter(self._named("pregnant", Status.PRESENT)), None)
        # 无胎动 and 否认妊娠糖尿病 deny something else, and speak of a pregnancy all the same.
        unsure = [one for one in self._named("pregnant", Status.DOUBTFUL, Status.DENIED) if not self._denies_it(one)]
        hints = [one for one in self._named("may-be-pregnant", Status.PRESENT, Status.DOUBTFUL) if self._is_hint(one)]
        if not reading.is_patient_clear:  # 孩子感冒，我也咳嗽，我怀孕3个月
            hints += [one for one in mentions if one.name == "pregnant" and one.status is Status.OTHER]
        self._hint = next(iter([*unsure, *hints]), None)
        # A pregnant woman's 宝宝 is not the patient.
        is_told_as_child = not self._ages and not self._said
        self._child = next(iter(self._named("child", Status.PRESENT) if is_told_as_child else ()), None)

    @property
    def child_words(self) -> str:
        """What says that the patient is a child, or "" if nothing does."""
        young = [words for age, words in self.ages if age < GROWN_UP]
        return young[0] if young else self._child.words if self._child else ""

    def patient(self) -> Patient:
        pregnancy = self._pregnancy()
        sign = self._said or self._hint
        sexes = {self._given.sex, self._sex.name if self._sex else None, "female" if pregnancy == "yes" else None}
        return Patient(
            age=min((age for age, _ in self.ages), default=None),
            sex=next((sex for sex in ("female", "male") if sex in sexes), "unknown"),
            child=bool(self.child_words),
            pregnancy=pregnancy,
            pregnancy_words=sign.words if sign and pregnancy != "no" else "",
        )

    def conflicts(self) -> Iterator[str]:
        given, sign = self._given, self._said or (None if self._ruled_out_by() else self._hint)
        if given.age is not None:
            differing = [one for one in self._ages if abs((one.value or 0) - given.age) >= 1]
            differing += [self._child] if self._child and given.age >= GROWN_UP else []
            if differing:
                yield _conflict(Message("the age {age:g}", age=given.age), differing[0], "age")
            elif sign and not _is_fertile(given.age):
                yield _conflict(Message("the age {age:g}", age=given.age), sign, "pregnancy")
        if given.sex and self._sex and self._sex.name != given.sex:
            yield _conflict(_SEXES[given.sex], self._sex, "sex")
        if given.sex == "male" and sign:
            yield _conflict(_SEXES["male"], sign, "pregnancy")
        if given.pregnant is False and sign:
            yield _conflict(Message("not pregnant"), sign, "pregnancy")
        if given.pregnant and (against := self._ruled_out_by()):
            yield _conflict(Message("pregnant"), against, {"age": "age", "male": "sex"}.get(against.name, "pregnancy"))

    def _pregnancy(self) -> Pregnancy:
        given = self._given
        if given.pregnant or self._said:
            return "yes"
        if self._ruled_out_by():
            return "no"
        if self._hint:
            return "unknown"
        by_sex = given.sex == "male" and not self._named("female")
        by_age = given.age is not None and self._is_never_fertile()
        return "no" if given.pregnant is False or by_sex or by_age else "unknown"

    def _ruled_out_by(self) -> Mention | None:
        """What in the text rules out a pregnancy: only the patient's own, and only as things are now."""
        if not self._reading.is_patient_clear:
            return None
        proofs = self._named("not-pregnant", Status.PRESENT, Status.PAST)
        proofs += [one for one in self._named("no-pregnancy-now", Status.PRESENT) if one.time in _NOW]
        if not self._hint:  # against a late period, only a test counts
            proofs += [one for one in self._named(PREGNANCY, Status.DENIED) if one.time in _NOW and self._ends(one)]
            proofs += [self._sex] if self._sex and self._sex.name == "male" and self._given.sex != "female" else []
            proofs += self._ages if self._is_never_fertile() else []
        # A test that stands before a late period may be older than it.
        after = self._hint.start if self._hint else 0
        return next((one for one in proofs if one.start >= after or one.name == "not-pregnant"), None)

    def _is_never_fertile(self) -> bool:
        return not any(_is_fertile(age) for age, _ in self.ages)

    def _named(self, name: str, *statuses: Status) -> list[Mention]:
        return [one for one in self._own if one.name == name and (not statuses or one.status in statuses)]

    def _denies_it(self, mention: Mention) -> bool:
        """Whether this is a plain denial of a pregnancy, of whatever date."""
        return any(one.end == mention.end and self._ends(one) for one in self._named(PREGNANCY, Status.DENIED))

    def _is_hint(self, mention: Mention) -> bool:
        """孕 is a hint only where it is no part of a longer wording about a pregnancy."""
        others = (one for one in self._own if one.name in ("pregnant", "no-pregnancy-now", PREGNANCY))
        return not any(_is_in(mention, one) for one in others)

    def _ends(self, mention: Mention) -> bool:
        return not self._reading.text.plain[mention.end : mention.end + 1].isalpha()


def _is_in(inner: Mention, outer: Mention) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end


def _is_fertile(age: float) -> bool:
    return FERTILE_FROM <= age < FERTILE_BELOW


def _conflict(given: str, read: Mention, fact: str) -> str:
    return Message(
        "You gave {given}, but the text says {words}, so the safer of the two holds. "
        "If the text was misread, take that out of the case (--without {fact}).",
        given=given,
        words=read.words,
        fact=Message(fact),
    )
