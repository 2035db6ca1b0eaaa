"""What a practitioner is told about the herbs that the guards let through."""

from collections.abc import Iterator, Sequence

from fangji.clinic.guard_tables import SERIOUS_TOXICITIES
from fangji.clinic.guards import Drug, Safety, Withheld, warning
from fangji.clinic.patient import THREATENED, Flag, Reading
from fangji.plumbing.messages import Message

PRACTITIONER_NOTICE = Message("A candidate for a qualified practitioner to review, not medical advice.")
EMERGENCY_REFUSAL = Message("the text describes an emergency, which herbs must not delay.")
_TRAITS = {
    "caution": Message("needs caution"),
    "slightly-toxic": Message("is slightly toxic"),
    "toxic": Message("is toxic"),
    "highly-toxic": Message("is highly toxic"),
}


def urgent_notice(flags: Sequence[Flag]) -> str:
    words = "、".join(flag.words for flag in flags)
    if any(flag.emergency for flag in flags):
        return Message(
            "This may be an emergency ({words}): call your emergency number now (120 in China).", words=words
        )
    return Message("Urgent: {words} can be dangerous. If it is new or worse, get medical help at once.", words=words)


def patient_cautions(reading: Reading, withheld: Sequence[Withheld]) -> Iterator[str]:
    patient = reading.patient
    if patient.pregnancy_words:
        yield Message("Treated as pregnant, because the text says {words}.", words=patient.pregnancy_words)
    elif patient.pregnancy == "unknown" and any(one.reason == "pregnancy" for one in withheld):
        yield Message("Nothing rules out a pregnancy: give the sex or the age, or say that there is none.")
    if patient.child:
        yield Message("The patient is a child, so no doses are given: every range that we have is for an adult.")
    for name, words in reading.named.items():
        if name == THREATENED:
            yield Message("Bleeding or pain in pregnancy needs a check-up today, with an ultrasound scan.")
        else:
            yield Message(
                "The patient has: {words}. Check every herb against it; our table is not complete.", words=words
            )


def cautions(drugs: Sequence[Drug], safety: Safety, reading: Reading) -> Iterator[str]:
    for drug in drugs:
        yield from _cautions(drug, safety, reading.patient.pregnancy == "yes" or bool(reading.patient.pregnancy_words))
        yield from (one.why for one in safety.contraindications(drug.herb, reading.named, "warn"))
    toxic = [drug.herb for drug in drugs if (mark := safety.toxicity(drug.herb)) and mark.level in SERIOUS_TOXICITIES]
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
        if mark.level in SERIOUS_TOXICITIES and not dose:
            yield Message("The Pharmacopoeia gives no range for {herb}.", herb=drug.herb)
    if pregnant and safety.pregnancy(drug.herb):
        yield Message("{herb} needs caution in pregnancy.", herb=drug.herb)


def meant_processing(drug: Drug, safety: Safety) -> str:
    return drug.processing or safety.meant_processing(drug.herb)
