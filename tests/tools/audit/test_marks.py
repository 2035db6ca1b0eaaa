import json

import openpyxl
import pytest
from bs4 import BeautifulSoup

from fangji.plumbing.errors import UserError
from fangji.tasks.audit.scores import MARKED_FIELDS
from fangji.tasks.report.page import write_report
from fangji.tools.export.folder import export_corpus
from fangji.tools.study.methods import write_methods
from fangji.tools.study.opening import study_corpus
from fangji.warehouse.audits import read_marks
from fangji.warehouse.verifying import find_damage
from fangji.warehouse.versions import current_version


@pytest.fixture
def score(command):
    def run(*sheets, by="model"):
        [found] = json.loads(command("audit", "score", *sheets, "--by", by, "--json"))["marks"]
        return found

    return run


def counts(part, measure):
    return part["right"][measure]["hits"], part["right"][measure]["total"]


def test_what_is_not_marked_is_never_right(corpus, draw, save, score):
    rows = draw("--size", "6")
    rows[0] |= {f"{field} ok": "✓" for field in MARKED_FIELDS}
    rows[1] |= {"doses ok": "x", "rest ok": "✓", "note": "各 covers three"}
    rows[2] |= {"symptoms ok": "✓", "herbs ok": "✓"}
    rows[3] |= {"herbs ok": "x"}
    rows[4] |= {"dynasty ok": "unsure", "rest ok": "✓"}
    whole = score(save(rows))["whole"]
    assert (whole["drawn"], whole["unmarked"], whole["partly_marked"]) == (6, 1, 3)
    measures = ("every_field", "symptoms_and_herbs", "herbs_and_doses", "doses", "dynasty")
    assert [counts(whole, measure) for measure in measures] == [(1, 3), (4, 5), (2, 4), (2, 3), (2, 2)]
    assert score(save(rows[:2]), by="another")["whole"]["unmarked"] == 4  # rows that were deleted


def test_marks_as_people_and_spreadsheets_write_them(corpus, draw, score, tmp_path):
    right = ["✓", "✔\ufe0f", "√", "对", "對。", " Y ", "yes", "OK", "１", "1.00E+00", 1, 1.0, True]
    wrong = ["x", "X", "ｘ", "×", "✗", "❌", "错", "不对", "N", "No.", "0,0", 0, False]
    draw("--size", str(len(right)), name="drawn.xlsx")
    book = openpyxl.load_workbook(tmp_path / "drawn.xlsx")
    header = [cell.value for cell in book.active[1]]
    for row, marks in enumerate(zip(right, wrong, strict=True), 2):
        for column, mark in zip(("name ok", "herbs ok"), marks, strict=True):
            book.active.cell(row, header.index(column) + 1, mark)
    book.save(tmp_path / "drawn.xlsx")
    whole = score(str(tmp_path / "drawn.xlsx"))["whole"]
    assert (counts(whole, "name"), counts(whole, "herbs")) == ((13, 13), (0, 13))


def test_a_sheet_with_a_mistake_stores_nothing(corpus, draw, save, score, store):
    first, second = draw("--size", "2")
    good = first | {"rest ok": "y"}
    renamed = {name.replace("doses ok", "doses?"): cell for name, cell in good.items()}
    for rows, cause in (
        ([first, second], "has no marks"),
        ([good, second | {"herbs ok": "mostly"}], "row 3, has “mostly” under herbs ok"),
        ([good, second | {"herbs ok": "?"}], "CSV UTF-8"),
        ([good, second | {"rest ok": "x"}], "mark the fields that are wrong"),
        ([good, good | {"name ok": "x"}], "row 3, marks name otherwise"),
        ([good | {"item": first["item"] + "0"}], "no item of a sample"),
        ([good | {"item": "sabc-1"}], "name its workspace"),
        ([renamed], "no column called doses ok"),
    ):
        with pytest.raises(UserError, match=cause):
            score(save(rows))
    assert read_marks(store) == []


