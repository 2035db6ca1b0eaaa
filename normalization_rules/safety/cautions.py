"""What a practitioner is told about the herbs that the guards let through."""

from collections.abc import Iterator, Sequence

from fangji.normalization_rules.safety.guards import Drug, Safety

PRACTITIONER_NOTICE = "A candidate for a qualified practitioner to review, not medical advice."
_SERIOUS = ("toxic", "highly-toxic")


def cautions(drugs: Sequence[Drug], safety: Safety, pregnant: bool) -> Iterator[str]:
    for drug in drugs:
        yield from _cautions(drug, safety, pregnant)
    toxic = [drug.herb for drug in drugs if (mark := safety.toxicity(drug.herb)) and mark.level in _SERIOUS]
    if len(toxic) > 1:
        yield f"{'、'.join(toxic)} are all toxic: each range is for one alone, and their effects can add up."


def _cautions(drug: Drug, safety: Safety, pregnant: bool) -> Iterator[str]:
    processing = meant_processing(drug, safety)
    dose = safety.dose(drug.herb, processing)
    if dose and processing and not safety.dose(drug.herb):
        yield f"{drug.herb} means {dose.form} here: the range is for no other form, and never for the raw drug."
    elif not processing and safety.ban(Drug(drug.herb, "生", drug.herb)):
        yield f"{drug.herb} is taken only when processed, and never raw."
    if mark := safety.toxicity(drug.herb, processing):
        level = "needs caution" if mark.level == "caution" else f"is {mark.level.replace('-', ' ')}"
        yield f"{drug.herb} {level}{f' ({mark.note})' if mark.note else ''}."
        if mark.level in _SERIOUS and not dose:
            yield f"The Pharmacopoeia gives no range for {drug.herb}."
    if pregnant and safety.pregnancy(drug.herb):
        yield f"{drug.herb} needs caution in pregnancy."


def meant_processing(drug: Drug, safety: Safety) -> str:
    return drug.processing or safety.meant_processing(drug.herb)
