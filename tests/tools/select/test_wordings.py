"""A complaint under all of its wordings, and a name in all of its spellings."""

import json

import pytest

from fangji import Selection, UserError, study_corpus, study_table
from fangji.normalization_rules.checks import find_faults
from fangji.normalization_rules.registry import COMPLAINTS
from fangji.normalization_rules.rule_tables import split_list
from fangji.normalization_rules.rulebook import Rulebook, open_rulebook
from fangji.plumbing.tables import write_table
from fangji.tools.select.collection import open_collection
from fangji.tools.select.matching import select
from fangji.tools.select.search_words import load_search_words
from fangji.warehouse.versions import current_version

# Each complaint with the texts that have it, and those that do not.
TEXTS = {
    "咳嗽": ("痰嗽 劳嗽 小儿百日咳 肺炎喘嗽 咳吐脓血 咳嗽痰多", "中风痰涎壅盛 痫病吐痰 胃冷咳噫 无百日咳"),
    "消渴": ("痟渴 诸渴 渴疾", "口渴 否认糖尿病"),
    "失眠": ("心中烦不得卧 彻夜无寐 寤不成寐 气喘，不得卧，继则不寐", "上气喘急，日夜不得卧 嗜卧"),
    "癥瘕": ("癥瘕 症瘕 血瘕 积年症块 癥块", "瘕泄 热症"),
    "带下": ("赤白带下 白带", "痰中带血 下痢赤白"),
    "头痛": ("头目昏痛 偏头痛", "头目昏眩 乳头痛"),
}


@pytest.fixture
def selecting(store, build, made_up):
    """Builds a corpus with these indications or names, and selects from it."""

    def make(indications=(), names=()):
        drawn = made_up(len(indications) + len(names))
        rows = [(name, herbs, text) for (name, herbs, _), text in zip(drawn, indications, strict=False)]
        rows += [(name, *rest) for name, (_, *rest) in zip(names, drawn[len(rows) :], strict=True)]
        assert not build(book=rows)
        collection = open_collection(current_version(store))
        return lambda **fields: select(collection, Selection(**fields), open_rulebook(store.rules))

    return make


def column(selected, name="indication"):
    return set(selected.collection.rows[name].take(selected.rows).to_pylist())


def test_a_complaint_is_found_in_all_its_wordings_and_no_others(selecting):
    find = selecting([text for texts in TEXTS.values() for text in " ".join(texts).split()])
    for complaint, (wanted, _) in TEXTS.items():
        assert column(find(symptom=complaint)) == set(wanted.replace("痟", "消").split()), complaint
    assert column(find(symptom="症瘕")) == column(find(symptom="癥瘕"))
    assert "上气喘急，日夜不得卧" in column(find(symptom="不得卧"))


def test_an_offer_adds_as_many_rows_as_it_says_and_stays_once_ticked(selecting):
    find = selecting(["咳嗽", "咳嗽痰多", "中风痰涎壅盛", "惊风痰盛", "无痰多", "痫病吐痰", "小儿百日咳"])
    plain = find(symptom="咳嗽")
    offers = {offer.words: len(offer.rows) for offer in plain.offers()}
    assert (offers["痰多"], offers["吐痰"]) == (2, 1)
    for words, count in offers.items():
        ticked = find(symptom="咳嗽", synonym=f"咳嗽={words}")
        assert len(ticked.rows) == len(plain.rows) + count
        assert {offer.words: offer.counted for offer in ticked.offers()} == {one: one == words for one in offers}
    assert column(find(symptom="咳嗽", not_synonym="百日咳")) == {"咳嗽", "咳嗽痰多"}
    assert column(find(symptom="咳嗽", not_synonym="咳嗽 痰多")) == {"小儿百日咳"}  # and not 咳嗽痰多, for its 嗽痰
    stale = find(symptom="中风", synonym="咳嗽=吐痰")
    assert column(stale) == {"中风痰涎壅盛"} and "咳嗽 is not selected" in stale.notices[0]


def test_a_wording_that_no_table_knows_is_offered_from_the_corpus(store, build, made_up, command, tmp_path):
    def calming(rows, text):
        return [(name, f"酸枣仁3钱，柏子仁2钱，合欢皮2钱，{herbs}", text) for name, herbs, _ in rows]

    known, others = made_up(12, 1), made_up(40, 2)
    rows = [*calming(known, "心悸，不寐。"), *calming(made_up(6, 3), "健忘，艰寐。"), *calming(known[:6], "魂不归舍。")]
    rows += [
        (name, herbs, ("腹胀，多寐。", "腰痛。", "牙痛。", "脱肛。")[n % 4])
        for n, (name, herbs, _) in enumerate(others)
    ]
    assert not build(book=rows)
    offered = {
        offer.words: len(offer.rows) for offer in study_corpus(store, Selection(symptom="失眠")).selected.offers()
    }
    assert offered["艰寐"] == 6 and not offered.keys() & {"多寐", "腰痛", "腹胀"}
    assert "艰寐 +6" in command("study", "--symptom", "失眠", "--not-synonym", "不寐", "--out", str(tmp_path / "out"))


