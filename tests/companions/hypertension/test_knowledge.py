from concurrent.futures import ThreadPoolExecutor

import pytest

from fangji.companions.hypertension.advisor import Advisor
from fangji.companions.hypertension.amounts import prescribable
from fangji.companions.hypertension.editing import add_case, export_tables, save_importances
from fangji.companions.hypertension.knowledge import load_knowledge
from fangji.plumbing.errors import UserError

GRAMS = {"枸杞": 9, "菊花": "7.5", "熟地": 12, "山茱萸": 9, "牡丹皮": 8, "知母": ""}


def test_the_starter_base_passes_its_own_guards(knowledge):
    assert len(knowledge.states) == 6
    for state in knowledge.states.values():
        assert state.model_written
        assert not knowledge.safety.guard([herb.name for herb in state.herbs]).withheld
        assert all(prescribable(herb.grams, herb, knowledge.safety) == herb.grams for herb in state.herbs)


@pytest.mark.parametrize(
    ("table", "text", "message"),
    [
        ("importances", "state,symptom,importance 肝阳上亢,头晕,0.5 肝阳上亢,面红,0.4", "rows 2 to 3: .* sum to 0.9"),
        ("importances", "state,symptom,importance 肝阳上亢,头晕,0.5 肝阳上亢,眩晕,0.5", "lists 头晕 twice"),
        ("importances", "state,symptom,importance 肝阳,头晕,1", "row 2: There is no state"),
        ("importance", "state,symptom,importance", "is not read"),
        ("prescriptions", "state,herb,role,grams 肝阳上亢,天天麻麻草,treating,9", "row 2: .* is not one herb"),
        ("prescriptions", "state,herb,role,grams 肝阳上亢,天麻,treating,9", "the whole prescription"),
        ("prescriptions", "state,herb,role,grams 肝阳上亢,天麻,additional,9", "under `when`"),
        ("prescriptions", "state,herb,role,grams 肝阳上亢,天麻,treating,lots", "write grams as one number"),
        ("states", "state,english,formula 冲任失调,,二仙汤", "has no rows in hypertension_importances"),
        ("symptoms", "symptom,english,scale,aliases 眼花,dizziness,graded,", "already means 头晕"),
    ],
)
def test_a_faulty_table_is_refused(store, rule_file, table, text, message):
    rule_file(f"hypertension_{table}", text)
    with pytest.raises(UserError, match=message):
        load_knowledge(store.rules)


def test_herb_names_go_through_the_normalizer(store, rule_file):
    rule_file(
        "hypertension_prescriptions", "state,herb,role,grams 肝陽上亢,夜交藤,Treating,9g 肝阳上亢,云苓,catalyzing,10"
    )
    assert [herb.name for herb in load_knowledge(store.rules).states["肝阳上亢"].herbs] == ["首乌藤", "茯苓"]


def test_saved_importances_replace_one_rule_or_nothing(store, knowledge):
    assert (len(export_tables(store)), export_tables(store)) == (4, [])
    path = save_importances(store, "肝阳上亢", {"dizziness": "60%", "面红": 0.4, "耳鸣": 0})
    before = path.read_bytes()
    with pytest.raises(UserError, match=r"sum to 0\.6"):
        save_importances(store, "肝阳上亢", {"头晕": 0.6})
    states = load_knowledge(store.rules).states
    assert path.read_bytes() == before
    assert states["肝阳上亢"].importances == {"头晕": 0.6, "面红": 0.4}
    assert states["肝火上炎"] == knowledge.states["肝火上炎"]


def test_added_cases_all_arrive_and_replace_the_synthetic_ones(store):
    with ThreadPoolExecutor(3) as pool:
        counts = pool.map(lambda grade: add_case(store, "肝肾阴虚", {"目涩": grade}, GRAMS), (0.25, 0.5, 1))
    with pytest.raises(UserError, match="山茱萸 has no amount"):
        add_case(store, "肝肾阴虚", {"目涩": 1}, {"菊花": 6})
    found = Advisor(store).cases
    assert sorted(counts) == [1, 2, 3]
    assert sorted(case.severities["目涩"] for case in found.cases) == [0.25, 0.5, 1]
    assert (found.synthetic, found.rejects, found.notes, found.cases[0].grams["枸杞子"]) == (False, [], [], 9)
