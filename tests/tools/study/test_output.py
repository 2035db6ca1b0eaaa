import re
from xml.etree import ElementTree

import openpyxl
import pytest
from bs4 import BeautifulSoup
from matplotlib.ft2font import FT2Font
from PIL import Image
from typer.testing import CliRunner

from fangji import Selection, StudyOptions, study_corpus, study_table, write_study
from fangji.cli import app
from fangji.normalization_rules.records.properties import load_properties
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import CATALOGUES
from fangji.plumbing.tables import write_table
from fangji.tools.study import drawing
from fangji.tools.study.cells import TOO_FEW, WHOLE, Number
from fangji.tools.study.glosses import locator_in
from fangji.tools.study.page import present
from fangji.tools.study.tables import tabulate

SCRIPT = "<script>alert(1)</script>"
FIGURES = "action books contrasts dendrogram doses dynasties flavours herbs meridians nature network"


def study(*words):
    return CliRunner().invoke(app, ["study", *map(str, words)], catch_exceptions=False).output


@pytest.fixture
def table(tmp_path, made_up, monkeypatch):
    monkeypatch.chdir(tmp_path)  # no workspace
    rows = [
        (
            f"=1+{n}汤",
            ("伤寒论", "医林改错")[n % 2],
            f"酸枣仁3钱，{herbs}" if n < 40 else herbs,
            "不寐" if n < 40 else "头痛",
        )
        for n, (_, herbs, _) in enumerate(made_up(80))
    ]
    write_table(path := tmp_path / "mine.xlsx", ["方名", "出处", "组成", "主治"], rows)
    return path


def test_a_study_is_one_offline_page_with_figures_a_workbook_and_methods(table, tmp_path, monkeypatch):
    monkeypatch.setattr(drawing, "_families", lambda known=drawing._families: known()[:1])  # no font of this machine
    out = tmp_path / "out"
    assert "40 prescriptions" in study(
        table, "--symptom", f"失眠|{SCRIPT}", "--support", 0.1, "--language", "zh", "-o", out
    )
    assert sorted(path.stem for path in out.glob("*.svg")) == FIGURES.split()
    for name in FIGURES.split():
        with Image.open(out / f"{name}.png") as picture:
            assert picture.info["dpi"] == pytest.approx((300, 300), abs=0.01) and picture.width > 1300
    for path in out.glob("*.svg"):
        assert ElementTree.parse(path).find(".//{*}text") is None
        assert set(re.findall(r'href="#\w+-(\w+)-', path.read_text("utf-8"))) == {"FangjiFigures"}
    page = BeautifulSoup((out / "study.html").read_text("utf-8"), "lxml")
    assert len(page.select("figure svg")) == 11 and not page.select("script, link, [src]")
    assert len(ids := [tag["id"] for tag in page.select("[id]")]) == len(set(ids))
    assert page.h1.text == "用药规律" and "script" in page.select_one("header").text
    methods = (out / "methods.txt").read_text("utf-8").strip()
    assert methods == "\n\n".join(paragraph.text for paragraph in page.select("#methods p"))
    assert all(part in methods for part in ("mine.xlsx", "症状：失眠", "不寐", "支持度 0.1（4 首）", "置信度 0.5"))
    book = openpyxl.load_workbook(out / "study.xlsx")
    assert {heading.text for heading in page.select("h3")} < set(book.sheetnames)
    assert [cell.value for cell in book["用药频次"][2][:3]] == ["酸枣仁", 40, 100]
    assert [cell.value for cell in book["用药频次"][1][2:5]] == ["频率（%）", "95% CI 下限", "95% CI 上限"]
    assert (book["用药频次"]["D2"].value, book["用药频次"]["D2"].number_format) == (91.2, "#,##0.0")
    assert [row[:4] for row in book["处方出处分布"].values][1:] == [
        ("伤寒论", "汉", 20, 50),
        ("医林改错", "清", 20, 50),
    ]
    for sheet in book:
        header, *rows = sheet.values
        assert not re.search("[a-z]{2}", "".join(header).replace("Cramér", "")), sheet.title
        assert all(sheet.column_dimensions[cell.column_letter].width > len(cell.value) for cell in sheet[1])
        assert all(len(f"{cell:.12g}") < 10 for row in rows for cell in row if isinstance(cell, float))
    assert (book["纳入的处方"].max_row, book["纳入的处方"]["B2"].data_type) == (41, "s")

    assert "No prescription matches" in study(table, "--herb", "朱砂", "-o", out)
    assert "No prescription matches" in (out / "study.html").read_text("utf-8") and not list(out.glob("*.??g"))


