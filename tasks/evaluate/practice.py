"""Answers by whole formulas. They use the table of patterns, which is knowledge from outside the corpus."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

import pyarrow.compute as pc

from fangji.clinic.patterns import Pattern, Weighed, load_patterns
from fangji.clinic.ranking import Differentiation
from fangji.normalization_rules.rulebook import RuleSource
from fangji.normalization_rules.symptoms.findings import Findings, load_findings
from fangji.tasks.evaluate.outputs import Outputs
from fangji.tasks.evaluate.references import References
from fangji.tasks.train.run import load_model, model_inputs
from fangji.warehouse.parquet import among
from fangji.warehouse.runs import StoredModel
from fangji.warehouse.schemas import SPLITS
from fangji.warehouse.versions import Version

OUTSIDE_KNOWLEDGE = "with-patterns"  # the variant's name
RANKED = 60
LEAST_SIGNS = 3


def library_patterns(version: Version, findings: Findings, ids: Collection[str]) -> Iterator[Pattern]:
    """Of these rows, the named oral formulas in today's wording, as further patterns."""
    modern = [name for name, source in version.manifest.sources.items() if source.modern and source.role == "corpus"]
    columns = ["id", "source", "name", "origin", "indication", "effect", "route", "pattern", "disease", "principle"]
    wanted = among("source", modern) & (pc.field("route") == "oral") & (pc.field("name") != "")
    rows = [row for row in version.table("prescriptions", columns).filter(wanted).to_pylist() if row["id"] in ids]
    herbs: defaultdict[str, dict[str, Weighed]] = defaultdict(dict)
    ingredients = version.table("ingredients", ["prescription_id", "herb", "role", "processing"])
    kept = among("prescription_id", [row["id"] for row in rows]) & (pc.field("role") == "herb")
    for key, herb, _, processing in zip(*ingredients.filter(kept).to_pydict().values(), strict=True):
        herbs[key].setdefault(herb, Weighed(herb, herb, processing or "", None))
    for row in rows:
        signs, diseases = (
            [one.finding for one in findings.read(row[field]) if not one.denied] for field in ("indication", "disease")
        )
        if len(signs) >= LEAST_SIGNS and len(herbs[row["id"]]) > 1:
            opening = row["indication"].partition("。")[0]
            yield Pattern(
                disease=row["disease"],
                name=row["pattern"] or (opening if opening.endswith("证") and len(opening) < 20 else ""),
                diseases=tuple(diseases),
                signs=dict.fromkeys(signs, False),
                against=(),
                principle=row["principle"] or row["effect"].rstrip("。"),
                formula=row["name"],
                origin=row["origin"],
                herbs=tuple(herbs[row["id"]].values()),
                changes=(),
                source=f"{row['source']}, record {row['id']}",
            )


def scoring_differentiation(version: Version, rules: RuleSource) -> Differentiation:
    """Its library is the training split alone."""
    findings, train = load_findings(rules), set(version.table("train", ["id"])["id"].to_pylist())
    return Differentiation(findings, load_patterns(rules), list(library_patterns(version, findings, train)))


def formula_outputs(
    stored: StoredModel, version: Version, rules: RuleSource, references: Mapping[str, References]
) -> list[Outputs]:
    """For the sets that are in today's wording: the first formula with its changes, or else the model's own list."""
    sources = version.manifest.sources.values()
    splits = [split for split in references if split not in SPLITS[:3]]
    if not splits or not any(source.modern for source in sources):
        return []
    model, findings, outputs = load_model(stored), load_findings(rules), []
    differentiation = scoring_differentiation(version, rules)
    for split in splits:
        inputs, answers = model_inputs(model, version, split, findings), []
        for text, ranking, plain in zip(
            references[split].symptoms, model.rank(inputs, RANKED), model.predict(inputs), strict=True
        ):
            found, chances = findings.read(text), dict(ranking)
            for match in differentiation.rank(found, chances, text)[:1]:
                added, removed = differentiation.changes(match.pattern, found, chances)
                herbs = [item.herb for item in (*match.pattern.herbs, *(change.herb for change in added))]
                plain = [herb for herb in dict.fromkeys(herbs) if herb not in {change.herb.herb for change in removed}]
            answers.append(plain)
        outputs.append(Outputs(stored.record.name, stored.record.seed, split, OUTSIDE_KNOWLEDGE, answers))
    return outputs
