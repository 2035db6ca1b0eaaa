import json

import pytest
from typer.testing import CliRunner

from fangji.cli import app
from fangji.normalization_rules.checks import find_faults
from fangji.normalization_rules.editing import remove_rules
from fangji.normalization_rules.rulebook import open_rulebook
from fangji.plumbing.errors import UserError
from fangji.plumbing.tables import read_table, write_table
from fangji.tasks.clean.options import CleanOptions
from fangji.tools.annotate.decisions import Decision
from fangji.tools.annotate.diff import diff_rules
from fangji.tools.annotate.settle import add_decisions, read_sheet
from fangji.tools.annotate.todo import list_todo, write_todo
from fangji.tools.annotate.unused import unused_rules
from fangji.warehouse.versions import current_version


def write_rules(workspace, name, text, encoding="utf-8"):
    workspace.rules.mkdir(exist_ok=True)
    (workspace.rules / name).write_text(text, encoding=encoding)


def changes(workspace):
    return {row.name: row.kind for row in diff_rules(workspace, CleanOptions()).rows}


def add_from_todo(workspace, sheet, annotator):
    return add_decisions(workspace, read_sheet(sheet, annotator)).rows


def correct_record(workspace, key, field, value, reason, annotator):
    add_decisions(workspace, [Decision(field, value, annotator, reason, kind="field", record=key)])


def filled_in(workspace, path, herbs):
    write_todo(path, list_todo(workspace))
    table = read_table(path)
    rows = [(row.cells | {"herb": herbs.get(row.cells["name"], "")}).values() for row in table.rows]
    write_table(path, table.header, map(list, rows))
    return path


def test_todo_ranks_by_impact_and_suggests(built):
    items = list_todo(built)
    assert [(item.name, item.count, item.rejected) for item in items] == [
        ("白茯岺", 3, 3),
        ("淼淼根", 1, 1),
        ("鑫鑫草", 1, 0),
    ]
    assert items[0].suggestions[0] == "茯苓"


def test_the_loop_from_a_sheet_to_a_build_that_matches_its_preview(workspace, rebuild, tmp_path):
    sheet = filled_in(workspace, tmp_path / "todo.csv", {"白茯岺": "雲苓", "鑫鑫草": "新增", "淼淼根": "Ignore"})
    assert "'=1+1" in sheet.read_text(encoding="utf-8")
    rows = add_from_todo(workspace, sheet, "Lin")
    assert {(row.table, row["labelled_by"]) for row in rows} == {(t, "Lin") for t in ("aliases", "herbs", "ignored")}
    assert list_todo(workspace) == []
    assert add_from_todo(workspace, sheet, "Wu") == rows  # a sheet that only agrees changes nothing

    diff = diff_rules(workspace, CleanOptions())
    assert diff.names["白茯岺", "(unresolved)", "茯苓"] == 2
    gained = dict.fromkeys(("甲鑫汤", "乙鑫汤", "丙鑫汤", "=1+1"), "gained")
    assert {row.name: row.kind for row in diff.rows} == gained | {"丁鑫汤": "relabelled"}
    figures = rebuild(workspace).manifest.figures
    assert diff.after == {name: figures[name] for name in ("mention_coverage", "complete_prescriptions")}
    assert changes(workspace) == {}

    remove_rules(workspace.rules, "白茯岺")
    assert changes(workspace) == dict.fromkeys(("甲鑫汤", "乙鑫汤", "丙鑫汤"), "lost")


def test_one_bad_row_of_a_sheet_writes_nothing(workspace, tmp_path):
    sheet = filled_in(workspace, tmp_path / "todo.xlsx", {"鑫鑫草": "new", "白茯岺": "茯岺岺"})
    with pytest.raises(UserError, match=r"todo.xlsx, row 2: 茯岺岺 is not a known herb"):
        add_from_todo(workspace, sheet, "Lin")
    with pytest.raises(UserError, match="must stay distinct"):
        add_decisions(workspace, [Decision("鑫鑫草", "new", "Lin"), Decision("白附子", "附子", "Lin")])
    assert open_rulebook(workspace.rules).own == ()


