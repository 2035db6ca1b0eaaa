import json
import random
import shutil

import pytest
from typer.testing import CliRunner

from fangji.cli import app
from fangji.clinic.cautions import PRACTITIONER_NOTICE
from fangji.clinic.suggestion import EXTERNAL_CAUTION, STARTER_NOTICE
from fangji.plumbing.errors import UserError
from fangji.plumbing.tables import read_table
from fangji.starter.pages import FORMULAS
from fangji.starter.site import TEXTBOOK
from fangji.tasks.train.options import TrainOptions
from fangji.tasks.train.run import train_model
from fangji.tools.suggest.calibration import Calibration, Proposal, expected_calibration_error
from fangji.tools.suggest.relevance import Relevance, written_sentences
from fangji.tools.suggest.suggester import MAX_CHARACTERS, Suggester
from fangji.warehouse.runs import serve

ROWS = [
    "恶寒发热，无汗而喘 麻黄 桂枝 苦杏仁 甘草",
    "心悸失眠，多梦易惊 朱砂 黄连 云苓 朱茯神",
    "关节冷痛，屈伸不利 川乌 半夏 当归",
    "少腹癥块，刺痛拒按 水蛭 桃仁 当归 全蝎 蜈蚣",
    "疥癣瘙痒 轻粉 雄黄",
    "口渴多饮，消谷善饥 天花粉 麦冬",
    "阴囊湿疮 蛇床子 白矾",
    "阳痿精冷 天雄 白术",
]
UNRELATED = [
    "",
    "   ",
    "hello world",
    "12345",
    "今天股市大涨，科技板块领先",
    "请问去火车站怎么走",
    "这段代码为什么编译不过",
]


def page(at, **fields):
    return {"id": f"train{at}", "source": "book", "route": "oral", "origin": "伤寒论", "url": f"page{at}"} | fields


@pytest.fixture
def publish(store, store_version, monkeypatch):
    """Serves `neighbours`, trained on ROWS. A few phrases stand in for pypinyin's, which are slow to count."""
    monkeypatch.setattr("pypinyin.phrases_dict.phrases_dict", ["天气", "股票"])

    def make(name="neighbours", starter=False):
        pages = [
            page(0),
            page(1),
            page(2),
            page(3),
            page(4, route="external"),
            page(5, preparation="蜜丸，辰砂为衣。妇人血虚者酒下。"),
            page(6, route="external"),
            page(7),
        ]
        ingredients = [
            {"prescription_id": "train1", "herb": "茯神", "processing": "朱砂拌"},
            {"prescription_id": "train1", "name": "氯化汞"},
            {"prescription_id": "train2", "herb": "川乌", "processing": "炮"},
            {"prescription_id": "train2", "herb": "半夏"},
        ]
        version = store_version(
            starter, tables={"prescriptions": pages, "ingredients": ingredients}, train=ROWS, dev=ROWS
        )
        serve(store, train_model(store, version.id, "run", name, 0, TrainOptions()))
        return Suggester(store.root)

    return make


def test_a_suggestion_carries_its_facts_and_evidence(publish):
    suggester = publish()
    found = suggester.suggest("惡寒發熱, 無汗而喘", plain=True)
    assert set(found.herbs) == {"麻黄", "桂枝", "苦杏仁", "甘草"}
    ephedra = next(herb for herb in found.details if herb.herb == "麻黄")
    assert (ephedra.dose.min_g, ephedra.dose.max_g) == (2, 10)
    assert ephedra.pinyin.startswith("m") and "Ephedra" in ephedra.latin and 0.5 < ephedra.probability < 1
    source = found.evidence[0]
    assert (source.origin, source.url, source.similarity, source.warnings) == ("伤寒论", "page0", 1, ())
    assert "苦杏仁 is slightly toxic." in found.warnings
    assert found.notices == (PRACTITIONER_NOTICE,)

    texts = ["心悸失眠", "", "关节冷痛", "hello", "无汗而喘"]
    assert suggester.suggest_many(texts) == [suggester.suggest(text) for text in texts]


def test_evidence_shares_present_findings_and_never_a_denied_one_or_a_number(publish):
    suggester = publish()
    found = suggester.suggest("男，30岁，无心悸失眠，口渴多饮", plain=True, evidence=5).evidence
    assert [(source.id, source.shared) for source in found] == [("train5", ("口渴", "多饮"))]


