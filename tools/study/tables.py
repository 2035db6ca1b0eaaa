"""All of a study's tables, and those of its herbs, their properties and their combinations."""

from collections.abc import Sequence
from functools import partial

from fangji.plumbing.messages import Message
from fangji.tasks.audit.shares import FEWEST
from fangji.tools.study import comparison_tables, period_tables, selection_tables
from fangji.tools.study.analysis import Study
from fangji.tools.study.cells import (
    COUNT,
    FREQUENCY,
    HERB,
    LIFT,
    TOO_FEW,
    Behind,
    Cell,
    Number,
    StudyTable,
    count_and_share,
    counted,
    estimated,
)
from fangji.tools.study.combinations import NamedFormulas
from fangji.tools.study.estimates import share
from fangji.tools.study.frequencies import count_property
from fangji.tools.study.glosses import Glossary

PROPERTY_TITLES = {
    "nature": Message("Natures"),
    "flavours": Message("Flavours"),
    "meridians": Message("Meridians"),
    "action": Message("Classes of action"),
}
_SUPPORT, _LIFT, _MEMBERS = Message("Support (%)"), Message("Lift"), Message("Members")


def tabulate(study: Study, language: str) -> dict[str, StudyTable]:
    """Only those that have rows."""
    words = Glossary(study.names, language)
    tables = {
        "steps": selection_tables.steps(study.selected, Message("Selection steps")),
        "rejects": selection_tables.rejects(study),
        "synonyms": selection_tables.synonyms(study),
    }
    if len(study.sample):
        formulas = NamedFormulas(study.names)
        tables |= {
            "books": selection_tables.books(study, words),
            "sources": selection_tables.sources(study),
            "herbs": _herbs(study, words),
            "contrasts": comparison_tables.distinctive(study, words),
            **{column: _property(study, column, words) for column in PROPERTY_TITLES},
            "cores": _cores(study, formulas, words),
            "clusters": _clusters(study, formulas, words),
            "rules": _rules(study, words),
            "periods": period_tables.periods(study, words),
            "periodtests": period_tables.frequency_tests(study, words),
            "dynasties": period_tables.frequencies(study, words),
            "doses": period_tables.grams(study, words),
            "dosetests": period_tables.dose_tests(study, words),
            "weights": period_tables.weight_shares(study, words),
            "measures": period_tables.measures(study),
        }
    if comparison := study.comparison:
        tables |= {
            "groups": comparison_tables.groups(study, comparison, words),
            "against": selection_tables.steps(comparison.selected, Message("Selection steps of B")),
            "comparison": comparison_tables.frequencies(comparison, words),
            "compareddoses": comparison_tables.doses(comparison, words),
        }
    return {key: table for key, table in tables.items() if table.rows}


def _herbs(study: Study, words: Glossary) -> StudyTable:
    sample, rows = study.sample, []
    in_english = words.language == "en"
    for herb, count in sample.counts.items():
        known = study.properties.get(herb, {})
        cells: list[Cell] = [words.herb(herb), *count_and_share(count, len(sample), partial(sample.with_all, [herb]))]
        cells += (words.listed(map(words.term, known.get(column, ()))) for column in PROPERTY_TITLES)
        if in_english:
            cells.append(names.latin if (names := study.names.herbs.get(herb)) else "")
        rows.append(cells)
    header = [HERB, COUNT, FREQUENCY, *PROPERTY_TITLES.values(), *(["Latin name"] if in_english else [])]
    note = Message("How many of the {count} prescriptions hold each herb.", count=f"{len(sample):,}")
    return StudyTable(Message("Herb frequencies"), header, rows, note)


def _property(study: Study, column: str, words: Glossary) -> StudyTable:
    rows: list[list[Cell]] = []
    for found in count_property(study.sample, study.properties, column):
        remark = Message(
            "These {count} prescriptions hold {mentions} mentions: a prescription gives one for each such herb.",
            count=f"{len(found.rows):,}",
            mentions=f"{found.mentions:,}",
        )
        mentions = Number(found.mentions, found.rows.copy, remark=remark)
        part = estimated(found.share, found.rows.copy, remark=remark)
        rows.append([words.term(found.value), mentions, part, counted(found.rows)])
    total = f"{sum(study.sample.counts.values()):,}"
    if column in ("flavours", "meridians"):
        note = Message("Of {count} herb mentions. An herb may have several, so the shares pass 100%.", count=total)
    else:
        note = Message("Of {count} herb mentions: one for each herb of each prescription.", count=total)
    header = [PROPERTY_TITLES[column], Message("Herb mentions"), Message("Of all mentions (%)"), COUNT]
    return StudyTable(PROPERTY_TITLES[column], header, rows, note)


def _rules(study: Study, words: Glossary) -> StudyTable:
    rows: list[list[Cell]] = []
    for rule in study.associations.rules:
        behind, given = (
            partial(study.sample.with_all, (*rule.given, rule.then)),
            study.associations.itemsets[rule.given],
        )
        rows.append(
            [
                words.herbs(rule.given),
                words.herb(rule.then),
                *count_and_share(rule.count, len(study.sample), behind),
                Number(given, partial(study.sample.with_all, rule.given)),
                estimated(share(rule.count, given), behind),
                _lift(rule.lift, given, behind),
            ]
        )
    return StudyTable(
        Message("Association rules"),
        [Message("If"), Message("Then"), COUNT, _SUPPORT, Message("With the “if”"), Message("Confidence (%)"), _LIFT],
        rows,
        Message(
            "Support is of all {count} prescriptions, and confidence of those with the “if”. Lift is how many times "
            "more often the herbs meet than by chance.",
            count=f"{len(study.sample):,}",
        ),
    )


def _lift(lift: float, resting_on: int, behind: Behind) -> Cell:
    return Number(lift, behind, LIFT) if resting_on >= FEWEST else TOO_FEW


def _likenesses(formulas: NamedFormulas, herbs: Sequence[str], words: Glossary) -> str:
    return words.listed(f"{found.formula} ({found.shared}/{found.size})" for found in formulas.like(herbs))


def _clusters(study: Study, formulas: NamedFormulas, words: Glossary) -> StudyTable:
    return StudyTable(
        Message("Clusters"),
        [Message("Cluster"), _MEMBERS, Message("With most of them"), Message("Resembles")],
        [
            [
                f"C{n}",
                words.herbs(herbs),
                counted(study.sample.with_some(herbs, len(herbs) // 2 + 1)),
                _likenesses(formulas, herbs, words),
            ]
            for n, herbs in enumerate(study.clustering.clusters if study.clustering else [], 1)
        ],
        Message("After a formula's name: how many of its herbs are here, out of how many."),
    )


def _cores(study: Study, formulas: NamedFormulas, words: Glossary) -> StudyTable:
    rows: list[list[Cell]] = []
    for core in study.cores:
        behind = partial(study.sample.with_all, core.herbs)
        numbers = *count_and_share(core.count, len(study.sample), behind), _lift(core.lift, core.count, behind)
        rows.append([words.herbs(core.herbs), *numbers, _likenesses(formulas, core.herbs, words)])
    return StudyTable(
        Message("Core combinations"),
        [_MEMBERS, COUNT, _SUPPORT, _LIFT, Message("Resembles")],
        rows,
        Message("After a formula's name: how many of its herbs are here, out of how many."),
    )
