from bs4 import BeautifulSoup

from fangji.tasks.report.page import write_report
from fangji.warehouse.runs import read_model, recording, serve

COMPLAINTS = [f"第{number}病" for number in range(30)]
TEST = [f"{text} 桂枝 甘草" for text in COMPLAINTS]
RIGHT, HALF = "桂枝 甘草", "桂枝 大黄"


def run(store, version):
    with recording(store, "run") as record:
        record.version_id = version.id
        page = BeautifulSoup(write_report(store, version.id, record.id).read_text("utf-8"), "lxml")
    first = page.select_one("section")
    return " ".join(p.text for p in first.select("p")), [
        [c.text for c in row.select("td")] for row in first.select("tbody tr")
    ]


def test_the_report_opens_with_what_changed_whether_by_chance_and_what_serves(store, store_version, store_model):
    first = store_version(train=["恶风 桂枝"], dev=["心悸 桂枝"], test=TEST)
    serve(store, read_model(store_model(first, "seq2seq", run="one", dev=["桂枝"], test=[HALF] * 30)))
    store_model(first, "popular", run="one", dev=["桂枝"], test=[HALF] * 30)
    text, rows = run(store, first)
    assert "first report" in text and f"seq2seq, trained for version {first.id}" in text and not rows
    text, rows = run(store, first)
    assert "data is unchanged" in text and "scores are unchanged" in text and not rows

    # Ten easy rows come first, so every id shifts, and popular's F1 rises though it is no better.
    second = store_version(train=["恶风 桂枝"], dev=["心悸 桂枝"], test=[f"新{n}病 麻黄" for n in range(10)] + TEST)
    store_model(second, "seq2seq", run="two", dev=["桂枝"], test=["麻黄"] * 10 + [RIGHT] * 30)
    store_model(second, "popular", run="two", dev=["桂枝"], test=["麻黄"] * 10 + [RIGHT] + [HALF] * 29)
    text, rows = run(store, second)
    assert f"from version {first.id} to {second.id}: 10 rows added, 0 removed" in text
    assert "Beyond chance: seq2seq is better on test (+50.0 F1)." in text
    assert [row[:7] for row in rows[:2]] == [
        ["test", "popular", "within chance", "50.0", "58.6", "30", "+1.7"],
        ["test", "seq2seq", "better", "50.0", "100.0", "30", "+50.0"],
    ]
    assert rows[2] == ["book", "32", "42", "+10"]


def test_scores_on_other_rows_are_not_compared(store, store_version, store_model):
    for text, answer in (("咳嗽", "桔梗"), ("便秘", "大黄")):
        version = store_version(train=["恶风 桂枝"], dev=["心悸 桂枝"], test=[f"{text} 桔梗"])
        store_model(version, "popular", run=text, dev=["桂枝"], test=[answer])
        said, rows = run(store, version)
    assert "cannot be compared" in said and rows[0][2] == "too few rows"
