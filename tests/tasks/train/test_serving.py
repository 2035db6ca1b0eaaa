import pytest

from fangji.tasks.train import serving
from fangji.tasks.train.options import TrainOptions
from fangji.tasks.train.run import train_model
from fangji.tasks.train.serving import promote
from fangji.warehouse.publishing import roll_back
from fangji.warehouse.runs import serving_model
from fangji.warehouse.workspace import Workspace

FOUR_GENTLEMEN = "面色萎白 人参 白术 茯苓 甘草"


@pytest.fixture(autouse=True)
def one_row_tells(monkeypatch):
    monkeypatch.setattr(serving, "LEAST_DEV_ROWS", 1)
    monkeypatch.setattr(serving, "LEAST_AT_HOME", 0)


@pytest.fixture
def retrain(store, store_version):
    """Trains `popular` on one row, so that it always answers that row's herbs, and offers it."""

    def offer(row, dev, **more):
        version = store_version(train=[row], dev=dev, **more)
        trained = train_model(store, version.id, version.id, "popular", 0, TrainOptions())
        return promote(store, version.id, [trained.folder])

    return offer


def test_the_first_to_serve_is_the_best_on_dev_and_survives_a_move(store, store_version, store_model):
    version = store_version(dev=[FOUR_GENTLEMEN])
    assert serving_model(store) is None
    promote(store, version.id, [store_model(version, name, dev_f1=f1) for name, f1 in (("a", 0.2), ("b", 0.3))])
    assert serving_model(Workspace(store.root.rename(store.root.with_name("moved")))).record.name == "b"


@pytest.mark.parametrize(("dev_f1", "winner"), [(0.29, "old"), (0.3, "new"), (0.31, "new")])
def test_a_candidate_must_be_no_worse(store, store_version, store_model, dev_f1, winner, monkeypatch):
    monkeypatch.setattr(serving, "is_sound", lambda model: True)  # these have no weights
    version = store_version(dev=[FOUR_GENTLEMEN])
    promote(store, version.id, [store_model(version, "old", dev_f1=0.3)])
    promotion = promote(store, version.id, [store_model(version, "new", dev_f1=dev_f1)])
    assert (serving_model(store).record.name, promotion.changed) == (winner, winner == "new")


def test_rows_that_the_serving_model_learned_do_not_count(retrain):
    retrain(FOUR_GENTLEMEN, [FOUR_GENTLEMEN])
    # With the first dev row, a reworded copy of what it learned, the serving model would win by 62% to 29%.
    promotion = retrain("咽痛 桔梗", ["气短乏力 人参 白术 茯苓 甘草", "咳嗽痰多 桔梗"])
    assert promotion.changed
    assert "on 1 dev rows that neither trained on, F1 is 100.0% for the new popular and 0.0%" in promotion.reason


def test_a_worse_model_of_a_new_version_does_not_serve(store, retrain):
    first = retrain("咽痛 桔梗", ["失音 桔梗"])
    assert not retrain("便秘 大黄", ["咳嗽痰多 桔梗"]).changed
    assert serving_model(store).record == first.serving.record


def test_without_a_fair_row_nothing_changes(retrain):
    retrain(FOUR_GENTLEMEN, ["失音 桔梗"])
    assert "no fair comparison" in retrain("气短 人参", [FOUR_GENTLEMEN]).reason


def test_an_herb_renamed_since_is_no_mistake(retrain):
    retrain("水肿 云苓", ["心悸 云苓"])
    assert "0.0% for the new popular and 100.0% for the earlier" in retrain("便秘 大黄", ["小便不利 茯苓"]).reason


def test_a_starter_model_gives_way_to_real_data(retrain):
    retrain("咽痛 桔梗", ["失音 桔梗"], starter=True)
    assert retrain("便秘 大黄", ["咳嗽痰多 桔梗"]).changed


def test_a_model_of_a_withdrawn_version_gives_way(store, store_version, store_model, retrain):
    good = store_version(dev=["咳嗽痰多 桔梗"])
    retrain("咽痛 桔梗", ["失音 桔梗"])
    roll_back(store)
    assert promote(store, good.id, [store_model(good, "popular", dev=["大黄"])]).changed


def test_a_few_dev_rows_decide_nothing_but_a_person_can(store, retrain, command, monkeypatch):
    monkeypatch.undo()
    first = retrain("咽痛 桔梗", ["失音 桔梗"])
    assert "too few to tell" in retrain("便秘 大黄", ["大便不通 大黄"]).reason
    command("accept", "--model", "popular")
    assert serving_model(store).record.version_id != first.serving.record.version_id


def test_a_model_that_fails_the_serving_models_own_dev_rows_does_not_serve(retrain, monkeypatch):
    monkeypatch.undo()
    retrain("咽痛 桔梗", ["失音 桔梗"])
    promotion = retrain("便秘 大黄", [f"请登录{number} 大黄" for number in range(30)])
    assert not promotion.changed and "on its own 1 dev rows" in promotion.reason
