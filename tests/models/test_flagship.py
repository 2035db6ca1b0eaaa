import json
import random
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch

from fangji.models.base import MAX_HERBS, Example, FitContext, Setting
from fangji.models.flagship.calibration import PlattScaling
from fangji.models.flagship.corpus import Vectorizer
from fangji.models.flagship.library import Library, Meanings
from fangji.models.flagship.matching import Matcher
from fangji.models.flagship.model import Flagship
from fangji.models.flagship.options import FlagshipOptions
from fangji.models.flagship.sizing import cutoff_scores
from fangji.models.flagship.terms import KINDS, mark_denied, terms
from fangji.models.overlap import micro_f1
from fangji.plumbing.errors import UserError

FORMULAS = {
    "恶寒无汗": ("麻黄", "桂枝", "杏仁"),
    "恶寒汗出": ("桂枝", "白芍", "大枣"),
    "咳嗽痰多": ("半夏", "陈皮", "茯苓"),
    "腹痛泄泻": ("白术", "干姜", "人参"),
}
ASIDES = list(product(["妇人", "小儿", "老人", "男子", "虚人"], ["头晕", "口干", "心烦", "乏力"]))
ROWS = [
    Example(f"{who}，{text}，{aside}。", herbs, f"{text}{who}{aside}")
    for who, aside in ASIDES
    for text, herbs in FORMULAS.items()
]
TRAIN, DEV = ROWS[:64], ROWS[64:]
TEXTS = [row.tokens for row in DEV]
SMALL = FlagshipOptions(readers=2, reader_width=32, reader_epochs=3, reranker_epochs=2, neighbours=8, candidates=8)


def fitted(folder, train=TRAIN, dev=DEV, options=SMALL, **context):
    model = Flagship(options)
    model.fit(train, dev, FitContext(folder, device="cpu", **context))
    return model


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return fitted(tmp_path_factory.mktemp("checkpoints"))


def test_it_learns_and_tells_a_symptom_from_its_denial(model):
    assert micro_f1(model.predict(TEXTS), DEV) > 0.95
    dry, sweating = model.predict(["恶寒无汗", "恶寒汗出"])
    assert "麻黄" in dry and "麻黄" not in sweating and "白芍" in sweating


def test_a_ranking_is_ordered_and_does_not_depend_on_the_batch(model):
    texts = [*TEXTS, "", "hello", "，。"]
    together = model.rank(texts, 5)
    assert together == [model.rank([text], 5)[0] for text in texts]
    for ranking in together:
        scores = [score for _, score in ranking]
        assert len(scores) == 5 and scores == sorted(scores, reverse=True) and 0 <= scores[-1] <= scores[0] <= 1
    assert model.predict([]) == []


def test_a_loaded_model_answers_the_same_and_a_newer_format_is_refused(model, tmp_path):
    model.save(tmp_path)
    loaded = Flagship.load(tmp_path)
    assert loaded.rank(TEXTS, 99) == model.rank(TEXTS, 99)
    assert (loaded.predict(TEXTS), loaded.options) == (model.predict(TEXTS), SMALL)

    record = tmp_path / "model.json"
    record.write_text(json.dumps(json.loads(record.read_bytes()) | {"format": 99}))
    with pytest.raises(UserError, match="format"):
        Flagship.load(tmp_path)


def test_a_killed_run_resumes_to_the_same_model(model, tmp_path):
    epochs = []

    def progress(step, done, total):
        if step.startswith("epoch") and done == total:
            epochs.append(step)
            if len(epochs) in (5, 9):  # in the second reader, then in the re-ranker
                raise KeyboardInterrupt

    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            fitted(tmp_path, on_progress=progress)
    assert fitted(tmp_path, on_progress=progress).rank(TEXTS, 9) == model.rank(TEXTS, 9)
    assert len(epochs) == 2 * 3 + 2 + 2  # only the two broken epochs ran twice


def test_a_spent_budget_still_gives_a_model(tmp_path):
    model = Flagship(SMALL)
    assert model.fit(TRAIN, DEV, FitContext(tmp_path, budget_seconds=1e-6)).stopped == "time budget"
    assert all(model.predict(TEXTS))


