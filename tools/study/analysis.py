"""A whole study: the selection, and every analysis of it."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from fangji.normalization_rules.compositions.loading import load_rules
from fangji.normalization_rules.compositions.rules import Rules
from fangji.normalization_rules.records.properties import Properties, load_properties
from fangji.normalization_rules.rulebook import Rulebook
from fangji.plumbing.messages import Message
from fangji.tasks.audit.shares import FEWEST
from fangji.tools.select.collection import Collection
from fangji.tools.select.matching import Selected, select
from fangji.tools.select.selection import Selection
from fangji.tools.study.associations import Associations, find_associations
from fangji.tools.study.combinations import Clustering, Core, cluster_herbs, find_cores
from fangji.tools.study.comparison import Comparison, compare, with_synonyms_of
from fangji.tools.study.frequencies import Contrast, find_contrasts, named_herbs, rest_of
from fangji.tools.study.options import StudyOptions
from fangji.tools.study.origins import Book, find_books, find_rejects
from fangji.tools.study.periods import Dose, Period, dated, find_doses, find_periods, weigh
from fangji.tools.study.provenance import Provenance
from fangji.tools.study.sample import Sample
from fangji.tools.study.summary import comparison_json, steps_json, variations_json
from fangji.tools.study.variation import Variation, vary_in_dose, vary_in_frequency

TINY = 30  # prescriptions
NAMES_SHOWN = 10


@dataclass(frozen=True, eq=False)
class Study:
    selection: Selection
    options: StudyOptions
    provenance: Provenance
    names: Rules
    properties: dict[str, Properties]
    selected: Selected
    sample: Sample
    rest: Sample
    contrasts: list[Contrast]
    comparison: Comparison | None
    associations: Associations
    clustering: Clustering | None
    cores: list[Core]
    books: list[Book]
    periods: list[Period]
    period_frequencies: list[Variation]
    doses: list[Dose]
    period_doses: list[Variation]

    @cached_property
    def unresolved(self) -> Counter[str]:
        """The names in the selected prescriptions that no rule resolves."""
        mentions = self.sample.collection.mentions.select(["row", "name", "herb"]).filter(pc.field("herb").is_null())
        return Counter(mentions["name"].filter(np.isin(mentions["row"], self.sample.rows)).to_pylist())

    @cached_property
    def notices(self) -> list[str]:
        others = self.comparison.notices if self.comparison else []
        return list(dict.fromkeys([*_notices(self), *self.selected.notices, *others]))

    def to_json(self) -> dict[str, object]:
        total, collection = len(self.sample), self.sample.collection
        return {
            "version": collection.version and collection.version.id,
            "prescriptions": total,
            "notices": self.notices,
            "steps": steps_json(self.selected),
            "rejects": {reason: len(rows) for reason, rows in find_rejects(collection).items()},
            "synonyms": [
                {"symptom": found.symptom, "words": found.words, "count": len(found.rows), "counted": found.counted}
                for found in self.selected.wordings
            ],
            "thresholds": self.options.model_dump(exclude={"against"}) | {"support": self.associations.support},
            "herbs": [{"herb": herb, "count": count} for herb, count in self.sample.counts.items()],
            "rules": [
                {"if": list(rule.given)} | {name: value for name, value in vars(rule).items() if name != "given"}
                for rule in self.associations.rules
            ],
            "clusters": self.clustering.clusters if self.clustering else [],
            "cores": [{"herbs": list(core.herbs), "count": core.count, "lift": core.lift} for core in self.cores],
            "books": [{"book": book.title, "count": len(book.rows)} for book in self.books],
            "periods": {
                "counts": {period.dynasty: len(period.sample) for period in self.periods},
                "herbs": variations_json(self.period_frequencies),
                "doses": variations_json(self.period_doses),
            },
            "comparison": self.comparison and comparison_json(self.comparison),
        }


def analyse(
    collection: Collection,
    selection: Selection,
    options: StudyOptions,
    rulebook: Rulebook,
    provenance: Provenance | None = None,
) -> Study:
    """Without a version's `provenance`, none of its sources is taken to be public."""
    selected, comparison = select(collection, selection, rulebook), None
    names = load_rules(rulebook)
    untested = named_herbs(selection, names)
    if options.against is not None:
        against = with_synonyms_of(selection, options.against, rulebook)
        second = select(collection, against, rulebook)
        comparison = compare(selected, against, second, options.top, untested | named_herbs(against, names))
    sample = Sample(collection, selected.rows)
    rest, associations, leading = rest_of(sample), find_associations(sample, options), sample.herbs[: options.top]
    periods = find_periods(sample, collection.family_dynasty)
    # A later witness may give an old prescription other doses, and those are of its own time.
    weights, as_written = weigh(sample, leading), find_periods(sample, collection.rows["dynasty"])
    grams = {herb: [own.grams.within(period) for period in dated(as_written)] for herb, own in weights.items()}
    return Study(
        selection=selection,
        options=options,
        provenance=provenance or Provenance(),
        names=names,
        properties=load_properties(rulebook),
        selected=selected,
        sample=sample,
        rest=rest,
        contrasts=find_contrasts(sample, rest, untested),
        comparison=comparison,
        associations=associations,
        clustering=cluster_herbs(sample, options.top, options.clusters),
        cores=find_cores(sample, associations),
        books=list(find_books(sample)),
        periods=periods,
        period_frequencies=vary_in_frequency(dated(periods), leading),
        doses=find_doses(weights, as_written),
        period_doses=vary_in_dose(grams),
    )


def _notices(study: Study) -> list[str]:
    total, version = len(study.sample), study.sample.collection.version
    notices: list[str] = [*study.sample.collection.account]
    if not total:
        notices.append(Message("No prescription matches this selection. The steps show which condition left none."))
    elif total < FEWEST:
        notices.append(
            Message(
                "The selection is tiny ({count}): with fewer than {fewest} prescriptions, only counts are given.",
                count=total,
                fewest=FEWEST,
            )
        )
    elif total < TINY:
        notices.append(
            Message(
                "The selection is tiny ({count}): too few prescriptions for its patterns to be trusted.", count=total
            )
        )
    if total >= FEWEST and not study.selection.book and len(study.books) > 1 and 2 * len(study.books[0].rows) > total:
        notices.append(
            Message(
                "{count} of the {total} prescriptions come from {book}, so the patterns may be that book's own.",
                count=f"{len(study.books[0].rows):,}",
                total=f"{total:,}",
                book=study.books[0].title,
            )
        )
    if study.associations.too_alike:
        notices.append(Message("These prescriptions are nearly all the same, so no rules were mined."))
    if version and version.manifest.starter:
        notices.append(Message("The starter data is model-written: it shows the method, and is no evidence."))
    if study.unresolved:
        notices.append(
            Message(
                "Names that no rule resolves are not counted ({count} of all mentions): {names}.",
                count=study.unresolved.total(),
                names="、".join(name for name, _ in study.unresolved.most_common(NAMES_SHOWN)),
            )
        )
    return notices
