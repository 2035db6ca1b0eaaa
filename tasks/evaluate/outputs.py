"""What a model answered, in the order of a split's rows."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from fangji.tasks.evaluate.references import References
from fangji.warehouse.runs import Prediction, StoredModel


@dataclass(frozen=True)
class Outputs:
    model: str
    seed: int | None  # None for an outside model
    split: str
    variant: str
    herbs: list[list[str]]  # repeats included
    rankings: list[list[str]] | None = None
    answered: list[bool] | None = None  # an outside model may leave rows out


def stored_outputs(model: StoredModel, references: Mapping[str, References]) -> list[Outputs]:
    found: dict[tuple[str, str], dict[str, Prediction]] = defaultdict(dict)
    for row in model.predictions():
        found[row.split, row.variant][row.id] = row
    outputs = []
    for (split, variant), by_id in found.items():
        rows = [by_id[key] for key in references[split].ids]
        rankings = [row.ranking or [] for row in rows] if variant == "raw" else None
        herbs = [row.herbs for row in rows]
        outputs.append(Outputs(model.record.name, model.record.seed, split, variant, herbs, rankings))
    return outputs
