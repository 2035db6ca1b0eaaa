import pytest

from fangji.plumbing.errors import UserError
from fangji.tasks.clean.options import CleanOptions
from fangji.tools.annotate.decisions import Decision
from fangji.tools.annotate.diff import preview_decision
from fangji.tools.annotate.queue import Queue
from fangji.tools.annotate.settle import list_decided, settle, undo


def ranking(workspace, containing=""):
    return [(found.name, len(found.mentions), found.rejected) for found in Queue(workspace).names(containing)]


def test_a_rule_for_one_book_moves_a_name_down_the_queue(workspace):
    before = ranking(workspace)
    assert before[0] == ("白茯岺", 3, 3) and ranking(workspace, "根") == [("淼淼根", 1, 1)]
    rule = settle(workspace, Decision("白茯岺", "茯苓", "Lin", only_book="圣惠"))
    assert ranking(workspace) == [("淼淼根", 1, 1), ("白茯岺", 1, 1), ("鑫鑫草", 1, 0)]
    undo(workspace, rule)
    assert ranking(workspace) == before


def test_a_preview_writes_nothing_and_foretells_the_build(workspace, rebuild):
    decision = Decision("白茯岺", "茯苓", "Lin")
    preview = preview_decision(workspace, decision, CleanOptions(), set())
    assert list_decided(workspace) == []
    rejected = Queue(workspace).version.manifest.rejects["unresolved_herbs"]
    settle(workspace, decision)
    assert preview.counts == {"gained": rejected - rebuild(workspace).manifest.rejects["unresolved_herbs"]}
    assert preview.resolved == 3 and {tuple(change.added) for change in preview.changes} == {("茯苓",)}


def test_an_undo_spares_a_rule_that_someone_has_since_put_in_its_place(workspace):
    first = settle(workspace, Decision("淼淼根", "甘草", "Lin"))
    undo(workspace, first)
    second = settle(workspace, Decision("淼淼根", "黄芩", "Wu"))
    with pytest.raises(UserError, match="changed or removed since"):
        undo(workspace, first)
    assert list_decided(workspace) == [second]


def test_a_new_herb_stays_while_another_rule_needs_it(workspace):
    herb = settle(workspace, Decision("鑫鑫草", "new", "Lin"))
    settle(workspace, Decision("淼淼根", "鑫鑫草", "Wu"))
    with pytest.raises(UserError, match="Another rule needs 鑫鑫草"):
        undo(workspace, herb)
