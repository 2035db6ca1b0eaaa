"""Tables in the shapes that researchers and clinics keep. `|` ends a line."""

import pytest

from fangji.plumbing.errors import UserError

PLAIN, DOSED = "{}: 柴胡 黄芩; {}: 党参 白术 柴胡", "{}: 柴胡10 黄芩9; {}: 党参15 白术12 柴胡6"
LONG = "{0},柴胡,10{2}|{0},黄芩,9{2}|{1},党参,15{2}|{1},白术,12{2}|{1},柴胡,6{2}"

LISTS = {
    "any header": ("甲,乙|A1,柴胡 黄芩|A2,党参 白术 柴胡", PLAIN.format("A1", "A2")),
    "no header": ("7,头痛,柴胡、黄芩|8,乏力,党参、白术、柴胡", PLAIN.format(7, 8)),
    "one column": ("柴胡 黄芩|党参 白术 柴胡", PLAIN.format(1, 2)),
    "semicolons around commas": ("7;柴胡,黄芩|8;党参,白术,柴胡", PLAIN.format(7, 8)),
    "a title of herbs": ("柴胡、黄芩类方||编号,组成|7,柴胡 黄芩|8,党参 白术 柴胡", PLAIN.format(7, 8)),
    "the wrong header": ("组成,备注|头痛,柴胡 黄芩|乏力,党参 白术 柴胡", PLAIN.format(2, 3)),
    "names under 处方": ("处方,内容|小柴胡汤,柴胡 黄芩|四君子汤加减,党参 白术 柴胡", PLAIN.format(2, 3)),
    "a chief herb beside": (
        "君药,全方|柴胡,柴胡 黄芩 半夏|党参,党参 白术 柴胡",
        "2: 柴胡 黄芩 半夏; 3: 党参 白术 柴胡",
    ),
    "changes beside": ("用方,加减|柴胡 黄芩,加当归、川芎|党参 白术 柴胡,黄芪 防风", PLAIN.format(2, 3)),
    "a copy with doses": (
        "herbs,raw|柴胡 黄芩,柴胡10g 黄芩9g|党参 白术 柴胡,党参15g 白术12g 柴胡6g",
        DOSED.format(2, 3),
    ),
    "doses in a second list": ("药物,剂量(g)|柴胡、黄芩,10、9|党参、白术、柴胡,15、12、6", DOSED.format(2, 3)),
    "pandas": (
        """,rx_text|0,"{'柴胡': 10, '黄芩': 9}"|1,"[('党参', 15), ('白术', 12), ('柴胡', 6)]\"""",
        DOSED.format(0, 1),
    ),
    "parts": ("君药,臣药,佐使药|柴胡,黄芩,-|党参 白术,,柴胡", PLAIN.format(2, 3)),
    "totals": ("序号,组成|1,柴胡 黄芩|2,党参 白术 柴胡|合计：2首,", PLAIN.format(1, 2)),
    "a record number is no id": ("病历号,组成|300123,柴胡 黄芩|300124,党参 白术 柴胡", PLAIN.format(2, 3)),
    "an id twice": ("编号,组成|7,柴胡 黄芩|7,党参 白术 柴胡", PLAIN.format(7, "7 #2")),
}
CELLS = {
    "after an id": ("P1,柴胡,黄芩|P2,党参,白术,柴胡", PLAIN.format("P1", "P2")),
    "past the header's end": ("编号,药物|7,柴胡,黄芩|8,党参,白术,柴胡", PLAIN.format(7, 8)),
    "numbered by pandas": (",0,1,2|0,柴胡,黄芩,nan|1,党参,白术,柴胡", PLAIN.format(0, 1)),
    "numbered by R": ("V1,V2,V3|柴胡,黄芩,NA|党参,白术,柴胡", PLAIN.format(2, 3)),
    "in words": ("第一味,第二味,第三味|柴胡,黄芩,0|党参,白术,柴胡", PLAIN.format(2, 3)),
    "an unknown name at the end": ("柴胡,黄芩|党参,白术,鑫鑫草", "1: 柴胡 黄芩; 2: 党参 白术 ?鑫鑫草"),
    "an unknown name first": ("鑫鑫草,黄芩|党参,白术|当归,川芎", "1: ?鑫鑫草 黄芩; 2: 党参 白术; 3: 当归 川芎"),
    "numbers before names": ("1 柴胡,2.黄芩|党参,炒8 白术,1 柴胡", PLAIN.format(1, 2)),
    "pairs with no header": ("柴胡,10,黄芩,9|党参,15,白术,12,柴胡,6", DOSED.format(1, 2)),
    "pairs under one header": ("中药,克,中药,克,中药,克|柴胡,10,黄芩,9,,|党参,15,白术,12,柴胡,6", DOSED.format(2, 3)),
    "a block of doses": ("药1,药2,药3,量1,量2,量3|柴胡,黄芩,NULL,10,9,NULL|党参,白术,柴胡,15,12,6", DOSED.format(2, 3)),
    "two levels": (
        "编号,药1,,药2,,药3,|,名称,剂量,名称,剂量,名称,剂量|7,柴胡,10,黄芩,9,,|8,党参,15,白术,12,柴胡,6",
        DOSED.format(7, 8),
    ),
    "doses in the row below": ("7,柴胡,黄芩,|,10,9,|8,党参,白术,柴胡|,15,12,6", DOSED.format(7, 8)),
    "empty headers as pandas writes them": (
        "编号,处方,Unnamed: 2,Unnamed: 3|7,柴胡,黄芩,|8,党参,白术,柴胡",
        PLAIN.format(7, 8),
    ),
    "a title and no header": ("某教授验方||柴胡,黄芩|党参,白术,柴胡", PLAIN.format(3, 4)),
    "two herbs a line": ("编号,药1,药2|7,柴胡,黄芩|8,党参,白术|,柴胡,", PLAIN.format(7, 8)),
    "an age after the herbs": ("柴胡,黄芩,,45|党参,白术,柴胡,60", PLAIN.format(1, 2)),
    "a row each, under such headers": (
        "处方1,处方2,处方3|柴胡,黄芩,|党参,白术,柴胡|柴胡,甘草,",
        PLAIN.format(2, 3) + "; 4: 柴胡 甘草",
    ),
    "a column each": ("小柴胡汤,四君子汤|柴胡,党参|黄芩,白术|,柴胡", PLAIN.format(1, 2)),
    "a column each, numbered": ("处方1,处方2|柴胡,党参|黄芩,白术|,柴胡", PLAIN.format("处方1", "处方2")),
}
MATRIX = "编号,柴胡,黄芩,党参,白术|7,{0},{0},{1},{1}|8,{0},{1},{0},{0}"
MARKED = "7: 柴胡 黄芩; 8: 柴胡 党参 白术"
MARKS = [
    ("√", "×"),
    ("x", ""),
    ("Y", "N"),
    ("TRUE", "FALSE"),
    ("1.0", "0.0"),
    ("1", "2"),
    ("t", "?"),
    ("●", "○"),
    ("有", "無"),
    ("◆", ""),
    ("1", "NaN"),
    ("+", "-"),
    ("１", "０"),
    ("1.0E+00", "0.0E+00"),
]
MATRICES = {
    **{f"{yes} and {no}": (MATRIX.format(yes, no), MARKED) for yes, no in MARKS},
    "its own name as the mark": ("编号,柴胡,黄芩,党参,白术|7,柴胡,黄芩,,|8,柴胡,,党参,白术", MARKED),
    "prefixes": ("id,herb_柴胡,herb_黄芩,herb_党参,herb_白术|7,1,1,0,0|8,1,0,1,1", MARKED),
    "among other columns": (
        "编号,年龄,失眠,柴胡,黄芩,性别,党参,白术,药味数,合计|7,45,1,1,1,1,0,0,2,2|8,60,0,1,0,2,1,1,3,3",
        MARKED,
    ),
    "under a second header": (",基本信息,中药,,,|编号,年龄,柴胡,黄芩,党参,白术|7,45,1,1,0,0|8,60,1,0,1,1", MARKED),
    "totals above and below": (
        "编号,柴胡,黄芩,党参,白术|频次,2,1,1,1|7,1,1,0,0|8,1,0,1,1|频率(%),100,50,50,50",
        MARKED,
    ),
    "totals with no word": (MATRIX.format(1, 0) + "|,2,1,1,1", MARKED),
    "doses that happen to add up": ("id,柴胡,黄芩|1,3,0|2,3,9|3,6,9", "1: 柴胡3; 2: 柴胡3 黄芩9; 3: 柴胡6 黄芩9"),
    "doses of every kind": (
        "柴胡(g),黄芩/g,甘草,鑫鑫草|10,6月9日,√,0|1,9g,3,5",
        "2: 柴胡10 黄芩7.5 甘草; 3: 柴胡1 黄芩9 甘草3 ?鑫鑫草5",
    ),
    "marks and doses": ("柴胡,柴胡剂量,黄芩,黄芩_剂量|1,10,1,|1,6,0,", "2: 柴胡10 黄芩; 3: 柴胡6"),
    "a few herbs beside their list": ("全方,柴胡,党参|柴胡 黄芩,1,0|党参 白术 柴胡,1,1", PLAIN.format(2, 3)),
    "on its side, with an empty corner": (",P1,P2|柴胡,1,1|黄芩,1,0|党参,0,1", "P1: 柴胡 黄芩; P2: 柴胡 党参"),
    "shares": ("柴胡,黄芩,甘草|0.6,0.4,0|0,0.5,0.5", "2: 柴胡 黄芩; 3: 黄芩 甘草"),
    "on its side": (
        "药名,方1,方2,频次|柴胡,10,6,2|黄芩,9,,1|党参,,15,1|白术,,12,1",
        "方1: 柴胡10 黄芩9; 方2: 柴胡6 党参15 白术12",
    ),
}
HIS = "序号,门诊号,姓名,处方号,药品编码,药品名称,规格,单价,每剂量,单位,剂数,总量,用法"
ROWS = {
    "no header": (LONG.format("A1", "A2", ""), DOSED.format("A1", "A2")),
    "unknown headers": ("a,b,c|" + LONG.format(7, 8, ""), DOSED.format(7, 8)),
    "English": ("PrescriptionID,herb_name,dose_g,days|" + LONG.format(7, 8, ",7"), DOSED.format(7, 8)),
    "typed once": ("方名,药,量|甲汤,柴胡,10|,黄芩,9|乙汤,党参,15|,白术,12|,柴胡,6", DOSED.format(2, 4)),
    "a heading row": ("甲汤,,|,柴胡,10g|,黄芩,9g|乙汤,,|,党参,15g|,白术,12g|,柴胡,6g", DOSED.format(1, 4)),
    "names among the herbs": ("药名,剂量|小柴胡汤,|柴胡,10|黄芩,9|方2,|党参,15|白术,12|柴胡,6", DOSED.format(2, 5)),
    "a formula among the herbs": ("编号,药名,剂量|7,柴胡,10|7,六一散,|7,黄芩,9", "7: 柴胡10 滑石 甘草 黄芩9"),
    "ditto": ("编号,药名,剂量|7,柴胡,10|同上,黄芩,9|8,党参,15|８,白术,12|8.0,柴胡,6", DOSED.format(7, 8)),
    "two herbs in some rows": (
        "编号,药|7,柴胡|7,黄芩|7,龙骨、牡蛎|8,党参|8,白术|8,柴胡",
        "7: 柴胡 黄芩 龙骨 牡蛎; 8: 党参 白术 柴胡",
    ),
    "an id typed once for two visits": (
        "编号,诊次,药|7,初诊,柴胡|,,黄芩|,二诊,党参|,,白术|,,柴胡",
        PLAIN.format("7 初诊", "7 二诊"),
    ),
    "blocks": ("药名,剂量|柴胡,10|黄芩,9||党参,15|白术,12|柴胡,6", DOSED.format(2, 5)),
    "numbered from 1": ("序号,药名,剂量|1,柴胡,10|2,黄芩,9|1,党参,15|2,白术,12|3,柴胡,6", DOSED.format(2, 4)),
    "sorted by herb": (
        "处方号,药名,剂量|7,柴胡,10|8,柴胡,6|7,黄芩,9|8,党参,15|8,白术,12",
        "7: 柴胡10 黄芩9; 8: 柴胡6 党参15 白术12",
    ),
    "one patient on two days": (
        "姓名,开方时间,药名,剂量|" + LONG.format("张三,2024/1/5 9:01", "张三,2024/1/12 9:30", ""),
        DOSED.format(2, 4),
    ),
    "visits under any header": ("编号,乙,药名,剂量|" + LONG.format("7,初诊", "7,复诊", ""), DOSED.format(7, "7 #2")),
    "visits told by an herb that comes twice": (
        "编号,乙,药名,剂量|" + LONG.format("7,1", "7,2", ""),
        DOSED.format(7, "7 #2"),
    ),
    "subtotals": (
        "编号,药名,剂量|7,柴胡,10|7,黄芩,9|7,小计,19|8,党参,15|8,白术,12|8,柴胡,6|,合计,52",
        DOSED.format(7, 8),
    ),
    "a name and its standard": (
        "编号,原名,规范名,剂量|7,北柴胡,柴胡,10|7,子芩,黄芩,9|8,党参,党参,15|8,于术,白术,12|8,柴胡,柴胡,6",
        DOSED.format(7, 8),
    ),
    "a hospital's export": (
        HIS + "|1,M1,张三,C7,Y01,柴胡,1g,0.2,10,克,7,70,|2,M1,张三,C7,Y02,黄芩,1g,0.1,9,克,7,63,后下"
        "|3,M1,张三,C8,Y03,党参,1g,0.3,15,克,7,105,|4,M1,张三,C8,Y04,白术,1g,0.2,12,克,7,84,先煎|5,M1,张三,C8,Y01,柴胡,1g,0.2,6,克,7,42,",
        DOSED.format("C7", "C8"),
    ),
    "doses as they are saved": (
        "编号;药名;剂量|7;柴胡;4,5|7;黄芩;9-Jun|7;甘草;Oct-45|8;党参;1.5E+1|8;白术;1/2|8;柴胡;待定|8;大枣;45452",
        "7: 柴胡4.5 黄芩7.5 甘草27.5; 8: 党参15 白术0.5 柴胡 大枣",
    ),
    "thousands beside decimal commas": ("编号;药;量|7;柴胡;1.500|7;黄芩;4,5", "7: 柴胡1500 黄芩4.5"),
    "three decimals": ("编号;药;量|7;柴胡;1.500|7;黄芩;4.500", "7: 柴胡1.5 黄芩4.5"),
    "packets are no grams": (
        "编号,药名,数量,单位|7,柴胡,2,袋|7,黄芩,9,g|8,党参,0.015,kg|8,白术,1,袋",
        "7: 柴胡 黄芩9; 8: 党参15 白术",
    ),
}
JSON = {
    "lists": ('[["柴胡", "黄芩"], ["党参", "白术", "柴胡"]]', PLAIN.format(1, 2)),
    "by name": ('{"甲汤": ["柴胡", "黄芩"], "乙汤": ["党参", "白术", "柴胡"]}', PLAIN.format(1, 2)),
    "any keys": (
        '{"code": 0, "data": {"list": [{"id": 7, "x": [{"n": "柴胡", "q": "10g"}, {"n": "黄芩", "q": "9g"}]}, '
        '{"id": 8, "x": {"党参": 15, "白术": 12, "柴胡": 6}}]}}',
        DOSED.format(7, 8),
    ),
}
ASKED = {
    "two visits side by side": (
        "初诊方,二诊方|柴胡 黄芩 甘草,柴胡 黄芩 甘草 白术|党参 白术,党参 白术",
        "初诊方, 二诊方.*--column",
        {"columns": ["二诊方"]},
        "2: 柴胡 黄芩 甘草 白术; 3: 党参 白术",
    ),
    "two lists": (
        "内服,外用|柴胡 黄芩,大黄 芒硝|党参 白术 柴胡,艾叶 红花",
        "内服, 外用.*--column",
        {"columns": ["内服"]},
        PLAIN.format(2, 3),
    ),
    "two columns of numbers": (
        "id,药,a,b|7,柴胡,0.5,10|7,黄芩,0.2,9|8,党参,0.7,15|8,白术,0.1,12|8,柴胡,0.5,6",
        "a, b.*--column dose=",
        {"columns": ["dose=b"]},
        DOSED.format(7, 8),
    ),
    "one herb a row": ("药物|当归|川芎|白芍", "--by row", {"by": "row"}, "2: 当归; 3: 川芎; 4: 白芍"),
    "two visits with nothing between": (
        "编号,药|7,柴胡|7,黄芩|7,柴胡|7,黄芩",
        "rows 2 .*--by",
        {"by": "编号"},
        "7: 柴胡 黄芩 柴胡 黄芩",
    ),
}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        pytest.param(*case, id=f"{shape}: {name}")
        for shape, cases in {"lists": LISTS, "cells": CELLS, "matrix": MATRICES, "rows": ROWS}.items()
        for name, case in cases.items()
    ],
)
def test_a_table_is_read_with_no_option(read, text, expected):
    assert read(text).short == expected