def test_a_sample_by_source_is_weighted(corpus, draw, save, score, command):
    rows = [
        row | {"rest ok": "y", "herbs ok": int(row["source"] == "large")} for row in draw("--by-source", "--size", "10")
    ]
    large, small = ([row for row in rows if row["source"] == name] for name in ("large", "small"))
    assert "without marks: small" in command("audit", "score", save(large), "--by", "model")
    found = score(save(small))
    assert found["whole"]["right"]["every_field"]["value"] == pytest.approx(0.9)
    assert [(part["sources"], counts(part, "herbs")) for part in found["by_source"]] == [
        (["large"], (5, 5)),
        (["small"], (0, 5)),
    ]


def test_a_later_mark_replaces_only_its_markers_own(corpus, draw, save, score, command):
    [row] = draw("--size", "1")
    for marker in ("甲", "乙"):
        score(save([row | {"rest ok": "y"}]), by=marker)
    score(save([row | {"name ok": "n"}]), by="甲")
    found = json.loads(command("audit", "--json"))["marks"]
    assert [(one["marker"], counts(one["whole"], "name"), counts(one["whole"], "route")) for one in found] == [
        ("甲", (0, 1), (1, 1)),
        ("乙", (1, 1), (1, 1)),
    ]


def test_marks_outlive_their_version_and_speak_for_no_other(corpus, draw, save, score, command, store, build, made_up):
    [row], marked = draw("--size", "1"), current_version(store)
    assert not build(large=made_up(91), small=made_up(10, seed=1))
    command("prune", "--keep", "1")
    assert not marked.folder.exists()
    assert score(save([row | {"rest ok": "y", "name": "typed over"}]))["version"] == marked.id
    assert (read_marks(store)[0].field, read_marks(store)[0].reading) == ("name", row["name"])
    command("prune", "--keep", "1")
    assert json.loads(command("audit", "--json"))["marks"] == []
    assert f"prints: {marked.id}" in command("audit")
    assert f"of version {marked.id}, as marked by model" in command("audit", "score")
    methods = write_methods(study_corpus(store), "en")
    assert "No sample of this version" in methods and "The last version to be checked was" in methods

    assert find_damage(store)[1] == []
    next(store.samples.iterdir()).unlink()
    assert "fangji audit sample" in find_damage(store)[1][0]
    next(store.marks.iterdir()).write_bytes(b"cut")
    assert "fangji audit score" in find_damage(store)[1][0]


def test_the_report_the_card_and_a_study_quote_it(store, build, made_up, draw, save, score, tmp_path):
    rows = [(name, "《甲书》", listed, signs) for name, listed, signs in made_up(20)]
    other = [(*rows[0][:2], rows[0][2] + "，大黄2钱", rows[0][3]), *rows[1:10]]
    for name, own in (("one", rows), ("two", other)):
        save([dict(zip(("方名", "出处", "组成", "主治"), row, strict=True)) for row in own], f"store/{name}.csv")
    store.settings.write_text('sources = [{name = "one", path = "one.csv"}, {name = "two", path = "two.csv"}]')
    build()
    drawn = [row | {"rest ok": "y"} for row in draw("--size", "5", "--source", "one")]
    score(save([drawn[0] | {"route ok": "n"}, *drawn[1:4]]), by="<b>model</b>")

    page = BeautifulSoup(write_report(store, "current", "now").read_text(encoding="utf-8"), "lxml").select_one("#audit")
    assert [cell.text for cell in page.select("tbody td")[:4]] == ["one", "two", "10", "90.0 (57.7–98.3)"]
    export_corpus(store, tmp_path / "out", clinics=["one"])
    card, study = (tmp_path / "out/README.md").read_text(encoding="utf-8"), study_corpus(store)
    for text in (page.text, card.replace("\\", ""), write_methods(study, "en")):
        assert "Of 10 prescriptions that both one and two transcribe" in text
        assert "by <b>model</b>, 3 of 4 were right in every field" in text  # too few for a percentage
        assert "90.0% (9 of 10; 95% CI 57.7%–98.3%) were read with the same herbs" in text
        assert "1 had no marks" in text and "only for these sources: one." in text
    assert "各字段全部正确者占 3/4" in write_methods(study, "zh")
