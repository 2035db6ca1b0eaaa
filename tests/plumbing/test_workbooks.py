"""Workbooks with cells far from their table, and texts that the format cannot hold."""

import tracemalloc
import zipfile
from contextlib import contextmanager

import openpyxl
import pytest
from openpyxl.styles import Font

from fangji.plumbing import workbooks
from fangji.plumbing.errors import UserError
from fangji.plumbing.sheets import read_sheets
from fangji.plumbing.tables import read_grid, read_table, write_table
from fangji.plumbing.workbooks import MAX_CELL, copy_workbook

ROWS = [["主治", "组成"], ["头痛", "川芎"], ["咳嗽", "桔梗"]]


@pytest.fixture
def book():
    made = openpyxl.Workbook()
    for row in ROWS:
        made.active.append(row)
    return made


@contextmanager
def little_memory():
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < 5 * 2**20
    finally:
        tracemalloc.stop()


def replace_xml(path, old, new):
    with zipfile.ZipFile(path) as packed:
        parts = {name: packed.read(name) for name in packed.namelist()}
    with zipfile.ZipFile(path, "w") as packed:
        for name, content in parts.items():
            packed.writestr(name, content.replace(old, new))


def copy_with_a_column(path, target, text="x"):
    sheets = read_sheets(path)
    copy_workbook(sheets, sheets[0], {1: ["added"], 2: [text]}, target)
    return read_grid(target)


@pytest.mark.parametrize("far", ["XFD2000", "E1048576", "XFD1048576"])
@pytest.mark.parametrize("value", [None, " "])
def test_a_far_empty_cell_costs_nothing(book, tmp_path, far, value):
    book.active[far] = value
    book.active[far].font = Font(bold=True)
    book.save(path := tmp_path / "far.xlsx")
    with little_memory():
        assert read_grid(path) == ROWS
        assert [row[2] for row in copy_with_a_column(path, tmp_path / "copy.xlsx")] == ["added", "x", ""]


def test_a_merge_to_the_end_of_the_sheet_is_read_and_too_large_to_copy(book, tmp_path):
    book.active.merge_cells("A2:A3")
    book.save(path := tmp_path / "merged.xlsx")
    replace_xml(path, b'"A2:A3"', b'"A2:A1048576"')
    with little_memory():
        assert read_grid(path) == [*ROWS[:2], ["头痛", "桔梗"]]
        with pytest.raises(UserError, match="over 500,000 merged or linked cells"):
            copy_with_a_column(path, tmp_path / "copy.xlsx")


def test_added_cells_lie_beyond_a_merge(book, tmp_path):
    book.active.merge_cells("B2:D2")
    book.save(path := tmp_path / "merged.xlsx")
    assert copy_with_a_column(path, tmp_path / "copy.xlsx")[1] == ["头痛", "川芎", "", "", "x"]


def test_a_far_filled_cell_keeps_its_row_or_is_named(book, tmp_path):
    book.active["B1048576"] = "甘草"
    book.save(path := tmp_path / "far.xlsx")
    assert [row.number for row in read_table(path, ROWS[0]).rows] == [2, 3, 1_048_576]
    for number in range(4, 1000):
        book.active.cell(number, 2, "甘草")
    book.active["XFD2000"] = "note"
    book.save(path)
    with little_memory(), pytest.raises(UserError, match="cell XFD2000, widens the table"):
        read_table(path, ROWS[0])


@pytest.mark.parametrize(("old", "new"), [(b"</sheetData>", b""), (b'r="B3"', b'r="B99999999999"')])
def test_a_damaged_sheet_gets_a_sentence(book, tmp_path, old, new):
    book.save(path := tmp_path / "damaged.xlsx")
    replace_xml(path, old, new)
    with pytest.raises(UserError, match="save it again"):
        read_grid(path)


@pytest.fixture(params=["new", "copied"])
def written(request, book, tmp_path):
    """Writes a text to row 2 of a workbook, and gives what is read back."""

    def write(text):
        if request.param == "copied":
            book.save(tmp_path / "in.xlsx")
            return copy_with_a_column(tmp_path / "in.xlsx", tmp_path / "out.xlsx", text)[1][2]
        write_table(tmp_path / "out.xlsx", ["text"], [[text]])
        return read_grid(tmp_path / "out.xlsx")[1][0]

    return write


def test_what_xml_forbids_is_replaced(written):
    assert written("甘\x00\x0b\x1f\ud800\udfff\ufffe\uffff\t𠀀草") == "甘" + "\ufffd" * 7 + "\t𠀀草"


def test_a_cut_is_marked_and_reported(written, capsys):
    assert written("草" * MAX_CELL) == "草" * MAX_CELL and not capsys.readouterr().err
    for text in ("草" * (MAX_CELL + 1), "𠀀" * 20_000, "a" + "𠀀" * 20_000):
        cell = written(text)
        kept, _, mark = cell.partition("… ")
        assert text.startswith(kept) and mark == f"[cut from {len(text):,} characters]"
        assert MAX_CELL - 1 <= len(cell.encode("utf-16-le")) // 2 <= MAX_CELL
        assert f"row 2: a cell of {len(text):,} characters is cut" in capsys.readouterr().err


@pytest.mark.parametrize("rows", [[[1]] * 3, [[1] * 16_385]])
def test_a_table_that_no_sheet_holds_is_refused(tmp_path, monkeypatch, rows):
    monkeypatch.setattr(workbooks, "MAX_ROWS", 3)
    with pytest.raises(UserError, match="use CSV"):
        write_table(tmp_path / "out.xlsx", ["a"], rows)
    assert not list(tmp_path.iterdir())


def test_a_fitted_sheet_has_its_own_widths_and_each_number_its_format(tmp_path):
    sheets = {
        "short": [["药物", "%"], ["化痰止咳平喘药", workbooks.Formatted(45.0, "0.0")], ["=1+1"]],
        "long": [["text"], ["咳" * 500]],
    }
    workbooks.write_workbook(tmp_path / "fit.xlsx", sheets, fit=True)
    short, long = openpyxl.load_workbook(tmp_path / "fit.xlsx")
    assert (short.column_dimensions["A"].width, long.column_dimensions["A"].width) == (17, 120)
    assert long.row_dimensions[2].height > 100 and short["B1"].alignment.horizontal == "right"
    assert (short["B2"].value, short["B2"].number_format, short["A3"].data_type) == (45, "0.0", "s")
    assert short["A1"].font.bold and short.freeze_panes == "A2" and long["A2"].alignment.wrap_text