@pytest.mark.parametrize(
    "train", [ROWS[:1], ROWS[:2], [replace(row, group="one") for row in ROWS[:3]]], ids=["row", "rows", "group"]
)
def test_a_tiny_corpus_trains_with_the_default_sizes(tmp_path, train):
    model = fitted(tmp_path, train, [], FlagshipOptions())
    [herbs] = model.predict([train[0].tokens])
    assert "桂枝" in herbs and len(herbs) <= MAX_HERBS
    assert np.isfinite([score for _, score in model.rank(["咳"], 9)[0]]).all()


def test_an_empty_corpus_is_refused(tmp_path):
    with pytest.raises(UserError, match="nothing to train on"):
        fitted(tmp_path, [])


@pytest.mark.parametrize("part", ["negation", "loose_pairs", "outline", "meaning", "rerank"])
def test_each_switch_changes_the_model(model, tmp_path, part):
    without = fitted(tmp_path, options=SMALL.model_copy(update={part: False}))
    without.save(tmp_path)
    assert Flagship.load(tmp_path).rank(TEXTS, 5) == without.rank(TEXTS, 5) != model.rank(TEXTS, 5)


def test_symptom_ids_work_as_characters_do(tmp_path):
    rows = [Example([str(at % 3), str(10 + at % 7)], (f"a{at % 3}", f"b{at % 3}"), str(at)) for at in range(60)]
    assert set(fitted(tmp_path, rows[:48], rows[48:]).predict([["1", "12"]])[0]) == {"a1", "b1"}


def test_no_training_row_meets_its_own_group(tmp_path, monkeypatch):
    """Twins share a text and an herb that no other row has, so only a twin could vouch for that herb."""
    twins = [Example(f"{chr(0x4E00 + at)}病", (f"herb{at}",), str(at)) for at in range(6) for _ in range(2)]
    seen, gather = [], Library.evidence

    def watched(self, queries, read, hidden=None):
        found = gather(self, queries, read, hidden)
        if hidden is not None:
            own = found.candidates == hidden.groups[:, None]
            seen.extend(zip((found.holds & found.allowed[..., None]).any(1)[own], found.read[own], strict=True))
        return found

    monkeypatch.setattr(Library, "evidence", watched)
    fitted(tmp_path, twins, twins, SMALL.model_copy(update={"neighbours": 99}))
    assert len(seen) == len(twins)
    assert not any(vouched for vouched, _ in seen)
    assert all(read < 0.1 for _, read in seen)  # nor has its reader seen the group


def marked(text, **setting):
    return Flagship(SMALL).annotated(text, list, Setting(**setting))


def test_a_modern_formula_also_meets_its_family_in_other_words_but_never_its_own_text(tmp_path, monkeypatch):
    family = [
        Example(marked("恶寒发热，头身疼痛", modern=True), ("羌活",), "0"),
        Example("恶寒发热，头身疼痛。", ("独活",), "0"),
        Example("太阳伤寒", ("藁本",), "0"),
    ]
    met, gather = {}, Library.evidence

    def watched(self, queries, read, hidden=None):
        found = gather(self, queries, read, hidden)
        if hidden is not None and hidden.groups[0] == 0:
            met[hidden.from_cosine] = int(found.allowed[0].sum())
        return found

    monkeypatch.setattr(Library, "evidence", watched)
    fitted(tmp_path, family + TRAIN, DEV, SMALL.model_copy(update={"neighbours": 99}))
    assert sorted(met.values()) == [len(TRAIN), len(TRAIN) + 1]


def test_it_learns_a_clinics_length_and_favourites_and_keeps_them_to_its_visits(tmp_path):
    draw, favourites = random.Random(0), [f"药{number}" for number in range(12)]
    visits = [
        Example(marked(row.tokens, modern=True, visit=True), (*row.herbs, *draw.sample(favourites, 7)), f"p{at}")
        for at, row in enumerate(TRAIN[:40])
    ]
    fitted(tmp_path, TRAIN + visits).save(tmp_path)
    model = Flagship.load(tmp_path)
    assert model.served_setting() == Setting(modern=True, visit=True)
    known, strange = model.predict([marked(text, modern=True, visit=True) for text in (TEXTS[0], "CT示结节")])
    assert set(DEV[0].herbs) <= set(known) and len(known) >= 10 and len(set(strange) & set(favourites)) >= 7
    assert len(model.predict([TEXTS[0]])[0]) < 7


def test_a_visit_that_tells_it_nothing_still_gets_a_whole_prescription(model):
    assert model.served_setting() == Setting(modern=True)
    assert len(model.predict([marked("CT示结节", modern=True, visit=True)])[0]) >= 4  # 1.3 times the corpus's three


