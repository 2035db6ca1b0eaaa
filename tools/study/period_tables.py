"""The tables of the dynasties, and of the doses."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from fangji.plumbing.messages import Message
from fangji.tasks.audit.shares import FEWEST, Count
from fangji.tools.study.analysis import Study
from fangji.tools.study.cells import (
    COUNT,
    FREQUENCY,
    HERB,
    HUNDREDTHS,
    PERCENT,
    PROBABILITY,
    TENTHS,
    TOO_FEW,
    Cell,
    Number,
    StudyTable,
    Style,
    count_and_share,
    counted,
    estimated,
)
from fangji.tools.study.estimates import difference, median
from fangji.tools.study.glosses import Glossary
from fangji.tools.study.origins import split_by
from fangji.tools.study.periods import Dose, find_conventions
from fangji.tools.study.sample import Measured
from fangji.tools.study.selection_tables import SHARE
from fangji.tools.study.variation import Variation

_PERIOD, _FREEDOM = Message("Period"), Message("df")


def periods(study: Study, words: Glossary) -> StudyTable:
    rows: list[list[Cell]] = []
    for period in study.periods:
        sample = period.sample
        title, own = next(iter(split_by(sample.collection, sample.rows, "origin").items()))
        largest: list[Cell] = [words.book(title), counted(own)] if title else ["", ""]
        shares = count_and_share(len(sample), len(study.sample), sample.rows.copy)
        rows.append([words.term(period.dynasty), *shares, *largest])
    return StudyTable(
        Message("Prescriptions by period"),
        [_PERIOD, COUNT, SHARE, Message("Largest book"), Message("From that book")],
        rows if any(period.dynasty for period in study.periods) else [],
        Message(
            "A prescription has the date of its earliest witness: of the origin that it cites, or else of its book."
        ),
    )


def frequencies(study: Study, words: Glossary) -> StudyTable:
    shown = [period for period in study.periods if len(period.sample) >= FEWEST]
    dated = [period for period in shown if period.dynasty]
    rows: list[list[Cell]] = []
    for herb in study.sample.herbs[: study.options.top] if len(shown) > 1 else []:
        for period in shown:
            own, behind = period.sample.count(herb), partial(period.sample.with_all, [herb])
            cells: list[Cell] = [words.herb(herb), words.term(period.dynasty), counted(period.sample.rows)]
            cells += count_and_share(*own, behind)
            others = [other.sample.count(herb) for other in dated if other is not period]
            if period.dynasty and others:
                rest = Count(sum(other.hits for other in others), sum(other.total for other in others))
                cells.append(estimated(difference(own, rest), behind))
            else:
                cells.append("")
            rows.append(cells)
    return StudyTable(
        Message("Leading herbs by dynasty"),
        [HERB, _PERIOD, COUNT, Message("With the herb"), FREQUENCY, Message("Difference (points)")],
        rows,
        Message(
            "Periods with {count} prescriptions or more. The difference is from the other dynasties together, in "
            "percentage points.",
            count=FEWEST,
        ),
    )


def frequency_tests(study: Study, words: Glossary) -> StudyTable:
    rows: list[list[Cell]] = [
        [*_tested(found, words), Message("Monte Carlo") if found.outcome.simulated else "χ²"]
        for found in study.period_frequencies
    ]
    return StudyTable(
        Message("Frequencies across periods"),
        [HERB, COUNT, "χ²", _FREEDOM, Message("Cramér's V"), "P", "q", Message("P from")],
        rows,
        Message(
            "Pearson's χ² test among the dynasties with {fewest} prescriptions or more. V runs from 0 (no difference) "
            "to 1. q is P corrected for {count} herbs.",
            fewest=FEWEST,
            count=len(rows),
        ),
    )


def grams(study: Study, words: Glossary) -> StudyTable:
    labels, rows = _spreads(study, words, lambda dose: dose.grams, TENTHS)
    return StudyTable(
        Message("Doses in decoctions"),
        [*labels, Message("Decoctions"), Message("Median (g)"), Message("Q1 (g)"), Message("Q3 (g)")],
        rows,
        Message(
            "Pills and powders are made in batches, and give no dose. A dose has the date of the record that gives it, "
            "and a period is listed if it has {count} or more.",
            count=FEWEST,
        ),
    )


def weight_shares(study: Study, words: Glossary) -> StudyTable:
    labels, rows = _spreads(study, words, lambda dose: dose.share, PERCENT)
    return StudyTable(
        Message("Shares of the weight"),
        [*labels, COUNT, Message("Median (%)"), Message("Q1 (%)"), Message("Q3 (%)")],
        rows,
        Message(
            "Each herb's part of its prescription's weight, in every form whose weights are known. A period is listed "
            "if it has {count} or more.",
            count=FEWEST,
        ),
    )


def measures(study: Study) -> StudyTable:
    conventions = find_conventions(study.sample)
    rows: list[list[Cell]] = [[Message(name), counted(own)] for name, own in conventions.items()]
    return StudyTable(
        Message("Weights used"), [Message("Weights used"), COUNT], rows, Message("A prescription may use several.")
    )


def dose_tests(study: Study, words: Glossary) -> StudyTable:
    return StudyTable(
        Message("Doses across periods"),
        [HERB, Message("Decoctions"), "H", _FREEDOM, "η", "P", "q"],
        [_tested(found, words) for found in study.period_doses],
        Message(
            "The Kruskal–Wallis test among the dynasties with {fewest} doses or more. η runs from 0 (no difference) "
            "to 1. q is P corrected for {count} herbs.",
            fewest=FEWEST,
            count=len(study.period_doses),
        ),
    )


def effect_and_significance(found: Variation) -> Sequence[Cell]:
    behind = found.outcome.rows.copy
    effect = estimated(found.outcome.strength, behind, HUNDREDTHS)
    return effect, Number(found.outcome.p, behind, PROBABILITY), Number(found.q, behind, PROBABILITY)


def _tested(found: Variation, words: Glossary) -> list[Cell]:
    outcome = found.outcome
    return [
        words.herb(found.herb),
        counted(outcome.rows),
        Number(outcome.statistic, outcome.rows.copy, HUNDREDTHS),
        Number(outcome.freedom, outcome.rows.copy),
        *effect_and_significance(found),
    ]


def _spreads(
    study: Study, words: Glossary, measure: Callable[[Dose], Measured], style: Style
) -> tuple[list[str], list[list[Cell]]]:
    """The header of the labels, and the rows. A period has a row only where it has enough for a median."""
    shown = [dose for dose in study.doses if len(measure(dose).rows) >= (1 if dose.dynasty is None else FEWEST)]
    by_period = any(dose.dynasty is not None for dose in shown)
    rows: list[list[Cell]] = []
    for dose in shown:
        labels = [words.herb(dose.herb)]
        if by_period:
            labels.append(Message("all periods") if dose.dynasty is None else words.term(dose.dynasty))
        rows.append([*labels, *_spread(measure(dose), style)])
    return [HERB, _PERIOD] if by_period else [HERB], rows


def _spread(measured: Measured, style: Style) -> list[Cell]:
    """The count, the median and the quartiles."""
    if not (middle := median(measured.values)):
        return [counted(measured.rows), TOO_FEW, TOO_FEW, TOO_FEW]
    quartiles = (
        Number(value, measured.rows.copy, style) for value in np.percentile(measured.values, (25, 75)).tolist()
    )
    return [counted(measured.rows), estimated(middle, measured.rows.copy, style), *quartiles]