def test_a_rule_limited_to_an_abbreviated_book(workspace):
    add_decisions(workspace, [Decision("白茯岺", "茯苓", "Lin", only_book="《千金》")])
    assert changes(workspace) == {"乙鑫汤": "gained"}
    with pytest.raises(UserError, match="no source called other"):
        add_decisions(workspace, [Decision("白茯岺", "茯苓", "Lin", only_source="other")])


def test_a_record_is_corrected_or_excluded(workspace, rebuild):
    records = current_version(workspace).table("records", ["name", "id"]).to_pydict()
    ids = dict(zip(*records.values(), strict=True))
    correct_record(workspace, ids["甲鑫汤"], "composition", "人参、茯神", "misprint", "Lin")
    correct_record(workspace, ids["己鑫汤"], "exclude", "", "an advert", "Lin")
    correct_record(workspace, ids["乙鑫汤"], "exclude", "", "rejected already", "Lin")
    assert changes(workspace) == {"甲鑫汤": "gained", "丙鑫汤": "gained", "己鑫汤": "lost", "乙鑫汤": "edited"}
    rejects = rebuild(workspace).table("rejects", ["id", "reason", "raw"]).to_pylist()
    assert {"id": ids["己鑫汤"], "reason": "excluded", "raw": "an advert"} in rejects
    with pytest.raises(UserError, match="no record 123"):
        correct_record(workspace, "123", "exclude", "", "an advert", "Lin")

    table = workspace.root / "table.csv"
    table.write_text(
        table.read_text(encoding="utf-8").replace("甲鑫汤,", "新方,桂枝,恶风。,\n甲鑫汤,"), encoding="utf-8"
    )
    version = rebuild(workspace)
    assert version.table("prescriptions")["composition"][0].as_py() == "桂枝"
    assert version.table("findings")["check"].to_pylist().count("stale_correction") == 3
    assert len(unused_rules(open_rulebook(workspace.rules), version)) == 3


def test_diff_sees_edits_to_other_tables_and_needs_no_snapshot(workspace):
    write_rules(workspace, "books.csv", "abbreviation,title\n千金,千金翼方\n")
    assert changes(workspace) == {"乙鑫汤": "edited"}
    (workspace.current / "rules.json").unlink()
    assert changes(workspace) == {"乙鑫汤": "edited"}


def test_a_rule_that_another_needs_stays(workspace):
    write_rules(workspace, "herbs.csv", "herb\n鑫鑫草\n")
    write_rules(workspace, "aliases.csv", "alias,herb\n淼淼根,鑫鑫草\n")
    with pytest.raises(UserError, match="Another rule needs 鑫鑫草"):
        remove_rules(workspace.rules, "鑫鑫草")
    assert len(open_rulebook(workspace.rules).own) == 2


def test_unused_rules(workspace):
    write_rules(workspace, "aliases.csv", "alias,herb\n白茯岺,茯苓\n焱焱花,红花\n")
    assert [row["alias"] for row in unused_rules(open_rulebook(workspace.rules), current_version(workspace))] == [
        "焱焱花"
    ]


@pytest.mark.parametrize(
    ("name", "text", "encoding", "fault"),
    [
        ("alias.csv", "alias,herb\n", "utf-8", "save it as aliases.csv"),
        ("aliases.csv", "alias,herb\n白茯岺,茯苓\n", "gb18030", "CSV UTF-8"),
        ("corrections.csv", "id,field,value,reason\nab,route,nasal,x\n", "utf-8", "row 2: the route is"),
    ],
)
def test_faults_name_their_cure(workspace, name, text, encoding, fault):
    write_rules(workspace, name, text, encoding)
    (found,) = find_faults(workspace.rules)
    assert name in found
    assert fault in found


def test_a_rule_limited_to_an_abbreviated_book_is_a_fault(workspace):
    write_rules(workspace, "aliases.csv", "alias,herb,only_book\n甲甲,茯苓,《太平聖惠方》\n乙乙,茯苓,圣惠\n")
    (found,) = find_faults(workspace.rules)
    assert "row 3: 圣惠 is short for 太平圣惠方" in found


