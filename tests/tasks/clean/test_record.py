import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fangji.tasks.clean.options import CleanOptions


@pytest.mark.parametrize(
    ("name", "composition", "indication", "symptoms"),
    [
        ("麻黄汤", "麻黄、桂枝", "无汗而喘，麻黄汤主之。", "无汗而喘。"),
        ("", "桂枝、白芍", "太阳病服桂枝汤后，头痛。", "太阳病，头痛。"),
        ("", "栀子、大黄", "遍身发黄如山栀水染，口渴。", "遍身发黄，口渴。"),
        ("", "黄连、苍术", "吞酸，倍用川连。", "吞酸。"),
        ("", "百合、知母", "百合病，心烦。", "百合病，心烦。"),
        ("", "白及、血竭", "皮白及瘀血结块。", "皮白及瘀血结块。"),
        ("", "甘草、绿豆", "中巴豆毒。", "中巴豆毒。"),
    ],
)
def test_symptoms_never_name_their_own_formula_or_herbs(clean, name, composition, indication, symptoms):
    assert clean(name=name, composition=composition, indication=indication).symptoms == symptoms


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.sampled_from([*"人参甘草汤服，。治主（）[】例1 ", "人参", "甘草", "参草汤", "清热"])).map("".join))
def test_no_text_leaves_a_name_in_the_symptoms(clean, text):
    symptoms = clean(name="参草汤", indication=text, origin=text, usage=text).symptoms
    assert not [name for name in ("人参", "甘草", "参草汤") if name in symptoms]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"composition": "五倍子。"}, None),
        ({"indication": "痔。"}, None),
        ({"composition": "甘草，" * 11_000}, "composition_too_long"),
        ({"composition": ""}, "no_composition"),
        ({"composition": "No Data.[无数据]"}, "no_composition"),
        ({"composition": "凡士林100g"}, "no_herbs"),
        ({"indication": "解砒毒。主"}, "no_indication"),
        ({"composition": "人参、鑫鑫草"}, "unresolved_herbs"),
        ({"composition": "人参、白术、茯苓、甘草、鑫鑫草"}, None),
        ({"composition": "鑫鑫汤加人参、白术、茯苓、甘草、当归"}, "unknown_formula"),
        ({"preparation": "上为末，入轻粉和匀。"}, "incomplete_composition"),
        ({"preparation": "为丸，朱砂为衣。"}, None),
        ({"usage": "贴于脐上"}, None),
        ({"usage": "贴于脐上", "options": CleanOptions(keep_external=False)}, "external_use"),
    ],
)
def test_rejections(clean, fields, reason):
    rejection = clean(**fields).rejection
    assert (rejection and rejection.reason) == reason


def test_a_textbook_item_keeps_its_unknown_herbs(clean):
    item = clean(textbook=True, composition="云苓 鑫鑫草 淼淼根")
    assert (item.herbs, item.rejection) == (["茯苓", "鑫鑫草", "淼淼根"], None)


def test_a_textbook_item_is_rejected_only_when_it_has_no_text(clean):
    assert clean(textbook=True, indication="清热解毒。").symptoms == "清热解毒。"
    assert clean(textbook=True, indication="").rejection.reason == "no_indication"
