import numpy as np
import pytest
from scipy import sparse

from fangji.companions.triage.models import keywords, ridge
from fangji.companions.triage.models.base import LabelledText
from fangji.companions.triage.models.keywords import Keywords, distance, fit_keywords
from fangji.companions.triage.models.registry import MODELS
from fangji.companions.triage.models.words import report_words, tokens

PARTS = {"Eyes": "eye retina cornea lens", "Bones": "knee hip wrist ankle", "Gut": "stomach bowel colon liver"}
EXAMPLES = [
    LabelledText(f"{part} {trouble}", label)
    for label, parts in PARTS.items()
    for part in parts.split()
    for trouble in ("pain", "swelling", "repair")
] + [LabelledText(f"{part} repair.", "Surgery") for parts in PARTS.values() for part in parts.split()]


def test_the_reports_preprocessing():
    assert report_words("A 23-year-old presents with Allergies, and X.Y.") == [
        "23",
        "year",
        "old",
        "present",
        "allergy",
        "xy",
    ]


def test_chinese_is_read_in_pairs():
    assert tokens("头痛3天，ＣＴ正常值") == ["头痛", "3", "天", "ct", "正常", "常值"]


def test_a_keyword_distance_worked_out_on_paper():
    lists = {"Allergy": {"allergy": 0.5, "nose": 0.3, "pollen": 0.2}, "Bones": {"knee": 0.9, "nose": 0.1}}
    assert distance(["allergy", "runny", "nose", "spring"], lists["Allergy"]) == pytest.approx(-0.2)
    assert Keywords(keywords=lists).scores(["Allergies and a runny nose in spring"])[0] == pytest.approx([0.2, 0.025])


@pytest.mark.parametrize(("loss", "expected"), [("perceptron", [0.03, 0.015]), ("softmax", [0.015, 0.0075])])
def test_one_step_of_descent_worked_out_on_paper(monkeypatch, loss, expected):
    monkeypatch.setattr(keywords, "ITERATIONS", 1)
    (weights,) = keywords._descend([sparse.csr_matrix([[2.0, 2], [0, -1]])], keywords.SLOPES[loss])
    assert weights == pytest.approx(expected)


@pytest.mark.parametrize("loss", ["perceptron", "softmax"])
def test_fifteen_keywords_sum_to_one(loss):
    examples = [LabelledText(f"eye eye word{n}", "Eyes") for n in range(20)] + [LabelledText("knee", "Bones")] * 20
    lists = fit_keywords(examples, loss).keywords
    assert len(lists["Eyes"]) == 15
    assert next(iter(lists["Eyes"])) == "eye"
    assert sum(lists["Eyes"].values()) == pytest.approx(1)
    assert lists["Bones"] == {"knee": 1}


@pytest.mark.parametrize("name", MODELS)
def test_a_stored_model_answers_as_before(name, tmp_path):
    model = MODELS[name].fit(EXAMPLES)
    model.save(tmp_path)
    loaded, texts = MODELS[name].load(tmp_path), ["my knees ache", ""]
    assert np.array_equal(loaded.scores(texts), model.scores(texts))
    assert loaded.labels[loaded.scores(texts)[0].argmax()] == "Bones"
    assert loaded.words_for("the knee aches", "Bones") == ["knee"]
    assert not loaded.knows("lorem ipsum", loaded.labels)


@pytest.mark.parametrize("part", [3000, 20])
def test_a_description_filed_twice_gets_both_labels(monkeypatch, part):
    monkeypatch.setattr(ridge, "PART", part)
    model = ridge.fit_ridge(EXAMPLES)
    repair, pain = (dict(zip(model.labels, row, strict=True)) for row in model.scores(["hip repair", "hip pain"]))
    assert min(repair["Bones"], repair["Surgery"], pain["Bones"]) > 0.5 > pain["Surgery"]


def test_left_out_predictions_are_those_of_refitting():
    draw = np.random.default_rng(0)
    matrix, targets = sparse.csr_matrix(draw.random((8, 5))), draw.random((8, 2))
    weights, _ = ridge.solve_ridge(matrix[1:], targets[1:])
    assert ridge.solve_ridge(matrix, targets)[1][0] == pytest.approx((matrix[0] @ weights)[0], abs=1e-4)
