import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import openpyxl
import pyarrow.parquet as pq
import pytest
import yaml

from fangji import Selection, UserError, export_corpus, study_corpus
from fangji.plumbing.tables import write_table
from fangji.tools.export import workbook
from fangji.warehouse.versions import current_version

LOAD = """import datasets, json, sys
print(json.dumps({name: rows.to_list() for name, rows in datasets.load_dataset(sys.argv[1]).items()}))"""


@pytest.fixture
def corpus(store, build, made_up):
    header = ["方名", "组成", "主治"]
    write_table(store.root / "open.csv", header, [("=1+1", "朱砂1钱，黄连2钱", "不寐。"), *made_up(30)])
    write_table(store.root / "silent.csv", header, [*made_up(3), *made_up(10, 1)])
    write_table(store.root / "held.csv", header, made_up(4, 2))
    write_table(
        store.root / "clinic.csv",
        ["患者", "组成", "主治"],
        [(f"P{n}", "酸枣仁15g，茯苓9g，知母6g", f"失眠{n}年") for n in (1, 2)],
    )
    store.settings.write_text("""sources = [
        {name = "open", path = "open.csv", terms = "MIT", public = true},
        {name = "silent", path = "silent.csv", public = true},
        {name = "held-out", path = "held.csv", role = "test", terms = "a | b; research only", public = true},
        {name = "clinic", path = "clinic.csv", terms = "CC0"},
    ]""")
    assert not build()
    return store


def sources(folder):
    return set(pq.read_table(folder / "data")["source"].to_pylist())


def test_datasets_opens_a_version_with_its_splits_and_terms(corpus, command, tmp_path):
    said = command("export", str(out := tmp_path / "out"))
    assert "forbid sharing: held-out." in said and "right to share them: silent." in said
    assert "2 rows of clinic are private, and are left out" in said
    offline = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HOME": str(tmp_path / "hf")}
    loaded = json.loads(subprocess.check_output([sys.executable, "-c", LOAD, out], env=os.environ | offline))
    version = current_version(corpus)
    private = {row["id"] for row in version.table("prescriptions").to_pylist() if row["patient"]}
    stored = {
        split.replace("-", "_"): {
            row["id"]: row["herbs"] for row in version.table(split).to_pylist() if row["id"] not in private
        }
        for split in version.manifest.splits
    }
    assert {name: {row["id"]: row["herbs"] for row in rows} for name, rows in loaded.items()} == {
        name: rows for name, rows in stored.items() if rows
    }
    rows = [row for rows in loaded.values() for row in rows]
    assert all([item["herb"] for item in row["ingredients"]] == row["herbs"] for row in rows)
    assert {(row["source"], row["terms"]) for row in rows} == {
        ("open", "MIT"),
        ("silent", "no terms stated"),
        ("held-out", "a | b; research only"),
    }
    card = (out / "README.md").read_text("utf-8")
    assert r"| held-out | 4 | a \| b; research only |" in card and version.id in card.split("How to cite")[1]


def test_the_card_links_to_a_licence_file_that_the_hub_accepts(corpus, tmp_path):
    export_corpus(corpus, out := tmp_path / "out")
    header = yaml.safe_load((out / "README.md").read_text("utf-8").split("---")[1])
    assert header["license_link"] == "LICENSE.md"
    terms = (out / "LICENSE.md").read_text("utf-8")
    assert "## open\n\n    MIT" in terms and "## held-out\n\n    a | b; research only" in terms


