from dataclasses import replace

import numpy as np
import pytest

from fangji.companions.hypertension import scoring, steps
from fangji.companions.hypertension.synthetic import synthetic_cases
from fangji.companions.options import TableOptions
from fangji.plumbing.digest import digest
from fangji.warehouse.companions import companion_store
from fangji.warehouse.metrics import read_metrics
from fangji.warehouse.pruning import plan_pruning

OWN = TableOptions(path="cases.csv")


@pytest.fixture(scope="module")
def parts(knowledge):
    return scoring.split_cases(knowledge, synthetic_cases(knowledge))


def within(knowledge, train, test):
    scores = scoring.score_amounts(knowledge, train, test)
    return {score.model: score.value for score in scores if (score.slice, score.metric) == ("all", "within_tolerance")}


def test_the_generator_stays_as_it_was_before_any_tuning(knowledge):
    assert digest([vars(case) for case in synthetic_cases(knowledge)]) == "5209210c9c1f72e0"


def test_the_doctors_tolerance():
    assert scoring.tolerance(np.array([0, 5, 5.5, 15, 20])).tolist() == [0.5, 0.5, 1, 1, 2]


def test_no_held_out_case_has_a_twin_in_train(parts):
    train, test = ({repr((case.state, case.severities)) for case in part} for part in parts)
    assert not train & test
    assert len(parts[1]) == pytest.approx(240, abs=6)


def test_the_tuned_network_leads(knowledge, parts):
    found = within(knowledge, *parts)
    assert found["rbf-tuned"] >= 0.95
    assert found["rbf-tuned"] > found["rbf-paper"] > found["linear"] > found["standard"]


@pytest.mark.parametrize("visits", [(0,), (0, 0, 0), (-0.5, 0, 0.5)])
def test_it_copes_with_twenty_cases_however_often_they_come_back(knowledge, parts, visits):
    cases = [
        replace(case, grams={herb: grams + change for herb, grams in case.grams.items()})
        for case in synthetic_cases(knowledge, 20, seed=1)
        for change in visits
    ]
    found = within(knowledge, cases, parts[1])
    assert found["rbf-tuned"] > max(0.8, found["rbf-paper"], found["standard"])


def test_it_copes_with_conflicting_cases(knowledge, parts):
    train = [case for case in parts[0] if case.state == "肝阳上亢"]
    rivals = [replace(case, grams={herb: 1.5 * grams for herb, grams in case.grams.items()}) for case in train[::5]]
    found = within(knowledge, train + rivals, parts[1])
    assert found["rbf-tuned"] >= 0.95 > found["rbf-paper"]


def test_steps_version_the_cases_and_skip_what_is_unchanged(store, case_file, monkeypatch):
    with case_file().open("a", encoding="utf-8") as file:
        file.write("感冒\n")
    version = steps.build_cases(store, OWN)
    steps.train_networks(store, version)
    first = steps.score_networks(store, version, "one")
    assert companion_store(store, "hypertension").current().table("rejects")["reason"].to_pylist() == ["unknown_state"]
    with monkeypatch.context() as patch:
        patch.setattr("fangji.companions.hypertension.models.tuned.fit_tuned", None)
        patch.setattr(steps, "score_amounts", None)
        assert steps.build_cases(store, OWN) == version
        steps.train_networks(store, version)
        assert [m.value for m in steps.score_networks(store, version, "two")] == [m.value for m in first]
    stored = {(row["task"], row["dataset_version"], row["split"]) for row in read_metrics(store).to_pylist()}
    assert stored == {("hypertension", version.name, "test")}

    (model,) = store.warehouse.glob("hypertension/models/*")
    assert plan_pruning(store, keep=1).paths == []
    case_file(天麻=5)
    steps.train_networks(store, steps.build_cases(store, OWN))
    assert (plan_pruning(store, keep=1).paths, plan_pruning(store, keep=2).paths) == ([version, model], [model])
