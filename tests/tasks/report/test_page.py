import json
import shutil

from bs4 import BeautifulSoup

from fangji.tasks.evaluate.run import evaluate_models, evaluate_outside
from fangji.tasks.report.page import write_report

HOSTILE = '"><script>alert(1)</script><img/src=x>$\\frac{$'
ROWS = {
    "train": ["恶风 桂枝 甘草", "便秘 大黄"],
    "dev": ["心悸 桂枝 甘草"],
    "test": [f"{HOSTILE} 桔梗 甘草"],
    "textbook": ["无汗而喘 麻黄 桂枝", "汗出恶风 桂枝 白芍 甘草 生姜 大枣"],
}
OUTPUTS = {"dev": ["桂枝"], "test": ["甘草"], "textbook": ["麻黄", "桂枝 麻黄 甘草"]}


def report(store, version):
    return BeautifulSoup(write_report(store, version.id, "now").read_text(encoding="utf-8"), "lxml")


def table(page, section, caption):
    [found] = [each for each in page.select(f"#{section} .table") if each.summary.text.startswith(caption)]
    return [[cell.text for cell in row.select("td")] for row in found.select("tbody tr")]


def test_a_full_report(store, store_version, store_model, tmp_path):
    tables = {
        "rejects": [{"stage": "extract", "reason": "empty", "id": ""}],
        "unresolved": [{"raw": HOSTILE, "count": 2, "example": HOSTILE}],
    }
    version = store_version(starter=True, tables=tables, figures={"mention_coverage/book": 0.75}, **ROWS)
    earlier = store_model(version, "seq2seq", run="one", **OUTPUTS | {"test": ["大黄"]})
    evaluate_models(store, version.id, "one", [earlier])
    store_model(version, "seq2seq", run="two", curve=[0.1, 0.2], unmasked={"test": ["大黄 大黄"]}, **OUTPUTS)
    (tmp_path / "a.json").write_text(json.dumps({"id": "test0", "herbs": ["桔梗", "甘草"]}))
    evaluate_outside(store, version.id, "three", tmp_path / "a.json", HOSTILE + "模型")
    page = report(store, version)

    assert "model-written" in page.header.text and "never medical advice" in page.header.text
    assert [row[:5] for row in table(page, "results", "Micro") if row[0] == "test"] == [
        ["test", "seq2seq", "100.0", "50.0", "66.7"],
        ["test", HOSTILE + "模型", "100.0", "100.0", "100.0"],
    ]
    assert table(page, "beside-the-paper", "Herbs")[1] == ["Textbook", "3.5", "5", "100.00", "6.7", "16", "100"]
    assert table(page, "beside-the-paper", "Ablation")[0][4::3] == ["66.7", "0.0", "17.80"]
    assert table(page, "training", "Each") == [["seq2seq", "early stop", "two", "0", "2", "1:15", "0.0"]]
    assert table(page, "data", "Rejects") == [["extract", "empty", "1", "14.29"]]
    assert table(page, "rule-coverage", "Over all")[1] == ["book", "75.00", "–", "–"]
    assert [row[3:] for row in table(page, "trend", "F1")] == [["0.0", "–"], ["–", "100.0"]]
    assert [svg.find_parent("section")["id"] for svg in page.select("svg")] == ["results", "training", "data", "trend"]

    case = page.select_one("#case-study .case")
    assert case.p.text == "汗出恶风"
    marked = {mark: [herb.text for herb in case.select(f".{mark}")] for mark in ("hit", "wrong", "missed")}
    assert marked == {"hit": ["桂枝", "甘草"], "wrong": ["麻黄"], "missed": ["白芍", "生姜", "大枣"]}

    assert page.select("#examples .symptoms")[-1].text == HOSTILE
    assert len(page.select("script")) == 1 and not page.select("[src], link")
    links = [value for tag in page.find_all() for name, value in tag.attrs.items() if name.endswith("href")]
    assert links and all(link.startswith("#") for link in links)


def test_a_report_says_which_of_its_scores_the_metrics_table_lacks(store, store_version, store_model):
    version = store_version(**ROWS)
    evaluate_models(store, version.id, "one", [store_model(version, "seq2seq", run="one", **OUTPUTS)])
    assert "metrics table" not in report(store, version).select_one("#summary").text
    shutil.rmtree(store.metrics)
    assert "The metrics table lacks the scores of seq2seq" in report(store, version).select_one("#summary").text


def test_a_report_before_any_training_shows_the_data(store, store_version):
    page = report(store, store_version(train=ROWS["train"]))
    assert [title.text for title in page.select("h2")] == [
        "Since the last run",
        "Summary",
        "Beside the paper",
        "Ratings",
        "Data",
        "Audit",
        "Rule coverage",
    ]
    assert "No one has rated yet" in page.select_one("#ratings").text
    assert "model-written" not in page.text
