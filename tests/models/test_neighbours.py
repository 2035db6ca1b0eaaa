import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

from fangji.models.base import Example, FitContext
from fangji.models.cutoff import above_cutoff, best_cutoff
from fangji.models.neighbours import Neighbours
from fangji.models.ngrams import TfIdf, ngrams
from fangji.models.overlap import micro_f1

TRAIN = [
    Example("咳嗽痰多", ("半夏", "陈皮", "茯苓"), "a"),
    Example("咳嗽痰多，胸闷", ("半夏", "陈皮", "枳壳"), "b"),
    Example("腹痛泄泻", ("白术", "白芍"), "c"),
    Example("泄泻不止", ("白术", "诃子"), "d"),
]
DEV = [Example("痰多胸闷", ("半夏", "陈皮"), "e"), Example("久泄泻", ("白术", "肉豆蔻"), "f")]


def fitted(folder, **options):
    model = Neighbours(Neighbours.Options(**options))
    model.fit(TRAIN, DEV, FitContext(folder))
    return model


def test_vectors_equal_those_of_scikit_learn():
    grams = [ngrams(text) for text in ("咳嗽咳嗽，痰多", "痰多", "腹痛")]
    tfidf = TfIdf.fit(grams)
    reference = TfidfVectorizer(analyzer=list, sublinear_tf=True, vocabulary=tfidf.terms.entries).fit_transform(grams)
    assert np.allclose(tfidf.vectors(grams).toarray(), reference.toarray())


def test_pairs_of_ids_stay_apart():
    assert not set(ngrams(["1", "23"])) & set(ngrams(["12", "3"]))


def test_a_score_is_the_share_of_votes(tmp_path):
    ranking = fitted(tmp_path, counts=(2,), powers=(0,)).rank(["咳嗽"], 4)[0]
    assert dict(ranking) == {"半夏": 1, "陈皮": 1, "茯苓": 0.5, "枳壳": 0.5}


def test_tuning_finds_the_best_sets_on_dev(tmp_path):
    model = fitted(tmp_path)
    predicted = model.predict([example.tokens for example in DEV])
    assert [set(herbs) for herbs in predicted] == [{"半夏", "陈皮"}, {"白术"}]
    assert model.choice.dev_f1 == pytest.approx(micro_f1(predicted, DEV))


def test_text_with_nothing_in_common_gets_no_herbs(tmp_path):
    assert fitted(tmp_path).predict(["", "abc"]) == [[], []]


def test_a_loaded_model_answers_the_same(tmp_path):
    model = fitted(tmp_path)
    model.save(tmp_path)
    loaded = Neighbours.load(tmp_path)
    assert loaded.rank(["咳嗽泄泻"], 99) == model.rank(["咳嗽泄泻"], 99)
    assert loaded.choice == model.choice


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.lists(st.tuples(st.integers(0, 4), st.booleans()), min_size=3, max_size=3), min_size=1, max_size=4))
def test_no_cutoff_beats_the_chosen_one(rows):
    cells = np.array([sorted(row, reverse=True) for row in rows])
    scores, hits = cells[..., 0] / 4, cells[..., 1] > 0
    examples = [Example("", (*map(str, np.flatnonzero(row)), "never ranked"), "") for row in hits]

    def f1(cutoff):
        return micro_f1([above_cutoff(list(zip("012", row, strict=True)), cutoff) for row in scores], examples)

    best = best_cutoff(scores, hits, hits.sum() + len(rows))
    assert f1(best.score) == pytest.approx(best.f1)
    assert best.f1 == pytest.approx(max(map(f1, (0.1, 0.3, 0.6, 0.9))))
