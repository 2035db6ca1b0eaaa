"""What an alarm asks a practitioner to rule out. The keys are the `danger` of urgency.csv, and the texts' labels."""

from fangji.plumbing.messages import Message

DANGERS = {
    "heart": Message("a heart attack, a torn aorta, a clot in the lung or a dangerous rhythm"),
    "stroke": Message("a stroke"),
    "head": Message("bleeding in the skull, meningitis or raised pressure"),
    "consciousness": Message("a grave cause of a faint or a clouded mind"),
    "fit": Message("a grave cause of a fit"),
    "breathing": Message("failing lungs or heart, severe asthma or a collapsed lung"),
    "airway": Message("a blocked airway, or something swallowed"),
    "anaphylaxis": Message("anaphylaxis or a severe drug reaction"),
    "bleeding": Message("major bleeding"),
    "shock": Message("shock"),
    "abdomen": Message("an acute abdomen: appendicitis, a perforation, an obstruction or pancreatitis"),
    "pregnancy": Message("an ectopic pregnancy, a miscarriage, pre-eclampsia or another danger to mother or baby"),
    "child": Message("a serious infection or dehydration in a child"),
    "sepsis": Message("sepsis"),
    "poisoning": Message("poisoning"),
    "injury": Message("a serious injury"),
    "self-harm": Message("a risk of suicide or harm"),
    "metabolic": Message("a crisis of blood sugar, salts, heat, liver or kidneys"),
    "pressure": Message("a hypertensive crisis"),
    "eye": Message("a threat to sight, such as acute glaucoma or a detached retina"),
    "limb": Message("a blocked artery or vein, or pressure on the spinal cord"),
    "groin": Message("a twisted testicle, retained urine or failing kidneys"),
}


def rule_out(danger: str) -> str:
    """A workspace's row may name a danger in its own words."""
    return DANGERS.get(danger, danger)