def test_a_denied_complaint_is_not_selected_from_ones_own_table(tmp_path):
    rows = [
        ("咳嗽三天", "桑叶、菊花"),
        ("未出现咳嗽", "党参、白术"),
        ("咳嗽：无", "当归、川芎"),
        ("咳嗽未作", "黄芪、防风"),
        ("其母有咳嗽病史", "柴胡、黄芩"),
        ("无发热 咳嗽 咽痛", "连翘、桔梗"),
    ]
    for word in ("咳嗽", "喘嗽", "甲乙丙"):  # of the reader, of the search's own table, and of neither
        write_table(
            tmp_path / "denied.csv", ["症状", "组成"], [(text.replace("咳嗽", word), herbs) for text, herbs in rows]
        )
        study = study_table(tmp_path / "denied.csv", Selection(symptom=word if word == "甲乙丙" else "咳嗽"))
        assert set(study.sample.herbs) == {"桑叶", "菊花", "连翘", "桔梗"}, word


def test_a_name_is_found_as_any_source_spells_it(selecting):
    written = ["丁香半夏圆", "黃耆建中湯", "《千金》苇茎汤", "化症回生丹", "栝蒌薤白汤", "桂圆酒", "a.c汤"]
    find = selecting(names=[*written, "丁香半夏丸", "肉桂丸"])
    for name in written:
        assert len(find(formula=name).rows) == (2 if name == "丁香半夏圆" else 1), name
    for typed, stored in {
        "黄耆建中汤": "黄芪建中汤",
        "耆建中": "黄芪建中汤",
        "化癥": "化症回生丹",
        "瓜蒌 汤": "栝蒌薤白汤",
    }.items():
        assert column(find(formula=typed), "name") == {stored}
    assert column(find(formula="桂圆"), "name") == {"桂圆酒"}
    assert column(find(formula="A.C"), "name") == {"a.c汤"} and not column(find(formula=".+"))


def test_an_herb_points_to_the_kin_that_are_counted_apart(store, build):
    assert not build(book=[(f"{herb}汤", f"{herb}3钱，当归2钱", "血虚。") for herb in ("地黄", "生地黄", "熟地黄")])
    assert "write `地黄|生地黄|熟地黄`" in study_corpus(store, Selection(herb="地黄")).selected.notices[0]
    together = study_corpus(store, Selection(herb="地黄|生地黄|熟地黄")).selected
    assert len(together.rows) == 3 and not together.notices


def test_a_workspace_edits_the_searchs_tables_and_no_version_changes(store, build, selecting, command):
    find = selecting(["咳嗽", "小儿百日咳", "中风痰多", "甲乙丙"], ["戊己丸"])
    before = current_version(store).id
    store.rules.mkdir()
    rows = "complaint,words,use\n咳,痰多、甲+乙/丁+丙,counted\n咳嗽,顿咳,offered\n"
    (store.rules / "complaints.csv").write_text(rows, "utf-8")
    (store.rules / "spellings.csv").write_text("spellings\n戊己、茂己\n", "utf-8")
    assert column(find(symptom="咳嗽", formula="验方")) == {"咳嗽", "中风痰多", "甲乙丙"}
    assert column(find(formula="茂己"), "name") == {"戊己丸"}
    assert not build() and current_version(store).id == before
    assert (
        json.loads(command("study", "--symptom", "咳嗽", "--formula", "验方", "--json").splitlines()[-1])[
            "prescriptions"
        ]
        == 3
    )

    for row, fault in [
        ("甲乙,丙丁,counted,", "no finding"),
        ("咳嗽,咳…吐,counted,", "signs"),
        ("咳嗽,呛,offered,气喘", "unless"),
    ]:
        (store.rules / "complaints.csv").write_text(f"complaint,words,use,unless\n{row}\n", "utf-8")
        assert fault in find_faults(store.rules)[0]
        with pytest.raises(UserError, match=fault):
            find(symptom="咳嗽")


def test_every_built_in_complaint_is_a_finding():
    findings = load_search_words().findings
    named = {name for row in Rulebook().rows(COMPLAINTS) for name in (row["complaint"], *split_list(row["unless"]))}
    assert len(named) > 40 and not [name for name in named if len(findings.meant_by(name)) != 1]
