import re
from xml.etree import ElementTree

import openpyxl
import pytest
from bs4 import BeautifulSoup
from matplotlib.ft2font import FT2Font
from typer.testing import CliRunner

from fangji.cli import app
from fangji.normalization_rules.records.properties import load_properties
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import CATALOGUES
from fangji.plumbing.tables import write_table
from fangji.tools.study import drawing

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
    assert (book["纳入的处方"].max_row, book["纳入的处方"]["B2"].data_type) == (41, "s")

    assert "No prescription matches" in study(table, "--herb", "朱砂", "-o", out)
    assert "No prescription matches" in (out / "study.html").read_text("utf-8") and not list(out.glob("*.svg"))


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
