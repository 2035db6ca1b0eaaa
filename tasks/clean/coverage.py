"""How much of the written compositions the rules account for."""

from collections import Counter
from collections.abc import Sequence

from fangji.normalization_rules.compositions.ingredients import Composition, Ingredient


def tally_mentions(ingredients: Sequence[Ingredient]) -> Counter[str]:
    """A mention is a name as written: a formula counts once, however many herbs it brings."""
    written = [item for item in ingredients if not item.via_formula]
    formulas = len({item.via_formula for item in ingredients if item.via_formula})
    return Counter(
        records=1,
        complete=int(bool(ingredients) and all(item.herb for item in ingredients)),
        mentions=len(written) + formulas,
        resolved=sum(bool(item.herb) for item in written) + formulas,
    )


def tally(composition: Composition) -> Counter[str]:
    counts = tally_mentions(composition.ingredients)
    counts["references"] = len(composition.references)
    counts["expanded"] = sum(reference.outcome == "expanded" for reference in composition.references)
    counts["ignored"] = len(composition.ignored)
    return counts


def shares(counts: Counter[str]) -> dict[str, float]:
    """A share of nothing is left out."""
    ratios = {
        "mention_coverage": (counts["resolved"], counts["mentions"]),
        "complete_prescriptions": (counts["complete"], counts["records"]),
        "references_expanded": (counts["expanded"], counts["references"]),
        "ignored_share": (counts["ignored"], counts["mentions"]),
    }
    return {name: part / whole for name, (part, whole) in ratios.items() if whole}
