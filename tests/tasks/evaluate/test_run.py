import pytest
from pytest import approx

from fangji.plumbing.errors import UserError
from fangji.tasks.evaluate.headline import Scores, headline
from fangji.tasks.evaluate.run import evaluate_models
from fangji.warehouse.metrics import read_metrics

TRAIN = ["恶风 桂枝 白芍 甘草 生姜 大枣"] * 199 + ["便秘 大黄"]
TEST = ["恶风发热 桂枝 白芍 甘草 生姜", "盗汗。 牡蛎", "大便不通 大黄 芒硝 甘草"]
OUTPUTS = ["桂枝 麻黄 甘草", "牡蛎", "甘草 白芍"]  # 4 of 6 are right, of 8 wanted


@pytest.fixture
def version(store_version):
    return store_version(train=TRAIN, dev=["口渴 石膏"], test=TEST)


@pytest.fixture
def scored(store, version, store_model):
    folder = store_model(
        version, "seq2seq", dev=["石膏"], test=OUTPUTS, unmasked={"test": ["桂枝 桂枝 桂枝", "", "甘草 甘草"]}
    )
    return evaluate_models(store, version.id, "run", [folder])


@pytest.mark.parametrize(
    ("metric", "value"),
    {
        "precision": 4 / 6,
        "recall": 4 / 8,
        "f1": 8 / 14,
        "jaccard": (2 / 5 + 1 + 1 / 4) / 3,
        "exact_match": 1 / 3,
        "mean_length": 2,
        "mean_repeats": 0,
        "precision@5": (2 / 5 + 1 / 5 + 1 / 5) / 3,
        "precision@20": 4 / 60,
        "recall@5": (2 / 4 + 1 + 1 / 3) / 3,
    }.items(),
)
def test_metrics_worked_out_by_hand(scored, metric, value):
    assert Scores(scored).get("seq2seq", "test", metric).value == approx(value)


def test_repeats_are_counted_and_earn_nothing(scored):
    found = {metric.metric: metric.value for metric in scored if metric.variant == "unmasked"}
    assert (found["precision"], found["recall"], found["mean_repeats"]) == approx((1, 2 / 8, 3 / 3))


def test_slices_worked_out_by_hand(scored):
    f1 = {m.slice: (m.value, m.n) for m in scored if (m.split, m.metric, m.variant) == ("test", "f1", "raw")}
    assert f1 == {
        "all": (8 / 14, 3),
        "seen": (4 / 7, 1),  # four of a training row's five herbs
        "unseen": (4 / 7, 2),
        "length:1": (1, 1),
        "length:2-4": (6 / 12, 2),
        "indication:short": (1, 1),
        "indication:long": (6 / 12, 2),
        "source:book": (8 / 14, 3),
        "herbs:common": (6 / 9, 5),
        "herbs:uncommon": (0, 1),  # 大黄, in 1 of 200 training rows
        "herbs:rare": (2 / 4, 2),
    }


def test_scores_are_appended_to_the_metrics_table(store, version, scored):
    table = read_metrics(store).to_pylist()
    assert table == [vars(metric) for metric in scored]
    assert {(row["run_id"], row["dataset_version"], row["seed"]) for row in table} == {("run", version.id, 0)}


def test_seeds_give_a_mean_and_a_spread(store, store_version, store_model):
    version = store_version(train=TRAIN, test=["盗汗 牡蛎"] * 10)
    seeds = [store_model(version, "popular", n, test=["牡蛎"] * n + ["大黄"] * (10 - n)) for n in (2, 4, 6)]
    metrics = evaluate_models(store, version.id, "run", seeds)
    assert {m.seed: m.value for m in metrics if (m.metric, m.slice) == ("f1", "all")} == approx(
        {2: 0.2, 4: 0.4, 6: 0.6, None: 0.4}
    )
    assert headline(metrics)[1][0][:5] == ["test", "popular", "40.0", "40.0", "40.0 ±20.0"]


def test_each_model_meets_the_best_other_one(store, store_version, store_model):
    version = store_version(train=TRAIN, test=["盗汗 牡蛎"] * 20)
    right = {"popular": 0, "neighbours": 19, "flagship": 20}
    folders = [store_model(version, name, test=["牡蛎"] * n + ["大黄"] * (20 - n)) for name, n in right.items()]
    metrics = evaluate_models(store, version.id, "run", folders)
    assert {(m.model, m.slice): m.value for m in metrics if m.metric == "f1_difference"} == approx(
        {
            ("popular", "against:flagship"): -1,
            ("neighbours", "against:flagship"): -0.05,
            ("flagship", "against:neighbours"): 0.05,
        }
    )
    p = {m.model: m.value for m in metrics if m.metric == "p_value"}
    assert p == approx({"popular": 1 / 2001, "neighbours": 1, "flagship": 1})


def test_the_guarded_variant_and_incompatible_pairs(store, store_version, store_model):
    version = store_version(
        train=TRAIN, test=["男，水肿 甘草 甘遂", "心悸 朱砂 黄连", "妊娠眩晕 当归", "男，癥积 莪术"]
    )
    folder = store_model(version, "popular", test=["甘草 甘遂", "朱砂 黄连", "当归 莪术", "莪术"])
    scores = Scores(evaluate_models(store, version.id, "run", [folder]))
    found = {
        variant: [scores.get("popular", "test", name, variant=variant).value for name in ("f1", "incompatible")]
        for variant in ("raw", "guarded")
    }
    # The guards take 甘遂 (against 甘草), 朱砂 (mercury), and 莪术 from the pregnant patient alone.
    assert found == {"raw": [12 / 13, 1 / 4], "guarded": [8 / 10, 0]}


def test_a_model_of_another_version_is_refused(store, version, store_version, store_model):
    other = store_version(train=TRAIN, test=TEST[::-1])
    with pytest.raises(UserError, match="another version"):
        evaluate_models(store, other.id, "run", [store_model(version, "popular", test=OUTPUTS)])
