"""Families: one prescription, as several books wrote it.

Rows with one name and the same herbs are a *form*. The form with the most rows founds a family, and its herbs are the
family's standard. Every other form is compared with that standard and never with a variant, so no chain can grow:

    四物汤  当归 川芎 白芍 熟地黄        founds a family
    地髓汤  当归 川芎 白芍 熟地黄        joins it: the same herbs, in the same proportions
    四物汤  当归 川芎 白芍 生地黄        joins it: its name, and nearly its herbs
    玉烛散  those four, 大黄 芒硝 甘草   founds its own, though it is like a variant of the first
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from statistics import geometric_mean, median

from fangji.tasks.corpus.family_rules import FamilyRules
from fangji.tasks.corpus.likeness import DISTINCTIVE_HERBS, Likeness
from fangji.tasks.corpus.pairs import Pair, Weights

VARIANT_JACCARD = 0.75  # a copyist's slip, or one herb added
LOOSE_VARIANT_JACCARD = 0.6  # one herb of four exchanged
WELL_ATTESTED = 8  # rows; a name with so many in one form means that form
REWEIGHED = 1.5  # times more or less, against the other herbs


@dataclass(eq=False)
class Family:
    herbs: frozenset[str]  # the standard
    members: list[Pair] = field(default_factory=list)


@dataclass(eq=False)
class _Form:
    name: str
    herbs: frozenset[str]
    pairs: list[Pair] = field(default_factory=list)
    close: dict["_Form", tuple[bool, float]] = field(default_factory=dict)  # whether it is a namesake, and how alike
    family: Family | None = None
    is_standard: bool = False  # variants may join it: it founded its family, or is a well-known other name for it

    @cached_property
    def proportions(self) -> Weights:
        """Each herb's usual weight, against that of the others."""
        found: defaultdict[str, list[float]] = defaultdict(list)
        for pair in self.pairs:
            if weights := {herb: weight for herb, weight in zip(pair.herbs, pair.weights, strict=False) if weight}:
                middle = geometric_mean(weights.values())
                for herb, weight in weights.items():
                    found[herb].append(weight / middle)
        return {herb: median(values) for herb, values in found.items()}


def find_families(distinct: Sequence[Sequence[Pair]], likeness: Likeness, rules: FamilyRules) -> list[Family]:
    """The family of each item of `distinct`, which is a row and its duplicates. `likeness` compares those rows.

    A visit is a use of a prescription and no witness to its text, so it is a family by itself.
    """
    forms: dict[tuple[str, frozenset[str]], _Form] = {}
    own = []
    for copies in distinct:
        first, herbs = copies[0], rules.folded(copies[0].herbs)
        stands_alone = first.patient or (not first.name and len(herbs) < DISTINCTIVE_HERBS)
        form = forms.setdefault((first.id if stands_alone else first.name, herbs), _Form(first.name, herbs))
        form.pairs += copies
        own.append(form)
    _link_variants(own, likeness, rules)

    founders: defaultdict[frozenset[str], list[_Form]] = defaultdict(list)
    for form in sorted(forms.values(), key=_precedence):
        is_distinctive = len(form.herbs) >= DISTINCTIVE_HERBS and not form.pairs[0].patient
        form.family = _family_to_join(form, founders[form.herbs] if is_distinctive else [], rules)
        if form.family is None:
            form.family, form.is_standard = Family(form.herbs), True
            founders[form.herbs] += [form] * is_distinctive
        elif form.name and len(form.pairs) >= WELL_ATTESTED:
            form.is_standard = form.herbs == form.family.herbs
        form.family.members += form.pairs
    return [form.family for form in own if form.family]


def _precedence(form: _Form) -> tuple[bool, int, str]:
    """Named forms first, then those with the most rows. The order of the rows means nothing."""
    return not form.name, -len(form.pairs), min(pair.anchor + pair.id for pair in form.pairs)


def _link_variants(forms: Sequence[_Form], likeness: Likeness, rules: FamilyRules) -> None:
    """Tell each form which others it could be a variant of. `forms` has the form of each row."""
    left, right = likeness.likely_pairs(LOOSE_VARIANT_JACCARD)
    jaccard = likeness.jaccard(left, right)
    is_close = jaccard >= LOOSE_VARIANT_JACCARD
    left, right, jaccard = left[is_close], right[is_close], jaccard[is_close]
    same_name, same_text = likeness.same_name(left, right), likeness.same_text(left, right)
    links = (part[same_name | same_text].tolist() for part in (left, right, jaccard, same_name, same_text))
    for one, other, share, named, worded in zip(*links, strict=True):
        if forms[one] is forms[other] or forms[one].pairs[0].patient or forms[other].pairs[0].patient:
            continue
        for form, standard in ((forms[one], forms[other]), (forms[other], forms[one])):
            if _is_variant(form, standard, share, named, worded, rules):
                form.close[standard] = named, share


def _is_variant(
    form: _Form, standard: _Form, jaccard: float, same_name: bool, same_text: bool, rules: FamilyRules
) -> bool:
    if len(form.herbs & standard.herbs) < DISTINCTIVE_HERBS:
        return jaccard == 1 and same_text
    is_attested = len(standard.pairs) >= WELL_ATTESTED
    if same_name:
        if jaccard >= VARIANT_JACCARD:
            return True
        # Many prescriptions are called 麻黄汤, and one that has 乌梅 for 桂枝 is another of them.
        return same_text or (is_attested and not rules.exchanges_strangers(form.herbs, standard.herbs))
    # Another name for other herbs is another prescription, unless one book has copied another and renamed it.
    is_own_name = bool(form.name) and (is_attested or len(form.pairs) >= WELL_ATTESTED)
    return jaccard >= VARIANT_JACCARD and form.herbs != standard.herbs and not is_own_name


def _family_to_join(form: _Form, founders: Sequence[_Form], rules: FamilyRules) -> Family | None:
    """`founders` have its very herbs. A namesake's family comes first, then theirs, then one with its text."""
    # 地黄丸 with all eight herbs of 八味丸 is no variant of the 地黄丸 with six.
    has_known_herbs = any(len(founder.pairs) >= WELL_ATTESTED for founder in founders)
    standards = [other for other in form.close if other.is_standard and not has_known_herbs]
    standards.sort(key=_precedence)
    closest = max(standards, key=form.close.__getitem__, default=None)
    if closest and closest.name == form.name and len(form.pairs) < WELL_ATTESTED:
        return closest.family
    for founder in founders:
        if rules.tells_of_a_change(form.name) and not rules.tells_of_a_change(founder.name):
            continue
        if not form.name or not reweighed(founder.proportions, form.proportions):
            return founder.family
    return closest.family if closest else None


def reweighed(before: Weights, after: Weights) -> dict[str, float]:
    """The herbs whose weight has changed against the rest, and by what factor. A larger batch changes nothing."""
    factors = {herb: weight / before[herb] for herb, weight in after.items() if herb in before}
    usual = median(factors.values()) if factors else 1
    if len(factors) == 2:  # either could be the one that changed
        usual = next(iter(factors.values()))
    changes = {herb: factor / usual for herb, factor in factors.items()}
    return {herb: change for herb, change in changes.items() if round(max(change, 1 / change), 2) >= REWEIGHED}


def compare_rows(distinct: Sequence[Sequence[Pair]], rules: FamilyRules) -> Likeness:
    firsts = [copies[0] for copies in distinct]
    herbs = [sorted(rules.folded(pair.herbs)) for pair in firsts]
    return Likeness([pair.name for pair in firsts], [pair.symptoms for pair in firsts], herbs)
