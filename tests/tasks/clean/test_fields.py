import pytest


@pytest.mark.parametrize(
    ("citation", "origin"),
    [
        ("方出《圣惠》卷六十四，名见《普济方》卷二七九", "太平圣惠方"),
        ("《外台》卷二引《小品方》", "小品方"),
        ("《外台》卷七引张文仲方。", "外台秘要"),
        ("方出《证类本草》卷三引《千金》，名见《普济方》引《直指》", "备急千金要方"),
        ("《澹寮》引王氏方（见《医方类聚》卷十）", "澹寮集验方"),
        ("《宋·太平惠民和剂局方》", "太平惠民和剂局方"),
        ("《準繩·類方》卷二", "证治准绳"),
        ("明·方贤着《奇效良方》", "奇效良方"),
        ("局方卷三", "太平惠民和剂局方"),
        ("齐强方", "齐强方"),
        ("", ""),
    ],
)
def test_the_origin_is_the_earliest_book(clean, citation, origin):
    assert clean(origin=citation).prescription.origin == origin


@pytest.mark.parametrize(
    ("written", "name", "origin"),
    [
        ("硼砂圆", "硼砂丸", ""),
        ("青州白圓子", "青州白丸子", ""),
        ("圆明膏", "圆明膏", ""),
        ("蜜饯桂圆", "蜜饯桂圆", ""),
        ("白芥丸（《医学入门》卷七。）", "白芥丸", "医学入门"),
        ("《局方》四物汤", "四物汤", "太平惠民和剂局方"),
        ("清胰1号", "清胰1号", ""),
    ],
)
def test_names(clean, written, name, origin):
    prescription = clean(name=written).prescription
    assert (prescription.name, prescription.origin) == (name, origin)


@pytest.mark.parametrize(
    ("text", "effect", "indication"),
    [
        ("理气降逆。治小儿咳逆。", "理气降逆。", "小儿咳逆。"),
        ("解砒毒。主", "解砒毒。", ""),
        ("盗汗。", "", "盗汗。"),
        ("清心火，利小便，治口渴心烦。", "清心火，利小便。", "口渴心烦。"),
        ("拔毒止痛主下疳。", "拔毒止痛。", "下疳。"),
        ("养血安神，清热除烦。虚烦不眠。", "养血安神，清热除烦。", "虚烦不眠。"),
        ("治呕逆，并皆治之。  常服顺气宽中，消宿冷。", "常服顺气宽中，消宿冷。", "呕逆。"),
        ("【功效】补气。【主治】气短。", "补气。", "气短。"),
        ("头痛。又治牙痛。", "", "头痛。牙痛。"),
        ("消渴，下痢，发热，温疟。", "", "消渴，下痢，发热，温疟。"),
        ("久咳，治疗不痊。", "", "久咳，治疗不痊。"),
        ("疟疾。[Malaria.(Machine translation.)]", "", "疟疾。"),
        ("疟疾。[Malaria, in a cell that was cut sho", "", "疟疾。"),
        ("No Data.[无数据]", "", ""),
        ("据报道，用本方治疗牙痛50例，痊愈48例。", "", "牙痛"),
        ("心腹痛（一本作心痛），此药主之。", "", "心腹痛。"),
        ("婦人癥瘕，身瞤，懊憹。", "", "妇人癥瘕，身瞤，懊憹。"),
        ("Cough, with fever.", "", "Cough, with fever."),
    ],
)
def test_effect_apart_from_indication(clean, text, effect, indication):
    prescription = clean(indication=text).prescription
    assert (prescription.effect, prescription.indication) == (effect, indication)


def test_an_effect_hidden_in_the_citation(clean):
    prescription = clean(origin="《回春》卷一。功效:泻肝火。").prescription
    assert (prescription.origin, prescription.effect) == ("万病回春", "泻肝火。")


@pytest.mark.parametrize(
    ("text", "preparation", "usage"),
    [
        ("上为末。每服2钱。", "上为末。", "每服2钱。"),
        ("上为末，炼蜜为丸，如梧桐子大。酒下。", "上为末，炼蜜为丸，如梧桐子大。", "酒下。"),
        ("上为细末，每服3克。", "上为细末。", "每服3克。"),
        ("上以水3升，煮取1升，温服。", "", "上以水3升，煮取1升，温服。"),
    ],
)
def test_preparation_filed_under_usage(clean, text, preparation, usage):
    prescription = clean(usage=text).prescription
    assert (prescription.preparation, prescription.usage) == (preparation, usage)


@pytest.mark.parametrize(
    ("fields", "route"),
    [
        ({"usage": "贴于脐上"}, "external"),
        ({"usage": "沸汤点服。"}, "oral"),
        ({"usage": "每日1贴，水煎服。外用他药敷之。"}, "oral"),
        ({"usage": "不可内服，涂患处。"}, "external"),
        ({"name": "苦参浴汤"}, "external"),
        ({"name": "生肌膏", "indication": "恶疮溃烂", "composition": "轻粉、黄丹、麻油"}, "external"),
        ({"name": "琼玉膏", "indication": "虚劳干咳"}, "oral"),
    ],
)
def test_route(clean, fields, route):
    assert clean(**fields).prescription.route == route


def test_the_composition_stays_as_extracted(clean):
    assert clean(composition="當歸 １兩").prescription.composition == "當歸 １兩"
