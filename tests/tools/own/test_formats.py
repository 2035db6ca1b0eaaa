"""The small tables in `tables/`, with the rows that `expected.json` gives them; and encodings and workbooks."""

import json
import re
import shlex
import zipfile
from pathlib import Path
from statistics import median

import openpyxl
import pytest

import fangji
from fangji.plumbing import sheets
from fangji.plumbing.errors import UserError
from fangji.plumbing.tables import read_grid
from fangji.tools.own.normalizing import normalize_table
from fangji.tools.own.parsing import table_options

TABLES = Path(__file__).with_name("tables")
CASES = json.loads((TABLES / "expected.json").read_text("utf-8"))
TEXT, SHORT = "编号,组成\n7,柴胡、黄芩\n8,党参、白术、芎藭\n", "7: 柴胡 黄芩; 8: 党参 白术 川芎"


@pytest.mark.parametrize("name", CASES)
def test_a_case_is_studied_with_no_option(name):
    command, expected = shlex.split(CASES[name]["command"]), CASES[name]["expected"]
    symptoms = [command[place + 1] for place, word in enumerate(command) if word == "--symptom"]
    study = fangji.study_table(TABLES / name, fangji.Selection(symptom=symptoms))
    collection, rows = study.sample.collection, study.sample.rows.tolist()
    mentions = [one for one in collection.herb_mentions.to_pylist() if one["row"] in rows]
    if "rows" in expected:
        herbs = [{one["herb"] for one in mentions if one["row"] == row} for row in rows]
        assert herbs == list(map(set, expected["rows"]))
    for herb, grams in expected.get("median_grams", {}).items():
        assert median(one["grams"] for one in mentions if one["herb"] == herb) == grams
        assert not any(collection.rows["preparation"].to_pylist())  # which would make the doses those of a batch
    if expected.get("no_doses"):
        assert not any(one["grams"] for one in mentions)
    if "ids" in expected:
        assert collection.rows["id"].to_pylist() == expected["ids"]
    assert re.search(expected.get("says", "→ composition"), " ".join(study.notices))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gb18030", "utf-16"])
def test_an_encoding_needs_no_option(read, encoding):
    found = read(TEXT.encode(encoding))
    assert found.short == SHORT and (encoding in found.said) == (encoding != "utf-8-sig")


def test_a_set_in_braces_is_a_list(read):
    assert read('id,items\n7,"{柴胡,黄芩}"\n8,{大黄}\n').short == "7: 柴胡 黄芩; 8: 大黄"


def test_a_named_encoding_overrules(read):
    assert read("編號,組成\n7,柴胡、黃芩".encode("big5"), encoding="big5").short == "7: 柴胡 黄芩"
    with pytest.raises(UserError, match="line 1, is not utf-8"):
        read(TEXT.encode("gb18030"), encoding="utf-8")
    with pytest.raises(UserError, match="--encoding"):
        read(b"\x89PNG\r\n\x1a\n\xff\xff\x80")


def test_an_xls_file_has_its_merges_dates_and_hidden_rows(read):
    found = read(TABLES / "legacy.xls")
    assert found.short == "7: 柴胡7.5 黄芩9; 8: 党参4.5 白术10"
    assert "C2 = 6-9" in found.said and "hidden in the sheet, and are read like the others: 5." in found.said


@pytest.mark.parametrize(
    "content",
    [
        TEXT.replace(",", "\t").encode("gb18030"),
        ("<html><table><tr><td>" + TEXT.replace(",", "<td>").replace("\n", "<tr><td>")).encode(),
        (TABLES / "empty_fill.xlsx").read_bytes(),
    ],
    ids=["text", "a web page", "xlsx"],
)
def test_what_is_only_called_xls_is_read_as_what_it_is(read, content):
    assert " 党参 白术 " in read(content, "export.xls").short


@pytest.mark.parametrize("name", ["legacy.xls", "empty_fill.xlsx"])
def test_a_workbook_that_cannot_be_copied_with_its_styles_is_copied_without(tmp_path, name):
    result = normalize_table(TABLES / name, tmp_path, table_options(TABLES / name))
    original = read_grid(TABLES / name)
    assert [row[:-2] for row in read_grid(result.files[0])] == original


def test_a_cut_xls_file_gets_a_sentence(read):
    with pytest.raises(UserError, match="cannot be opened as a workbook"):
        read((TABLES / "legacy.xls").read_bytes()[:1500], "cut.xls")


def test_a_workbook_that_unpacks_to_too_much_is_refused(read, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_UNPACKED_MB", 0)
    with pytest.raises(UserError, match="unpacks to over"):
        read(TABLES / "filtered.xlsx")


def test_one_very_long_row_is_refused_before_it_widens_the_others(read):
    with pytest.raises(UserError, match="row 701, widens the table"):
        read("柴胡,黄芩|" * 700 + "x," * 16_000)
    with pytest.raises(UserError, match="Over 1,000 columns"):
        read("柴胡,黄芩," * 501)


def test_json_may_leave_out_what_is_empty(read):
    assert read('[{"编号": 7, "药1": "柴胡", "药2": "黄芩"}, {"药1": "党参"}]', "a.json").short == "7: 柴胡 黄芩 党参"


def test_a_date_in_a_format_of_chinese_excel_is_a_range(read, tmp_path):
    book = openpyxl.Workbook()
    for row in (["药名", "剂量"], ["柴胡", 45452]):
        book.active.append(row)
    book.active["B2"].number_format = "mm-dd-yy"
    book.save(tmp_path / "english.xlsx")
    with zipfile.ZipFile(tmp_path / "english.xlsx") as english, zipfile.ZipFile(tmp_path / "mine.xlsx", "w") as mine:
        for name in english.namelist():
            mine.writestr(name, english.read(name).replace(b'numFmtId="14"', b'numFmtId="58"'))
    assert read(tmp_path / "mine.xlsx").short == "2: 柴胡7.5"


@pytest.fixture
def workbook(tmp_path):
    def save(**texts):
        book = openpyxl.Workbook()
        for title, text in texts.items():
            page = book.create_sheet(title)
            for line in text.splitlines():
                page.append(line.split(","))
        book.save(tmp_path / "mine.xlsx")
        return tmp_path / "mine.xlsx"

    return save


def test_the_sheet_of_prescriptions_is_found_among_others(read, workbook):
    counts = "药名,频次,功效\n柴胡,3,解表\n黄芩,2,清热\n党参,1,补气"
    found = read(workbook(说明="本表收录柴胡类方", 频次=counts, 数据=TEXT.replace("组成", "乙")))
    assert found.short == SHORT and "The table is the sheet 数据." in found.said


def test_a_catalogue_of_herbs_is_not_taken_for_the_prescriptions(read, workbook):
    herbs = [herb.name for herb in fangji.load_rules().herbs.values() if herb.role == "herb"][:120]
    catalogue = "药,功效,用法\n" + "\n".join(f"{herb},第{place // 5}类,水煎" for place, herb in enumerate(herbs))
    assert read(workbook(中药=catalogue, 数据=TEXT)).short == SHORT


def test_between_sheets_that_are_alike_it_asks(read, workbook):
    path = workbook(一月=TEXT + "9,当归、川芎\n" * 20, 二月=TEXT)
    with pytest.raises(UserError, match=r"several sheets \(一月, 二月\).*--sheet"):
        read(path)
    assert read(path, sheet="二月").short == SHORT
