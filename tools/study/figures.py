"""Which figures a study has, and their captions. One that would have nothing, or too little, to show is left out."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from fangji.normalization_rules.records.properties import FLAVOURS, MERIDIANS, NATURES
from fangji.plumbing.messages import Message, translate
from fangji.tasks.audit.shares import FEWEST, Count
from fangji.tools.select.matching import Selected
from fangji.tools.select.selection import Selection
from fangji.tools.study import charts, networks
from fangji.tools.study.analysis import Study
from fangji.tools.study.cells import FREQUENCY
from fangji.tools.study.charts import Bar
from fangji.tools.study.comparison import Comparison
from fangji.tools.study.drawing import render
from fangji.tools.study.estimates import difference, median, share
from fangji.tools.study.frequencies import FALSE_DISCOVERIES, count_property
from fangji.tools.study.glosses import Glossary
from fangji.tools.study.sample import Sample
from fangji.tools.study.tables import PROPERTY_TITLES

BARS = 20
_SPOKES = {"nature": NATURES, "flavours": FLAVOURS, "meridians": MERIDIANS}

Plan = tuple[str, str, Callable[[], Figure]]  # a figure's name, its caption, and how to draw it


@dataclass(frozen=True)
class StudyFigure:
    caption: str
    svg: str
    png: bytes  # empty unless it was asked for


def draw_figures(study: Study, language: str, png: bool = False) -> dict[str, StudyFigure]:
    return {
        name: StudyFigure(caption, *render(name, draw, png))
        for name, caption, draw in _Planner(study, language).plans()
    }


class _Planner:
    def __init__(self, study: Study, language: str) -> None:
        self._study, self._sample = study, study.sample
        self._say, self._words = partial(translate, language), Glossary(study.names, language)
        self._total = f"{len(study.sample):,}"

    def plans(self) -> Iterator[Plan]:
        if self._study.comparison:
            yield from self._comparison(self._study.comparison)
        if len(self._sample) < FEWEST or not self._sample.herbs:
            return
        yield from self._books()
        yield from self._herbs()
        yield from self._contrasts()
        for column in PROPERTY_TITLES:
            yield from self._property(column)
        yield from self._combinations()
        yield from self._dynasties()
        yield from self._doses()

    def _bars(self, labels: list[str], series: dict[str, list[Bar]], measure: str) -> Callable[[], Figure]:
        said = {self._say(name): bars for name, bars in series.items()}
        return partial(charts.bars, labels, said, self._say(measure), self._say(Message("95% CI")))

    def _books(self) -> Iterator[Plan]:
        books = [book for book in self._study.books if book.title][:BARS]
        if len(books) > 1:
            bars = [_bar(Count(len(book.rows), len(self._sample))) for book in books]
            measure = Message("Share of {count} prescriptions (%)", count=self._total)
            caption = Message("The books with the most prescriptions. n counts prescriptions.")
            yield "books", caption, self._bars([self._words.book(book.title) for book in books], {"": bars}, measure)

    def _herbs(self) -> Iterator[Plan]:
        herbs = self._sample.herbs[:BARS]
        bars = [_bar(self._sample.count(herb)) for herb in herbs]
        measure = Message("Frequency in {count} prescriptions (%)", count=self._total)
        caption = Message("The commonest herbs. n counts prescriptions.")
        yield "herbs", caption, self._bars([*map(self._words.herb, herbs)], {"": bars}, measure)

    def _contrasts(self) -> Iterator[Plan]:
        herbs, rest = [found.herb for found in self._study.contrasts[:BARS]], self._study.rest
        if herbs:
            groups = {
                Message("Selected (n = {count})", count=self._total): self._sample,
                Message("The rest (n = {count})", count=f"{len(rest):,}"): rest,
            }
            series: dict[str, list[Bar]] = {
                name: [_bar(group.count(herb)) for herb in herbs] for name, group in groups.items()
            }
            caption = Message("The herbs that most surely set the selection apart. n counts prescriptions.")
            yield "contrasts", caption, self._bars([*map(self._words.herb, herbs)], series, FREQUENCY)

    def _comparison(self, comparison: Comparison) -> Iterator[Plan]:
        first, second = comparison.first, comparison.second
        differences = {
            tested: found
            for tested in comparison.contrasts[:BARS]
            if (found := difference(first.count(tested.herb), second.count(tested.herb)))
        }
        shown = sorted(differences, key=lambda tested: -differences[tested].value)
        if not shown:
            return
        groups = (
            self._group("A", self._study.selection, first, self._study.selected),
            self._group("B", comparison.against, second, comparison.selected),
        )
        words = charts.ForestWords(
            measure=self._say(Message("Difference in frequency, A − B (percentage points), with 95% CI")),
            counts=self._say(Message("In A / in B")),
            sure=f"q ≤ {FALSE_DISCOVERIES}",
            unsure=f"q > {FALSE_DISCOVERIES}",
            groups=[*map(self._say, groups)],
        )
        caption = Message(
            "The herbs with the smallest P between A and B. {overlap}", overlap=comparison.overlap_in_words
        )
        draw = partial(
            charts.forest,
            [self._words.herb(tested.herb) for tested in shown],
            [differences[tested] for tested in shown],
            [tested.q <= FALSE_DISCOVERIES for tested in shown],
            [f"{first.count(tested.herb).hits:,} / {second.count(tested.herb).hits:,}" for tested in shown],
            words,
        )
        yield "comparison", caption, draw

    def _group(self, name: str, selection: Selection, compared: Sample, selected: Selected) -> Message:
        conditions = self._words.conditions(selection) or Message("All records")
        if shared := len(selected.rows) - len(compared):
            conditions = Message(
                "{conditions}, less {count} that meet both", conditions=conditions, count=f"{shared:,}"
            )
        return Message(
            "{name} (n = {count}): {conditions}", name=name, conditions=conditions, count=f"{len(compared):,}"
        )

    def _property(self, column: str) -> Iterator[Plan]:
        counts = count_property(self._sample, self._study.properties, column)
        known = {one.value: Bar(one.mentions, one.share) for one in counts if one.value and one.share}
        if not known:
            return
        total = f"{sum(self._sample.counts.values()):,}"
        caption = Message("{title} of the herbs. A number is a count of mentions.", title=PROPERTY_TITLES[column])
        if column in _SPOKES:
            spokes = {self._words.term(spoke, "\n"): known.get(spoke) for spoke in _SPOKES[column]}
            measure = Message("Share of {count} herb mentions. Black lines: 95% CI. In brackets: mentions", count=total)
            size = 8 if self._words.language == "en" else 10
            yield column, caption, partial(charts.radar, spokes, self._say(measure), size)
        else:
            measure = Message("Share of {count} herb mentions (%)", count=total)
            labels = [*map(self._words.term, known)]
            yield column, caption, self._bars(labels, {"": [*known.values()]}, measure)

    def _combinations(self) -> Iterator[Plan]:
        if graph := networks.pair_graph(self._study):
            caption = Message(
                "Each leading herb with its {count} closest partners, among the frequent pairs that exceed chance "
                "(n = {total}).",
                count=networks.EDGES_AN_HERB,
                total=self._total,
            )
            yield "network", caption, partial(networks.network, self._study, graph, self._words)
        if self._study.clustering:
            caption = Message("The leading herbs, clustered by their prescriptions (n = {total}).", total=self._total)
            yield "dendrogram", caption, partial(networks.dendrogram, self._study, self._words)

    def _dynasties(self) -> Iterator[Plan]:
        periods = [period for period in self._study.periods if period.dynasty and len(period.sample) >= FEWEST]
        if len(periods) < 2:
            return
        herbs = self._sample.herbs[: min(BARS, self._study.options.top)]
        varying = {found.herb for found in self._study.period_frequencies if found.q <= FALSE_DISCOVERIES}
        draw = partial(
            charts.heat_map,
            [("* " if herb in varying else "") + self._words.herb(herb) for herb in herbs],
            [f"{self._words.term(period.dynasty)}\n({len(period.sample):,})" for period in periods],
            [[_bar(period.sample.count(herb)) for period in periods] for herb in herbs],
            self._say(FREQUENCY),
            self._say(
                Message(
                    "Frequency (%), with prescriptions in brackets. * Differs by period, q ≤ {q}", q=FALSE_DISCOVERIES
                )
            ),
        )
        caption = Message(
            "The leading herbs in dynasties with {count} prescriptions or more. The table by dynasty has the "
            "intervals.",
            count=FEWEST,
        )
        yield "dynasties", caption, draw

    def _doses(self) -> Iterator[Plan]:
        overall = (dose for dose in self._study.doses if dose.dynasty is None)
        dosed = [(dose, middle) for dose in overall if (middle := median(dose.grams.values))][:BARS]
        if dosed:
            words = Message("Dose in a decoction (g)"), Message("Median"), Message("95% CI"), Message("Quartiles")
            draw = partial(
                charts.medians,
                [f"{self._words.herb(dose.herb)} (n = {len(dose.grams.rows):,})" for dose, _ in dosed],
                [middle for _, middle in dosed],
                [np.percentile(dose.grams.values, (25, 75)).tolist() for dose, _ in dosed],
                [*map(self._say, words)],
            )
            caption = Message(
                "Doses of the leading herbs, from {count} decoctions or more each. Where many doses are the same, an "
                "interval may be a single point.",
                count=FEWEST,
            )
            yield "doses", caption, draw


def _bar(count: Count) -> Bar:
    found = share(*count)
    assert found, "a group with too few prescriptions is never drawn"
    return Bar(count.hits, found)
