import openpyxl
import pytest

from fangji.plumbing.errors import UserError
from fangji.plumbing.tables import read_table, write_table

KNOWN = ["alias", "herb", "only_source"]
ROWS = [{"alias": "云苓", "herb": "茯苓", "only_source": ""}, {"alias": "元参", "herb": "玄参", "only_source": "a, b"}]


@pytest.mark.parametrize(
    "text",
    [
        'alias,herb,only_source\n云苓,茯苓,\n元参,玄参,"a, b"\n',
        "\ufeffalias;herb;only_source\r\n云苓;茯苓\r\n;;\r\n\r\n元参;玄参;a, b\r\n",
        "sep=;\nRules, 2026\n\nAlias; HERB ;Only Source\n 云苓\u3000;茯苓;\nAlias; HERB ;Only Source\n元参;玄参;a, b",
        "alias\therb\tonly_source\r云苓\t茯苓\t\t\t\r元参\t玄参\ta, b\r",
        'alias, herb, only_source\n云苓, 茯苓,\n元参, 玄参, "a, b"\n',
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    path = tmp_path / "aliases.csv"
    path.write_bytes(text.encode())
    assert [row.cells for row in read_table(path, KNOWN).rows] == ROWS


def test_rows_are_numbered_as_in_a_spreadsheet(tmp_path):
    path = tmp_path / "aliases.csv"
    path.write_text('title\nalias,herb\n"云\n苓",茯苓\n\n元参,玄参\n')
    assert [row.number for row in read_table(path, KNOWN).rows] == [3, 5]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("alias,herb\n云苓,茯苓\n".encode("gb18030"), "line 2, is not utf-8 text.*CSV UTF-8"),
        ("alias,herb\n云苓,茯苓\n".encode("utf-16"), "CSV UTF-8"),
        ("alias,herb\n云苓,茯苓,白茯苓\n".encode(), "row 2, has more cells"),
        ('alias,herb\n云苓,"茯苓\n元参,玄参\n'.encode(), "row 2, cannot be read"),
        (b"alias,herb,Herb\n", "two columns called herb"),
    ],
)
def test_an_ambiguous_table_is_refused_with_its_cause(tmp_path, content, message):
    path = tmp_path / "aliases.csv"
    path.write_bytes(content)
    with pytest.raises(UserError, match=message):
        read_table(path, KNOWN)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
def test_formula_like_cells_stay_text_and_come_back_unchanged(tmp_path, suffix):
    path = tmp_path / f"out{suffix}"
    cells = ["=1+1", "@SUM(A1)", "-2钱", "'=quoted", "plain"]
    write_table(path, ["alias"], [[cell] for cell in cells])
    assert [row.cells["alias"] for row in read_table(path, KNOWN).rows] == cells
    if suffix == ".xlsx":
        assert {cell.data_type for cell in openpyxl.load_workbook(path).active["A"]} == {"s"}
    else:
        assert not any(line[0] in "=+-@" for line in path.read_text("utf-8-sig").splitlines())


def test_the_table_is_found_on_any_sheet_but_not_on_two(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    for row in (KNOWN, ["云苓", "茯苓"]):
        (book["rules"] if "rules" in book else book.create_sheet("rules")).append(row)
    book.save(tmp_path / "one.xlsx")
    assert [row.cells for row in read_table(tmp_path / "one.xlsx", KNOWN).rows] == ROWS[:1]
    book.copy_worksheet(book["rules"])
    book.save(tmp_path / "two.xlsx")
    with pytest.raises(UserError, match="several sheets"):
        read_table(tmp_path / "two.xlsx", KNOWN)