def test_a_new_text_meets_every_row():
    encoder = Vectorizer.fit(TRAIN, SMALL)
    rows = encoder.rows(TRAIN)
    read = np.full(rows.labels.shape, 0.1, np.float32)
    space = Meanings.fit(read)
    library = Library(encoder.tfidf, rows.texts, rows.labels, torch.arange(len(TRAIN)), space, space.of(read), SMALL)
    found = library.evidence(rows.texts[:1], read[:1])
    assert found.neighbour_features[0, 0, 0] == pytest.approx(1)
    assert set(encoder.herbs.decode(found.candidates[0, found.holds[0, 0]].tolist())) == set(TRAIN[0].herbs)


def test_matches_equal_those_of_dense_vectors():
    encoder = Vectorizer.fit(TRAIN, SMALL)
    texts, queries = encoder.rows(TRAIN).texts, encoder.texts([*TEXTS[:3], "", "咳"])
    rows = np.random.default_rng(0).integers(len(TRAIN), size=(5, 4))
    found = Matcher(encoder.tfidf, texts).features(queries, rows).numpy()
    ours, theirs = queries.toarray()[:, None], texts.toarray()[rows]
    assert np.allclose(found[..., 0], (ours * theirs).sum(2), atol=1e-6)
    assert np.allclose(found[..., 1], (ours**2 * (theirs > 0)).sum(2), atol=1e-6)
    assert np.allclose(found[..., 2], (theirs**2 * (ours > 0)).sum(2), atol=1e-6)
    single = [term[0] == KINDS[0] for term in encoder.tfidf.terms.entries]
    ours, theirs = ours[..., single], theirs[..., single]
    lengths = np.linalg.norm(ours, axis=2) * np.linalg.norm(theirs, axis=2)
    assert np.allclose(found[..., 3], (ours * theirs).sum(2) / lengths.clip(1e-6), atol=1e-5)
    assert np.allclose(found[..., 3 + len(KINDS) :].sum(2), found[..., 0], atol=1e-6)


@pytest.mark.parametrize(
    ("phrase", "denied"),
    [
        ("无汗而喘", "汗"),
        ("无汗恶寒", "汗"),
        ("不恶寒", "恶寒"),
        ("不出汗", "出汗"),
        ("口不渴", "渴"),
        ("不渴不呕", "渴呕"),
        ("无明显发热咳嗽", "发热咳嗽"),
        ("没有发热但咳嗽", "发热"),
        ("汗出恶风", ""),
        ("并见发热", ""),
        ("不", ""),
    ],
)
def test_the_scope_of_a_denial(phrase, denied):
    assert "".join(token[1:] for token in mark_denied(phrase) if len(token) > 1) == denied


def test_a_denied_symptom_shares_no_term_with_the_symptom():
    def shared(first, second, **options):
        return set.intersection(*(set(terms(text, FlagshipOptions(**options))) for text in (first, second)))

    assert not any("汗" in term for term in shared("无汗", "汗出"))
    assert any("汗" in term for term in shared("无汗", "汗出", negation=False))
    assert any("汗" in term for term in shared("无热，汗出", "汗出"))  # a denial ends with its phrase
    assert any("汗" in term and "出" in term for term in shared("出汗", "汗出"))


def test_a_doubtful_herb_counts_for_less_beside_a_sure_formula():
    columns, scores = cutoff_scores(np.array([[0.2, 0.9, 0.95], [0.2, 0.22, 0.25]], np.float32))
    assert columns.tolist() == [[2, 1, 0]] * 2
    assert scores[0, 2] < 0.7 * scores[1, 2]


def test_calibration_mends_overconfidence():
    generator = random.Random(0)
    scores = np.array([generator.choice([0.2, 0.9]) for _ in range(4000)], np.float32)
    hits = np.array([generator.random() < (0.1 if score < 0.5 else 0.5) for score in scores], np.float32)
    assert PlattScaling.fit(scores, hits).apply(np.array([0.2, 0.9])) == pytest.approx([0.1, 0.5], abs=0.03)


def test_the_first_texts_after_loading_get_the_answer_of_later_ones(model, tmp_path):
    model.save(tmp_path)
    loaded = Flagship.load(tmp_path)
    first = [loaded.rank([text], 5) for text in TEXTS]
    assert [loaded.rank([text], 5) for text in TEXTS] == first == [model.rank([text], 5) for text in TEXTS]
