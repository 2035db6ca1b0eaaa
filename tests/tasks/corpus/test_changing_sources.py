"""A table of 500 rows that goes bad, or is only maintained: at once, and night after night."""

import shutil
from copy import deepcopy
from random import Random

import pytest
import unforeseen_changes
from gates import first_held, night
from known_changes import DAMAGE, ORDINARY, SLOW_DAMAGE, from_spare_rows, honest_night, in_rows
from offline import build

from fangji.clinic.patterns import load_patterns
from fangji.warehouse.publishing import publish
from fangji.warehouse.versions import held_versions
from fangji.warehouse.workspace import Workspace

BOOKS = [
    "《伤寒论》",
    "《金匮要略》",
    "《圣惠》",
    "《局方》",
    "《千金》",
    "《外台》",
    "《回春》",
    "《景岳全书》",
    "《医宗金鉴》",
]
USAGES = [
    "水煎服，每日1剂。",
    "上为末，每服6克，温酒调下。",
    "炼蜜为丸，每服9克，空心盐汤送下。",
    "加生姜3片，水煎，去滓温服。",
]


@pytest.fixture(scope="module")
def drawn():
    """Variations on the table of patterns, so that symptoms and herbs belong together as in a real source."""
    draw, rows = Random(0), []
    for number, pattern in enumerate(draw.choices([one for one in load_patterns() if len(one.herbs) > 4], k=2000)):
        signs = draw.sample(list(pattern.signs), max(3, len(pattern.signs) - 3))
        herbs = [f"{item.herb}{draw.choice([1.5, 3, 6, 6, 9, 9, 12, 15, 30, 30, 30]):g}克" for item in pattern.herbs]
        herbs.pop(draw.randrange(len(herbs)))
        if draw.random() < 0.4:
            herbs = [
                f"{item.herb}{'（炒）' * (at % 4 == 0)}{draw.randint(1, 3)}两" for at, item in enumerate(pattern.herbs)
            ]
        cells = f"{number}号{pattern.formula}", draw.choice(BOOKS), "，".join(herbs), "，".join(signs) + "。"
        rows.append(dict(zip(("方名", "出处", "组成", "主治", "用法"), (*cells, draw.choice(USAGES)), strict=True)))
    return rows


@pytest.fixture(scope="module")
def start(tmp_path_factory, drawn):
    workspace = Workspace(tmp_path_factory.mktemp("start"))
    assert not night(workspace, drawn[:500])
    return workspace


@pytest.fixture
def table(start, drawn, tmp_path):
    """A workspace that has published the table; its rows; and good rows that are not in it."""
    workspace = Workspace(shutil.copytree(start.root, tmp_path / "copy", symlinks=True))
    return workspace, *deepcopy((drawn[:500], drawn[500:]))


@pytest.mark.parametrize("name", [*DAMAGE, *unforeseen_changes.DAMAGE])
def test_damage_is_held(table, name):
    workspace, rows, spare = table
    assert night(workspace, (DAMAGE | unforeseen_changes.DAMAGE)[name](rows, spare, Random(0)))


@pytest.mark.parametrize("name", [*ORDINARY, *unforeseen_changes.ORDINARY])
def test_an_ordinary_change_is_published(table, name):
    workspace, rows, spare = table
    why = night(workspace, (ORDINARY | unforeseen_changes.ORDINARY)[name](rows, spare, Random(0)))
    # One new sentence in many rows cannot be told from an advertisement.
    assert "damage to the usage" in why if name == "safety_cautions_added" else not why


def test_thirty_nights_of_honest_edits_are_published(table):
    assert first_held(*table, honest_night, Random(0)) == (0, "")


@pytest.mark.parametrize("name", SLOW_DAMAGE)
def test_slow_damage_is_held_by_the_third_night(table, name):
    assert first_held(*table, SLOW_DAMAGE[name], Random(0))[0] in (1, 2, 3)


def test_damage_that_is_slower_than_the_window_adds_up_all_the_same(table):
    number, why = first_held(*table, in_rows(0.01, "主治", lambda text: text[:3]), Random(0))
    assert 7 < number < 15 and "damage to the symptoms" in why


def test_held_damage_stays_held_and_an_accepted_version_starts_the_count_anew(table):
    workspace, rows, spare = table
    change = from_spare_rows(0.07, "主治")
    assert first_held(workspace, rows, spare, change, Random(0))[0] == 2
    assert night(workspace, rows)
    publish(workspace, held_versions(workspace)[-1], accepted=True)
    assert not night(workspace, change(rows, spare, Random(1)))


def test_a_repair_is_no_further_change(table):
    workspace, rows, spare = table
    change = from_spare_rows(0.08, "主治")
    for seed in range(2):
        assert not night(workspace, change(deepcopy(rows), spare, Random(seed)))
        assert not night(workspace, rows)


def test_one_repeated_indication_cannot_grow_a_point_a_night(tmp_path, drawn):
    def repeated(percent):
        return [row | {"主治": "诸般杂症"} if at < 5 * percent else row for at, row in enumerate(drawn[:500])]

    workspace = Workspace(tmp_path / "new")
    assert not night(workspace, repeated(29)) and not night(workspace, repeated(30))
    assert "one and the same indication" in night(workspace, repeated(31))
    publish(workspace, held_versions(workspace)[-1], accepted=True)
    assert [bool(night(workspace, repeated(percent))) for percent in (32, 34)] == [False, True]


@pytest.mark.parametrize("row", [-1, -20])
def test_a_file_that_is_cut_in_the_middle_of_a_row_is_held(table, row):
    workspace, rows, _ = table
    text = (path := workspace.root / "table.csv").read_text("utf-8")
    path.write_text(text[: text.index(rows[row]["组成"], text.index(rows[row]["方名"])) + 4], "utf-8")
    assert "ends in the middle of a row" in build(workspace)["max_drop"].detail


@pytest.mark.parametrize(
    ("name", "rule", "what"),
    [
        ("processed.csv", "herb,processing,becomes\n白术,炒,甘遂\n甘草,炒,甘遂\n茯苓,炒,甘遂\n", "gained a toxic herb"),
        ("measures.csv", "unit,from_year,grams,convention\n两,0,137.5,a slip\n", "a jump in a dose"),
    ],
)
def test_a_rule_that_brings_a_jump_in_toxic_herbs_or_doses_is_held(table, name, rule, what):
    workspace, *_ = table
    workspace.rules.mkdir()
    (workspace.rules / name).write_text(rule, "utf-8")
    [gate] = build(workspace).values()
    assert gate.gate == "max_riskier" and what in gate.detail


def test_external_remedies_that_turn_oral_are_held(table):
    workspace, rows, _ = table
    external = [row | {"用法": "为末，外敷患处。"} for row in rows[:20]]
    assert not night(workspace, external + rows[20:])
    assert "into an oral one" in night(workspace, [row | {"用法": "为末，内服。"} for row in external] + rows[20:])
