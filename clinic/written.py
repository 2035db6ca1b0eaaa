"""A prescription as a practitioner typed it: the lines for the pharmacy, the drugs to check, and the directions."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from typing import NamedTuple

from fangji.clinic.guards import Drug, Safety
from fangji.normalization_rules.compositions.composition import parse_composition
from fangji.normalization_rules.compositions.ingredients import Ingredient
from fangji.normalization_rules.records.measures import Measures
from fangji.normalization_rules.records.routes import Routes
from fangji.normalization_rules.registry import DECOCTION, MEASURES, ROUTES
from fangji.normalization_rules.rulebook import Rulebook

_NUMERALS = {"两": 2} | {numeral: value for value, numeral in enumerate("一二三四五六七八九十", 1)}
_PACKETS = re.compile(rf"(?<![\d十])([日天]服?)?(\d{{1,3}}|[{''.join(_NUMERALS)}])\s*[剂付帖副]")
_BATCH = re.compile("[为作]丸|[为研]细?末|每[服次]\\s*[\\d一二三]+(?:g|克|钱|丸)")
_TO_AVOID = re.compile("忌[^，,。；;]*")
_WAYS = DECOCTION.choices["way"]


@dataclass(frozen=True)
class Line:
    """An ingredient, as it is handed over."""

    herb: str | None  # None if its name cannot be read, or stands for several herbs: 六一散
    form: str
    dose: str
    grams: float | None
    way: str  # 先煎, 后下...: as written, or else as decoction.csv has it


class WrittenDrug(NamedTuple):
    drug: Drug
    item: Ingredient
    grams: float | None
    ways: tuple[str, ...]  # its notes on how it is boiled


class Written:
    def __init__(self, composition: str, safety: Safety, rulebook: Rulebook) -> None:
        self._safety, self._measures = safety, Measures(rulebook.in_force(MEASURES))
        routes = Routes(rulebook.in_force(ROUTES), safety.rules.simplify)
        parsed = parse_composition(composition, safety.rules)
        told = [item for item in parsed.ingredients if not item.herb and not item.dose and routes.directed(item.name)]
        items = [item for item in parsed.ingredients if item not in told]
        self.asides = sorted([*parsed.ignored, *(item.raw for item in told)], key=composition.find)
        weighed = list(map(self._drug, items))
        self.lines = [line for _, group in groupby(weighed, key=_entry) for line in self._lines(list(group))]
        self.drugs = [one for one in weighed if one.item.herb]
        formulas = [one.name for one in parsed.references if one.outcome != "expanded"]
        self.unread = list(dict.fromkeys([*(item.name for item in items if not item.herb), *formulas]))
        counts = {bool(found[1]): _NUMERALS.get(found[2]) or int(found[2]) for found in self._packets()}
        self.doses, self.daily = counts.get(False), counts.get(True) or 1
        self.asides = [words for words in self.asides if not _is_only_a_count(words)]
        self.directions = [words for words in self.asides if routes.directed(words) or self._is_direction(words)]
        said = "，".join(self.directions)
        self.is_decoction = routes.directed(said) != "external" and not _BATCH.search(said)

    def named_aside(self) -> list[Drug]:
        """Herbs in a bracket or in the directions, which the patient may get too: 痰多加半夏."""
        safety, listed = self._safety, {one.drug.herb for one in self.drugs}
        texts = [*self.asides, *(remark for one in self.drugs for remark in one.item.remarks)]
        found = (safety.cases.herb_names.within(_TO_AVOID.sub("", safety.rules.simplify(text))) for text in texts)
        return [
            Drug(herb, "", herb) for herb in dict.fromkeys(h for herbs in found for h in herbs) if herb not in listed
        ]

    def _packets(self) -> Iterator[re.Match[str]]:
        return (found for words in self.asides for found in _PACKETS.finditer(words))

    def _is_direction(self, words: str) -> bool:
        return bool(_BATCH.search(words)) or any(found[1] for found in _PACKETS.finditer(words))

    def _drug(self, item: Ingredient) -> WrittenDrug:
        """A bare number is grams, and 钱 and 两 have today's weights. Of a range, the top counts."""
        most = item._replace(amount=item.amount_max or item.amount, amount_max=None, unit=item.unit or "g")
        grams = self._measures.weigh([most], [("", date.today().year)])[0].grams
        noted = [note for note in item.notes if any(way in note for way in _WAYS)]
        ways = noted or [way for way in _WAYS if way in item.raw]
        return WrittenDrug(Drug(item.herb or "", item.processing or "", item.name), item, grams, tuple(ways))

    def _lines(self, entry: Sequence[WrittenDrug]) -> list[Line]:
        """六一散10g is weighed as one drug. 生龙牡各30g is two, each under its own name."""
        first = entry[0].item
        if len(entry) > 1 and first.dose and not first.amount:
            return [Line(None, first.raw, "", None, "")]
        is_joined = len({one.item.herb for one in entry}) > len({one.item.name for one in entry})
        return [self._line(one, is_joined) for one in entry]

    def _line(self, written: WrittenDrug, is_joined: bool) -> Line:
        _, item, grams, ways = written
        usual = self._safety.way(item.herb or "", item.processing or "")
        way = "、".join(dict.fromkeys(filter(None, [*item.notes, *(ways or [usual])])))
        is_as_written = item.herb is None or item.via_formula or (item.raw.startswith(item.name) and not is_joined)
        form = item.name if is_as_written else item.herb or ""
        steps = [step for step in (item.processing or "").split("、") if step not in (*item.notes, *ways)]
        extra = "、".join(step for step in steps if step not in self._safety.rules.simplify(form))
        dose = f"{item.dose}g" if item.amount and not item.unit else item.dose or ""
        if grams and item.unit not in (None, "g", "克"):
            dose += f"（{round(grams, 2):g}g）"
        return Line(item.herb, f"{form}（{extra}）" if extra else form, dose, grams, way)


def _is_only_a_count(words: str) -> bool:
    found = _PACKETS.fullmatch(words.strip("共×x ，。"))
    return bool(found and not found[1])


def _entry(one: WrittenDrug) -> tuple[str, str]:
    return one.item.raw, one.item.via_formula or one.item.name