def test_a_formula_shows_its_earliest_sources_and_its_recorded_cases(store, store_version, monkeypatch):
    monkeypatch.setattr("pypinyin.phrases_dict.phrases_dict", ["天气", "股票"])
    herbs = "麻黄 桂枝 苦杏仁 甘草"
    rows = [f"恶寒无汗 {herbs}", f"头痛身痛 {herbs}", f"恶寒，身痛 {herbs} 生姜", "恶寒无汗 附子 细辛", f"脚气 {herbs}"]
    pages = [page(0, year=1600, origin="某书"), page(1, year=210), page(2, patient="a"), page(3, year=100)]
    pages = [one | {"name": "麻黄汤"} for one in (*pages, page(4, patient="b"))]
    version = store_version(tables={"prescriptions": pages}, train=rows, dev=rows)
    serve(store, train_model(store, version.id, "run", "neighbours", 0, TrainOptions()))
    first = Suggester(store.root).suggest("恶寒发热，无汗而喘，身痛，脉浮紧").formulas[0]
    assert (first.name, [one.year for one in first.earliest]) == ("麻黄汤", [210, 1600])
    assert [one.id for one in first.cases] == ["train2"]


def test_an_herb_has_one_probability_in_a_formula_and_in_the_plain_list(publish):
    suggester, text = publish(), "恶寒发热，无汗，头痛，鼻塞，流清涕，身痛，苔薄白"
    plain, formula = ({h.herb: h.probability for h in suggester.suggest(text, plain=p).details} for p in (True, False))
    assert plain["甘草"] == formula["甘草"] > max(formula[herb] for herb in formula.keys() - plain.keys())


def test_the_command_takes_corrections(publish, store):
    publish()
    options = ["--with", "无汗", "--deny", "口渴", "--without", "咳嗽", "--allergy", "麻黄", "--age", "60"]
    told = CliRunner().invoke(
        app, ["suggest", "3岁，恶寒，咳嗽，口渴，身痛", "--json", "-w", str(store.root), *options]
    )
    answer = json.loads(told.stdout)
    statuses = {one["finding"]: (one["status"], one["present"]) for one in answer["findings"]}
    assert statuses == dict.fromkeys(("恶寒", "身痛", "无汗"), ("present", True)) | {"口渴": ("denied", False)}
    assert answer["patient"]["child"] and answer["conflicts"] and "麻黄" not in answer["herbs"]


def test_guards_say_what_they_withheld(publish):
    suggester = publish()
    found = suggester.suggest("心悸失眠，多梦易惊", plain=True)
    assert set(found.herbs) == {"黄连", "茯苓"}
    assert {(item.herb, item.reason) for item in found.withheld} == {("朱砂", "mercury"), ("朱茯神", "mercury")}
    assert "Withheld: 朱砂 holds mercury." in found.warnings

    found = suggester.suggest("男，关节冷痛，屈伸不利", plain=True)
    assert len({"川乌", "半夏"} & set(found.herbs)) == 1
    assert [item.reason for item in found.withheld] == ["incompatible"]
    processed = next(herb for herb in found.details if herb.herb != "当归")
    assert (processed.dose.form, processed.toxicity) == (f"制{processed.herb}", "toxic")
    assert any("never for the raw drug" in warning for warning in found.warnings)

    found = suggester.suggest("疥癣瘙痒", plain=True)
    assert (found.herbs, found.evidence) == ([], ())  # its only source is a plaster
    assert "every herb" in found.refusal


def test_herbs_from_washes_are_not_passed_off_as_oral(publish):
    suggester = publish()
    found = suggester.suggest("阴囊湿疮", plain=True)
    assert "蛇床子" in found.herbs and EXTERNAL_CAUTION in found.warnings
    assert "train6" not in [source.id for source in found.evidence]
    assert EXTERNAL_CAUTION not in suggester.suggest("无汗而喘").warnings


def test_an_aconite_without_a_range_is_never_meant_raw(publish):
    warnings = publish().suggest("阳痿精冷", plain=True).warnings
    assert "天雄 is taken only when processed, and never raw." in warnings
    assert "The Pharmacopoeia gives no range for 天雄." in warnings


def test_a_child_is_not_given_adult_ranges_in_silence(publish):
    suggester = publish()
    ages = ["小兒", "3岁", "十二岁", "45岁", "二十岁", "三十五岁", "妇人"]
    found = suggester.suggest_many(f"{age}，恶寒发热，无汗而喘" for age in ages)
    assert ["for an adult" in " ".join(one.warnings) for one in found] == [True] * 3 + [False] * 4


def test_pregnancy_comes_from_the_text_or_the_option(publish):
    suggester, text = publish(), "少腹癥块，刺痛拒按"
    denied = suggester.suggest(f"没有怀孕，{text}", plain=True)
    assert "水蛭" in denied.herbs
    assert any("are all toxic" in warning for warning in denied.warnings)
    for found in (
        suggester.suggest(f"懷孕三月，{text}", plain=True),
        suggester.suggest(text, pregnant=True, plain=True),
    ):
        assert set(found.herbs) == {"桃仁", "当归"}
        assert "桃仁 needs caution in pregnancy." in found.warnings


