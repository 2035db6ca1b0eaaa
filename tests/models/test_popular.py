import pytest

from fangji.models.base import Example, FitContext
from fangji.models.overlap import micro_f1
from fangji.models.popular import Popular
from fangji.models.registry import build_model


def examples(*prescriptions):
    return [Example("咳", tuple(herbs), herbs) for herbs in prescriptions]


@pytest.mark.parametrize(("dev", "expected"), [("a", ["a"]), ("cbz", ["a", "b", "c"])])
def test_the_herbs_come_from_train_and_their_number_from_dev(dev, expected, tmp_path):
    model = build_model("popular")
    model.fit(examples("ab", "abc", "ad", "a"), examples(dev), FitContext(tmp_path))
    model.save(tmp_path)
    loaded = Popular.load(tmp_path)
    assert loaded.predict(["咳", ""]) == [expected, expected]
    assert loaded.rank(["咳"], 3) == [[("a", 1.0), ("b", 0.5), ("c", 0.25)]]


def test_micro_f1_counts_a_repeat_once():
    assert micro_f1(["aab", ""], examples("acd", "e")) == 2 * 1 / (2 + 4)
