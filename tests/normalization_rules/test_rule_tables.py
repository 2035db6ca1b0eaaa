from concurrent.futures import ThreadPoolExecutor

import pytest

from fangji import UserError, load_rules, parse_composition
from fangji.normalization_rules.checks import find_faults
from fangji.normalization_rules.compositions.checks import composition_faults
from fangji.normalization_rules.compositions.explain import explain
from fangji.normalization_rules.compositions.rules import builtin_rules
from fangji.normalization_rules.editing import add_rules
from fangji.normalization_rules.registry import ALIASES
from fangji.normalization_rules.rulebook import open_rulebook


def overlay(folder, **tables):
    for name, text in tables.items():
        (folder / f"{name}.csv").write_text(text, "utf-8")
    return folder


def test_the_builtin_tables_have_no_fault_and_credit_every_row():
    assert composition_faults(builtin_rules()) == find_faults(None) == []
    assert all(row["source"] and row["labelled_by"] for row in builtin_rules().rows.values())


def test_a_table_as_excel_saves_it_overrides_the_builtin_one(tmp_path):
    (tmp_path / "Aliases.CSV").write_bytes("\ufeff我的规则\r\n Herb ;Alias\r\n;\r\n 黃耆 ; 雲苓 \r\n".encode())
    rules = load_rules(tmp_path)
    assert parse_composition("炒云苓3钱", rules).herbs == ["黄芪"]
    step = next(step for step in explain("云苓", rules) if step.rule)
    assert step.where == f"{tmp_path / 'Aliases.CSV'}, row 4"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("alias,herb\n某草,茯苓\n".encode("gb18030"), "CSV UTF-8"),
        ("某草,茯苓\n".encode(), "no column alias"),
        ("alias,herb,book\n某草,茯苓,甲书\n".encode(), "unknown column book"),
        ("alias,herb\n某草,\n".encode(), "row 2, has no herb"),
        ("alias,herb\n某草,某木\n".encode(), "row 2: 某木 is not a known herb"),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(tmp_path, content, message):
    (tmp_path / "aliases.csv").write_bytes(content)
    with pytest.raises(UserError, match=message):
        load_rules(tmp_path)


def test_a_rule_holds_only_for_its_source_or_book(tmp_path):
    table = "alias,herb,only_source,only_book\n某草,茯苓,,\n某草,白术,site,\n芍药,白芍,,《傷寒論》\n"
    rules = load_rules(overlay(tmp_path, aliases=table))
    assert parse_composition("某草、芍药", rules).herbs == ["茯苓", "芍药"]
    assert parse_composition("某草、芍药", rules, source="site").herbs == ["白术", "芍药"]
    assert parse_composition("某草、芍药", rules, book="伤寒论").herbs == ["茯苓", "白芍"]


def test_a_workspace_pins_a_formula_and_ignores_text(tmp_path):
    rules = load_rules(overlay(tmp_path, formulas="name,herbs\n四物汤,六一散、荷叶\n", ignored="text\n某物\n"))
    parsed = parse_composition("四物汤，某物", rules)
    assert (parsed.herbs, parsed.ignored, parsed.other_rules) == (
        ["滑石", "甘草", "荷叶"],
        ("某物",),
        ("ignored:某物",),
    )


def test_the_dose_of_ignored_text_goes_to_no_other_drug(tmp_path):
    parsed = parse_composition("人参，某物3两", load_rules(overlay(tmp_path, ignored="text\n某物\n")))
    assert [(item.herb, item.amount) for item in parsed.ingredients] == [("人参", None)]


@pytest.mark.parametrize(
    ("table", "text", "row", "message"),
    [
        ("aliases", "alias,herb\n某草,茯苓\n某草,白术\n", 3, "conflicts with"),
        ("aliases", "alias,herb\n甲草,乙草\n乙草,甲草\n", 2, "甲草 → 乙草 → 甲草 is a cycle"),
        ("aliases", "alias,herb\n白术,当归\n", 2, "canonical name"),
        ("aliases", "alias,herb\n关木通,木通\n", 2, "must stay distinct"),
        ("distinct", "names\n云苓、茯苓\n", 2, "must stay distinct"),
        ("compounds", "word,herbs\n某某,茯苓、某木\n", 2, "某木 is not a known herb"),
        ("formulas", "name,herbs\n甲某汤,乙某汤、甘草\n乙某汤,甲某汤\n", 2, "cycle"),
        ("processed", "herb,processing,becomes\n甘草,炙,某木\n", 2, "某木 is not a known herb"),
    ],
)
def test_check_names_the_file_and_row(tmp_path, table, text, row, message):
    faults = find_faults(overlay(tmp_path, **{table: text}))
    assert any(said.startswith(f"{tmp_path / table}.csv, row {row}: ") and message in said for said in faults), faults


def add_alias(folder, alias, herb, note=""):
    return add_rules(folder, {"aliases": [{"alias": alias, "herb": herb, "note": note}]})[0]


def test_rules_are_added_in_order_once_and_only_if_sound(tmp_path):
    add_alias(tmp_path, "某草", "茯苓")
    add_alias(tmp_path, "乙草", "白术", note="=1")
    written = (tmp_path / "aliases.csv").read_bytes()
    assert add_alias(tmp_path, "某草", "茯苓").number == 3
    for alias, herb, message in [
        ("某草", "白术", "conflicts"),
        ("丙草", "某木", "known"),
        ("白芍", "赤芍", "distinct"),
    ]:
        with pytest.raises(UserError, match=message):
            add_alias(tmp_path, alias, herb)
    assert (tmp_path / "aliases.csv").read_bytes() == written
    assert b"'=1" in written


def test_writers_at_once_lose_no_row(tmp_path):
    names = [f"某{number}" for number in range(4)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: add_alias(tmp_path, name, "茯苓"), names))
    assert [row["alias"] for row in open_rulebook(tmp_path).own_rows(ALIASES)] == names


def test_explain_gives_each_rule_in_turn():
    steps = explain("乾薑（炮）1两，某草")
    assert [step.rule for step in steps if step.rule] == ["herbs:干姜", "processed:干姜|炮"]
    assert "unresolved" in steps[-1].result


def test_simplify_reads_context_and_spares_medical_characters():
    assert builtin_rules().simplify("乾坤，乾薑，癥瘕，口\ue81f，欵冬") == "乾坤，干姜，癥瘕，口㖞，款冬"
