import pyarrow.parquet as pq
import pytest

from fangji import Selection, export_corpus
from fangji.normalization_rules.rulebook import Rulebook
from fangji.plumbing.tables import write_table
from fangji.settings import load_settings
from fangji.tasks.clean.formulas import index_formulas
from fangji.tasks.clean.shard import clean_shard
from fangji.tasks.corpus.assemble import CleanedShard, assemble_version
from fangji.tasks.sources.shards import extract_shard, plan_shards
from fangji.warehouse import schemas
from fangji.warehouse.contents import distinct_pairs
from fangji.warehouse.parquet import write_rows
from fangji.warehouse.versions import current_version, read_version

HEADER = ["方名", "组成", "主治"]
SETTINGS = """splits = {dev = 0.3, test = 0.3}
sources = [{name = "a", path = "a.csv"}, {name = "b", path = "b.csv"}, {name = "held", path = "c.csv", role = "test"}]
"""


def with_unknown_name(rows):
    return [(name, f"{composition}，鑫草1钱", indication) for name, composition, indication in rows]


@pytest.fixture
def version(store, build, made_up):
    """Half of a's rows are incomplete, b repeats those, and one of the two held rows is incomplete."""
    rows = made_up(60)
    write_table(store.root / "a.csv", HEADER, [*rows[:30], *with_unknown_name(rows[30:])])
    write_table(store.root / "b.csv", HEADER, with_unknown_name(rows[30:]))
    write_table(store.root / "c.csv", HEADER, [("甲", "大黄1钱，鑫草1钱", "烫伤"), ("乙", "大黄1钱", "跌仆")])
    store.settings.write_text(SETTINGS + "gates.min_coverage = 0.5")
    assert not build()
    return current_version(store)


def test_dev_and_test_are_complete_and_nothing_is_lost_uncounted(version):
    marks = {split: set(version.table(split)["complete"].to_pylist()) for split in ("train", "dev", "test")}
    assert marks == {"train": {True, False}, "dev": {True}, "test": {True}}
    assert version.table("held")["complete"].to_pylist() == [False, True]
    trained = version.table("train")["complete"].to_pylist().count(False)
    assert version.manifest.rejects == {"duplicate": 30, "near_test": 30 - trained}
    pairs = {key for table in ("train", "near_test") for key in version.table(table)["id"].to_pylist()}
    assert set(version.table("duplicates")["kept_id"].to_pylist()) <= pairs
    assert sorted(version.table("families")["id"].to_pylist()) == sorted(version.table("records")["id"].to_pylist())
    assert {name: counts.usable for name, counts in version.manifest.sources.items()} == {"a": 60, "b": 30, "held": 2}
    assert sorted(distinct_pairs(version).values()) == [2, 30, 60, 60]


def test_resolving_the_name_brings_the_pairs_back_and_undoing_that_passes_the_gates(store, build, version):
    store.rules.mkdir()
    write_table(store.rules / "aliases.csv", ["alias", "herb"], [("鑫草", "丹参")])
    assert not build()
    assert current_version(store).manifest.rejects == {"duplicate": 30}
    (store.rules / "aliases.csv").unlink()
    assert not build()
    assert current_version(store).id == version.id


@pytest.mark.parametrize("selection", [None, Selection(source="b")])
def test_an_export_says_which_rows_are_complete(store, version, tmp_path, selection):
    export_corpus(store, tmp_path / "out", selection, clinics=["a", "b"])
    rows = pq.read_table(tmp_path / "out/data").to_pylist()
    assert rows and all(row["complete"] == ("鑫草" not in row["composition"]) for row in rows)


def test_a_books_lines_are_summed_over_its_shards(store, version):
    assert version.table("lines").equals(schemas.LINES.empty_table())
    settings, rules = load_settings(store), Rulebook()
    counted = {"a": [("preface", 2), ("heading", 1)], "b": [("preface", 3)], "held": []}
    shards = []
    for source in settings.sources:
        [planned] = plan_shards(store, source)
        extracted = extract_shard(store, planned).folder
        extracted = extracted.rename(store.root / source.name)  # under a new name, so that no cached version fits
        rows = [{"source": "a", "book": "甲书", "kind": kind, "lines": lines} for kind, lines in counted[source.name]]
        write_rows(extracted / "lines.parquet", schemas.LINES, rows)
        formulas = index_formulas(store, rules, [extracted])
        cleaned = clean_shard(store, rules, extracted, formulas, settings.clean, source.role != "corpus")
        shards.append(CleanedShard(source.name, extracted, cleaned))
    lines = read_version(
        assemble_version(store, rules, settings.sources, shards, settings.splits, False, settings.clean)
    ).table("lines")
    assert lines.schema == schemas.LINES
    assert [tuple(row.values()) for row in lines.to_pylist()] == [
        ("a", "甲书", "heading", 1),
        ("a", "甲书", "preface", 5),
    ]
