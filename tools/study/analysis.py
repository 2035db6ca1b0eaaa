"""A whole study: the selection, and every analysis of it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from fangji.normalization_rules.compositions.loading import load_rules
from fangji.normalization_rules.compositions.rules import Rules
from fangji.normalization_rules.records.properties import Properties, load_properties
from fangji.normalization_rules.rulebook import Rulebook
from fangji.plumbing.messages import Message
from fangji.tools.select.collection import Collection, Rows
from fangji.tools.select.matching import Selected, select
from fangji.tools.select.selection import Selection
from fangji.tools.study.associations import Associations, find_associations
from fangji.tools.study.combinations import Clustering, Core, cluster_herbs, find_cores
from fangji.tools.study.frequencies import Contrast, find_contrasts, rest_of
from fangji.tools.study.options import StudyOptions
from fangji.tools.study.periods import Dose, Period, find_doses, find_periods
from fangji.tools.study.sample import Sample

TINY = 30  # prescriptions
NAMES_SHOWN = 10


@dataclass(frozen=True, eq=False)
class Study:
    selection: Selection
    options: StudyOptions
    names: Rules
    properties: dict[str, Properties]
    selected: Selected
    sample: Sample
    rest: Rows
    contrasts: list[Contrast]
    associations: Associations
    clustering: Clustering | None
    cores: list[Core]
    periods: list[Period]
    doses: list[Dose]
    notices: list[str]
    audit: Sequence[Message]  # how right the version is; nothing for one's own table

    def to_json(self) -> dict[str, object]:
        total, version = len(self.sample), self.sample.collection.version
        return {
            "version": version and version.id,
            "prescriptions": total,
            "notices": self.notices,
            "steps": [
                {"step": step.label, "included": len(step.included), "excluded": len(step.excluded)}
                for step in self.selected.steps
            ],
            "synonyms": [
                {"symptom": found.symptom, "words": found.words, "count": len(found.rows), "counted": found.counted}
                for found in self.selected.wordings
            ],
            "thresholds": self.options.model_dump() | {"support": self.associations.support},
            "herbs": [{"herb": herb, "count": count} for herb, count in self.sample.counts.items()],
            "rules": [
                {"if": list(rule.given)} | {name: value for name, value in vars(rule).items() if name != "given"}
                for rule in self.associations.rules
            ],
            "clusters": self.clustering.clusters if self.clustering else [],
            "cores": [{"herbs": list(core.herbs), "count": core.count, "lift": core.lift} for core in self.cores],
        }


def analyse(
    collection: Collection,
    selection: Selection,
    options: StudyOptions,
    rulebook: Rulebook,
    audit: Sequence[Message] = (),
) -> Study:
    selected = select(collection, selection, rulebook)
    sample = Sample(collection, selected.rows)
    rest, periods, associations = rest_of(sample), find_periods(sample), find_associations(sample, options)
    return Study(
        selection,
        options,
        load_rules(rulebook),
        load_properties(rulebook),
        selected,
        sample,
        rest,
        find_contrasts(sample, rest),
        associations,
        cluster_herbs(sample, options.top, options.clusters),
        find_cores(sample, associations),
        periods,
        find_doses(sample, sample.herbs[: options.top], periods) if len(sample) else [],
        [*_notices(sample, associations), *dict.fromkeys(selected.notices)],
        audit,
    )


def _notices(sample: Sample, associations: Associations) -> list[str]:
    collection = sample.collection
    notices: list[str] = []
    if not len(sample):
        notices.append(Message("No prescription matches this selection. The steps show which condition left none."))
    elif len(sample) < TINY:
        notices.append(
            Message(
                "The selection is tiny ({count}): too few prescriptions for its patterns to be trusted.",
                count=len(sample),
            )
        )
    if associations.too_alike:
        notices.append(Message("These prescriptions are nearly all the same, so no rules were mined."))
    if collection.version and collection.version.manifest.starter:
        notices.append(Message("The starter data is model-written: it shows the method, and is no evidence."))
    unresolved = collection.mentions.select(["row", "name", "herb"]).filter(pc.field("herb").is_null())
    names = Counter(unresolved["name"].filter(np.isin(unresolved["row"], sample.rows)).to_pylist())
    if names:
        notices.append(
            Message(
                "Names that no rule resolves are not counted ({count} of all mentions): {names}.",
                count=names.total(),
                names="、".join(name for name, _ in names.most_common(NAMES_SHOWN)),
            )
        )
    return notices
