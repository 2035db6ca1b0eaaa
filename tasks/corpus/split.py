"""Which split each usable prescription joins, or why it joins none."""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from fangji.normalization_rules.rulebook import Rulebook
from fangji.plumbing.digest import digest
from fangji.tasks.corpus.copies import textbook_copies
from fangji.tasks.corpus.families import Family, compare_rows, find_families
from fangji.tasks.corpus.family_rules import FamilyRules
from fangji.tasks.corpus.likeness import DISTINCTIVE_HERBS
from fangji.tasks.corpus.options import SplitOptions
from fangji.tasks.corpus.pairs import Pair, merge_duplicates
from fangji.warehouse.schemas import NEAR_TEST


@dataclass
class Splits:
    # With group ids. NEAR_TEST has the pairs that are left out, since they would give a scored row away.
    rows: dict[str, list[tuple[Pair, str]]] = field(default_factory=lambda: defaultdict(list))
    duplicates: list[tuple[Pair, Pair]] = field(default_factory=list)  # with the row that stands for each
    withheld: list[tuple[Pair, str]] = field(default_factory=list)  # copies from a set that is scored; with the reason
    families: list[Family] = field(default_factory=list)


def split_pairs(
    corpus: Sequence[Pair],
    sets: Mapping[str, Sequence[Pair]],
    options: SplitOptions,
    rulebook: Rulebook,
    private: Collection[str] = (),
) -> Splits:
    """`sets` are the rows that are only scored, by the name of their split. They stay whole."""
    reasons, rules = _copies_of_sets(corpus, sets), FamilyRules(rulebook)
    splits = Splits(withheld=[(corpus[index], reason) for index, reason in sorted(reasons.items())])
    if distinct := merge_duplicates([pair for index, pair in enumerate(corpus) if index not in reasons], private):
        _draw_corpus(distinct, rules, options, splits)
    for rows in splits.rows.values():
        rows.sort(key=lambda row: row[0].id)
    for name, items in sets.items():
        alone = [[item] for item in items]
        families = find_families(alone, compare_rows(alone, rules), rules) if items else []
        splits.rows[name] = list(zip(items, _group_ids(alone, families), strict=True))
        splits.families += families
    return splits


def _copies_of_sets(corpus: Sequence[Pair], sets: Mapping[str, Sequence[Pair]]) -> dict[int, str]:
    # Models may learn from the effect too, so it counts as part of a row's text.
    texts = [pair.effect + pair.symptoms for pair in corpus]
    reasons: dict[int, str] = {}
    for name, items in sets.items():
        copied = textbook_copies(texts, [item.symptoms for item in items])
        reasons |= dict.fromkeys(copied, "textbook_copy" if name == "textbook" else "test_copy")
        patients = {item.patient for item in items} - {""}
        reasons |= {index: "test_patient" for index, pair in enumerate(corpus) if pair.patient in patients}
    return reasons


def _draw_corpus(distinct: Sequence[Sequence[Pair]], rules: FamilyRules, options: SplitOptions, splits: Splits) -> None:
    """Draw whole groups, and then take out of train what is too like a scored row.

    A model that names an herb which the labels lack is marked wrong, so dev and test take only complete pairs. An
    incomplete pair that is drawn for them cannot go to train either, where it would give its family away.
    """
    pairs, likeness = [copies[0] for copies in distinct], compare_rows(distinct, rules)
    families = find_families(distinct, likeness, rules)
    groups = _group_ids(distinct, families)
    if options.split == "random":
        homes = [_draw(pair.patient or pair.anchor, options) for pair in pairs]
    else:
        giants = {group for group, size in Counter(groups).items() if size > (options.giant_group or len(pairs))}
        homes = ["train" if group in giants else _draw(group, options) for group in groups]
    trains, is_complete = np.array(homes) == "train", np.array([pair.complete for pair in pairs])
    left_out = ~trains & ~is_complete
    if options.split != "random":
        left_out |= likeness.near(trains, ~trains & is_complete)
    for (pair, *copies), group, home, is_left_out in zip(distinct, groups, homes, left_out, strict=True):
        splits.rows[NEAR_TEST if is_left_out else home].append((pair, group))
        splits.duplicates += [(copy, pair) for copy in copies]
    splits.families += families


def _group_ids(distinct: Sequence[Sequence[Pair]], families: Sequence[Family]) -> list[str]:
    """A group is what is drawn as one: a patient's visits, or the families that have the same herbs.

    Its id is the least hash of its members' raw text, so new pages and rule edits seldom change it.
    """
    keys: list[Hashable] = [
        copies[0].patient or (family.herbs if len(family.herbs) >= DISTINCTIVE_HERBS else family)
        for copies, family in zip(distinct, families, strict=True)
    ]
    anchors: defaultdict[Hashable, list[str]] = defaultdict(list)
    for key, copies in zip(keys, distinct, strict=True):
        anchors[key] += [pair.anchor for pair in copies]
    ids = {key: min(found) for key, found in anchors.items()}
    return [ids[key] for key in keys]


def _draw(key: str, options: SplitOptions) -> str:
    draw = int(digest(options.seed, key), 16) / 16**16
    return "test" if draw < options.test else "dev" if draw < options.test + options.dev else "train"
