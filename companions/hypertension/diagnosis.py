"""Which state the symptoms support, if any."""

from collections.abc import Iterator, Mapping, Sequence

from fangji.companions.hypertension.assessment import Degree, Effect
from fangji.companions.hypertension.models.inference import degree, effect
from fangji.companions.hypertension.terms import Knowledge, State
from fangji.plumbing.messages import Message

# A degree alone cannot tell: with no symptom at all, the flattest rule has the highest.
MIN_SUPPORT = 0.25
MIN_SYMPTOMS = 2
CLOSE_FROM = 0.75  # of the chosen state's degree

UNSUPPORTED = Message(
    "no state is supported. One needs {count} of its symptoms, with effects that sum to {support} or more.",
    count=MIN_SYMPTOMS,
    support=MIN_SUPPORT,
)


def degrees(knowledge: Knowledge, severities: Mapping[str, float]) -> list[Degree]:
    found = [_degree(knowledge, state, severities) for state in knowledge.states.values()]
    return sorted(found, key=lambda one: (-one.degree, -one.support, one.state))


def close_to(chosen: Degree, ranked: Sequence[Degree]) -> list[Degree]:
    """Rivals need symptoms of their own, but may fall just short of support."""
    rivals = [one for one in ranked if one is not chosen and one.support >= CLOSE_FROM * MIN_SUPPORT]
    return [one for one in rivals if one.degree >= CLOSE_FROM * chosen.degree]


def doubts(chosen: Degree, ranked: Sequence[Degree], severities: Mapping[str, float]) -> Iterator[str]:
    if not chosen.supported:
        yield Message("The symptoms do not support {state}.", state=chosen.state)
    for rival in (close := close_to(chosen, ranked)):
        names = {"rival": f"{rival.state} ({rival.degree:.2f})", "state": f"{chosen.state} ({chosen.degree:.2f})"}
        if CLOSE_FROM * rival.degree <= chosen.degree:
            yield Message("{rival} is close to {state}: a practitioner must decide between them.", **names)
        else:
            yield Message("{rival} fits better than {state}: a practitioner must decide between them.", **names)
    if ranked[0].degree > chosen.degree and ranked[0] not in close:
        yield Message("{state} has a higher degree, but too few of its symptoms are present.", state=ranked[0].state)
    explained = {one.symptom for one in chosen.effects}
    if others := [name for name, severity in severities.items() if severity and name not in explained]:
        yield Message("{state} does not explain {symptoms}.", state=chosen.state, symptoms="、".join(others))


def _degree(knowledge: Knowledge, state: State, severities: Mapping[str, float]) -> Degree:
    effects = [
        Effect(name, knowledge.symptoms[name].english, severity, weight, round(effect(severity, weight), 6))
        for name, weight in state.importances.items()
        for severity in [severities.get(name, 0.0)]
    ]
    support = round(sum(one.effect for one in effects), 6)
    enough = sum(one.effect > 0 for one in effects) >= min(MIN_SYMPTOMS, len(effects))
    effects.sort(key=lambda one: -one.effect)
    value = round(degree(severities, state.importances), 6)
    return Degree(state.name, state.english, value, support, enough and support >= MIN_SUPPORT, tuple(effects))
