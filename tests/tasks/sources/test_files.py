"""Files as sources, local and downloaded."""

import hashlib
import io
import json
import multiprocessing
import pickle
import tomllib
import zipfile
from pathlib import Path

import openpyxl
import pytest

import fangji
from fangji.plumbing.cores import process_pool
from fangji.plumbing.documents import validated
from fangji.plumbing.errors import UserError
from fangji.tasks.sources import shards
from fangji.tasks.sources.options import SourceOptions

ROWS = [("麻黄汤", "麻黄三两，桂枝二两", "恶寒，无汗"), ("甘草汤", "甘草二两", "咽痛")]
FIELDS = ("name", "composition", "indication")
OBJECTS = [dict(zip(("方名", "组成", "主治"), row, strict=True)) for row in ROWS]


def table(header="方名,组成,主治", separator=",", rows=ROWS):
    return "\n".join([header, *map(separator.join, rows)]) + "\n"


def workbook():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in [("方剂表",), (), ("方名", "组成", "主治"), *ROWS]:
        book.active.append(row)
    book.save(saved)
    return saved.getvalue()


@pytest.fixture
def read(workspace, extracted):
    def run(name, content, **options):
        (workspace.root / name).parent.mkdir(exist_ok=True)
        (workspace.root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return extracted(SourceOptions(**{"name": "mine", "path": name, "public": True, **options}))

    return run


SAME_ROWS = {
    "plain.csv": (table(), {}),
    "excel.CSV": ("\ufeff方剂表;;\r\n\r\n" + table("方剂名称;【处方】;【功能主治】", ";").replace("\n", "\r\n"), {}),
    "traditional.tsv": (table("方劑名稱\t組成\t主治", "\t"), {}),
    "legacy.csv": (table().encode("gb18030"), {"encoding": "gb2312"}),
    "gbk.csv": (table().encode("gb18030"), {}),
    "unicode.txt": (table("方名\t组成\t主治", "\t").encode("utf-16"), {}),
    "unknown.csv": (table("甲,乙,丙"), {}),
    "mapped.csv": (table("Title,Drugs,用法"), {"columns": dict(zip(FIELDS, ("title", "drugs", "用法"), strict=True))}),
    "headerless.tab": (table("", "\t"), {"columns": dict(zip(FIELDS, (1, 2, 3), strict=True))}),
    "book.xlsx": (workbook(), {}),
    "list.json": (json.dumps(OBJECTS), {}),
    "wrapped.json": (json.dumps({"count": 2, "data": OBJECTS}), {}),
    "keyed.json": (json.dumps(dict(enumerate(OBJECTS))), {}),
    "lines.jsonl": ("\n\n".join(map(json.dumps, OBJECTS)), {}),
    "list.jsonl": (json.dumps(OBJECTS, indent=2), {}),
    "lines.json": ("\n".join(map(json.dumps, OBJECTS)), {}),
    "arrays.json": (json.dumps(ROWS), {"columns": dict(zip(FIELDS, (1, 2, 3), strict=True))}),
    "herbs.json": (json.dumps([row | {"组成": row["组成"].split("，"), "注意": None} for row in OBJECTS]), {}),
}


@pytest.mark.parametrize("name", SAME_ROWS)
def test_every_format_gives_the_same_records(read, name):
    content, options = SAME_ROWS[name]
    result = read(name, content, **options)
    assert (result.column(*FIELDS), result.rejects) == (ROWS, [])
    assert result.column("position", "contraindications", "usage") == [(0, "", ""), (1, "", "")]


def test_labels_of_one_field_are_joined_but_a_record_has_one_origin(read):
    content = "来源,炮制,组成,主治,制法,摘录,url\n本品为散剂,炒黄,甘草,咽痛,研末,《某书》,http://example.org/1\n"
    assert read("a.csv", content).column("preparation", "origin", "url") == [
        ("研末\n炒黄", "《某书》", "http://example.org/1")
    ]


def test_each_bad_row_is_a_reject_with_its_line(read):
    lines = [
        json.dumps(OBJECTS[0]),
        '{"组成": "甘',
        "7",
        '{"备注": "待补"}',
        '{"组成": [{"药": ["甘草"]}]}',
        '{"组成": "\\ud840"}',
    ]
    result = read("a.jsonl", "\n".join(lines))
    assert result.column("composition") == [ROWS[0][1], "\ufffd"]
    assert result.reasons == ["not_a_json_object", "not_a_json_object", "no_prescription", "nested_value"]
    assert (result.rejects[0]["url"], result.rejects[0]["raw"]) == ("a.jsonl#row=2", lines[1])


def test_a_lone_object_is_one_row_whatever_lists_it_holds(read):
    assert read("a.json", json.dumps(OBJECTS[0] | {"tags": [{"id": 1}]})).column(*FIELDS) == ROWS[:1]


def test_a_row_of_totals_is_a_reject(read):
    result = read("a.csv", table() + "合计,2,")
    assert (len(result.records), result.reasons) == (2, ["total_row"])


def test_a_header_in_a_numbered_file_is_no_record(read):
    result = read("a.csv", table(), columns={"composition": 2, "indication": 3})
    assert (len(result.records), result.reasons) == (2, ["header_row"])


@pytest.mark.parametrize(
    ("by", "written", "righted", "lost"),
    [(1, "a?bc", ["a", "b", "c"], "丁"), (-1, "acd?", ["a", "c", "d"], "乙"), (2, "a??b", ["a", "b"], "丙")],
)
def test_shifted_columns_are_moved_back(read, by, written, righted, lost):
    rows = [(name, "甘草 桔梗", text) for name, text in zip("甲乙丙丁", written, strict=True)]
    result = read("a.csv", table(rows=rows), corrections={"shift": [{"columns": ["主治"], "from_row": 2, "by": by}]})
    assert result.column("indication") == righted
    assert result.reasons == ["lost_in_shift"] * abs(by)
    assert json.loads(result.rejects[0]["raw"]) == {
        "row": {"方名": lost, "组成": "甘草 桔梗"},
        "left_over": {"主治": "?"},
    }


def test_declared_values_mean_empty(read):
    assert read("a.csv", table(), corrections={"empty": ["咽痛", "恶寒"]}).column("indication") == ["恶寒，无汗", ""]


@pytest.mark.parametrize("path", ["in [1]", "in [1]/*.csv", "in*/**/*.csv"])
def test_a_folder_or_a_glob_reads_each_file_once(read, path):
    for name in ("in [1]/.hidden.csv", "in [1]/~$b.csv", "in [1]/b.csv"):
        read(name, table())
    result = read("in [1]/a.csv", table(), path=path)
    assert [path[-5:] for path in result.column("path")] == ["a.csv", "a.csv", "b.csv", "b.csv"]
    assert len(set(result.column("id"))) == 4


def test_ids_do_not_depend_on_the_folder(read, tmp_path):
    assert read("one/a.csv", table()).records == read("two/a.csv", table(), path=str(tmp_path / "two/a.csv")).records


def test_an_edit_changes_one_shard(read, workspace, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_SIZE", 10)
    rows = [(f"方{number}", "甘草 桔梗", "咳") for number in range(80)]
    before = read("a.csv", table(rows=rows))
    after = read("a.csv", table(rows=rows).replace("方40,", "改方,"))
    assert after.column("position") == list(range(80))
    assert len(before.folders) > 4
    assert len(set(after.folders) - set(before.folders)) == 1
    assert len(pickle.dumps(shards.plan_shards(workspace, SourceOptions(name="mine", path="a.csv"))[0])) < 2000


def test_saved_pages_are_parsed_once(read, site):
    assert read("pages/a.html", site.formula("甲"), path="pages", profile="zysj").parsed == 1
    result = read("pages/b.htm", "<p>广告</p>", path="pages", profile="zysj")
    assert (result.column("name", "path"), result.reasons, result.parsed) == (
        [("甲", "a.html")],
        ["no_prescription"],
        1,
    )


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("a.csv", "方名,甲,主治\n某方,待补,咽痛", {}, "No column of .*a.csv holds known herbs"),
        ("a.csv", "方名,组成,备注\n某方,甘草 桔梗,待补", {}, "no indication column"),
        ("a.csv", table(), {"columns": {"origin": "书"}}, "no column 书"),
        ("a.csv", table().encode("gb18030"), {"encoding": "utf-8"}, "line 1, is not utf-8"),
        ("a.csv", "方名,组成,主治\n", {}, "no rows"),
        ("a.json", '[\n{"组成": }]', {}, "line 2, is not valid JSON"),
        ("a.csv", table(), {"path": "b.csv"}, "no file at"),
        ("a.csv", table(), {"sha256": "0" * 64}, "sha256"),
        ("a.zip", "text", {}, "cannot be unpacked"),
        ("a.csv", table(), {"corrections": {"shift": [{"columns": ["功效"], "from_row": 1}]}}, "no column 功效"),
        ("a.csv", table(), {"corrections": {"shift": [{"columns": ["主治"], "from_row": 3}]}}, "2 data rows"),
    ],
)
def test_a_mistake_is_named(read, name, content, options, message):
    with pytest.raises(UserError, match=message):
        read(name, content, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs a `profile`"),
        ({"url": "http://127.0.0.1/a.csv"}, "needs a `sha256`"),
        ({"url": "a.csv"}, "starts with http"),
        ({"url": "http://name:word@127.0.0.1/", "profile": "zysj"}, "remove the user name"),
        ({"path": "a", "name": "../up"}, "name"),
        ({"path": "a", "encoding": "chinese!?x"}, "no encoding called"),
        ({"path": "a", "columns": {"name": 1, "composition": "组成"}}, "mixes"),
    ],
)
def test_a_wrong_source_is_refused(options, message):
    with pytest.raises(UserError, match=message):
        validated(SourceOptions, {"name": "mine", **options}, "fangji.toml")


