import pytest

from fangji.companions.hypertension.cases import read_cases
from fangji.companions.options import TableOptions
from fangji.plumbing.errors import UserError

HEADER = "state,头晕,脉弦,枸杞子,菊花,熟地黄,山茱萸,牡丹皮"
ROW = "肝肾阴虚,0.75,1,9,7.5,12,9,8"
CASE = ("肝肾阴虚", {"头晕": 0.75, "脉弦": 1}, {"枸杞子": 9, "菊花": 7.5, "熟地黄": 12, "山茱萸": 9, "牡丹皮": 8})


@pytest.fixture
def read(tmp_path, knowledge):
    def run(*lines, **options):
        (tmp_path / "cases.csv").write_text("\n".join(lines), encoding="utf-8")
        return read_cases(tmp_path / "cases.csv", "cases.csv", knowledge, TableOptions(**options))

    return run


@pytest.mark.parametrize(
    "lines",
    [
        (HEADER, ROW),
        (f",{HEADER}", f"0,{ROW}"),
        (
            "门诊病例",
            "",
            "證型;Dizziness;弦脉;枸杞(g);菊花（克）;熟地;山萸肉;丹皮;姓名",
            "肝腎陰虛證;0,75;是;9g;7,5;12 克;9;8;某",
        ),
        (
            "STATE,头晕,脉弦,处方",
            "Liver and kidney yin deficiency,Relatively,TRUE,枸杞9g 菊花7.5g 熟地12克 山茱萸9g 丹皮8g",
        ),
    ],
)
def test_cases_as_people_write_them(read, lines):
    assert [(case.state, case.severities, case.grams) for case in read(*lines).cases] == [CASE]


def test_a_workbook_reads_like_its_csv(case_file, knowledge):
    one, other = (read_cases(case_file(name=name), "", knowledge, TableOptions()) for name in ("a.csv", "a.xlsx"))
    assert (len(one.cases), one) == (20, other)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("肝肾阴虚", "感冒", "unknown_state"),
        ("肝肾阴虚", "", "unknown_state"),
        ("0.75", "3", "bad_severity"),
        ("0.75,1", "0.75,0.5", "bad_severity"),
        ("0.75,1", ",", "ungraded"),
        ("7.5", "3钱", "bad_amount"),
        ("7.5", "6-9", "bad_amount"),
        ("7.5", "-7", "bad_amount"),
        ("7.5", '"7,500"', "bad_amount"),
        ("7.5", "", "missing_amount"),
        ("9,7.5,12", "0,0,0", "other_formula"),
    ],
)
def test_a_faulty_row_is_rejected_with_its_reason(read, old, new, reason):
    found = read(HEADER, *[ROW] * 4, ROW.replace(old, new))
    assert (len(found.cases), [(reject.row, reject.reason) for reject in found.rejects]) == (4, [(6, reason)])


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ((HEADER.replace("头晕", "头云"), ROW), "column “头云” that is no known symptom or herb"),
        ((HEADER.replace("脉弦", "眩晕"), ROW), "two columns for 头晕"),
        ((HEADER.replace("state", "type"), ROW), "needs one column called state"),
        ((HEADER, ROW, ROW.replace("0.75", "4")), "1 of 2 rows cannot be used, as row 3"),
        (("state,头晕,处方", "肝肾阴虚,1,枸杞子3钱"), "one amount in grams"),
        ((HEADER,), "no row under its header"),
    ],
)
def test_a_faulty_file_is_refused(read, lines, message):
    with pytest.raises(UserError, match=message):
        read(*lines)


def test_what_cannot_be_learned_is_said(read):
    found = read(f"{HEADER},人参,ward", f"{ROW},5,3", ignore_columns=("Ward",))
    assert "no column for 五心烦热" in found.notes[0]
    assert "人参 (1)" in found.notes[1]


def test_a_column_of_text_is_passed_over_aloud(read):
    found = read(f"{HEADER},ward", f"{ROW},east")
    assert [(case.state, case.severities, case.grams) for case in found.cases] == [CASE]
    assert "columns of text, not read: ward" in found.notes[1]


def test_a_blank_among_zeros_is_pointed_out(read):
    header, zero, blank = f"{HEADER},目涩", f"{ROW},0", f"{ROW},"
    assert "blank severities, read as absent: 1. The first is in row 3, 目涩" in read(header, zero, blank).notes[1]
    assert read(header, blank, blank).notes[1:] == []
