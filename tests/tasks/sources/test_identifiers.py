"""What is taken out of a private table's text. Every person and number here is invented."""

import zipfile

import pytest
from offline import assemble

from fangji.plumbing.errors import UserError
from fangji.plumbing.tables import write_table
from fangji.tasks.sources.options import SourceOptions
from fangji.tasks.sources.shards import extract_shard, plan_shards
from fangji.warehouse.parquet import read_parquet

HERBS = "柴胡9g，黄芩6g，甘草3g"


@pytest.fixture
def read(store):
    def records(header, rows, **options):
        write_table(store.root / "a.csv", header.split(","), rows)
        [shard] = plan_shards(store, SourceOptions(name="clinic", path="a.csv", **options), store.rules)
        records.said = shard.columns
        return read_parquet(extract_shard(store, shard).folder / "records.parquet").to_pylist()

    return records


@pytest.mark.parametrize(
    "number",
    [
        "13800138000",
        "138-0013-8000",
        "138 0013 8000",
        "+86 138 0013 8000",
        "+8613800138000",
        "１３８００１３８０００",
        "010-65529988",
        "(010)6552 9988",
        "0755-2345-6789",
        "6552-9988",
        "138/1234/5673",
        "555.867.5309",
        "(555) 867-5309",
        "11010519491231002X",
        "110105 19491231 002X",
        "A123456(7)",
        "A123456789",
        "zhang.san@example.org",
    ],
)
def test_a_number_goes_though_no_column_has_it(read, number):
    [row] = read("主诉,处方", [(f"头痛，电话{number}，发热", HERBS)])
    assert row["indication"] == "头痛，电话，发热"


@pytest.mark.parametrize(
    "text",
    [
        "血压160/100mmHg",
        "体温38.5℃",
        "加水500-1000毫升",
        "2019-2021年反复发作",
        "2024-01-05起咳嗽",
        "血小板100000",
        "白细胞12000000/L",
        "HBV-DNA 2500000 IU/ml",
        "20240315起咳嗽",
        "每次0.3333333克",
    ],
)
def test_a_measured_value_stays(read, text):
    assert read("主诉,处方", [(text, HERBS)])[0]["indication"] == text


@pytest.mark.parametrize("header", ["姓名", "病人姓名", "Name", "就诊人", "乙"])
def test_a_column_of_names_is_known_by_its_cells(read, header):
    names = ["张伟明", "李芳", "欧阳小兰", "Wang Xiaoli"]
    rows = read(
        f"{header},主诉,处方", [(name, f"{name}头痛，{names[at - 1]}陪同", HERBS) for at, name in enumerate(names)]
    )
    assert {(row["name"], row["indication"]) for row in rows} == {("", "头痛，陪同")}
    assert len({row["patient"] for row in rows} - {""}) == 4
    assert "8 names" in read.said


def test_every_column_of_names_counts_and_the_patient_is_not_the_physician(read):
    rows = read(
        "医师,病历号,姓名,家属,主诉,处方",
        [
            ("赵建国", f"MRN0000{at}", name, "孙丽", f"張　偉明、李芳、孙丽、mrn0000{at}，赵建国诊头痛", HERBS)
            for at, name in enumerate(["张伟明", "李芳"])
        ],
    )
    assert {row["indication"] for row in rows} == {"、、、，诊头痛"} and rows[0]["patient"] != rows[1]["patient"]
    rows = read("医师,主诉,处方", [("赵建国", "赵建国诊头痛", HERBS)] * 2)
    assert {(row["indication"], row["patient"]) for row in rows} == {("诊头痛", "")}


def test_formulas_herbs_and_diagnoses_are_no_people(read):
    given = [("白虎汤", "高热", "黄芪"), ("黄连解毒汤", "黄疸", "白术"), ("Gui Zhi Tang", "高血压", "陈皮")]
    rows = read("Name,西医,君药,主诉,处方", [(*cells, cells[1], f"{cells[2]}9g，甘草3g") for cells in given])
    assert [(row["name"], row["indication"], row["composition"][:2], row["patient"]) for row in rows] == [
        (*cells, "") for cells in given
    ]


def test_a_name_takes_no_herb_and_a_short_number_no_dose_out_of_a_prescription(read):
    composition = "金银花30g，白芷9g"
    rows = read(
        "患者编号,姓名,主诉,处方", [("30", "金银", "金银头痛", composition), ("9", "白芷", "白芷咳嗽", composition)]
    )
    assert [(row["indication"], row["composition"]) for row in rows] == [("头痛", composition), ("咳嗽", composition)]


def test_a_visit_without_a_name_is_of_the_patient_above(read):
    rows = read(
        "姓名,诊次,主诉,处方",
        [("张伟明", "20240105", "头痛", HERBS), ("", "2", "张伟明好转", HERBS), ("李芳", "1", "咳嗽", HERBS)],
    )
    assert rows[0]["patient"] == rows[1]["patient"] != rows[2]["patient"]
    assert (rows[0]["visit"], rows[1]["indication"]) == ("20240105", "好转")