def download(site, name, body, **options):
    site.pages[f"/{name}"] = body
    return SourceOptions(name="set", url=f"{site.origin}/{name}", sha256=hashlib.sha256(body).hexdigest(), **options)


def test_a_file_is_downloaded_once(site, serve, crawl, extracted):
    source, mirror = download(site, "%E6%96%B9.csv", table().encode()), serve()
    with pytest.raises(UserError, match="fangji crawl"):
        extracted(source)
    mirror.pages["/blob"] = [503, table()]
    site.pages["/%E6%96%B9.csv"] = lambda handler: handler.reply(302, headers={"Location": f"{mirror.origin}/blob"})
    assert (crawl(source).downloaded, crawl(source).unchanged, len(site.requests)) == (1, 1, 1)
    assert extracted(source).column(*FIELDS, "path") == [(*row, "方.csv") for row in ROWS]


@pytest.mark.parametrize(("served", "message"), [("改过", "has the SHA-256"), (404, "404"), (" " * 2000, "more than")])
def test_a_wrong_download_is_not_kept(site, crawl, workspace, served, message):
    source = download(site, "a.csv", table().encode())
    site.pages["/a.csv"] = served
    with pytest.raises(UserError, match=message):
        crawl(source, max_file_mb=0.001)
    assert not list(workspace.archive.rglob("*.csv"))


