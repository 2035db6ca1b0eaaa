"""Answers by whole formulas. They use the table of patterns, which is knowledge from outside the corpus."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

import pyarrow.compute as pc

from fangji.clinic.advising import Adviser
from fangji.clinic.patterns import Pattern, Weighed, pattern_of
from fangji.models.base import MAX_HERBS
from fangji.normalization_rules.rulebook import RuleSource
from fangji.normalization_rules.symptoms.findings import Findings, load_findings
from fangji.tasks.evaluate.outputs import Outputs
from fangji.tasks.evaluate.references import References
from fangji.tasks.train.run import load_model, model_input
from fangji.warehouse.parquet import among
from fangji.warehouse.runs import StoredModel
from fangji.warehouse.schemas import SPLITS
from fangji.warehouse.versions import Version

OUTSIDE_KNOWLEDGE = "with-patterns"  # the variant's name
RANKED = 3 * MAX_HERBS  # the herbs whose scores count. A decoder can write an herb that it does not rank highly


def library_patterns(version: Version, findings: Findings, ids: Collection[str]) -> Iterator[Pattern]:
    """Of these rows, the named oral formulas in today's wording, as further patterns."""
    modern = [name for name, source in version.manifest.sources.items() if source.modern and source.role == "corpus"]
    columns = ["id", "source", "name", "origin", "indication", "effect", "route", "pattern", "disease", "principle"]
    wanted = among("source", modern) & (pc.field("route") == "oral") & (pc.field("name") != "")
    rows = [row for row in version.table("prescriptions", columns).filter(wanted).to_pylist() if row["id"] in ids]
    herbs: defaultdict[str, dict[str, Weighed]] = defaultdict(dict)
    ingredients = version.table("ingredients", ["prescription_id", "herb", "role", "processing", "grams"])
    kept = among("prescription_id", [row["id"] for row in rows]) & (pc.field("role") == "herb")
    for key, herb, _, processing, grams in zip(*ingredients.filter(kept).to_pydict().values(), strict=True):
        herbs[key].setdefault(herb, Weighed(herb, herb, processing or "", grams))
    yield from filter(None, (pattern_of(row, list(herbs[row["id"]].values()), findings) for row in rows))


def scoring_adviser(version: Version, rules: RuleSource) -> Adviser:
    """Its library is the training split alone."""
    train = set(version.table("train", ["id"])["id"].to_pylist())
    return Adviser(rules, list(library_patterns(version, load_findings(rules), train)))


def formula_outputs(
    stored: StoredModel, version: Version, rules: RuleSource, references: Mapping[str, References]
) -> list[Outputs]:
    """For the sets that are in today's wording: the first formula as it is served, or nothing where it would ask.

    A row that sounds urgent is answered, as it is once a practitioner confirms.
    """
    sources = version.manifest.sources.values()
    splits = [split for split in references if split not in SPLITS[:3]]
    if not splits or not any(source.modern for source in sources):
        return []
    model, findings, outputs = load_model(stored), load_findings(rules), []
    adviser = scoring_adviser(version, rules)
    for split in splits:
        inputs = [model_input(model, text, findings, model.served_setting()) for text in references[split].symptoms]
        rankings = model.rank(inputs, RANKED)
        cases = map(adviser.safety.cases.read, references[split].symptoms)
        answers = [
            adviser.advise(case, dict(ranked)).guarded.herbs for case, ranked in zip(cases, rankings, strict=True)
        ]
        outputs.append(Outputs(stored.record.name, stored.record.seed, split, OUTSIDE_KNOWLEDGE, answers))
    return outputs