def test_an_annotator_can_add_a_surname(read, store):
    rows = [("帕提曼", "帕提曼头痛", HERBS), ("帕丽达", "咳嗽", HERBS)]
    assert read("乙,主诉,处方", rows)[0]["indication"] == "帕提曼头痛"
    store.rules.mkdir()
    (store.rules / "person_words.csv").write_text("word,kind\n帕,surname\n", "utf-8")
    assert read("乙,主诉,处方", rows)[0]["indication"] == "头痛"


def test_a_public_table_is_stored_as_written(read):
    assert (
        read("Name,主诉,处方", [("张伟明", "头痛13800138000", HERBS)], public=True)[0]["indication"]
        == "头痛13800138000"
    )


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("张伟明,头痛三天,待补", [("李芳", "咳嗽", "待补")]),
        ("主诉,处方,张伟明", [("头痛", "张伟明的药", "待补"), ("咳嗽", "李芳的药", "待补")]),
    ],
    ids=["no header", "the wrong column"],
)
def test_a_refusal_quotes_no_cell(read, header, rows):
    with pytest.raises(UserError, match=r"[Cc]olumn") as refusal:
        read(header, rows)
    assert not any(word in str(refusal.value) for word in ("张伟明", "李芳", "头痛"))
    with pytest.raises(UserError, match="张伟明"):
        read(header, rows, public=True)


def test_a_table_with_no_header_loses_its_names_too(read):
    rows = read("张伟明,张伟明头痛三天,柴胡9g 黄芩6g", [("李芳", "李芳咳嗽", HERBS)])
    assert [row["indication"] for row in rows] == ["头痛三天", "咳嗽"] and "张伟明" not in read.said


def test_a_fault_of_the_program_quotes_no_cell(read, monkeypatch):
    monkeypatch.setattr("fangji.tasks.sources.tables.reading.mend", lambda table, *_: {}[str(table.rows)])
    with pytest.raises(RuntimeError, match=r"^KeyError in a private source") as failure:
        read("主诉,处方", [("头痛", HERBS)])
    assert failure.value.__suppress_context__ and "头痛" not in str(failure.value)


def test_a_saved_page_of_tables_is_a_local_table(store, files_with):
    page = f"<table><tr><th>病历号<th>姓名<th>主诉<th>处方<tr><td>7<td>李芳<td>李芳头痛13800138000<td>{HERBS}"
    (store.root / "a.html").write_text(page, "utf-8")
    store.settings.write_text('sources = [{name = "clinic", path = "a.html", profile = "table"}]')
    assert assemble(store).table("records")["indication"].to_pylist() == ["头痛"]
    assert files_with(store.root, "李芳", "13800138000") == [store.root / "a.html"]


def test_a_zip_of_files_that_are_named_after_patients_leaves_no_name_behind(store, files_with):
    store.settings.write_text('sources = [{name = "clinic", path = "a.zip"}]')
    with zipfile.ZipFile(store.root / "a.zip", "w") as packed:
        packed.writestr("王建国_13812345000.csv", f"主诉,处方\n王建国头痛,{HERBS}")
    assert assemble(store).table("records")["indication"].to_pylist() == ["头痛"]
    assert set(files_with(store.root, "王建国", "13812345000")) <= {store.root / "a.zip"}
    with zipfile.ZipFile(store.root / "a.zip", "w") as packed:
        packed.writestr("王建国.csv", "头痛,咳嗽\n发热,恶寒")
    with pytest.raises(UserError, match=r"File 1 \(in the order of names\) of source clinic"):
        assemble(store)
    assert not list(store.cache.rglob("王建国*"))


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("姓,名", lambda name: (name[0], name[1:])),
        ("患者信息", lambda name: (f"{name}，男，45岁",)),
        ("联系人", lambda name: (f"{name}（女儿）13800138000",)),
        ("姓名", lambda name: (f"{name}2",)),
        ("姓名", lambda name: (f"{name} 男 45岁",)),
    ],
)
def test_a_name_is_found_among_other_words_of_its_cell(read, header, cells):
    rows = read(f"{header},主诉,处方", [(*cells(name), f"{name}头痛", HERBS) for name in ("王建国", "李秀英", "刘强")])
    assert {row["indication"] for row in rows} == {"头痛"}


@pytest.mark.parametrize("header", ["舌苔", "乙"])
def test_a_column_of_tongue_coatings_takes_nothing_out(read, header):
    coatings = ["黄腻", "白腻", "白滑", "黄厚"]
    rows = read(f"{header},主诉,处方", [(coating, f"舌红苔{coating}", HERBS) for coating in coatings])
    assert [row["indication"] for row in rows] == [f"舌红苔{coating}" for coating in coatings]


@pytest.mark.parametrize("number", ["无", "-", "000000", "N/A", "临时号"])
def test_patients_without_a_number_are_not_one_patient(read, number):
    rows = read("病历号,姓名,主诉,处方", [(number, name, "无汗", HERBS) for name in ("王建国", "李秀英", "刘强")])
    assert len({row["patient"] for row in rows}) == 3 and rows[0]["indication"] == "无汗"
