"""How fast the paper's proposal trains and decodes on a workspace's corpus, against `baseline.py`.

python benchmarks/training.py throughput WORKSPACE
python benchmarks/training.py time-to-f1 WORKSPACE
"""

import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch
import typer
from baseline import BATCH_SIZE, PlainSeq2Seq

from fangji.models.base import MAX_HERBS, Epoch, Example, FitContext
from fangji.models.devices import denormals_flushed, mixed_precision
from fangji.models.paper.batches import EncodedPair, plan_epoch
from fangji.models.paper.options import PaperOptions
from fangji.models.paper.seq2seq import Seq2SeqCoverageSoft
from fangji.models.trainer import Schedule, make_optimizer, take_step
from fangji.normalization_rules.symptoms.findings import load_findings
from fangji.tasks.train.run import read_examples
from fangji.warehouse.versions import current_version
from fangji.warehouse.workspace import Workspace

ROUNDS = 12  # the contenders take turns, so that other load on the machine hits them alike
BASELINE, TUNED, TUNED_SMALL = "baseline, batch 20", "tuned, default settings", "tuned, batch 20"
commands = typer.Typer(help=__doc__, add_completion=False)


def read_corpus(workspace: Path) -> tuple[list[Example], list[Example]]:
    version = current_version(Workspace(workspace))
    reader = Seq2SeqCoverageSoft(PaperOptions())
    train, dev = (read_examples(reader, version, split, load_findings()) for split in ("train", "dev"))
    print(f"Version {version.id}: {len(train):,} training pairs. torch {torch.__version__}, CPU,", end=" ")
    print(f"{torch.get_num_threads()} threads.")
    return train, dev