def test_a_clinic_leaves_only_by_name(corpus, tmp_path):
    out = tmp_path / "out"
    with pytest.raises(UserError, match="are private"):
        export_corpus(corpus, out, Selection(source="clinic"))
    export_corpus(corpus, out, Selection(source="clinic"), clinics=["clinic"])
    assert sources(out) == {"clinic"}
    assert "may identify" in export_corpus(corpus, out, clinics=["clinic"]).warnings[0]
    assert len(sources(out)) == 4
    export_corpus(corpus, out, Selection(symptom="失眠", where="not source:silent or not source:clinic"))
    assert "clinic" not in sources(out)
    with pytest.raises(UserError, match="2 rows of clinic are private"):
        export_corpus(corpus, out, Selection(herb="酸枣仁"))
    with pytest.raises(UserError, match="no source called clinik"):
        export_corpus(corpus, out, clinics=["clinik"])
    export_corpus(corpus, out, form="workbook")
    assert [path.name for path in out.rglob("[!.]*.*")] == ["prescriptions.xlsx"]


def test_a_workbook_has_the_prescriptions_of_the_study(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "SHEET_ROWS", 50)
    export_corpus(corpus, out := tmp_path / "out", selection := Selection(herb="黄连"), form="workbook")
    book = openpyxl.load_workbook(out / "prescriptions.xlsx")
    header, *rows = book["prescriptions"].values
    sample = study_corpus(corpus, selection).sample
    assert [row[0] for row in rows] == sample.collection.rows["id"].take(sample.rows).to_pylist()
    assert header[:3] == ("id", "source", "terms") and all(row[2] for row in rows)
    assert [cell.data_type for cell in book["prescriptions"]["E"] if cell.value == "=1+1"] == ["s"]
    assert book["ingredients"].max_row + book["ingredients 2"].max_row - 2 == sum(sample.counts.values())


def test_a_workbook_can_be_chinese_throughout(corpus, command, tmp_path):
    command("export", str(tmp_path / "out"), "--format", "workbook", "--language", "zh", "--without", "麻黄")
    book = openpyxl.load_workbook(tmp_path / "out/prescriptions.xlsx")
    assert book.sheetnames == ["处方", "药物明细", "数据来源", "说明"]
    for sheet in book.worksheets[:3]:
        for title, *cells in zip(*sheet.values, strict=True):
            assert not re.search("[a-z]{2}", title)
            if not re.search("编号|来源|条款|数据集", title):  # the user's own words
                assert not re.search("[a-z]{3}", "".join(str(cell or "") for cell in cells)), title
    assert "不含麻黄" in book["说明"]["A1"].value
    shares = next(column for column in book["药物明细"].columns if column[0].value == "占全方重量")
    assert {cell.number_format for cell in shares[1:] if cell.value} == {"0.0%"}
    with pytest.raises(UserError, match="always in English"):
        export_corpus(corpus, tmp_path / "card", language="zh")


def test_other_files_are_never_replaced(corpus, tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / "README.md").write_text("mine")
    with pytest.raises(UserError, match=r"holds README\.md"):
        export_corpus(corpus, out)
    assert (out / "README.md").read_text() == "mine"


def test_every_form_states_each_licence_and_its_duties(corpus, build, command, tmp_path):
    corpus.settings.write_text(corpus.settings.read_text().replace('"MIT"', '"cc-by-sa-4.0"'))
    assert not build()
    said = " ".join(command("export", str(tmp_path / "card")).split())
    assert "CC BY-SA 4.0" in said and "share-alike" in said and "only under the same licence: open." in said
    assert "| cc-by-sa-4.0 | CC BY-SA 4.0 | share-alike, credit |" in (tmp_path / "card/README.md").read_text("utf-8")
    export_corpus(corpus, tmp_path / "book", form="workbook")
    header, *rows = openpyxl.load_workbook(tmp_path / "book/prescriptions.xlsx")["sources"].values
    assert header[3:] == ("licence", "duties")
    assert {row[0]: row[3:] for row in rows} == {
        "open": ("CC BY-SA 4.0", "share-alike, credit"),
        "silent": ("None stated", "ask the owner"),
        "held-out": ("Terms of its own", "research only, read the terms"),
    }


def test_the_citation_names_this_release():
    root = Path(__file__).parents[3]
    release = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert yaml.safe_load((root / "CITATION.cff").read_bytes())["version"] == release
