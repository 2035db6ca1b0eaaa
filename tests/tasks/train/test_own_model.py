import json
import sys

import pytest

from fangji import Suggester
from fangji.models.registry import listed_names
from fangji.plumbing.errors import UserError
from fangji.tasks.evaluate.run import evaluate_models
from fangji.tasks.report.page import write_report
from fangji.tasks.train.options import TrainOptions
from fangji.tasks.train.run import check_options, train_model
from fangji.tasks.train.serving import promote
from fangji.tools.suggest.portable import export_model
from fangji.warehouse.history import read_history
from fangji.warehouse.publishing import best_model
from fangji.warehouse.runs import serve

NAME = "by_character:ByCharacter"
ROWS = {
    "train": ["恶风汗出 桂枝 甘草", "无汗而喘 麻黄 杏仁", "口渴引饮 石膏 知母"],
    "dev": ["恶寒发热 桂枝 甘草"],
    "test": ["口干舌燥 石膏 知母"],
}


def forget_module():
    sys.modules.pop("by_character", None)


def train(store, version, run="one", name=NAME):
    forget_module()
    return train_model(store, version.id, run, name, 0, TrainOptions(models=[name]))


def test_it_is_trained_scored_and_reported_without_being_imported_again(store, store_version, own_model):
    version = store_version(**ROWS)
    trained = train(store, version)
    assert ":" not in trained.folder.name and trained.record.dev_f1 == 1
    forget_module()
    scores = evaluate_models(store, version.id, "one", [trained.folder])
    assert {one.value for one in scores if (one.split, one.slice, one.metric) == ("test", "all", "f1")} == {1}
    assert NAME in write_report(store, version.id, "one").read_text("utf-8")
    assert "by_character" not in sys.modules


def test_its_fingerprint_covers_its_code_and_what_that_imports(store, store_version, own_model):
    version, helper = store_version(**ROWS), own_model.with_name("own_helper.py")
    helper.write_text("SIZE = 1")
    own_model.write_text(own_model.read_text("utf-8") + "def size():\n    from own_helper import SIZE\n", "utf-8")
    assert [train(store, version, run).record.trained_in for run in ("one", "two")] == ["one", "one"]
    helper.write_text("SIZE = 2")
    assert train(store, version, "three").record.trained_in == "three"
    own_model.write_text(own_model.read_text("utf-8").replace("8", "1"), "utf-8")
    assert train(store, version, "four").record.trained_in == "four"


def test_it_runs_only_when_it_is_named(store, store_version, own_model, tmp_path_factory):
    version = store_version(**ROWS)
    own, popular = train(store, version), train(store, version, name="popular")
    assert own.record.merit > popular.record.merit
    assert promote(store, version.id, [own.folder, popular.folder]).serving == popular
    assert "popular" in best_model(store, read_history(store))
    export_model(store, NAME, exported := tmp_path_factory.mktemp("exported"))

    serve(store, own)  # as in a workspace that someone else has prepared
    forget_module()
    check_options(store, TrainOptions(options={NAME: {}}))
    for folder in (store.root, exported):
        with pytest.raises(UserError, match=f"--model {NAME}"):
            Suggester(folder)
    assert "by_character" not in sys.modules
    for folder in (store.root, exported):
        assert set(Suggester(folder, NAME).suggest("口渴引饮", plain=True).herbs) == {"石膏", "知母"}


@pytest.mark.parametrize("module", ["planted", "planted_package.inner", "planted_namespace.inner"])
def test_code_in_the_workspace_is_never_run(store, monkeypatch, module):
    code = f"open({json.dumps(str(store.root / 'ran'))}, 'w')"
    for path in ("planted", "planted_package/__init__", "planted_package/inner", "planted_namespace/inner"):
        (file := store.root / f"{path}.py").parent.mkdir(exist_ok=True)
        file.write_text(code)
    monkeypatch.syspath_prepend(store.root)
    with pytest.raises(UserError, match="never run"):
        check_options(store, TrainOptions(models=[f"{module}:Model"]))
    assert not (store.root / "ran").exists()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("nowhere.near:Model", "cannot find nowhere.*PYTHONPATH"),
        ("by_character:Counter", "no class Counter that is a subclass"),
        ("by_character:Model", "lacks fit, load, predict, rank, save"),
    ],
)
def test_a_mistake_is_named(store, own_model, name, message):
    with pytest.raises(UserError, match=message):
        check_options(store, TrainOptions(models=[name]))


def test_only_its_name_keeps_its_letter_case():
    assert listed_names("Popular，my.Lab：Net popular") == ["popular", "my.Lab:Net"]
