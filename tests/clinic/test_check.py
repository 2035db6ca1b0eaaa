import json

import pytest
from typer.testing import CliRunner

from fangji import Corrections, Suggester, UserError, check_prescription
from fangji.cli import app
from fangji.clinic.sheet import make_sheet


def problems(composition, patient="男，40岁", **given):
    return [(one.kind, *one.herbs) for one in check_prescription(composition, patient, Corrections(**given)).problems]


@pytest.mark.parametrize(
    ("composition", "patient", "expected"),
    [
        ("党参15g，白术9g，茯苓9g，炙甘草6g", "", []),
        ("法半夏9g 陈皮9g 茯苓9g 甘草3g 生姜3片", "男，40岁", []),
        ("甘草6g，海藻9g", "男", [("incompatible", "甘草", "海藻")]),
        ("细辛9g", "男", [("dose", "细辛")]),
        ("细辛三钱", "男", [("dose", "细辛")]),
        ("细辛2-6g", "男", [("dose", "细辛")]),
        ("制附子30", "男", [("dose", "附子")]),
        ("制附子一枚", "男", [("dose", "附子")]),
        ("甘草9g", "3岁", [("dose", "甘草")]),
        ("莪术9g", "孕12周", [("pregnancy", "莪术")]),
        ("莪术9g", "", [("pregnancy", "莪术")]),
        ("莪术9g", "女，70岁", []),
        ("桃仁9g", "孕12周", [("pregnancy", "桃仁")]),
        ("制川乌1g", "2岁", [("age", "川乌")]),
        ("麻黄6g", "82岁", [("age", "麻黄")]),
        ("炙黄芪15g", "男，对黄芪过敏", [("allergy", "黄芪")]),
        ("麻黄6g", "男，高血压", [("condition", "麻黄")]),
        ("苦楝皮6g", "男，肾功能不全", [("condition", "苦楝皮")]),
        ("三七3g", "男，鼻衄", [("condition", "三七")]),
        ("丹参10g", "男，服华法林", [("medicine", "丹参")]),
        ("甘草6g，炙甘草6g", "男", [("dose", "甘草"), ("repeat", "甘草")]),
        ("芍药9g，白芍9g", "男", [("repeat", "芍药", "白芍")]),
        ("鑫鑫草9g，甘草6g", "男", [("unread", "鑫鑫草")]),
        ("关木通6g", "男", [("aristolochic-acid", "关木通")]),
        ("附子60g(先煎)", "男", [("dose", "附子")]),
        ("附子9g(去皮，先煎) 半夏0g", "男", [("incompatible", "附子", "半夏"), ("dose", "半夏")]),
        ("马钱子粉5g", "男", [("dose", "马钱子")]),
        ("藜芦30g", "男", [("dose", "藜芦")]),
        ("细辛一把", "男", [("dose", "细辛")]),
        ("半夏三钱", "男", []),
        ("黄芩，甘草6g", "男", [("dose", "黄芩")]),
        ("附子9g 若痰多加半夏9g", "男", [("incompatible", "附子", "半夏")]),
        ("甘草6g（海藻10g）", "男", [("unread", "甘草"), ("incompatible", "甘草", "海藻")]),
        ("甘草6g 水煎服，忌海藻", "男", []),
        ("细辛3g×3", "男", [("unread", "细辛")]),
        ("附子15g 每日3剂", "男", [("dose", "附子")]),
        ("制附子10g(后下)", "男", [("decoction", "附子")]),
        ("制川乌3g(不先煎)", "男", [("decoction", "川乌")]),
        ("大黄6g", "孕20周", [("condition", "大黄"), ("pregnancy", "大黄")]),
    ],
)
def test_each_kind_of_problem_is_found_and_a_sound_prescription_has_none(composition, patient, expected):
    assert problems(composition, patient) == expected


def test_aspirin_calls_for_care_where_warfarin_withholds():
    reviews = [check_prescription("丹参10g", f"男，服{drug}") for drug in ("阿司匹林", "华法林")]
    assert [review.problems[0].severity for review in reviews] == ["caution", "stop"]