def test_an_english_comparison_has_its_sheets_and_its_figure(table, tmp_path):
    said = study(table, "--symptom", "失眠", "--against", "symptom:头痛", "--without", "朱砂", "-o", tmp_path / "out")
    assert "40 against 40 prescriptions" in said and "酸枣仁 40/0" in said
    assert (tmp_path / "out/comparison.png").exists()
    book = openpyxl.load_workbook(tmp_path / "out/study.xlsx")
    first = [cell.value for cell in book["Frequencies compared"][2]]
    assert first[:12] == ["酸枣仁 Suanzaoren", 40, 100, 91.2, 100, 0, 0, 0, 8.8, 100, 87.6, 100]
    assert book["Frequencies compared"]["P2"].number_format == '"<0.001"' and 0 < first[15] < 1e-20
    assert [row[1] for row in book["The two groups"].values][1:] == ["Symptom: 失眠; Without 朱砂", "Symptom: 头痛"]
    assert book["Prescriptions of B"].max_row == 41
    assert "No prescription met both selections." in book["Methods"]["A3"].value


def test_a_page_waits_for_no_png_and_typed_words_stay_out_of_its_figures(table):
    found = study_table(table, Selection(symptom=f"失眠|-->{SCRIPT}"), StudyOptions(top=2, against="symptom:头痛"))
    figures = present(found, "en").figures
    assert "script" not in figures["comparison"].svg and not any(figure.png for figure in figures.values())


def test_too_few_prescriptions_give_counts_and_no_other_figure(corpus):
    shown = present(study_corpus(corpus, Selection(symptom="失眠"), StudyOptions(against="dynasty:清")), "en")
    assert {"herbs", "nature", "books", "periods", "doses", "groups"} <= shown.tables.keys()
    del shown.tables["rejects"]  # which is of all ten records
    cells = [cell for table in shown.tables.values() for row in table.rows for cell in row]
    assert {cell.style for cell in cells if isinstance(cell, Number)} == {WHOLE} and TOO_FEW in cells
    assert not shown.figures and "%" not in shown.methods.split("\n\n", 1)[1]


def test_every_share_and_median_has_an_interval(table):
    checked = set()
    for key, found in tabulate(
        study_table(table, Selection(symptom="失眠"), StudyOptions(against="symptom:头痛")), "en"
    ).items():
        for row in found.rows:
            for title, cell in zip(found.header, row, strict=True):
                if isinstance(cell, Number) and re.search(r"\((%|g|points)\)", title) and not title.startswith("Q"):
                    assert cell.bounds[0] <= cell.value + 1e-12 and cell.value - 1e-12 <= cell.bounds[1]
                    checked.add(key)
    assert {"herbs", "contrasts", "comparison", "nature", "rules", "books", "dynasties", "doses", "weights"} <= checked


def test_the_sheet_of_prescriptions_quotes_only_public_sources(corpus, build, tmp_path):
    def listed():
        write_study(study_corpus(corpus, Selection(symptom="失眠")), tmp_path / "out")
        book = openpyxl.load_workbook(tmp_path / "out/study.xlsx")
        header, *rows = book["Selected prescriptions"].values
        everything = str([list(sheet.values) for sheet in book]) + (tmp_path / "out/study.html").read_text("utf-8")
        return {row[1]: dict(zip(header, row, strict=True)) for row in rows}, everything

    private = corpus.settings.read_text()
    corpus.settings.write_text(private.replace('.csv"', '.csv", public = true'))
    assert not build()
    rows, everything = listed()
    assert (rows["归脾汤"]["Indication"], rows["归脾汤"]["Wording found"]) == ("心脾两虚，健忘，不寐。", "不寐")
    assert rows["酸枣仁汤"]["Matching records"] == 4
    assert "The other 1 were rejected: unresolved herbs (1)." in everything

    corpus.settings.write_text(private)  # which counts before any build
    rows, everything = listed()
    assert rows["归脾汤"]["Indication"] == "(private source)" and "健忘" not in everything


def test_a_place_in_a_book_is_in_the_language_of_the_study():
    assert locator_in("zh", "普濟方，卷三，page 3-68a，line 1215") == "普濟方，卷三，第 3-68a 页，第 1215 行"


def test_one_prescription_of_one_herb_is_a_tiny_study(table, tmp_path):
    write_table(table, ["组成"], [["人参"], ["戊淼根"]])
    assert "The selection is tiny (1)" in study(table, "-o", tmp_path / "out")


def test_the_font_has_every_herb_and_label():
    text = "".join(load_properties()) + (CATALOGUES / "tools.study.po").read_text("utf-8")
    font = FT2Font(str(drawing.FONT))
    assert not [letter for letter in set(re.findall("[㐀-鿿]", text)) if not font.get_char_index(ord(letter))]


@pytest.mark.parametrize(
    ("words", "message"),
    [((), "name one with --out"), (("--json", "--support", 5), "support"), (("--json", "--column", "药"), "药")],
)
def test_a_mistake_is_named(table, words, message):
    with pytest.raises(UserError, match=message):
        study(table, *words)
