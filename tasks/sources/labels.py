"""Which field a column's header, or a label on a page, stands for."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache

from fangji.plumbing.tables import header_key
from fangji.tasks.sources.options import FieldName

Entry = dict[FieldName, str]  # one prescription as written, without its empty fields

# Surest first. Fields' own names come last, since they often head a translation.
_USUAL: dict[FieldName, str] = {
    "name": "方名 方剂名称 方劑名稱 方剂名 方劑名 处方名称 處方名稱 处方名 處方名 名称 名稱 方剂 方劑 name",
    "origin": "出处 出處 摘录 摘錄 方源 方剂出处 方劑出處 来源 來源 origin",
    "composition": "组成 組成 药物组成 藥物組成 方剂药物组成 方剂组成 方劑組成 处方组成 處方組成 处方 處方 配方 "
    "成分 成份 药物 藥物 composition herbs",
    "indication": "主治 功能主治 功能与主治 功能與主治 功效主治 主治病证 主治病證 主治病症 适应症 適應症 适应证 適應證 "
    "症状 症狀 indication indications symptoms",
    "effect": "功效 功用 功能 effect",
    "contraindications": "禁忌 注意 注意事项 注意事項 使用注意 用药禁忌 用藥禁忌 宜忌 contraindications",
    "preparation": "制法 製法 炮制 炮製 制备方法 製備方法 preparation",
    "usage": "用法用量 用法 用法与用量 用法與用量 服法 煎服法 usage",
}
# A record has one of each: 来源 beside 摘录 is no second book, but a note on the drug.
_SINGLE: tuple[FieldName, ...] = ("name", "origin", "composition")

_key = lru_cache(maxsize=4096)(header_key)


class Labels:
    """The usual labels, with a source's or a profile's own in the place of some."""

    def __init__(self, own: Mapping[FieldName, tuple[str, ...]]) -> None:
        self._own = own
        usual = {field: tuple(labels.split()) for field, labels in _USUAL.items() if field not in own}
        pairs = [(label, field) for field, labels in [*usual.items(), *own.items()] for label in labels]
        self.known = [label for label, _ in pairs]
        self._fields = {_key(label): (field, rank) for rank, (label, field) in enumerate(pairs)}

    def field_of(self, label: str) -> FieldName | None:
        return self._fields.get(_key(label), (None, 0))[0]

    def entry(self, labelled: Iterable[tuple[str, str]]) -> Entry:
        """Texts of one field are joined by line breaks, in the order of the labels."""
        found: defaultdict[FieldName, list[tuple[int, str]]] = defaultdict(list)
        for label, text in labelled:
            if known := self._fields.get(_key(label)):
                found[known[0]].append((known[1], text))
        entry: Entry = {}
        for field, ranked in found.items():
            ranked.sort(key=lambda pair: pair[0])
            joins = field in self._own or field not in _SINGLE
            if texts := [text for rank, text in ranked if text and (joins or rank == ranked[0][0])]:
                entry[field] = "\n".join(dict.fromkeys(texts))
        return entry
