import shutil

import pytest
from pydantic import ValidationError

from fangji.models.popular import Popular
from fangji.plumbing.errors import UserError
from fangji.tasks.train import run as train
from fangji.tasks.train.options import TrainOptions
from fangji.tasks.train.run import check_options, load_model, train_model
from fangji.warehouse.runs import latest_models, list_models
from fangji.warehouse.stages import track_reuse

ROWS = {
    "train": ["恶风 桂枝 甘草", "无汗 麻黄 甘草", "口渴 石膏 甘草", "汗出 桂枝 黄芪"],
    "dev": ["恶寒 桂枝 甘草 生姜"],
    "test": ["咳嗽 桔梗 甘草"],
}


@pytest.fixture
def fits(monkeypatch):
    """The context of each call that really trained."""
    contexts, fit = [], Popular.fit

    def counted(model, train, dev, context):
        contexts.append(context)
        return fit(model, train, dev, context)

    monkeypatch.setattr(Popular, "fit", counted)
    return contexts


def popular(store, version, run, seed=0, **options):
    return train_model(store, version.id, run, "popular", seed, TrainOptions(**options))


def test_a_model_is_stored_with_its_record_and_predictions(store, store_version, fits):
    version = store_version(**ROWS)
    trained = popular(store, version, "one", seed=3, budget_minutes=2)
    assert trained.folder == store.runs / "one/popular-seed3"
    assert (fits[0].seed, fits[0].budget_seconds) == (3, 120)
    assert (trained.record.version_id, trained.record.stopped, trained.record.dev_f1) == (version.id, "complete", 0.8)
    assert [(row.id, row.herbs, row.ranking[:2]) for row in trained.predictions()] == [
        ("dev0", ["甘草", "桂枝"], ["甘草", "桂枝"]),
        ("test0", ["甘草", "桂枝"], ["甘草", "桂枝"]),
    ]
    assert not fits[0].checkpoints.exists()


def test_an_unchanged_model_is_not_trained_again(store, store_version, fits):
    version = store_version(**ROWS)
    first = track_reuse(popular, store, version, "one")
    again = track_reuse(popular, store, version, "two", device="cpu", models=["popular"])
    assert (again.value, first.reused, again.reused, len(fits)) == (first.value, False, True, 1)


def test_new_data_options_seed_or_code_train_it_again(store, store_version, fits, monkeypatch):
    version = store_version(**ROWS)
    popular(store, version, "first")
    popular(store, version, "seed", seed=1)
    popular(store, version, "budget", budget_minutes=1)
    popular(store, store_version(**ROWS | {"dev": ["恶寒 桂枝"]}), "dev")
    monkeypatch.setattr(train, "model_code_digest", lambda module: "edited")
    popular(store, version, "code")
    assert len(fits) == 5


def test_new_test_rows_need_new_predictions_but_no_training(store, store_version, fits):
    popular(store, store_version(**ROWS), "one")
    version = store_version(**ROWS, textbook=["头痛 川芎"])
    trained = popular(store, version, "two")
    shutil.rmtree(store.runs / "one")
    assert (len(fits), trained.record.trained_in) == (1, "one")
    assert [row.id for row in trained.predictions()] == ["dev0", "test0", "textbook0"]
    assert load_model(latest_models(store, version.id)[0]).predict(["头痛"]) == [["甘草", "桂枝"]]


def test_going_back_to_earlier_options_makes_that_model_the_latest(store, store_version, fits):
    version = store_version(**ROWS)
    for run, budget in ("one", 1), ("two", 2), ("three", 1):
        popular(store, version, run, budget_minutes=budget)
    assert ([model.record.budget_minutes for model in latest_models(store, version.id)], len(fits)) == ([1], 2)


def test_seeds_of_earlier_options_are_not_mixed_in(store, store_version):
    version = store_version(**ROWS)
    for run, seed, budget in ("one", 0, 1), ("one", 1, 1), ("two", 0, 2), ("three", 2, 2):
        popular(store, version, run, seed, budget_minutes=budget)
    assert [model.record.seed for model in latest_models(store, version.id)] == [0, 2]


def test_a_broken_run_leaves_no_model_and_hands_its_checkpoints_on(store, store_version, monkeypatch):
    version, fit, found = store_version(**ROWS), Popular.fit, []

    def fit_at_the_second_try(model, train, dev, context):
        found.append([path.name for path in context.checkpoints.iterdir()])
        (context.checkpoints / "epoch").touch()
        if len(found) == 1:
            raise KeyboardInterrupt
        return fit(model, train, dev, context)

    monkeypatch.setattr(Popular, "fit", fit_at_the_second_try)
    with pytest.raises(KeyboardInterrupt):
        popular(store, version, "one")
    assert list_models(store) == []
    popular(store, version, "two")
    assert found == [[], ["epoch"]]


def test_a_version_without_dev_rows_is_refused(store, store_version):
    with pytest.raises(UserError, match="no dev rows"):
        popular(store, store_version(train=ROWS["train"]), "one")


def test_faulty_options_are_named(store):
    with pytest.raises(ValidationError, match="no model called 'neighbors'"):
        TrainOptions(models=["neighbors"])
    with pytest.raises(UserError, match=r"\[train.options.popular\]: unknown key depth"):
        check_options(store, TrainOptions(options={"popular": {"depth": 3}}))
