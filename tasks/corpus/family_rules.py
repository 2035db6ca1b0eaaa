"""What the rule tables say of how one prescription's wording may vary from book to book."""

from collections.abc import Iterable

from fangji.normalization_rules.registry import ENTRY_WORDS, FAMILIES
from fangji.normalization_rules.rule_tables import split_list
from fangji.normalization_rules.rulebook import Rulebook


class FamilyRules:
    def __init__(self, rulebook: Rulebook) -> None:
        listed = {row["word"]: split_list(row["herbs"]) for row in rulebook.rows(FAMILIES)}
        mutual = {word: [herb for herb in herbs if word in listed.get(herb, ())] for word, herbs in listed.items()}
        # The widest name stands for the others: 芍药 for 白芍 and 赤芍.
        self._same_as = {
            word: max([word, *herbs], key=lambda herb: (len(mutual[herb]), herb)) for word, herbs in mutual.items()
        }
        self._under_one_word = [self.folded([word, *herbs]) for word, herbs in listed.items()]
        self._changes = {row["word"] for row in rulebook.rows(ENTRY_WORDS) if row["kind"] in ("add", "remove")}

    def folded(self, herbs: Iterable[str]) -> frozenset[str]:
        """With one name for herbs that the books write for each other, as 桂枝 and 肉桂."""
        return frozenset(self._same_as.get(herb, herb) for herb in herbs)

    def exchanges_strangers(self, one: frozenset[str], other: frozenset[str]) -> bool:
        """Whether each has an herb that the other lacks, unlike 生地黄 for 熟地黄, which go under one word."""
        only_one, only_other = one - other, other - one
        for kin in self._under_one_word:
            if only_one & kin and only_other & kin:
                only_one, only_other = only_one - kin, only_other - kin
        return bool(only_one and only_other)

    def tells_of_a_change(self, name: str) -> bool:
        """As 白虎加桂汤 and 加减四物汤 do, whatever herbs a book has listed under them."""
        return any(word in name for word in self._changes)