def test_it_takes_the_corrections_and_raises_the_alarms_of_suggest():
    assert problems("麻黄6g", "男，高血压", without=["高血压"]) == []
    assert problems("黄芪9g", allergies=["北芪"]) == [("allergy", "黄芪")]
    review = check_prescription("甘草6g", "男，60岁，突然胸痛，出冷汗", Corrections(age=3))
    assert review.warnings[0] == review.urgent_notice != "" and review.conflicts


@pytest.mark.parametrize("patient", ["孕20周", "男，72岁，高血压，服华法林", "4岁，蚕豆病", "女，对甘草、当归过敏"])
def test_what_suggest_offers_passes_and_reads_back_whole(patient):
    suggester = Suggester()
    for signs in ("恶寒发热，无汗，咳喘，脉浮紧", "胁痛，刺痛，舌紫，脉涩", "口苦，心烦，尿黄，便秘，苔黄腻"):
        for formula in suggester.suggest(f"{patient}，{signs}", despite_urgent=True).formulas:
            review = check_prescription(formula.written, f"{patient}，{signs}")
            assert [(line.herb, line.grams) for line in review.lines] == [(h.herb, h.grams) for h in formula.herbs]
            assert [one for one in review.problems if one.severity == "stop"] == []


@pytest.mark.parametrize("composition", ["", "甘草" * 3000])
def test_nothing_or_too_much_is_refused(composition):
    with pytest.raises(UserError, match="Write"):
        check_prescription(composition)


def test_a_text_with_no_herb_is_not_passed_as_sound():
    assert [kind for kind, *_ in problems("水煎服")] == ["unread"]


def test_the_sheet_is_chinese_with_its_warnings_above_the_herbs():
    review = check_prescription("大黄9g，酒大黄3g，阿胶9g，石膏30g（包煎），麻黄6g", "男，50岁，高血压，突然胸痛")
    text = make_sheet(review, "某某汤", 5).to_text()
    places = [
        text.index(part)
        for part in ("某某汤", "男　50岁", "【紧急】", "【警告】麻黄", "大黄 9g（后下）", "5剂", "审核医师")
    ]
    assert places == sorted(places)
    assert all(line in text.splitlines() for line in ("酒大黄 3g", "阿胶 9g（烊化）", "石膏 30g（包煎）"))
    assert set(filter(str.isascii, filter(str.isalpha, text))) == {"g"}


@pytest.mark.parametrize(
    ("composition", "lines"),
    [
        ("焦三仙各10g", ["山楂（焦） 10g", "麦芽（焦） 10g", "神曲（焦） 10g"]),
        ("六一散10g(包) 黄芩9g", ["六一散10g(包)", "黄芩 9g"]),
        ("附子9g(去皮)", ["附子 9g（去皮、先煎）"]),
        ("桂枝一两", ["桂枝 一两（31.25g）"]),
        ("柴胡10g 7剂 每日1剂 饭后服", ["剂数：7剂", "用法：每日1剂 饭后服"]),
        ("红花10g 艾叶9g 外用熏洗", ["用法：外用熏洗"]),
        ("熟地240g 共研细末，炼蜜为丸，每服9g", ["用法：共研细末，炼蜜为丸，每服9g"]),
    ],
)
def test_the_sheet_orders_what_was_written(composition, lines):
    printed = make_sheet(check_prescription(composition, "男")).to_text().splitlines()
    assert [line for line in printed if line in lines] == lines


def test_a_gross_overdose_is_a_stop_though_the_herb_is_not_toxic():
    severities = [check_prescription(f"大黄{grams}g", "男").problems[0].severity for grams in (20, 100)]
    assert severities == ["caution", "stop"]


def test_the_command_gives_json_a_table_or_the_sheet():
    command = ["check", "甘草6g，甘遂1g，[bold]草", "--patient", "男"]
    found = json.loads(CliRunner().invoke(app, [*command, "--json"]).stdout)["problems"]
    assert {"incompatible", "unread"} <= {problem["kind"] for problem in found}
    assert all(problem["herbs"] and problem["why"] and problem["source"] for problem in found)
    assert "十八反" in CliRunner().invoke(app, command).stdout
    assert "7剂" in CliRunner().invoke(app, [*command, "--sheet", "--doses", "7"]).stdout
