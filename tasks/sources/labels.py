"""Which field a column's header, or a label on a page, stands for."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache

from fangji.plumbing.tables import header_key
from fangji.tasks.sources.options import FieldName

Entry = dict[FieldName, str]  # one prescription as written, without its empty fields

_HERB_LABELS = "药物名称 中药名称 药物 藥物 中药 中藥 药材 藥材 药名 藥名 药味 藥味 用药 用藥 药 藥 herb drug"
# Surest first. Fields' own names come last, since they often head a translation.
_USUAL: dict[FieldName, str] = {
    "name": "方名 方剂名称 方劑名稱 方剂名 方劑名 处方名称 處方名稱 处方名 處方名 "
    "药品名称 藥品名稱 品名 名称 名稱 方剂 方劑 name title",
    "origin": "出处 出處 摘录 摘錄 方源 方剂出处 方劑出處 始载于 始載於 来源 來源 origin source",
    "composition": "组成 組成 药物组成 藥物組成 方剂药物组成 方剂组成 方劑組成 处方组成 處方組成 处方 處方 配方 "
    "方药组成 中药组成 中药处方 方药 方藥 成分 成份 食材 composition ingredients herbs " + _HERB_LABELS,
    "indication": "主治 功能主治 功能与主治 功能與主治 功效主治 主治病证 主治病證 主治病症 适应症 適應症 适应证 適應證 "
    "症状 症狀 主诉 主訴 现病史 現病史 刻下症 临床表现 臨床表現 四诊 舌象 脉象 脈象 舌脉 "
    "indication indications symptoms symptom",
    "effect": "功效 功用 功能 effect functions",
    "contraindications": "禁忌 注意 注意事项 注意事項 使用注意 用药禁忌 用藥禁忌 宜忌 contraindications",
    "preparation": "制法 製法 炮制 炮製 制备方法 製備方法 preparation",
    "usage": "用法用量 用法 用法与用量 用法與用量 服法 煎服法 usage",
    "pattern": "证型 證型 证候 證候 辨证 辨證 中医证型 中医证候 pattern syndrome",
    "disease": "病名 疾病 中医诊断 中醫診斷 诊断 診斷 disease diagnosis",
    "principle": "治法 治则 治則 治则治法 principle",
    "patient": "患者编号 患者編號 患者ID 病人编号 病人編號 病人ID 病历号 病歷號 门诊号 門診號 住院号 住院號 patient_id "
    "患者 病人 患者姓名 姓名 patient 就诊卡号 就診卡號 病案号 病案號 身份证号 身份證號 病人姓名 patient_name",
    "visit": "诊次 診次 就诊次数 就诊日期 就診日期 就诊时间 visit",
}
# A record has one of each: 来源 beside 摘录 is no second book, but a note on the drug.
_SINGLE: tuple[FieldName, ...] = ("name", "origin", "composition", "patient", "visit")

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

    def rank(self, label: str) -> int:
        """Among known labels, the lower is the surer."""
        return self._fields[_key(label)][1]

    def used(self, header: Iterable[str]) -> dict[str, FieldName]:
        """The columns that give a field. Of two that could give a single one, the surer does."""
        found = {label: known for label in header if (known := self._fields.get(_key(label)))}
        surest = dict(sorted(found.values(), reverse=True))
        return {
            label: field
            for label, (field, rank) in found.items()
            if field in self._own or field not in _SINGLE or rank == surest[field]
        }

    def entry(self, labelled: Iterable[tuple[str, str]]) -> Entry:
        """Texts of one field are joined by line breaks, in the order of the labels."""
        found: defaultdict[FieldName, list[tuple[int, str]]] = defaultdict(list)
        for label, text in labelled:
            if known := self._fields.get(_key(label)):
                found[known[0]].append((known[1], text))
        entry: Entry = {}
        for field, ranked in found.items():
            ranked.sort(key=lambda pair: pair[0])
            joins = field in self._own or field not in _SINGLE or field == "patient"  # a page's number and name
            if texts := [text for rank, text in ranked if text and (joins or rank == ranked[0][0])]:
                entry[field] = "\n".join(dict.fromkeys(texts))
        return entry
