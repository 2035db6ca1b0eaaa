"""How hot or cold a formula is, from the natures of its herbs."""

from collections.abc import Iterable, Mapping

from fangji.clinic.patterns import Weighed
from fangji.normalization_rules.records.properties import Properties

HEAT = {"大寒": -2.5, "寒": -1.5, "微寒": -0.7, "凉": -0.7, "平": 0, "微温": 0.4, "温": 0.9, "热": 2, "大热": 2.5}
CLEAR = 0.3  # a formula that is further from 0 than this warms or cools
CHIEF_HERB = 2.0  # how many others it counts for


class Heat:
    def __init__(self, properties: Mapping[str, Properties]) -> None:
        self._heat = {herb: HEAT[known["nature"][0]] for herb, known in properties.items() if known["nature"]}

    def of_herb(self, herb: str) -> float:
        return self._heat.get(herb, 0)

    def of_formula(self, herbs: Iterable[Weighed]) -> float:
        """The mean over its herbs, from −2.5 to 2.5. Grams are left out, since the strongest herbs weigh least."""
        first, *others = (self.of_herb(item.herb) for item in herbs)
        return (CHIEF_HERB * first + sum(others)) / (CHIEF_HERB + len(others))


def go_apart(one: float, other: float) -> bool:
    """Whether one clearly warms and the other clearly cools."""
    return min(one, other) < -CLEAR and max(one, other) > CLEAR
