import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from fangji.normalization_rules.rulebook import open_rulebook
from fangji.plumbing.errors import UserError
from fangji.tasks.clean.options import CleanOptions
from fangji.tools.annotate.decisions import Decision
from fangji.tools.annotate.diff import diff_rules
from fangji.tools.annotate.ledger import undo_rule
from fangji.tools.annotate.phrases import PhraseQueue
from fangji.tools.annotate.preview import preview_decision
from fangji.tools.annotate.queue import Queue
from fangji.tools.annotate.settle import add_decisions
from fangji.tools.annotate.waiting import waiting_rules
from fangji.warehouse.changes import StaleChangeError, read_changes
from fangji.warehouse.versions import current_version

MORE = """庚鑫汤,黃芩、草、乾桃、炙甘草,咽喉有点焱痛。,《局方》
辛鑫汤,桃、参1两、人参2两、蒲公英10数斤,喉痹，脉弦焱。,《局方》
壬鑫汤,丙鑫汤加黄连,不渴，心悸。,《圣惠》
癸鑫汤,四君子汤、50%千里光溶液500ml,泄泻。,《千金》
"""


@pytest.fixture
def larger(workspace, rebuild):
    with (workspace.root / "table.csv").open("a", encoding="utf-8") as table:
        table.write(MORE)
    rebuild(workspace)
    return workspace


def ranking(workspace, containing=""):
    return list(Queue(workspace).names(containing))


def settle(workspace, *said, **more):
    return add_decisions(workspace, [Decision(*said, **more)]).change


def own(workspace):
    return [(*list(row.cells.values())[:2], row["labelled_by"]) for row in open_rulebook(workspace.rules).own]


def test_a_rule_for_one_book_moves_a_name_down_the_queue(workspace):
    before = ranking(workspace)
    assert before[0] == ("白茯岺", 3, 3) and ranking(workspace, "根") == [("淼淼根", 1, 1)]
    change = settle(workspace, "白茯岺", "茯苓", "Lin", only_book="圣惠")
    assert ranking(workspace) == [("淼淼根", 1, 1), ("白茯岺", 1, 1), ("鑫鑫草", 1, 0)]
    undo_rule(workspace, change, "Lin")
    assert ranking(workspace) == before


def test_a_preview_writes_nothing_and_foretells_the_build(workspace, rebuild):
    preview = preview_decision(workspace, Decision("白茯岺", "茯苓", "Lin"), CleanOptions())
    assert own(workspace) == []
    rejected = current_version(workspace).manifest.rejects["unresolved_herbs"]
    settle(workspace, "白茯岺", "茯苓", "Lin")
    assert preview.counts == {"gained": rejected - rebuild(workspace).manifest.rejects["unresolved_herbs"]}
    assert preview.resolved == 3 and {tuple(change.added) for change in preview.changes} == {("茯苓",)}


def test_an_undo_spares_a_rule_that_someone_has_since_put_in_its_place(workspace):
    first = settle(workspace, "淼淼根", "甘草", "Lin")
    assert undo_rule(workspace, first, "Wu") == undo_rule(workspace, first, "Wu")
    second = settle(workspace, "淼淼根", "黄芩", "Wu")
    with pytest.raises(StaleChangeError, match="Wu got there first"):
        undo_rule(workspace, first, "Lin")
    third = settle(workspace, "淼淼根", "new", "Xu", based_on=None)
    assert own(workspace) == [("淼淼根", "miao miao gen", "Xu")] and third.before == second.after
    undo_rule(workspace, third, "Xu")
    assert own(workspace) == [("淼淼根", "黄芩", "Wu")]


def test_a_row_that_was_edited_in_its_file_is_not_undone_or_replaced_unseen(workspace):
    change = settle(workspace, "淼淼根", "甘草", "Lin")
    (workspace.rules / "aliases.csv").write_text("别名,正名,标注者,checked\n淼淼根,黄芩,Wu,yes\n", "utf-8")
    with pytest.raises(StaleChangeError, match="Wu got there first"):
        undo_rule(workspace, change, "Lin")
    undo_rule(workspace, settle(workspace, "淼淼根", "ignore", "Lin", based_on=None), "Lin")
    assert [row["checked"] for row in open_rulebook(workspace.rules).own] == ["yes"]


