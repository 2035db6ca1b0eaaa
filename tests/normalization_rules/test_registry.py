import pickle
import re
import subprocess
import sys
from pathlib import Path

import pytest

from fangji import UserError, load_rules
from fangji.clinic.guard_tables import REASONS
from fangji.normalization_rules.checks import find_faults, require_sound_rules
from fangji.normalization_rules.editing import add_rules, remove_rules
from fangji.normalization_rules.records.rules import load_record_rules
from fangji.normalization_rules.registry import GROUPS, TABLES
from fangji.normalization_rules.rule_tables import BUILTIN, builtin_rows, conflicts
from fangji.normalization_rules.rulebook import open_rulebook
from fangji.plumbing.tables import read_table

DOCS = Path(__file__).parents[2] / "docs"


def write(folder, name, text):
    (folder / name).write_text(text, "utf-8")


def test_the_shipped_files_are_those_of_the_registry():
    assert sorted(BUILTIN.iterdir()) == sorted(spec.builtin_file for spec in TABLES.values())
    for spec in TABLES.values():
        header = read_table(spec.builtin_file).header
        assert set(spec.header) - {"only_source", "only_book"} <= set(header) <= set(spec.header), spec.name
        assert {*spec.key, *spec.required, *spec.choices} <= set(spec.columns), spec.name
        assert conflicts(spec, builtin_rows(spec)) == []


@pytest.mark.parametrize("guide", ["annotators.md", "annotators.zh.md"])
def test_the_guide_lists_every_table_with_its_columns(guide):
    listed = re.findall(r"^\| `(\w+)\.csv` \| (.*?) \|", (DOCS / guide).read_text("utf-8"), re.MULTILINE)
    assert dict(listed) == {spec.name: ", ".join(spec.columns) for spec in TABLES.values()}


def test_every_reason_to_withhold_has_its_sentence():
    assert tuple(REASONS) == TABLES["withheld"].choices["reason"]


def test_a_choice_may_be_typed_with_spaces_and_capitals(tmp_path):
    write(tmp_path, "wording.csv", "text,kind\n某某,Weak Marker\n")
    write(tmp_path, "toxic.csv", "herb,toxicity\n甘草,Slightly_toxic\n")
    assert [TABLES[row.table].values(row)[-1] for row in open_rulebook(tmp_path).own] == [
        "slightly-toxic",
        "weak_marker",
    ]


def test_every_table_is_checked(tmp_path):
    for table in TABLES:
        write(tmp_path, f"{table}.csv", "something,else\n1,2\n")
    assert {Path(fault.split(" has no column")[0]).stem for fault in find_faults(tmp_path)} == set(TABLES)


def test_a_fault_stops_only_those_who_read_its_table(tmp_path):
    write(tmp_path, "hypertension_states.csv", "something\n1\n")
    require_sound_rules(tmp_path)
    write(tmp_path, "withhold.csv", "herb,reason\n甘草,other\n")
    assert load_rules(tmp_path).resolve("甘草")
    with pytest.raises(UserError, match=r"withhold\.csv is not read: save it as withheld\.csv"):
        require_sound_rules(tmp_path)


@pytest.mark.parametrize(
    ("table", "text", "changed"),
    [
        ("withheld", "herb,reason\n甘草,other\n", {"safety", "hypertension"}),
        ("potent", "herb\n甘草\n", {"records", "search"}),
        (
            "aliases",
            "alias,herb\n某草,茯苓\n",
            {
                "compositions",
                "records",
                "safety",
                "hypertension",
                "materia",
                "search",
                "practice",
                "persons",
                "patients",
                "layouts",
            },
        ),
        ("document_types", "label\nMemo\n", {"triage"}),
    ],
)
def test_an_edit_changes_the_fingerprints_of_its_readers_and_a_note_none(tmp_path, table, text, changed):
    def fingerprints():
        return {(group.name, open_rulebook(tmp_path).fingerprint(group)) for group in GROUPS}

    before = fingerprints()
    write(tmp_path, f"{table}.csv", text)
    after = fingerprints()
    assert {group for group, _ in after - before} == changed
    write(tmp_path, f"{table}.csv", text.replace("\n", ",note\n"))
    assert fingerprints() == after


def test_a_rulebook_outlasts_edits_and_crosses_processes(tmp_path):
    write(tmp_path, "aliases.csv", "alias,herb\n某草,茯苓\n")
    rulebook = open_rulebook(tmp_path)
    write(tmp_path, "aliases.csv", "alias,herb\n某草,白术\n")
    assert load_record_rules(pickle.loads(pickle.dumps(rulebook))).names.resolve("某草").herbs == ["茯苓"]
    assert load_rules(tmp_path).resolve("某草").herbs == ["白术"]


def test_a_guard_is_written_only_if_sound_and_keeps_the_name_that_it_needs(tmp_path):
    guard = {"withheld": [{"herb": "鑫鑫草", "reason": "other"}]}
    with pytest.raises(UserError, match=r"No rule was added.*鑫鑫草"):
        add_rules(tmp_path, guard)
    assert not list(tmp_path.glob("*.csv"))
    add_rules(tmp_path, guard | {"herbs": [{"herb": "鑫鑫草"}]})
    with pytest.raises(UserError, match=r"Another rule needs 鑫鑫草: .*withheld\.csv, row 2"):
        remove_rules(tmp_path, "鑫鑫草")


def test_the_parser_reads_only_its_own_tables():
    script = (
        "import sys, fangji; opened = set()\n"
        "sys.addaudithook(lambda event, args: event == 'open' and opened.add(str(args[0])))\n"
        "fangji.parse_composition('甘草', fangji.load_rules()); print(*opened, sep='\\n')"
    )
    opened = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout
    read = {Path(line).stem for line in opened.splitlines() if line.endswith(".csv")}
    assert read == {spec.name for spec in TABLES.values() if spec.group.name == "compositions"}
