"""Tables as clinics and researchers keep them."""

from pathlib import Path

import openpyxl
import pytest

from fangji import parse_composition
from fangji.plumbing.errors import UserError
from fangji.plumbing.tables import read_grid, write_table
from fangji.tasks.sources.saved import extract_files
from fangji.tools.own.normalizing import normalize_table
from fangji.tools.own.parsing import read_own_table, table_options
from fangji.warehouse.patients import replace_key
from fangji.warehouse.versions import current_version

FILES = Path(__file__).with_name("files")
FIRST, SECOND = "气短乏力 黄芪 当归 甘草", "往来寒热 柴胡 黄芩"


def read_own(path):
    return read_own_table(path, table_options(path))


@pytest.fixture
def pairs(store, assemble):
    def read(path, options=""):
        store.settings.write_text(f"[[sources]]\nname = 'mine'\npath = '{path}'\n{options}", "utf-8")
        version = assemble(store)
        rows = [row for split in version.manifest.splits for row in version.table(split).to_pylist()]
        return {" ".join([row["symptoms"], *row["herbs"]]) for row in rows}

    return read


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("header_merged_over_herbs.xlsx", {FIRST, SECOND}),
        ("long_source.xlsx", {FIRST, SECOND}),
        ("wide_numbered.xlsx", {FIRST, SECOND}),
        ("x000d.xlsx", {"气短乏力。面色萎黄 黄芪 当归 甘草", "往来寒热。口苦 柴胡 黄芩"}),
        ("nested.json", {"气短乏力 黄芪 当归", SECOND}),
        ("list.json", {"气短 黄芪 当归"}),
        ("entities_and_name_header.csv", {"“少阳”往来寒热 柴胡 黄芩 甘草", "“血虚”发热 黄芪 当归 甘草"}),
        ("indication_under_effect.csv", {"胸膈痞满，不思饮食。 生姜 陈皮", "血虚发热。 黄芪 当归"}),
        (
            "jiajian.csv",
            {
                "心下痞满，呕吐肠鸣 半夏 黄芩 黄连 干姜 党参 甘草 大枣",
                "脉促胸满 桂枝 甘草 生姜 大枣",
                "神疲面黄 黄芪 当归 白术 茯苓",
            },
        ),
    ],
)
def test_a_source(pairs, name, expected):
    assert pairs(FILES / name) == expected


@pytest.mark.parametrize(
    ("name", "amounts"),
    [
        ("herb_per_column.xlsx", [30, 10]),
        ("long_source.xlsx", [30, 10, 6]),
        ("wide_numbered.xlsx", [30, 10, 6]),
        ("nested.json", [30, 10]),
    ],
)
def test_normalize_reads_the_same_shapes_with_their_doses(tmp_path, name, amounts):
    first = read_own(FILES / name).prescriptions[0]
    assert [item.amount for item in parse_composition(first.entry["composition"]).ingredients] == amounts
    result = normalize_table(FILES / name, tmp_path, table_options(FILES / name))
    assert (result.prescriptions, result.resolved, read_grid(result.files[0])[0][-2]) == (2, 1, "standard_herbs")


def test_it_says_what_each_column_became():
    described = read_own(FILES / "wide_numbered.xlsx").describe()
    assert (
        described
        == "Columns: 编号 → id; 主治 → indication; 药物1, 药物2, 药物3 → composition; 剂量1, 剂量2, 剂量3 → dose."
    )


def test_a_source_needs_no_header_and_wrongly_named_columns_are_refused_with_the_cause(pairs):
    assert len(pairs(FILES / "textbook_swapped.tsv")) == 4
    with pytest.raises(UserError, match="the herbs seem to be in column 1"):
        pairs(FILES / "textbook_swapped.tsv", "columns = { indication = 1, composition = 2 }")


def test_a_page_that_declares_its_encoding():
    [row] = extract_files([FILES / "declared_gb2312.html"], "table", None, None)
    assert row["composition"].startswith("芎藭")


def test_our_own_parquet_is_a_source(store, build, pairs, made_up):
    build(site=made_up(30))
    version = current_version(store)
    assert len(pairs(version.path("train"))) == version.manifest.counts["train"]
    assert len(read_own(version.path("ingredients")).prescriptions) == 30


def test_versions_in_a_cell_are_records(pairs, tmp_path):
    write_table(
        tmp_path / "a.csv",
        ["组成", "主治"],
        [["1、《甲》：甘草 桔梗 2、《乙》：黄芪 白芷", "1、《甲》：咽痛 2、《乙》：痈肿"]],
    )
    assert pairs(tmp_path / "a.csv") == {"咽痛 甘草 桔梗", "痈肿 黄芪 白芷"}


def test_merged_cells_fill_their_rows_and_a_formula_needs_its_value(pairs, tmp_path):
    book = openpyxl.Workbook()
    for row in (["主治", "组成"], ["头痛", "川芎 白芷"], [None, "天麻 钩藤"]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save(tmp_path / "a.xlsx")
    assert pairs(tmp_path / "a.xlsx") == {"头痛 川芎 白芷", "头痛 天麻 钩藤"}
    book.active["B2"] = "=B3"
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(UserError, match="B2, is a formula with no value"):
        pairs(tmp_path / "a.xlsx")


def test_a_patient_stays_in_one_split_and_is_stored_only_as_a_keyed_hash(store, assemble, made_up):
    rows = [
        (f"MRN{at % 100:05}", at // 100, c, f"MRN{at % 100:05}{i}", "肝郁") for at, (_, c, i) in enumerate(made_up(300))
    ]
    write_table(store.root / "a.csv", ["病历号", "诊次", "处方", "主诉", "证型"], rows)
    store.settings.write_text('splits = { test = 0.3 }\n[[sources]]\nname = "clinic"\npath = "a.csv"')
    version = assemble(store)
    patients = dict(zip(*version.table("prescriptions", ["id", "patient"]).to_pydict().values(), strict=True))
    seen = [{patients[key] for key in version.table(split)["id"].to_pylist()} for split in ("train", "dev", "test")]
    assert sum(map(len, seen)) == len(set().union(*seen)) == 100 and seen[2]
    assert set(version.table("prescriptions")["pattern"].to_pylist()) == {"肝郁"}
    assert "MRN" not in str([version.table(name).to_pylist() for name in version.manifest.tables])
    replace_key(store)
    assert not set(assemble(store).table("records")["patient"].to_pylist()) & set(patients.values())