def test_of_annotators_at_once_one_wins_and_a_repeat_is_harmless(workspace):
    def attempt(annotator):
        try:
            return settle(workspace, "淼淼根", "甘草", annotator, f"{annotator}'s note").author
        except StaleChangeError as error:
            return str(error).split()[0]

    with ThreadPoolExecutor(4) as pool:
        [winner] = set(pool.map(attempt, ["Lin", "Wu", "Lin", "Wu"]))
    assert [change.after[0]["note"] for change in read_changes(workspace)] == [f"{winner}'s note"]


def test_a_new_herb_stays_while_another_rule_needs_it(workspace):
    herb = settle(workspace, "鑫鑫草", "new", "Lin")
    settle(workspace, "淼淼根", "鑫鑫草", "Wu")
    with pytest.raises(UserError, match="Another rule needs 鑫鑫草"):
        undo_rule(workspace, herb, "Lin")


def test_what_is_undone_after_a_build_is_open_again_at_once(workspace, rebuild):
    said = [("白茯岺", "茯苓", "name"), ("淼淼根", "ignore", "name"), ("焱焱不宁", "失眠", "phrase")]
    changes = [settle(workspace, name, meaning, "Lin", kind=kind) for name, meaning, kind in said]
    assert [found.name for found in ranking(workspace)] == ["鑫鑫草"] and not PhraseQueue(workspace).find("焱焱不宁")
    assert len(waiting_rules(current_version(workspace), open_rulebook(workspace.rules)).subjects) == 3
    version = rebuild(workspace)
    assert not waiting_rules(version, open_rulebook(workspace.rules)).subjects
    for change in changes:
        undo_rule(workspace, change, "Lin")
    assert {found.name for found in ranking(workspace)} == {"白茯岺", "淼淼根", "鑫鑫草"}
    assert next(PhraseQueue(workspace).names()) == ("焱焱不宁", 1, 0)


def test_a_decision_for_one_record_changes_only_its_own_entry(larger, rebuild):
    [mention] = Queue(larger).open_mentions("参")
    for name, meaning, kind in [("参", "丹参", "name"), ("桃", "ignore", "name"), ("喉痹", "咽痛", "phrase")]:
        settle(larger, name, meaning, "Lin", kind=kind, record=mention.id, based_on=None)
    [row] = [row for row in rebuild(larger).table("prescriptions").to_pylist() if row["id"] == mention.id]
    assert (row["composition"], row["indication"]) == ("、丹参1两、人参2两、蒲公英10数斤", "咽痛，脉弦焱。")


@pytest.mark.parametrize(
    ("said", "more", "cause"),
    [
        (("50%千里光溶液", "千里光"), {}, "No rule can resolve"),
        (("黄连", "ignore"), {}, "is a standard name"),
        (("焱焱不宁", "焱焱"), {"kind": "phrase"}, "not a known finding"),
        (("焱焱不宁", "失眠"), {"kind": "phrase", "only_book": "局方"}, "cannot be limited"),
        (("淼淼根", "黄芩、焱草"), {"kind": "formula"}, "焱草 is not a known herb"),
    ],
)
def test_a_decision_that_cannot_work_is_refused(larger, said, more, cause):
    with pytest.raises(UserError, match=cause):
        settle(larger, *said, "Lin", **more)
    assert own(larger) == read_changes(larger) == []


@pytest.mark.parametrize("seed", range(3))
def test_the_shortcuts_of_diff_miss_nothing(larger, seed):
    """Without its snapshot a version is cleaned whole."""
    names = [(name, "name") for name in ("草", "桃", "参", "白茯岺", "蒲公英10", "炙甘草")]
    phrases = [(phrase, "phrase") for phrase in ("咽喉焱痛", "脉焱", "不渴", "喉痹", "焱焱不宁")]
    draw = random.Random(seed)
    for name, kind in draw.sample(names, 1 + seed) + draw.sample(phrases, 2):
        meanings = ("桃枝", "ignore", "天冬、麦冬") if kind == "name" else ("失眠", "ignore", "new")
        settle(larger, name, draw.choice(meanings), "Lin", kind=kind)
    quick = diff_rules(larger, CleanOptions())
    (larger.current / "rules.json").unlink()
    whole = diff_rules(larger, CleanOptions())
    assert (quick.names, quick.findings, quick.after) == (whole.names, whole.findings, whole.after)
    assert sorted(map(str, quick.rows)) == sorted(map(str, whole.rows)) != []
