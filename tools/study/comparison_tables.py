"""The tables that compare two groups: the selection with the rest, or with a second selection."""

from functools import partial

from fangji.plumbing.messages import Message
from fangji.tools.study.analysis import Study
from fangji.tools.study.cells import (
    COUNT,
    FREQUENCY,
    HERB,
    HUNDREDTHS,
    PROBABILITY,
    TENTHS,
    Cell,
    Number,
    StudyTable,
    count_and_share,
    counted,
    estimated,
)
from fangji.tools.study.comparison import RAREST_TESTED, Comparison
from fangji.tools.study.estimates import difference, median, ratio
from fangji.tools.study.frequencies import FALSE_DISCOVERIES, Contrast
from fangji.tools.study.glosses import Glossary
from fangji.tools.study.period_tables import effect_and_significance
from fangji.tools.study.sample import Sample

_EFFECTS = Message("Difference (points)"), Message("Ratio"), "P", "q"


def distinctive(study: Study, words: Glossary) -> StudyTable:
    return StudyTable(
        Message("Distinctive herbs"),
        [HERB, COUNT, FREQUENCY, Message("In the rest"), Message("In the rest (%)"), *_EFFECTS],
        [_contrasted(found, study.sample, study.rest, words) for found in study.contrasts],
        Message(
            "Commoner in these {count} prescriptions than in the other {others}, by Fisher's one-sided test at "
            "q ≤ {q}; the surest first. An herb that one side lacks has no ratio.",
            count=f"{len(study.sample):,}",
            others=f"{len(study.rest):,}",
            q=FALSE_DISCOVERIES,
        ),
    )


def groups(study: Study, comparison: Comparison, words: Glossary) -> StudyTable:
    sides = (
        ("A", study.selection, study.selected, comparison.first),
        ("B", comparison.against, comparison.selected, comparison.second),
    )
    return StudyTable(
        Message("The two groups"),
        [Message("Group"), Message("Conditions"), COUNT, Message("In both"), Message("Compared")],
        [
            [
                name,
                words.conditions(selection) or Message("All records"),
                counted(selected.rows),
                counted(comparison.shared),
                counted(sample.rows),
            ]
            for name, selection, selected, sample in sides
        ],
        comparison.overlap_in_words,
    )


def frequencies(comparison: Comparison, words: Glossary) -> StudyTable:
    first, second = comparison.first, comparison.second
    return StudyTable(
        Message("Frequencies compared"),
        [HERB, Message("In A"), Message("In A (%)"), Message("In B"), Message("In B (%)"), *_EFFECTS],
        [_contrasted(found, first, second, words) for found in comparison.contrasts],
        Message(
            "A has {first} prescriptions, and B {second}. The difference is A − B, in percentage points, and the ratio "
            "A ÷ B; an herb that one side lacks has none. P is from Fisher's two-sided test, and q is P corrected for "
            "the {count} herbs that {rarest} prescriptions or more hold.",
            first=f"{len(first):,}",
            second=f"{len(second):,}",
            count=f"{len(comparison.contrasts):,}",
            rarest=RAREST_TESTED,
        ),
    )


def doses(comparison: Comparison, words: Glossary) -> StudyTable:
    rows: list[list[Cell]] = []
    for found in comparison.doses:
        cells: list[Cell] = [words.herb(found.herb)]
        for grams in comparison.grams[found.herb]:
            cells += counted(grams.rows), estimated(median(grams.values), grams.rows.copy, TENTHS)
        rows.append([*cells, *effect_and_significance(found)])
    sides = (
        Message("Decoctions in A"),
        Message("Median in A (g)"),
        Message("Decoctions in B"),
        Message("Median in B (g)"),
    )
    return StudyTable(
        Message("Doses compared"),
        [HERB, *sides, "η", "P", "q"],
        rows,
        Message(
            "Doses in decoctions, by the rank-sum test. η runs from 0 (no difference) to 1. q is P corrected for "
            "{count} herbs.",
            count=len(rows),
        ),
    )


def _contrasted(found: Contrast, first: Sample, second: Sample, words: Glossary) -> list[Cell]:
    here, there = first.count(found.herb), second.count(found.herb)
    in_first, in_second = partial(first.with_all, [found.herb]), partial(second.with_all, [found.herb])
    times = ratio(here, there)
    return [
        words.herb(found.herb),
        *count_and_share(*here, in_first),
        *count_and_share(*there, in_second),
        estimated(difference(here, there), in_first),
        estimated(times, in_first, HUNDREDTHS) if times else "",
        Number(found.p, in_first, PROBABILITY),
        Number(found.q, in_first, PROBABILITY),
    ]
