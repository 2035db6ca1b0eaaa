"""The score by which models make their choices on dev."""

from collections.abc import Iterable, Sequence

from fangji.models.base import Example


def micro_f1(predictions: Iterable[Iterable[str]], examples: Sequence[Example]) -> float:
    """Micro F1 over sets. Reference herbs that a model cannot write count as missed."""
    hits = sizes = 0
    for prediction, example in zip(predictions, examples, strict=True):
        herbs = set(prediction)
        hits += len(herbs.intersection(example.herbs))
        sizes += len(herbs) + len(example.herbs)
    return 2 * hits / sizes if sizes else 0.0