def test_evidence_that_holds_a_withheld_drug_says_so(publish):
    suggester = publish()
    first = {
        text: " ".join(suggester.suggest(f"男，{text}", plain=True).evidence[0].warnings)
        for text in ("心悸", "关节冷痛", "口渴")
    }
    assert "茯神（朱砂拌） holds mercury" in first["心悸"] and "氯化汞 holds mercury" in first["心悸"]
    assert first["关节冷痛"] == "川乌 is incompatible with 半夏 (十八反)."
    assert first["口渴"] == "In its method: 朱砂 holds mercury."


def test_even_a_model_that_ignores_the_text_refuses(publish):
    suggester = publish("popular", starter=True)
    assert suggester.suggest("恶寒发热", plain=True).herbs
    for found in suggester.suggest_many(["", "hello", "明天开会", "頭が痛いです", "寒" * (MAX_CHARACTERS + 1)]):
        assert not found.herbs and f"No suggestion: {found.refusal}" in found.warnings
        assert STARTER_NOTICE in found.warnings


def test_a_new_model_or_rule_is_noticed(publish, store):
    first = publish("popular")
    assert first.refreshed() is first
    second = publish("neighbours")
    assert first.refreshed().suggest("无汗而喘").model == "neighbours"
    assert Suggester(store, "popular").suggest("无汗而喘").model == "popular"

    store.rules.mkdir()
    (store.rules / "withheld.csv").write_text("herb,reason\n麻黄,other\n", encoding="utf-8")
    assert "麻黄" in second.suggest("无汗而喘").herbs
    assert "麻黄" not in second.refreshed().suggest("无汗而喘").herbs


def test_a_missing_model_is_named(store):
    with pytest.raises(UserError, match="no serving model"):
        Suggester(store)
    with pytest.raises(UserError, match="no trained model called flagship"):
        Suggester(store, "flagship")


def test_the_command_answers_each_line(publish, store):
    publish()
    command = ["suggest", "--plain", "-w", str(store.root)]
    lines = CliRunner().invoke(app, [*command, "--json"], input="无汗而喘\n\n心悸失眠\n").stdout.splitlines()
    answers = [json.loads(line) for line in lines]
    assert [len(answer["herbs"]) for answer in answers] == [4, 0, 2]
    assert all({"details", "evidence", "warnings"} <= set(answer) for answer in answers)
    shown = CliRunner().invoke(app, [*command, "[bold]无汗而喘"]).stdout
    assert all(part in shown for part in ("[bold]", "2-10 g", "page0", PRACTITIONER_NOTICE))


def test_an_exported_model_answers_alike_with_its_rules_and_no_workspace(publish, store, tmp_path):
    store.rules.mkdir()
    (store.rules / "withheld.csv").write_text("herb,reason\n麻黄,other\n", encoding="utf-8")
    at_home = publish().suggest("恶寒发热，无汗而喘", plain=True, evidence=0)
    folder = tmp_path / "exported"
    assert CliRunner().invoke(app, ["export", str(folder), "--model", "neighbours", "-w", store.root]).exit_code == 0
    shutil.rmtree(store.runs)
    away = Suggester(folder).suggest("恶寒发热，无汗而喘", plain=True)
    assert away == at_home and [one.herb for one in away.withheld] == ["麻黄"]


def test_on_the_starter_corpus_symptoms_pass_and_other_texts_do_not():
    indications = [row.cells["indication"] for row in read_table(FORMULAS).rows]
    relevance = Relevance.fit(indications, written_sentences("complaint"), written_sentences("unrelated"))
    cases = [row.cells["主治"] for row in read_table(TEXTBOOK).rows]
    assert [text for text in [*cases, "咳", "盗汗", "孩子咳嗽两天了，晚上发烧"] if relevance.refusal(text)] == []
    assert [text for text in UNRELATED if not relevance.refusal(text.strip())] == []


def test_calibration_mends_an_overconfident_model():
    rng = random.Random(0)
    proposals = [Proposal("甘草", rng.uniform(0.5, 1), 0, 1, 10) for _ in range(4000)]
    hits = [rng.random() < proposal.score**3 / 2 for proposal in proposals]
    calibration = Calibration.fit([["甘草"]], proposals[:2000], hits[:2000])
    held_out, truth = proposals[2000:], hits[2000:]
    assert expected_calibration_error([proposal.score for proposal in held_out], truth) > 0.4
    assert expected_calibration_error([calibration.probability(proposal) for proposal in held_out], truth) < 0.04


def test_calibration_error_by_hand():
    assert expected_calibration_error([0.2, 0.2, 1.0, 0.9], [True, False, True, False]) == pytest.approx(
        (0.6 + 0.9) / 4
    )
