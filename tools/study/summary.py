"""A study's counts and tests as JSON, for programs. An estimate that has too few prescriptions is null."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from fangji.tools.select.matching import Selected
from fangji.tools.study.comparison import Comparison
from fangji.tools.study.estimates import Estimate, difference, ratio
from fangji.tools.study.origins import find_rejects
from fangji.tools.study.variation import Variation

if TYPE_CHECKING:
    from fangji.tools.study.analysis import Study

Json = dict[str, object]


def summarize(study: "Study") -> Json:
    total, collection = len(study.sample), study.sample.collection
    return {
        "version": collection.version and collection.version.id,
        "prescriptions": total,
        "notices": study.notices,
        "steps": _steps(study.selected),
        "rejects": {reason: len(rows) for reason, rows in find_rejects(collection).items()},
        "synonyms": [
            {"symptom": found.symptom, "words": found.words, "count": len(found.rows), "counted": found.counted}
            for found in study.selected.wordings
        ],
        "thresholds": study.options.model_dump(exclude={"against"}) | {"support": study.associations.support},
        "herbs": [{"herb": herb, "count": count} for herb, count in study.sample.counts.items()],
        "rules": [
            {"if": list(rule.given)} | {name: value for name, value in vars(rule).items() if name != "given"}
            for rule in study.associations.rules
        ],
        "clusters": study.clustering.clusters if study.clustering else [],
        "cores": [{"herbs": list(core.herbs), "count": core.count, "lift": core.lift} for core in study.cores],
        "books": [{"book": book.title, "count": len(book.rows)} for book in study.books],
        "periods": {
            "counts": {period.dynasty: len(period.sample) for period in study.periods},
            "herbs": _variations(study.period_frequencies),
            "doses": _variations(study.period_doses),
        },
        "comparison": study.comparison and _comparison(study.comparison),
    }


def _steps(selected: Selected) -> list[Json]:
    return [{"step": one.label, "included": len(one.included), "excluded": len(one.excluded)} for one in selected.steps]


def _comparison(comparison: Comparison) -> Json:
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
        "steps": _steps(comparison.selected),
        "in_both": len(comparison.shared),
        "first": len(comparison.first),
        "second": len(comparison.second),
        "herbs": herbs,
        "doses": _variations(comparison.doses),
    }


def _variations(variations: Sequence[Variation]) -> list[Json]:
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