def seconds_of(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def in_runs(pairs: Sequence[EncodedPair], size: int) -> list[Sequence[EncodedPair]]:
    return [pairs[start : start + size] for start in range(0, len(pairs), size)]


def longest(batch: Sequence[EncodedPair]) -> int:
    return len(batch[-1].tokens)


def product_speed() -> float:
    """Operations per second in the best of many large float32 matrix products."""
    square = torch.randn(1024, 1024)
    return 2 * 1024**3 / min(seconds_of(lambda: square @ square) for _ in range(20))


def operations(model: Seq2SeqCoverageSoft, batch: Sequence[EncodedPair]) -> int:
    """The matrix-product operations that the tuned path does for a batch. Going back costs twice the forward pass."""
    embedding, hidden = model.options.embedding_size, model.options.hidden_size
    forward = len({token for pair in batch for token in pair.tokens}) * 6 * hidden * embedding
    for pair in batch:
        length, steps = len(pair.tokens), len(pair.herbs) + 1
        forward += ((length - 1) * 6 + length * 2 + 2) * hidden**2  # encoder, keys, first state
        forward += steps * hidden * (13 * hidden + 3 * embedding + 3 * length + len(model.herbs) + 1)
    return 2 * 3 * forward


@commands.command()
def throughput(workspace: Path, every: int = 36, texts: int = 512) -> None:
    """Train for a third of an epoch with the default settings, and on one in `every` batches at batch 20. Decode."""
    train, dev = read_corpus(workspace)
    model = Seq2SeqCoverageSoft(PaperOptions())
    pairs, options, generator = model.prepare(train, seed=0), model.options, np.random.default_rng(0)
    sizes = len(model.tokens), len(model.herbs), options.embedding_size, options.hidden_size
    plain = PlainSeq2Seq(*sizes, coverage=True, soft=True)
    plain.load_state_dict(model.network.state_dict())
    plain_optimizer, optimizer = torch.optim.Adam(plain.parameters()), make_optimizer(model.network, Schedule())

    def train_plain(planned: Sequence[Sequence[EncodedPair]]) -> None:
        for batch in planned:
            take_step(plain_optimizer, plain.loss(batch))

    def train_tuned(planned: Sequence[Sequence[EncodedPair]]) -> None:
        for batch in planned:
            with mixed_precision(torch.device("cpu"), on_cpu=True):
                loss = model.loss(batch)
            take_step(optimizer, loss)

    # The few longest texts cost much, the baseline above all, so each path gets batches of a real epoch of its own.
    epoch = sorted(plan_epoch(pairs, options.batch_size_for(len(pairs)), generator), key=longest)[1::3]
    shuffled = in_runs([pairs[row] for row in generator.permutation(len(pairs))], BATCH_SIZE)
    by_length = sorted(plan_epoch(pairs, BATCH_SIZE, generator), key=longest)
    contenders: dict[str, tuple[Callable[[Sequence[Sequence[EncodedPair]]], None], Sequence[Sequence[EncodedPair]]]] = {
        BASELINE: (train_plain, shuffled[::every]),
        TUNED: (train_tuned, epoch),
        TUNED_SMALL: (train_tuned, by_length[every // 2 :: every]),
    }
    seconds, peak = dict.fromkeys(contenders, 0.0), 0.0
    with denormals_flushed():
        for run, planned in contenders.values():
            run(planned[-1:])  # warms up
        for turn in range(ROUNDS):
            peak = max(peak, product_speed())
            for name, (run, planned) in contenders.items():
                seconds[name] += seconds_of(partial(run, planned[turn::ROUNDS]))
    counts = {name: sum(map(len, planned)) for name, (_, planned) in contenders.items()}
    speeds = {name: counts[name] / seconds[name] for name in contenders}
    print("Training:")
    for name, speed in speeds.items():
        print(f"  {name:24}{speed:6.0f} pairs/s {speed / speeds[BASELINE]:5.1f}×  ({counts[name]:,} pairs)")
    used = sum(operations(model, batch) for batch in epoch) / seconds[TUNED]
    print(f"Matrix products: {used / 1e9:.0f} of {peak / 1e9:.0f} GFLOP/s, {used / peak:.0%} of this machine's speed")

    plain.load_state_dict(model.network.state_dict())
    compare_decoding(model, plain, dev[:texts])


def compare_decoding(model: Seq2SeqCoverageSoft, plain: PlainSeq2Seq, examples: Sequence[Example]) -> None:
    began = time.perf_counter()
    singly = [model.herbs.decode(plain.decode(model.encode(example.tokens), MAX_HERBS)) for example in examples]
    between = time.perf_counter()
    batched = model.predict([example.tokens for example in examples])
    slow, quick = len(examples) / (between - began), len(examples) / (time.perf_counter() - between)
    same = sum(one == other for one, other in zip(singly, batched, strict=True))
    print(f"Decoding: {slow:.0f} texts/s one at a time, {quick:.0f} in batches, {quick / slow:.1f}×", end=" ")
    print(f"({same} of {len(examples)} outputs equal, {sum(map(len, batched)) / len(batched):.1f} herbs each)")


def learning_curve(
    options: PaperOptions, train: Sequence[Example], dev: Sequence[Example], seconds: float, checks: int
) -> Sequence[Epoch]:
    """Dev F1 at even intervals: a run stops for its time budget, and goes on when that is raised."""
    curve: Sequence[Epoch] = ()
    with tempfile.TemporaryDirectory() as folder:
        for check in range(1, checks + 1):
            context = FitContext(Path(folder), budget_seconds=seconds * check / checks, device="cpu")
            curve = Seq2SeqCoverageSoft(options).fit(train, dev, context).curve
    return curve


@commands.command("time-to-f1")
def time_to_f1(workspace: Path, seconds: float = 480, checks: int = 6, target: float | None = None) -> None:
    """Train with each setting for the same time. The target is the best dev F1 of batch 20, unless one is given."""
    train, dev = read_corpus(workspace)
    unending = {"patience": 10**6, "max_epochs": 10**6}
    settings: dict[str, dict[str, object]] = {
        "default settings": {},
        "default settings at batch 20": {"batch_size": BATCH_SIZE},
        "paper preset (batch 20)": {"preset": "paper"},
    }
    curves = {}
    for name, values in settings.items():
        curves[name] = learning_curve(PaperOptions.model_validate(values | unending), train, dev, seconds, checks)
        print(f"  {name:30}" + "  ".join(f"{point.dev_f1:.1%} at {point.seconds:.0f} s" for point in curves[name]))
    if target is None:
        target = max(point.dev_f1 for curve in list(curves.values())[1:] for point in curve)
    print(f"Time to a dev F1 of {target:.1%}:")
    for name, curve in curves.items():
        reached = next((f"{point.seconds:.0f} s" for point in curve if point.dev_f1 >= target), "not reached")
        print(f"  {name:30}{reached}")


if __name__ == "__main__":
    commands()
