"""What a practitioner is told about the herbs that the guards let through."""

from collections.abc import Iterator, Sequence

from fangji.clinic.case import Case
from fangji.clinic.guard_tables import SERIOUS_TOXICITIES
from fangji.clinic.guards import Drug, Safety, Withheld, warning
from fangji.plumbing.messages import Message

PRACTITIONER_NOTICE = Message("A candidate for a qualified practitioner to review, not medical advice.")
_TRAITS = {
    "caution": Message("needs caution"),
    "slightly-toxic": Message("is slightly toxic"),
    "toxic": Message("is toxic"),
    "highly-toxic": Message("is highly toxic"),
}


def patient_cautions(case: Case, withheld: Sequence[Withheld]) -> Iterator[str]:
    patient = case.patient
    if patient.pregnancy_words:
        yield Message("Treated as pregnant, because the text says {words}.", words=patient.pregnancy_words)
    elif patient.pregnancy == "unknown" and any(one.reason == "pregnancy" for one in withheld):
        yield Message("Nothing rules out a pregnancy: give the sex or the age, or say that there is none.")
    if patient.child:
        yield Message("The patient is a child, so no doses are given: every range that we have is for an adult.")
    for words in dict.fromkeys(case.named.values()):
        yield Message("The patient has: {words}. Check every herb against it; our table is not complete.", words=words)
    if patient.allergies:
        yield Message("The patient has an allergy: {words}.", words="、".join(patient.allergies))


def cautions(drugs: Sequence[Drug], safety: Safety, case: Case) -> Iterator[str]:
    for drug in drugs:
        yield from about_the_drug(drug, safety)
        yield from (one.why for one in for_this_patient(drug, safety, case))
    yield from toxic_together(drugs, safety)


def for_this_patient(drug: Drug, safety: Safety, case: Case) -> Iterator[Withheld]:
    """What calls for care, and does not withhold the drug."""
    mark = safety.pregnancy(drug.herb) if case.patient.is_treated_as_pregnant else None
    if mark and mark.level == "caution":
        why = Message("{herb} needs caution in pregnancy.", herb=drug.herb)
        yield Withheld(drug.herb, "pregnancy", why, mark.source)
    yield from safety.contraindications(drug.herb, case.risks, "warn")


def toxic_together(drugs: Sequence[Drug], safety: Safety) -> Iterator[str]:
    toxic = [drug.herb for drug in drugs if (mark := safety.toxicity(drug.herb)) and mark.level in SERIOUS_TOXICITIES]
    if len(toxic) > 1:
        yield Message(
            "{herbs} are all toxic: each range is for one alone, and their effects can add up.", herbs="、".join(toxic)
        )


def about_the_drug(drug: Drug, safety: Safety) -> Iterator[str]:
    processing = safety.meant_processing(drug.herb, drug.processing)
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
