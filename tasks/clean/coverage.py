"""How much of the written compositions the rules account for."""

from collections import Counter

from fangji.normalization_rules.composition import Composition


def tally(composition: Composition) -> Counter[str]:
    """A mention is a name as written: a formula counts once, however many herbs it brings."""
    written = [item for item in composition.ingredients if not item.via_formula]
    expanded = sum(reference.outcome == "expanded" for reference in composition.references)
    return Counter(
        records=1,
        complete=int(bool(composition.ingredients) and not composition.unresolved),
        mentions=len(written) + expanded,
        resolved=sum(bool(item.herb) for item in written) + expanded,
        references=len(composition.references),
        expanded=expanded,
        ignored=len(composition.ignored),
    )


def shares(counts: Counter[str]) -> dict[str, float]:
    """A share of nothing is left out."""
    ratios = {
        "mention_coverage": (counts["resolved"], counts["mentions"]),
        "complete_prescriptions": (counts["complete"], counts["records"]),
        "references_expanded": (counts["expanded"], counts["references"]),
        "ignored_share": (counts["ignored"], counts["mentions"]),
    }
    return {name: part / whole for name, (part, whole) in ratios.items() if whole}
