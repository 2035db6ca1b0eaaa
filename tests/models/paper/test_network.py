import math

import numpy as np
import pytest
import torch
from baseline import PlainSeq2Seq

from fangji.models.devices import seeded
from fangji.models.paper.batches import MAX_BATCH_TOKENS, EncodedPair, Targets, plan_epoch
from fangji.models.paper.network import Coverage, Seq2SeqNetwork, target_shares

TOKENS, HERBS = 11, 9
CPU = torch.device("cpu")
KINDS = pytest.mark.parametrize(("coverage", "soft"), [(False, False), (True, False), (False, True), (True, True)])


def random_pairs(count, longest=9):
    generator = np.random.default_rng(count)
    return [
        EncodedPair(
            generator.integers(TOKENS + 1, size=generator.integers(1, longest + 1)).tolist(),
            generator.permutation(HERBS)[: generator.integers(1, HERBS + 1)].tolist(),
        )
        for _ in range(count)
    ]


def twins(coverage, soft):
    """The tuned network and the baseline, with the same weights: large ones, so that every input matters."""
    tuned, plain = (
        kind(TOKENS, HERBS, 5, 7, coverage=coverage, soft=soft).double() for kind in (Seq2SeqNetwork, PlainSeq2Seq)
    )
    with seeded(3):
        for weight in tuned.parameters():
            torch.nn.init.normal_(weight, std=0.6)
    plain.load_state_dict(tuned.state_dict())
    return tuned, plain


@KINDS
@pytest.mark.parametrize("pairs", [random_pairs(13), random_pairs(1), random_pairs(3, longest=1)])
def test_the_tuned_path_gives_the_baselines_loss_and_gradients(coverage, soft, pairs):
    tuned, plain = twins(coverage, soft)
    losses = tuned.loss(pairs), plain.loss(pairs)
    torch.testing.assert_close(*losses)
    torch.autograd.backward(losses)
    for name, weight in plain.named_parameters():
        torch.testing.assert_close(tuned.get_parameter(name).grad, weight.grad, rtol=1e-6, atol=1e-6, msg=name)


@KINDS
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_a_gpu_gives_the_baselines_loss_gradients_and_outputs(coverage, soft):
    tuned, plain = twins(coverage, soft)
    pairs = random_pairs(13)
    losses = tuned.cuda().loss(pairs).cpu(), plain.loss(pairs)
    torch.testing.assert_close(*losses)
    torch.autograd.backward(losses)
    for name, weight in plain.named_parameters():
        torch.testing.assert_close(tuned.get_parameter(name).grad.cpu(), weight.grad, rtol=1e-6, atol=1e-6, msg=name)
    texts = [pair.tokens for pair in pairs]
    outputs = [[herb for herb, _ in written] for written in tuned.decode(texts, 20, masked=True)]
    assert outputs == [plain.decode(text, 20, masked=True) for text in texts]


@pytest.mark.parametrize("coverage", [False, True])
@pytest.mark.parametrize("masked", [False, True])
def test_a_padded_batch_decodes_as_the_baseline_does_one_text_at_a_time(coverage, masked):
    tuned, plain = twins(coverage, soft=True)
    texts = [pair.tokens for pair in random_pairs(60)]
    outputs = [[herb for herb, _ in written] for written in tuned.decode(texts, 20, masked=masked)]
    assert outputs == [plain.decode(text, 20, masked=masked) for text in texts]
    assert len({len(output) for output in outputs}) > 1
    assert any(len(set(output)) < len(output) for output in outputs) != masked


def dense_targets(soft):
    """For the prescriptions [2, 0] and [1], out of three herbs and the end token."""
    herbs, shares = target_shares(Targets.of([[2, 0], [1]], 3, CPU), soft=soft)
    return torch.zeros(5, 4).scatter_add(1, herbs, shares.float()).tolist()


def test_the_soft_target_by_hand():
    assert dense_targets(soft=True) == [
        [0.25, 0, 0.75, 0],
        [0, 1, 0, 0],
        [0.75, 0, 0.25, 0],
        [0, 0.5, 0, 0.5],
        [0.25, 0, 0.25, 0.5],
    ]


def test_the_hard_target_by_hand():
    assert dense_targets(soft=False) == [[0, 0, 1, 0], [0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1], [0, 0, 0, 1]]


def test_the_soft_loss_by_hand():
    network = Seq2SeqNetwork(1, 3, 2, 2, coverage=True, soft=True)
    network.output.weight.data.zero_()
    network.output.bias.data = torch.tensor([0.1, 0.2, 0.3, 0.4]).log()
    expected = -(1.25 * math.log(0.1) + 1.25 * math.log(0.3) + 0.5 * math.log(0.4))
    assert network.loss([EncodedPair([0], [2, 0])]).item() == pytest.approx(expected)


def test_the_coverage_vector_by_hand():
    coverage = Coverage(3, 2)
    coverage.weight.data = torch.tensor([[0.1, 0.2], [0.3, -0.4], [-0.5, 0.6]])
    coverage.bias.data = torch.tensor([0.05, -0.1])
    before_tanh = [[0.05, -0.1], [0.05, -0.1], [-0.45, 0.5], [0.35, -0.5], [-0.35, 0.7]]
    torch.testing.assert_close(coverage.of_targets(Targets.of([[2, 0], [1]], 3, CPU)), torch.tensor(before_tanh).tanh())


def test_an_epoch_holds_each_pair_once_and_long_texts_come_in_smaller_batches():
    pairs = random_pairs(50) + [EncodedPair([number] * (MAX_BATCH_TOKENS // 2), [0]) for number in range(5)]
    batches = plan_epoch(pairs, 8, np.random.default_rng(0))
    assert sorted(pair for batch in batches for pair in batch) == sorted(pairs)
    assert max(len(batch) for batch in batches) == 8
    assert all(len(batch) * max(len(pair.tokens) for pair in batch) <= MAX_BATCH_TOKENS for batch in batches)
