"""What a practitioner is told about each suggested herb."""

from fangji.clinic.guards import Drug, Safety
from fangji.clinic.suggestion import SuggestedHerb


def describe(drug: Drug, probability: float, safety: Safety, child: bool = False) -> SuggestedHerb:
    herb, processing = safety.rules.herbs[drug.herb], safety.meant_processing(drug.herb, drug.processing)
    dose, toxicity = safety.dose(drug.herb, processing), safety.toxicity(drug.herb, processing)
    pregnancy = safety.pregnancy(drug.herb)
    return SuggestedHerb(
        herb=drug.herb,
        probability=round(probability, 4),
        pinyin=herb.pinyin,
        latin=herb.latin,
        dose=None if child else dose,
        other_doses=tuple(other for other in safety.doses(drug.herb) if other != dose and not child),
        toxicity=toxicity.level if toxicity else "",
        pregnancy=pregnancy.level if pregnancy else "",
    )
