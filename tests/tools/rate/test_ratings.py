import pyarrow.parquet as pq
import pytest

from fangji.plumbing.errors import UserError
from fangji.tasks.evaluate.ratings import Mean, summarize_ratings
from fangji.tools.rate.plan import Plan, undo_rating
from fangji.warehouse.changes import StaleChangeError
from fangji.warehouse.ratings import read_ratings
from fangji.warehouse.runs import read_model, serve

CASES = [f"症状{number} 甘草" for number in range(12)]


@pytest.fixture
def version(store, store_version, store_model):
    """Two of its three models always agree."""
    made = store_version(textbook=CASES)
    for name, herbs in (("a", "人参 白术"), ("twin", "白术 人参 白术"), ("b", "大黄")):
        serve(store, read_model(store_model(made, name, textbook=[herbs] * len(CASES))))
    return made


def rate(store, rater, number, first, second, based_on=None):
    plan = Plan(store, rater)
    case = plan.cases[number - 1]
    scores = {output.key: first if "人参" in output.herbs else second for output in case.outputs}
    return plan.rate(case.id, scores, based_on)


def test_raters_see_the_same_cases_in_orders_of_their_own(store, version):
    def firsts(rater):
        plan = Plan(store, rater)
        return [plan.shuffled(case)[0].herbs[0] for case in plan.cases]

    assert Plan(store, "Lin").cases == Plan(store, "Wu").cases
    assert {len(case.outputs) for case in Plan(store, "Lin").cases} == {2}
    assert firsts("Lin") == firsts(" ｌin") != firsts("Wu") and set(firsts("Lin")) == {"人参", "大黄"}


def test_a_rater_resumes_and_skipped_cases_come_round_again(store, version):
    for number in (1, 3, 12):
        rate(store, "Lin", number, 5, 5)
    plan = Plan(store, "LIN")
    assert [plan.next_open(after) for after in (0, 2, 11)] == [2, 4, 2]
    assert Plan(store, "Wu").next_open() == 1


def test_means_take_the_latest_score_and_agreement_counts_an_output_once(store, version):
    for row in (
        ("Lin", 1, 0, 0),
        ("lin", 1, 10, 2),
        ("Lin", 2, 6, 4),
        ("Wu", 1, 9, 1),
        ("Wu", 2, 4, 6),
        ("Xu", 1, 1, 3),
    ):
        rate(store, *row)
    summary = summarize_ratings(read_ratings(store))
    means = {model.model: model for model in summary.models}
    assert means["a"].by_rater == means["twin"].by_rater == {"Lin": Mean(8, 2), "Wu": Mean(6.5, 2), "Xu": Mean(1, 1)}
    assert means["b"].overall == pytest.approx((3 + 3.5 + 3) / 3)
    both, few, _ = summary.agreements
    assert (both.n, both.pearson, both.spearman) == (4, pytest.approx(30 / (35 * 34) ** 0.5), pytest.approx(0.8))
    assert (few.n, few.pearson, few.spearman) == (2, None, None)


def test_a_faulty_rating_stores_nothing(store, version):
    case = Plan(store, "Lin").cases[0]
    first, second = (output.key for output in case.outputs)
    for rater, scores, cause in (
        (" ", {first: 1, second: 1}, "name"),
        ("Lin", {first: 1}, "every prescription"),
        ("Lin", {first: 1, second: 11}, "0 to 10"),
        ("Lin", {first: 1, "gone": 1}, "changed this case"),
    ):
        with pytest.raises(UserError, match=cause):
            Plan(store, rater).rate(case.id, scores)
    assert read_ratings(store) == []


def test_rating_goes_on_after_a_rebuild_and_reopens_for_a_new_model(store, version, store_version, store_model):
    rate(store, "Lin", 1, 7, 3)
    rebuilt = store_version(textbook=CASES, train=["头痛 川芎"])
    assert Plan(store, "Lin").next_open() == 2
    store_model(rebuilt, "a", run="later", textbook=["川芎"] * len(CASES))
    assert Plan(store, "Lin").next_open() == 1


def test_a_rating_is_stored_once_is_not_overwritten_unseen_and_can_be_undone(store, version):
    def scores():
        return sorted(Plan(store, "Lin").scores.values())

    first = rate(store, "Lin", 1, 7, 3, based_on="")
    assert rate(store, "Lin", 1, 7, 3, based_on="") == first and len(read_ratings(store)) == 3
    with pytest.raises(StaleChangeError, match="Lin got there first"):
        rate(store, "lin", 1, 1, 2, based_on="")
    second = rate(store, "Lin", 1, 1, 2)
    with pytest.raises(StaleChangeError):
        undo_rating(store, first, "Lin")
    undoing = undo_rating(store, second, "Lin")
    assert scores() == [3, 7]
    redoing = undo_rating(store, undoing, "Lin")
    assert scores() == [1, 2]
    undo_rating(store, redoing, "Lin")
    undo_rating(store, first, "Lin")
    assert read_ratings(store) == [] and Plan(store, "Lin").next_open() == 1


def test_a_newer_format_is_refused(store, version):
    rate(store, "Lin", 1, 7, 3)
    table = pq.read_table(next(store.ratings.iterdir()))
    pq.write_table(table.replace_schema_metadata({"fangji.format": "99"}), store.ratings / "newer.parquet")
    with pytest.raises(UserError, match="upgrade fangji"):
        read_ratings(store)
