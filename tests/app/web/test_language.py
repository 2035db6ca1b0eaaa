import re

import pytest
from bs4 import BeautifulSoup

from fangji.clinic.case import Risks
from fangji.clinic.guards import load_safety
from fangji.normalization_rules.symptoms.values import MEASURES
from fangji.plumbing.messages import translate

ENGLISH = re.compile(r"[a-z]{2,} [a-z]{2,}")


def test_every_reason_for_withholding_is_translated():
    safety = load_safety()
    withheld = [item for herb in safety.rules.herbs for item in safety.guard(["甘草", herb], Risks(True)).withheld]
    assert {"mercury", "pregnancy", "incompatible"} <= {item.reason for item in withheld}
    assert [item.why for item in withheld if ENGLISH.search(translate("zh", item.why))] == []


def test_every_condition_and_measure_has_its_chinese():
    names = [*load_safety().cases.conditions, *MEASURES]
    assert [name for name in names if translate("zh", name) == name] == []


@pytest.mark.parametrize(
    ("path", "form"),
    [
        ("/suggest", {"text": "妊娠，恶寒发热，无汗而喘，四肢厥冷"}),
        ("/suggest", {"text": "今天我们去看电影"}),
        ("/suggest", {"text": "3岁，发热，咳嗽，痰黄，口渴，对黄芩过敏", "age": "60", "conditions": "heart disease"}),
        ("/suggest", {"text": "婴儿2个月，发热39度"}),
        ("/suggest", {"text": "有点累"}),
        (
            "/check",
            {"composition": "麻黄30g，附子，半夏9g，芍药，白芍，鑫鑫草，水蛭", "text": "女，70岁，高血压，胸痛"},
        ),
        ("/hypertension", {"severity:头晕": "1", "patient": "血压220/130"}),
        ("/hypertension", {"severity:头晕": "1", "patient": "糖尿病"}),
        ("/hypertension", {}),
        ("/hypertension", {"severity:头晕": "1", "state": "阴阳两虚", "pregnant": "on"}),
        ("/hypertension", {"severity:头重如裹": "1", "severity:胸闷": "1", "severity:盗汗": "1"}),
        ("/hypertension", {f"severity:{name}": "1" for name in ("下肢浮肿", "头刺痛", "肢麻", "胸痛")}),
        ("/triage", {"text": "？"}),
        ("/triage", {"text": "突然胸痛，呼吸困难"}),
    ],
)
def test_warnings_come_in_chinese(client, path, form):
    client.headers["Accept-Language"] = "zh-TW,en;q=0.5"
    page = client.page(path, form)
    told = " ".join(tag.text for tag in page.select(".note, p.muted"))
    assert told and not ENGLISH.findall(told)


def test_one_cached_tool_answers_each_visitor_in_their_language_and_json_in_english(client):
    form = {"text": "今天我们去看电影"}
    for accepted, told in [("zh", "内容不像症状"), ("en-GB,zh", "No suggestion: the"), ("fr, zh;q=0.8", "无法推荐")]:
        client.headers["Accept-Language"] = accepted
        assert told in client.page("/suggest", form).text
    assert client.post("/api/suggest", json=form).json()["refusal"].startswith("the text does not read")


def test_an_error_is_chinese_on_a_page_and_what_was_typed_stays_text(client):
    client.headers["Accept-Language"] = "zh"
    form = {"state": "肝阳上亢", "by": "林", "severity:头晕": "1", "grams:天麻": "<b>{herb}%s</b>"}
    told = BeautifulSoup(client.post("/hypertension/cases", data=form).text, "lxml").select_one("#problem")
    assert told.text.startswith("天麻的用量为“<b>{herb}%s</b>”：请填写") and not told.b


def test_the_api_manual_comes_in_chinese(client):
    client.headers["Accept-Language"] = "zh"
    told = " ".join(tag.text for tag in client.page("/api").select("section > p:not(.row), td + td"))
    assert told and not ENGLISH.findall(told)
