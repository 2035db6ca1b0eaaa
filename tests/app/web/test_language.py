import re

import pytest

from fangji.normalization_rules.safety.guards import load_safety
from fangji.web.language import catalogue, preferred, sentence
from fangji.web.templating import TEMPLATES

ENGLISH = re.compile(r"[a-z]{2,} [a-z]{2,}")


def test_every_text_of_the_pages_has_its_chinese():
    sources = "".join(path.read_text("utf-8") for path in TEMPLATES.iterdir())
    used = {found[2] for found in re.finditer(r"""\b_\((["'])(.+?)\1[,)]""", sources)}
    assert len(used) > 200 and not used - catalogue("pages").keys()


@pytest.mark.parametrize("name", ["pages", "sentences"])
def test_a_translation_keeps_every_placeholder(name):
    for pair in catalogue(name).items():
        english, chinese = (sorted(re.findall(r"\{\w+\}", text)) for text in pair)
        assert english == chinese, pair


def test_no_sentence_is_caught_by_an_earlier_one():
    for english, chinese in catalogue("sentences").items():
        assert sentence("zh", english) == chinese


def test_every_reason_for_withholding_is_translated():
    safety = load_safety()
    withheld = [item for herb in safety.rules.herbs for item in safety.guard(["甘草", herb], pregnant=True).withheld]
    assert {"mercury", "pregnancy", "incompatible"} <= {item.reason for item in withheld}
    assert [item.why for item in withheld if ENGLISH.search(sentence("zh", item.why).partition("（")[0])] == []


@pytest.mark.parametrize(
    ("path", "form"),
    [
        ("/suggest", {"text": "妊娠，恶寒发热，无汗而喘，四肢厥冷"}),
        ("/suggest", {"text": "今天我们去看电影"}),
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


def test_an_unknown_sentence_or_language_stays_english():
    assert sentence("zh", "A new {warning}.") == "A new {warning}."
    assert [preferred(header) for header in ("", "fr, zh;q=0.8", "en-GB,zh")] == ["en", "zh", "en"]