@pytest.mark.parametrize("name", JSON)
def test_json_is_read_with_no_option(read, name):
    assert read(JSON[name][0], "mine.json").short == JSON[name][1]


@pytest.mark.parametrize("name", ASKED)
def test_between_two_readings_it_names_the_option_which_then_settles_it(read, name):
    text, question, options, expected = ASKED[name]
    with pytest.raises(UserError, match=question):
        read(text)
    assert read(text, **options).short == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("组成,主治|柴胡,黄芩,头痛|党参,白术,乏力", "row 2, has more cells"),
        ("主治,组成,主治|头痛,柴胡 黄芩,发热", "two columns called 主治"),
        (MATRIX.format("甲", "乙"), "replace the one that means absent with 0"),
        ("药名,频次,频率|柴胡,30,0.5|黄芩,20,0.3|甘草,10,0.2", "Every row .* has one herb"),
        ("姓名,年龄|张三,45|李四,60", "No column .* holds known herbs"),
    ],
)
def test_what_cannot_be_read_says_why(read, text, message):
    with pytest.raises(UserError, match=message):
        read(text)


def test_other_columns_are_known_by_their_cells(read):
    found = read(
        "a,b,c,d,e|甲汤,《伤寒论》,往来寒热，口苦,柴胡 黄芩,【制法】为末|乙散,《局方》,乏力,党参 白术,【制法】为丸"
    )
    first = found.prescriptions[0].fields
    assert (first.name, first.origin, first.indication, first.preparation) == (
        "甲汤",
        "伤寒论",
        "往来寒热，口苦",
        "为末",
    )


def test_numbered_symptoms_are_joined(read):
    assert read("症状1,症状2,组成|失眠,心悸,柴胡 黄芩").prescriptions[0].fields.indication == "失眠。心悸"


def test_a_matrix_may_mark_symptoms_too(read):
    found = read("失眠,咳嗽,柴胡,黄芩|1,0,1,1|1,1,0,1")
    assert [one.fields.indication for one in found.prescriptions] == ["失眠", "失眠，咳嗽"]


def test_columns_by_number_leave_out_a_header(read):
    assert read("甲,乙,丙|x,柴胡,黄芩", columns=["2-18"]).short == "2: 柴胡 黄芩"
