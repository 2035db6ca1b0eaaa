"""The rows of urgency.csv: findings that together may be an emergency, such as `pregnant + 出血/腹痛`."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from fangji.clinic.case import Alarm
from fangji.normalization_rules.registry import URGENCY
from fangji.normalization_rules.rule_tables import RuleFault, RuleRow, raise_faults
from fangji.normalization_rules.rulebook import Rulebook
from fangji.normalization_rules.symptoms.spans import Mention, Status, Time


class Discriminator(NamedTuple):
    name: str
    when: tuple[tuple[str, ...], ...]  # it holds if one name of every part does
    unless: tuple[str, ...]
    danger: str
    stops: bool
    even_if_old: bool


def may_be_happening(mention: Mention) -> bool:
    """A doubtful sign counts, and one that came and went today, and a relative's: they may be the patient."""
    if mention.status is Status.DENIED:
        return False
    return mention.time is Time.TODAY or (
        mention.time in (Time.UNDATED, Time.EARLIER) and mention.status is not Status.PAST
    )


class Discriminators:
    """A workspace adds rows, and cannot take any away."""

    def __init__(
        self, rulebook: Rulebook, known: Collection[str], with_implied: Callable[[Iterable[str]], set[str]]
    ) -> None:
        rows = rulebook.rows(URGENCY)
        self.rows, self._with_implied = list(map(_read, rows)), with_implied
        raise_faults(
            RuleFault(row.where, f"{name} is no finding, and no row of patient_words.csv or value_ranges.csv means it.")
            for row, read in zip(rows, self.rows, strict=True)
            for name in (*(name for part in read.when for name in part), *read.unless)
            if name not in known
        )

    def alarms(self, mentions: Iterable[Mention], facts: Mapping[str, str]) -> Iterator[Alarm]:
        """`facts` hold whatever their date: the patient's state, conditions and medicines, each with its words."""
        new, lasting, told = dict(facts), dict(facts), set(facts)
        for mention in mentions:
            if mention.kind == "emergency" and may_be_happening(mention):
                yield Alarm(mention.name, mention.name, True, mention.words)
            if mention.kind in ("state", "emergency") or mention.status is Status.DENIED:
                continue
            names = self._with_implied([mention.name])
            told |= names if mention.status is not Status.OTHER else set()
            for name in names:
                if may_be_happening(mention):
                    new.setdefault(name, mention.words)
                if may_be_happening(mention) or (mention.time is Time.LASTING and mention.status is not Status.PAST):
                    lasting.setdefault(name, mention.words)
        for row in self.rows:
            holding = lasting if row.even_if_old else new
            words = [next((holding[name] for name in part if name in holding), None) for part in row.when]
            if None not in words and told.isdisjoint(row.unless):
                yield Alarm(row.name, row.danger, row.stops, "、".join(dict.fromkeys(filter(None, words))))


def _read(row: RuleRow) -> Discriminator:
    return Discriminator(
        name=row["discriminator"],
        when=tuple(_choices(part) for part in row["when"].replace("＋", "+").split("+") if _choices(part)),
        unless=_choices(row["unless"]),
        danger=row["danger"],
        stops=row["action"] != "mention",
        even_if_old=row["even_if_old"] == "yes",
    )


def _choices(part: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, part.translate(str.maketrans("／、，,", "////")).split("/"))))
