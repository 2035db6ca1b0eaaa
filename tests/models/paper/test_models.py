import json
import math
from dataclasses import replace

import pytest
import torch

from fangji.models.base import MAX_HERBS, Example, FitContext
from fangji.models.registry import build_model, model_options
from fangji.plumbing.errors import UserError

LOG3 = math.log(3)
DECODERS = ["seq2seq", "seq2seq-coverage", "seq2seq-soft", "seq2seq-coverage-soft"]
SMALL = {"hidden_size": 32, "min_token_count": 1, "learning_rate": 0.01}
TINY = [
    Example(symptoms, tuple(herbs.split()), symptoms)
    for symptoms, herbs in {
        "恶寒无汗": "麻黄 桂枝 杏仁 甘草",
        "恶风有汗": "桂枝 白芍 生姜 大枣 甘草",
        "气虚": "人参 白术 茯苓 甘草",
        "血虚面白头晕": "当归 川芎 白芍 熟地黄",
        "吞酸": "黄连 吴茱萸",
        "脱": "人参",
    }.items()
]
TEXTS = [example.tokens for example in TINY]


@pytest.fixture(scope="module", params=["multilabel", *DECODERS])
def fitted(request, tmp_path_factory):
    model = build_model(request.param, SMALL | {"max_epochs": 1, "batch_size": len(TINY)})
    steps = 200 if request.param == "multilabel" else 60  # a saturated sigmoid learns slowly
    model.fit(TINY * steps, TINY, FitContext(tmp_path_factory.mktemp("checkpoints"), device="cpu"))
    return model


def test_each_model_can_overfit_a_tiny_set(fitted):
    assert [set(herbs) for herbs in fitted.predict(TEXTS)] == [set(example.herbs) for example in TINY]


def test_padding_and_batch_order_change_no_prediction(fitted):
    texts = [*TEXTS, "", "未见之字", "气虚" * 30, "汗"]
    together = fitted.predict(texts)
    assert fitted.predict(texts[::-1]) == together[::-1]
    assert [fitted.predict([text])[0] for text in texts] == together
    assert fitted.predict([]) == []


def test_a_ranking_starts_with_the_prediction_and_holds_every_herb_once(fitted):
    for herbs, ranking in zip(fitted.predict(TEXTS), fitted.rank(TEXTS, 100), strict=True):
        ranked, scores = zip(*ranking, strict=True)
        assert list(ranked[: len(herbs)]) == herbs
        assert sorted(ranked) == sorted({herb for example in TINY for herb in example.herbs})
        assert list(scores) == sorted(scores, reverse=True)
        assert 0 <= scores[-1] < scores[0] <= 1
    assert [len(ranking) for ranking in fitted.rank(TEXTS[:2], 3)] == [3, 3]


def test_a_saved_model_answers_as_before(fitted, tmp_path):
    fitted.save(tmp_path)
    loaded = type(fitted).load(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model.json", "weights.safetensors"]
    assert loaded.options == fitted.options
    assert loaded.predict(TEXTS) == fitted.predict(TEXTS)


def test_a_model_from_a_later_release_is_refused(tmp_path):
    (tmp_path / "model.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(UserError, match="upgrade"):
        build_model("seq2seq").load(tmp_path)


@pytest.mark.parametrize("name", DECODERS)
def test_only_the_unmasked_variant_repeats_itself(name):
    model = build_model(name, SMALL)
    model.prepare(TINY, seed=0)
    bias = model.network.output.bias.data
    bias[model.herbs.ids["甘草"]], bias[model.herbs.ids["人参"]], bias[-1] = 30, 20, 10
    assert model.predict(["气虚"]) == [["甘草", "人参"]]
    assert model.predict_variants(["气虚"]) == {"unmasked": [["甘草"] * MAX_HERBS]}


@pytest.mark.parametrize("name", ["multilabel", "seq2seq-coverage-soft"])
def test_a_killed_run_ends_as_an_unbroken_one(name, tmp_path):
    def die(step, done, total):
        if (step, done) == ("epoch 2", 2):
            raise KeyboardInterrupt

    unbroken, killed, resumed = (build_model(name, SMALL | {"max_epochs": 3, "batch_size": 2}) for _ in range(3))
    expected = unbroken.fit(TINY, TINY, FitContext(tmp_path / "unbroken", device="cpu"))
    context, steps = FitContext(tmp_path / "killed", device="cpu"), set()
    with pytest.raises(KeyboardInterrupt):
        killed.fit(TINY, TINY, replace(context, on_progress=die))
    summary = resumed.fit(TINY, TINY, replace(context, on_progress=lambda step, done, total: steps.add(step)))
    assert steps == {"epoch 2", "epoch 3"}
    assert [epoch.loss for epoch in summary.curve] == [epoch.loss for epoch in expected.curve]
    assert resumed.rank(TEXTS, 5) == unbroken.rank(TEXTS, 5)


@pytest.mark.parametrize("name", ["multilabel", "seq2seq-coverage-soft"])
def test_training_on_a_gpu(name, tmp_path):
    if not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")
    model = build_model(name, SMALL | {"max_epochs": 2})
    curve = model.fit(TINY * 80, TINY, FitContext(tmp_path, device="cuda")).curve
    assert curve[1].loss < curve[0].loss


@pytest.mark.parametrize(("margin_on", "expected"), [("probabilities", (1.25 + 0.75) / 3), ("logits", (1 + LOG3) / 3)])
def test_the_margin_loss_by_hand(margin_on, expected):
    model = build_model("multilabel", SMALL | {"margin_on": margin_on})
    pairs = model.prepare([Example("咳", ("a",), "one"), Example("咳", ("a", "b", "c"), "two")], seed=0)
    model.network = lambda texts: torch.tensor([[0, LOG3, -LOG3]])  # p = 0.5, 0.75, 0.25
    assert model.loss(pairs[:1]).item() == pytest.approx(expected)


def test_a_prescription_is_cut_at_twenty_herbs_but_scored_whole(tmp_path):
    long = Example("百病", tuple(f"药{number}" for number in range(30)), "group")
    model = build_model("seq2seq", SMALL | {"max_epochs": 1, "batch_size": 1})
    summary = model.fit([long] * 30, [long], FitContext(tmp_path))
    assert model.predict([long.tokens]) == [list(long.herbs[:MAX_HERBS])]
    assert summary.curve[0].dev_f1 == pytest.approx(2 * 20 / (20 + 30))


def test_the_paper_preset_holds_the_papers_settings_and_yields_to_given_ones():
    options = model_options("seq2seq", {"preset": "paper"})
    assert (options.embedding_size, options.hidden_size, options.batch_size_for(80_000)) == (100, 300, 20)
    schedule = options.schedule_for(80_000)
    assert (schedule.learning_rate, schedule.decay, schedule.average_epochs) == (1e-3, 1, 0)
    assert model_options("seq2seq", {"preset": "paper", "batch_size": 5}).batch_size == 5
