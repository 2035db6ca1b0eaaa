from datetime import datetime

import openpyxl
import pytest

from fangji.plumbing.errors import UserError
from fangji.plumbing.tables import read_grid
from fangji.tools.own.normalizing import normalize_table
from fangji.tools.own.parsing import table_options


@pytest.fixture
def normalize(tmp_path):
    def run(text, **options):
        (tmp_path / "mine.csv").write_text(text, encoding="utf-8")
        result = normalize_table(
            tmp_path / "mine.csv", tmp_path / "out", table_options(tmp_path / "mine.csv", **options)
        )
        return {path.stem: read_grid(path) for path in result.files}

    return run


def test_rows_and_columns_are_kept_and_herbs_are_counted(normalize):
    tables = normalize("医案\n编号;处方;备注\n007;云苓10g，炙甘草6g;=1+1\n008;;\n009;茯苓、甘草、人參、鑫鑫草;\n")
    assert tables["table"] == [
        ["医案"],
        ["编号", "处方", "备注", "standard_herbs", "unresolved_names"],
        ["007", "云苓10g，炙甘草6g", "=1+1", "茯苓、甘草", ""],
        ["008", "", "", "", ""],
        ["009", "茯苓、甘草、人參、鑫鑫草", "", "茯苓、甘草、人参", "鑫鑫草"],
    ]
    assert tables["names"][1] == ["鑫鑫草", "", "", "unresolved", "1"]
    assert ["炙甘草", "甘草", "炙", "herb", "1"] in tables["names"]
    assert tables["matrix"] == [["编号", "甘草", "茯苓", "人参"], ["007", "1", "1", "0"], ["009", "1", "1", "1"]]
    assert tables["doses"][:2] == [["id", "herb", "grams", "as_written", "row"], ["007", "茯苓", "10", "云苓10g", "3"]]
    assert tables["doses"][-1] == ["009", "", "", "鑫鑫草", "5"]
    assert tables["herbs"][1:] == [["甘草", "2", "1.0"], ["茯苓", "2", "1.0"], ["人参", "1", "0.5"]]
    assert tables["pairs"][1] == ["甘草", "茯苓", "2", "1.0", "1.0"]


def test_a_column_for_each_herb(normalize):
    assert normalize("药物1,药物2\n云苓,人参\n")["table"][1][2] == "茯苓、人参"


def test_a_table_with_no_header_gets_none(normalize):
    tables = normalize("云苓,人参\n当归\n")
    assert tables["table"] == [["云苓", "人参", "茯苓、人参", ""], ["当归", "", "当归", ""]]
    assert [row[0] for row in tables["matrix"]] == ["row", "1", "2"]


def test_a_row_for_each_herb(normalize):
    matrix = normalize("病例,中药\nA,云苓\n,人参\nB,茯苓\n", by="病例")["matrix"]
    assert matrix == [["病例", "茯苓", "人参"], ["A", "1", "1"], ["B", "1", "0"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("甲,乙\n1,头痛\n", "--column"),
        ("药物\n当归\n川芎\n白芍\n", "--by"),
        ("处方,standard_herbs\n当归,当归\n", "already has a column"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(normalize, text, message):
    with pytest.raises(UserError, match=message):
        normalize(text)


def test_a_workbook_keeps_its_sheets_and_types(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["说明"])
    page = book.create_sheet("医案")
    page.append(["日期", "年龄", "处方"])
    page.append([datetime(2020, 1, 2), 35, "云苓"])
    book.save(tmp_path / "mine.xlsx")
    result = normalize_table(tmp_path / "mine.xlsx", tmp_path / "out", table_options(tmp_path / "mine.xlsx"))
    saved = openpyxl.load_workbook(result.files[0])
    assert len(saved.sheetnames) == 2
    assert list(saved["医案"].values)[1][:4] == (datetime(2020, 1, 2), 35, "云苓", "茯苓")