def test_saved_pages_come_as_a_zip_file(site, crawl, extracted):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as file:
        file.writestr("../a.html", site.formula("甲"))
        file.writestr("__MACOSX/b.html", "")
    source = download(site, "pages.zip", packed.getvalue(), profile="zysj")
    crawl(source)
    result = extracted(source)
    assert (result.column("name", "path"), result.rejects) == ([("甲", "a.html")], [])


def test_the_public_sets_are_read_as_in_the_real_corpus():
    public, corpus = (
        {
            entry["name"]: SourceOptions(**entry)
            for entry in tomllib.loads(Path(fangji.__file__).with_name(name).read_text("utf-8"))["sources"]
        }
        for name in ("public_sources.toml", "corpus_sources.toml")
    )
    public = {name: source for name, source in public.items() if not source.files}
    assert list(public) == ["herbiv", "opentcm", "textbook"]
    for name, source in public.items():
        assert source.is_download
        assert (
            source.model_copy(update={"url": None, "sha256": None, "path": corpus[name].path, "public": True})
            == corpus[name]
        )


def test_a_large_table_is_read_by_a_worker_with_the_same_rows_and_refusals(read, monkeypatch):
    monkeypatch.setattr(shards, "FEW_BYTES", 0)
    with process_pool(1):
        records = read("large.csv", table()).records
        assert [tuple(row[field] for field in FIELDS) for row in records] == ROWS and multiprocessing.active_children()
        with pytest.raises(UserError, match=r"empty\.csv"):
            read("empty.csv", table(rows=[]))
