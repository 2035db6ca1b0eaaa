"""What a practitioner is told about the herbs that the guards let through."""

from collections.abc import Iterator, Sequence

from fangji.normalization_rules.safety.guards import Drug, Safety, warning
from fangji.plumbing.messages import Message

PRACTITIONER_NOTICE = Message("A candidate for a qualified practitioner to review, not medical advice.")
_SERIOUS = ("toxic", "highly-toxic")
_TRAITS = {
    "caution": Message("needs caution"),
    "slightly-toxic": Message("is slightly toxic"),
    "toxic": Message("is toxic"),
    "highly-toxic": Message("is highly toxic"),
}


def cautions(drugs: Sequence[Drug], safety: Safety, pregnant: bool) -> Iterator[str]:
    for drug in drugs:
        yield from _cautions(drug, safety, pregnant)
    toxic = [drug.herb for drug in drugs if (mark := safety.toxicity(drug.herb)) and mark.level in _SERIOUS]
    if len(toxic) > 1:
        yield Message(
            "{herbs} are all toxic: each range is for one alone, and their effects can add up.", herbs="、".join(toxic)
        )


def _cautions(drug: Drug, safety: Safety, pregnant: bool) -> Iterator[str]:
    processing = meant_processing(drug, safety)
    dose = safety.dose(drug.herb, processing)
    if dose and processing and not safety.dose(drug.herb):
        yield Message(
            "{herb} means {form} here: the range is for no other form, and never for the raw drug.",
            herb=drug.herb,
            form=dose.form,
        )
    elif not processing and safety.ban(Drug(drug.herb, "生", drug.herb)):
        yield Message("{herb} is taken only when processed, and never raw.", herb=drug.herb)
    if mark := safety.toxicity(drug.herb, processing):
        yield warning(drug.herb, _TRAITS[mark.level], mark.note)
        if mark.level in _SERIOUS and not dose:
            yield Message("The Pharmacopoeia gives no range for {herb}.", herb=drug.herb)
    if pregnant and safety.pregnancy(drug.herb):
        yield Message("{herb} needs caution in pregnancy.", herb=drug.herb)


def meant_processing(drug: Drug, safety: Safety) -> str:
    return drug.processing or safety.meant_processing(drug.herb)
