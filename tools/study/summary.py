"""A study's steps and tests as JSON, for programs. An estimate that has too few prescriptions is null."""

from collections.abc import Sequence

from fangji.tools.select.matching import Selected
from fangji.tools.study.comparison import Comparison
from fangji.tools.study.estimates import Estimate, difference, ratio
from fangji.tools.study.variation import Variation

Json = dict[str, object]


def steps_json(selected: Selected) -> list[Json]:
    return [{"step": one.label, "included": len(one.included), "excluded": len(one.excluded)} for one in selected.steps]


def comparison_json(comparison: Comparison) -> Json:
    herbs = []
    for found in comparison.contrasts:
        first, second = comparison.first.count(found.herb), comparison.second.count(found.herb)
        herbs.append(
            {
                "herb": found.herb,
                "first": first.hits,
                "second": second.hits,
                "difference": _estimate(difference(first, second)),
                "ratio": _estimate(ratio(first, second)),
                "p": found.p,
                "q": found.q,
            }
        )
    return {
        "steps": steps_json(comparison.selected),
        "in_both": len(comparison.shared),
        "first": len(comparison.first),
        "second": len(comparison.second),
        "herbs": herbs,
        "doses": variations_json(comparison.doses),
    }


def variations_json(variations: Sequence[Variation]) -> list[Json]:
    return [
        {
            "herb": found.herb,
            "count": len(found.outcome.rows),
            "statistic": found.outcome.statistic,
            "df": found.outcome.freedom,
            "effect": _estimate(found.outcome.strength),
            "p": found.outcome.p,
            "q": found.q,
        }
        for found in variations
    ]


def _estimate(found: Estimate | None) -> dict[str, float] | None:
    return found._asdict() if found else None
