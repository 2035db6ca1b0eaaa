"""A study as tables. The page and the workbook show the same ones, and each number knows its prescriptions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from fangji.plumbing.messages import Message
from fangji.tools.select.collection import Mask, Rows
from fangji.tools.study.analysis import Study
from fangji.tools.study.combinations import NamedFormulas
from fangji.tools.study.frequencies import count_property
from fangji.tools.study.glosses import glossed
from fangji.tools.study.periods import Spread

PROPERTY_TITLES = {
    "nature": Message("Natures"),
    "flavours": Message("Flavours"),
    "meridians": Message("Meridians"),
    "action": Message("Classes of action"),
}
_HERB, _COUNT, _SHARE = Message("Herb"), Message("Prescription count"), Message("Frequency")

Behind = Callable[[], Rows]


@dataclass(frozen=True, slots=True)
class Number:
    value: float
    behind: Behind  # the rows that it counts, or is computed from
    style: str = ","

    def __str__(self) -> str:
        return format(self.value, self.style)


Cell = str | Number


@dataclass(frozen=True)
class StudyTable:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""


def tabulate(study: Study, language: str) -> dict[str, StudyTable]:
    """Only those that have rows."""
    tables = {"steps": _steps(study), "synonyms": _synonyms(study)}
    if len(study.sample):
        formulas = NamedFormulas(study.names)
        tables |= {
            "herbs": _herbs(study, language),
            "contrasts": _contrasts(study),
            **{column: _property(study, column, language) for column in PROPERTY_TITLES},
            "rules": _rules(study),
            "clusters": _clusters(study, formulas),
            "cores": _cores(study, formulas),
            "dynasties": _dynasties(study, language),
            "doses": _doses(study, language),
        }
    return {key: table for key, table in tables.items() if table.rows}


def _counted(rows: Rows) -> Number:
    return Number(len(rows), lambda: rows)


def _steps(study: Study) -> StudyTable:
    rows: list[list[Cell]] = [[s.label, _counted(s.included), _counted(s.excluded)] for s in study.selected.steps]
    return StudyTable(Message("Selection steps"), [Message("Step"), Message("Included"), Message("Excluded")], rows)


def _synonyms(study: Study) -> StudyTable:
    return StudyTable(
        Message("Synonyms"),
        [Message("Symptom"), Message("Wording found"), Message("Record count"), Message("Counted")],
        [
            [found.symptom, found.words, _counted(found.rows), "✓" if found.counted else "✗"]
            for found in study.selected.wordings
        ],
        Message("A record may have several. A denied finding never counts."),
    )


def _herbs(study: Study, language: str) -> StudyTable:
    sample, rows = study.sample, []
    for herb, count in sample.counts.items():
        behind, known = partial(sample.with_all, [herb]), study.properties.get(herb, {})
        cells: list[Cell] = [herb, Number(count, behind), Number(count / len(sample), behind, ".1%")]
        cells += ("、".join(known.get(column, ())) for column in PROPERTY_TITLES)
        names = study.names.herbs.get(herb)
        rows.append([*cells, (names.latin or names.pinyin) if names else ""] if language == "en" else cells)
    header = [_HERB, _COUNT, _SHARE, *PROPERTY_TITLES.values(), *["Latin or pinyin"] * (language == "en")]
    return StudyTable(Message("Herb frequencies"), header, rows)


def _contrasts(study: Study) -> StudyTable:
    sample, collection = study.sample, study.sample.collection

    def in_rest(herb: str) -> Rows:
        held: Mask = collection.matrix[:, [collection.herbs.index(herb)]].toarray()[study.rest, 0]
        return study.rest[held]

    rows: list[list[Cell]] = []
    for found in study.contrasts:
        here, there, count = (
            partial(sample.with_all, [found.herb]),
            partial(in_rest, found.herb),
            sample.counts[found.herb],
        )
        rows.append(
            [
                found.herb,
                Number(count, here),
                Number(count / len(sample), here, ".1%"),
                Number(found.elsewhere / len(study.rest), there, ".1%"),
                Number(found.ratio, here, ".1f") if found.ratio else "",
                Number(found.q, here, ".2g"),
            ]
        )
    return StudyTable(
        Message("Distinctive herbs"),
        [_HERB, _COUNT, _SHARE, Message("In the rest"), Message("Ratio"), "q"],
        rows,
        Message(
            "Commoner here than in the other {count} prescriptions; the surest first.", count=f"{len(study.rest):,}"
        ),
    )


def _property(study: Study, column: str, language: str) -> StudyTable:
    rows: list[list[Cell]] = []
    for found in count_property(study.sample, study.properties, column):
        behind = partial(study.sample.with_some, found.herbs)
        rows.append(
            [glossed(found.value, language), Number(found.mentions, behind), Number(found.share, behind, ".1%")]
        )
    return StudyTable(PROPERTY_TITLES[column], ["", Message("Herb mentions"), Message("Of all mentions")], rows)


def _rules(study: Study) -> StudyTable:
    rows: list[list[Cell]] = []
    for rule in study.associations.rules:
        behind = partial(study.sample.with_all, (*rule.given, rule.then))
        measures = (rule.count, ","), (rule.support, ".1%"), (rule.confidence, ".1%"), (rule.lift, ".2f")
        rows.append(["、".join(rule.given), rule.then, *(Number(value, behind, style) for value, style in measures)])
    return StudyTable(
        Message("Association rules"),
        [Message("If"), Message("Then"), _COUNT, Message("Support"), Message("Confidence"), Message("Lift")],
        rows,
    )


def _likenesses(formulas: NamedFormulas, herbs: Sequence[str]) -> str:
    return "、".join(f"{found.formula} ({found.shared}/{found.size})" for found in formulas.like(herbs))


def _clusters(study: Study, formulas: NamedFormulas) -> StudyTable:
    return StudyTable(
        Message("Clusters"),
        ["", Message("Members"), Message("With most of them"), Message("Resembles")],
        [
            [
                f"C{n}",
                "、".join(herbs),
                _counted(study.sample.with_some(herbs, len(herbs) // 2 + 1)),
                _likenesses(formulas, herbs),
            ]
            for n, herbs in enumerate(study.clustering.clusters if study.clustering else [], 1)
        ],
        Message("After a formula's name: how many of its herbs are here, out of how many."),
    )


def _cores(study: Study, formulas: NamedFormulas) -> StudyTable:
    rows: list[list[Cell]] = []
    for core in study.cores:
        behind = partial(study.sample.with_all, core.herbs)
        measures = (core.count, ","), (core.count / len(study.sample), ".1%"), (core.lift, ",.1f")
        numbers = (Number(value, behind, style) for value, style in measures)
        rows.append(["、".join(core.herbs), *numbers, _likenesses(formulas, core.herbs)])
    header = [Message("Members"), _COUNT, Message("Support"), Message("Lift"), Message("Resembles")]
    return StudyTable(Message("Core combinations"), header, rows)


def _dynasties(study: Study, language: str) -> StudyTable:
    periods = study.periods if len(study.periods) > 1 else []
    rows: list[list[Cell]] = [[_COUNT, *(_counted(period.rows) for period in periods)]]
    for herb in study.sample.herbs[: study.options.top]:
        held = study.sample.with_all([herb])
        parts = [(np.intersect1d(held, period.rows), len(period.rows)) for period in periods]
        rows.append([herb, *(Number(len(part) / total, part.copy, ".0%") for part, total in parts)])
    return StudyTable(
        Message("Leading herbs by dynasty"),
        ["", *(glossed(period.dynasty, language) for period in periods)],
        rows if periods else [],
        Message("A prescription has the date of its origin, or else of the earliest book that quotes it."),
    )


def _doses(study: Study, language: str) -> StudyTable:
    def cells(spread: Spread | None, style: str) -> Iterator[Cell]:
        if not spread:
            yield from [""] * 4
            return
        yield _counted(spread.rows)
        yield from (Number(value, spread.rows.copy, style) for value in (spread.median, spread.low, spread.high))

    grams = Message("Decoctions"), Message("Median grams"), "Q1", "Q3"
    shares = Message("Weighed"), Message("Median share"), "Q1", "Q3"
    return StudyTable(
        Message("Doses and shares"),
        [_HERB, Message("Period"), *grams, *shares],
        [
            [
                dose.herb,
                Message("all periods") if dose.dynasty is None else glossed(dose.dynasty, language),
                *cells(dose.grams, ".1f"),
                *cells(dose.share, ".1%"),
            ]
            for dose in study.doses
        ],
        Message(
            "Grams are from decoctions alone, by the weights of their period. A share is of the prescription's weight."
        ),
    )