def test_the_commands(workspace):
    def run(*words):
        return CliRunner().invoke(app, ["rules", *words, "-w", str(workspace.root)], catch_exceptions=False)

    assert "白茯岺" in run("todo").stdout
    assert "aliases.csv, row 2" in run("add", "白茯岺", "茯苓", "--by", "Lin").stdout
    assert f"{workspace.rules / 'aliases.csv'}, row 2" in run("explain", "炒白茯岺3钱").stdout
    assert "3 gained" in run("diff").stdout
    assert run("check").exit_code == 0
    added = run("add", "云苓", "猪苓", "--book", "圣惠")
    assert "云苓 → 猪苓 (only_book: 太平圣惠方)" in added.stdout
    assert "云苓 was 茯苓" in added.stderr
    with pytest.raises(UserError, match="must stay distinct"):
        run("add", "管仲", "杜仲")
    write_rules(workspace, "hypertension_importances.csv", "state,symptom,importance\n痰湿壅盛,头晕,much\n")
    assert "hypertension_importances.csv" in run("check").stderr.replace("\n", "")
    assert '"table": "aliases"' in run("tables", "--json").stdout and "withheld.csv" in run("tables").stdout
    write_rules(workspace, "aliases.csv", "alias,herb\n甲甲,乙乙\n乙乙,甲甲\n")
    failed = run("check")
    assert failed.exit_code == 2
    assert "cycle" in failed.stderr


def test_overruling_a_built_in_row_is_no_fault(workspace):
    add_decisions(workspace, [Decision("云苓", "new", "Lin"), Decision("六一散", "滑石", "Lin")])
    assert find_faults(workspace.rules) == []


def test_diff_finds_a_one_character_name_and_passes_over_longer_ones_that_hold_it(workspace, rebuild):
    with (workspace.root / "table.csv").open("a", encoding="utf-8") as table:
        table.write("庚鑫汤,黄芩、草,咽痛。,\n辛鑫汤,桔梗、甘草,喉痹。,\n")
    rebuild(workspace)
    add_decisions(workspace, [Decision("草", "甘草", "Lin")])
    assert changes(workspace) == {"庚鑫汤": "gained"}


def test_the_commands_for_phrases_formulas_and_the_history(workspace, tmp_path):
    def run(*words):
        return CliRunner().invoke(app, ["rules", *words, "-w", str(workspace.root)], catch_exceptions=False).stdout

    assert "焱焱不宁" in run("todo", "--symptoms") and "焱焱不宁: unknown" in run("explain", "自汗，焱焱不宁")
    run("todo", "--symptoms", "--csv", str(sheet := tmp_path / "phrases.csv"))
    sheet.write_text(sheet.read_text("utf-8").replace("焱焱不宁,,", "焱焱不宁,睡不着,"), "utf-8")
    run("add", str(sheet), "--by", "Lin")
    assert f"焱焱不宁: → 失眠 (symptom)  [{workspace.rules / 'symptoms.csv'}, row 2]" in run("explain", "焱焱不宁")
    assert json.loads(run("diff", "--json"))["findings"] == [["焱焱不宁", "(unknown)", "失眠", 1]]

    with pytest.raises(UserError, match=r"Lin got there first with 焱焱不宁.*--replace"):
        run("add", "--symptom", "焱焱不宁", "心悸", "--by", "Wu")
    run("add", "--symptom", "焱焱不宁", "心悸", "--by", "Wu", "--replace")
    latest, first = map(json.loads, run("history", "焱焱", "--json").splitlines())
    assert (latest["author"], latest["before"]) == ("Wu", first["after"])
    assert "失眠" in run("undo", latest["id"], "--by", "Wu")
    assert "Removed 失眠" in run("remove", "焱焱不宁") and "change nothing" in run("diff")
    assert "淼淼根 → 黄芩、栀子" in run("add", "--formula", "淼淼根", "黄芩", "栀子")
