import signal
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch
from torch import nn

from fangji.models import trainer
from fangji.models.base import FitContext
from fangji.models.devices import pick_device, seeded
from fangji.models.storage import load_tensors, save_tensors
from fangji.models.trainer import Schedule, train
from fangji.plumbing.errors import UserError

POINTS = torch.linspace(-1, 1, 48).view(12, 4)
EVERYTHING = Schedule(0.05, decay=0.8, weight_decay=0.1, clip_norm=1, average_epochs=1, max_epochs=4, patience=9)


def fit(context, schedule=EVERYTHING, scores=None):
    """A small net with dropout, in epochs of four batches. Gives the net, the summary, and each judged weight."""
    with seeded(context.seed):
        network = nn.Sequential(nn.Linear(4, 8), nn.Dropout(0.3), nn.Linear(8, 1))
    judged = []

    def error(rows):
        return (network(POINTS[rows])[:, 0] - POINTS[rows, 0]).square().mean()

    def dev_f1():
        judged.append(network[0].weight.clone())
        return scores[len(judged) - 1] if scores else 1 / (1 + error(slice(None)).item())

    summary = train(
        network,
        batches=lambda generator: generator.permutation(12).reshape(4, 3).tolist(),
        loss=error,
        dev_f1=dev_f1,
        schedule=schedule,
        context=replace(context, device="cpu"),
    )
    return network, summary, judged


def test_it_stops_early_and_keeps_the_best_epoch(tmp_path):
    network, summary, judged = fit(FitContext(tmp_path), Schedule(patience=2), [0.1, 0.3, 0.2, 0.25, 0.9])
    assert (summary.stopped, [epoch.dev_f1 for epoch in summary.curve]) == ("early stop", [0.1, 0.3, 0.2, 0.25])
    assert [torch.equal(network[0].weight, weight) for weight in judged] == [False, True, False, False]
    assert not network.training


def test_a_gain_too_small_to_go_on_for_is_still_kept(tmp_path):
    network, summary, judged = fit(FitContext(tmp_path), Schedule(min_gain=0.01), [0.3, 0.301, 0.302, 0.9])
    assert len(summary.curve) == 3
    assert torch.equal(network[0].weight, judged[2])


def test_tiny_epochs_get_more_patience(tmp_path):
    _, summary, _ = fit(FitContext(tmp_path), Schedule(patience=1, patience_steps=18), [0.0] * 20)
    assert len(summary.curve) == 1 + 5


def test_the_seed_alone_decides_the_weights(tmp_path):
    first = fit(FitContext(tmp_path / "first", seed=1))[0]
    torch.rand(5)
    again, other = fit(FitContext(tmp_path / "again", seed=1))[0], fit(FitContext(tmp_path / "other", seed=2))[0]
    assert torch.equal(first[0].weight, again[0].weight)
    assert not torch.equal(first[0].weight, other[0].weight)


def test_a_process_killed_in_mid_epoch_goes_on_to_the_same_weights(tmp_path):
    script = (
        "import os, pathlib, runpy, sys\n"
        "test = runpy.run_path(sys.argv[1])\n"
        "die = lambda step, done, total: (step, done) == ('epoch 3', 2) and os.kill(os.getpid(), 9)\n"
        "test['fit'](test['FitContext'](pathlib.Path(sys.argv[2]), on_progress=die))"
    )
    assert subprocess.run([sys.executable, "-c", script, __file__, tmp_path / "killed"]).returncode == -signal.SIGKILL
    resumed, summary, judged = fit(FitContext(tmp_path / "killed"))
    unbroken, expected, _ = fit(FitContext(tmp_path / "unbroken"))
    assert len(judged) == 2
    assert [replace(epoch, seconds=0) for epoch in summary.curve] == [
        replace(epoch, seconds=0) for epoch in expected.curve
    ]
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), rtol=0, atol=0)


def test_a_finished_run_is_not_trained_again(tmp_path):
    first, summary, _ = fit(FitContext(tmp_path))
    again, repeated, judged = fit(FitContext(tmp_path))
    assert (judged, repeated) == ([], summary)
    assert summary.stopped == "max epochs"
    assert torch.equal(first[0].weight, again[0].weight)


def test_the_budget_holds_within_an_epoch_and_counts_across_restarts(tmp_path, monkeypatch):
    updates = []  # each takes one second
    monkeypatch.setattr(trainer, "time", SimpleNamespace(monotonic=lambda: len(updates)))

    def count(step, done, total):
        updates.append((step, done))
        if len(updates) == 5:
            raise KeyboardInterrupt

    context = FitContext(tmp_path, budget_seconds=6, on_progress=count)
    with pytest.raises(KeyboardInterrupt):
        fit(context)
    summary = fit(context)[1]
    assert summary.stopped == "time budget"
    assert updates[5:] == [("epoch 2", 1), ("epoch 2", 2), ("epoch 2", 3)]


def test_divergence_is_named_and_leaves_no_checkpoint(tmp_path):
    with pytest.raises(UserError, match="learning_rate"):
        fit(FitContext(tmp_path), Schedule(learning_rate=1e30))
    assert list(tmp_path.iterdir()) == []


def test_a_checkpoint_from_a_later_release_is_refused(tmp_path):
    fit(FitContext(tmp_path))
    path = tmp_path / "network.safetensors"
    save_tensors(path, load_tensors(path), {"format": "99"})
    with pytest.raises(UserError, match="upgrade"):
        fit(FitContext(tmp_path))


def test_cuda_is_used_when_it_is_there_and_missed_when_it_is_asked_for(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert [pick_device(name).type for name in ("auto", "cpu", "cuda")] == ["cuda", "cpu", "cuda"]
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert pick_device("auto").type == "cpu"
    with pytest.raises(UserError, match="no CUDA device"):
        pick_device("cuda")
