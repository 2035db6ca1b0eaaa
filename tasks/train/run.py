"""Train one model with one seed, unless that has been done, and store it with its predictions."""

import shutil
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from itertools import compress
from pathlib import Path

import psutil

from fangji.models.base import MAX_HERBS, Device, Example, FitContext, Model, ModelOptions, Setting, Tokens
from fangji.models.overlap import micro_f1
from fangji.models.own import is_own_model
from fangji.models.registry import model_class, model_code_digest, model_options
from fangji.models.storage import RECORD, SavedModel, save_record
from fangji.normalization_rules.symptoms.findings import Findings, load_findings
from fangji.plumbing.atomic import discard
from fangji.plumbing.digest import digest
from fangji.plumbing.errors import DamagedFileError, UserError
from fangji.plumbing.progress import Bar, progress_bar
from fangji.tasks.train.options import TrainOptions
from fangji.warehouse import runs
from fangji.warehouse.checksums import is_readable, require_whole
from fangji.warehouse.parquet import among
from fangji.warehouse.runs import CurvePoint, ModelRecord, StoredModel
from fangji.warehouse.stages import make_once
from fangji.warehouse.versions import Version, open_version
from fangji.warehouse.workspace import Workspace

LEAST_MODERN_ROWS = 50
FEW_ROWS = 5000  # starting processes would cost more than they save
BYTES_TO_START, BYTES_A_ROW = 2**30, 46_000  # what the flagship needs, which is the most


def side_by_side(version: Version, options: TrainOptions, cores: int) -> int:
    """How many models can train at once."""
    rows = version.manifest.counts["train"]
    room = psutil.virtual_memory().available // (BYTES_TO_START + BYTES_A_ROW * rows)
    return 1 if rows < FEW_ROWS else max(1, min(cores, room, len(options.models) * len(options.seeds)))


def check_options(workspace: Workspace, options: TrainOptions) -> None:
    """Refuse a faulty table or a missing class now, not after hours of training other models."""
    ours = [name for name in options.options if not is_own_model(name)]
    for name in (*ours, *filter(is_own_model, options.models)):
        _own_options(workspace, name, options)


def row_settings(version: Version, split: str) -> list[Setting]:
    """A row is a visit if it has a patient, or is a prescription of today with neither a name nor a book."""
    ids = version.table(split, ["id"])["id"].to_pylist()
    records = version.table("prescriptions", ["id", "source", "name", "origin", "patient"]).filter(among("id", ids))
    settings = dict.fromkeys(ids, Setting())
    for row in records.to_pylist():
        source = version.manifest.sources[row["source"]]
        is_unnamed = source.modern and source.role != "textbook" and not (row["name"] or row["origin"])
        settings[row["id"]] = Setting(source.modern, bool(row["patient"]) or source.kind == "case-book" or is_unnamed)
    return list(settings.values())


def model_input(model: Model, text: str, findings: Findings, setting: Setting) -> Tokens:
    return model.annotated(text, lambda: ("¬" * one.denied + one.finding for one in findings.read(text)), setting)


def model_inputs(model: Model, version: Version, split: str, findings: Findings) -> list[Tokens]:
    texts = version.table(split, ["symptoms"])["symptoms"].to_pylist()
    settings = row_settings(version, split)
    return [model_input(model, text, findings, setting) for text, setting in zip(texts, settings, strict=True)]


def read_examples(model: Model, version: Version, split: str, findings: Findings) -> list[Example]:
    herbs, groups = version.table(split, ["herbs", "group_id"]).to_pydict().values()
    return list(map(Example, model_inputs(model, version, split, findings), map(tuple, herbs), groups))


def load_model(stored: StoredModel, device: Device = "auto", asked_in: Path | None = None) -> Model:
    """`asked_in` is the workspace or exported folder in which the user has named this model, if they have."""
    require_whole(stored.folder)
    try:
        return model_class(stored.record.name, asked_in).load(stored.weights).on(device)
    except FileNotFoundError:  # in format 1 nothing lists a model's files
        raise DamagedFileError.of(stored.weights) from None


def train_model(
    workspace: Workspace, version_id: str, run_id: str, name: str, seed: int, options: TrainOptions
) -> StoredModel:
    version = open_version(workspace, version_id)
    require_whole(version.folder)
    own_options, findings = _own_options(workspace, name, options), load_findings(workspace.rules)
    model = model_class(name, workspace.root)(own_options)
    train, dev = (read_examples(model, version, split, findings) for split in ("train", "dev"))
    if not train or not dev:
        empty = "dev" if train else "train"
        raise UserError(f"Version {version.id} has no {empty} rows, so no model can be trained: add prescriptions.")
    recipe = digest(
        name,
        own_options.model_dump(mode="json"),
        options.budget_minutes,
        model_code_digest(name),
        [[(row.tokens, row.herbs, row.group) for row in rows] for rows in (train, dev)],
    )
    fingerprint = f"{recipe}-{seed}"
    checkpoints = workspace.cache / "checkpoints" / fingerprint

    def fit(weights: Path, bar: Bar) -> ModelRecord:
        checkpoints.mkdir(parents=True, exist_ok=True)
        context = FitContext(
            checkpoints,
            seed,
            options.budget_minutes and 60 * options.budget_minutes,
            options.device,
            lambda step, done, total: bar.update(done, total, f"{name}: {step}"),
        )
        began = time.monotonic()
        summary = model.fit(train, dev, context)
        # A resumed curve also knows the time that the killed run spent.
        seconds = max([time.monotonic() - began, *(epoch.seconds for epoch in summary.curve)])
        weights.mkdir()
        model.save(weights)
        if not (weights / RECORD).exists():  # a user's model saves what it likes, and every folder states its format
            save_record(weights, SavedModel())
        return ModelRecord(
            name=name,
            seed=seed,
            version_id=version.id,
            trained_in=run_id,
            stored_at=datetime.now(UTC),
            fingerprint=fingerprint,
            options=own_options.model_dump(mode="json"),
            budget_minutes=options.budget_minutes,
            stopped=summary.stopped,
            seconds=seconds,
            curve=[CurvePoint(**asdict(epoch)) for epoch in summary.curve],
            dev_f1=0.0,
        )

    def produce(folder: Path) -> None:
        with progress_bar(name) as bar:
            if earlier := _matching(runs.list_models(workspace), fingerprint):
                runs.link_weights(earlier, folder)
            record = earlier.record if earlier else fit(folder / runs.WEIGHTS, bar)
            bar.update(0, 1, f"{name}: predicting")
            # From the saved copy, so that what is scored is what is served.
            saved = load_model(StoredModel(folder, record), options.device, workspace.root)
            predictions = list(_predict(saved, version, findings))
        outputs = [row.herbs for row in predictions if (row.split, row.variant) == ("dev", "raw")]
        dev_f1, modern = micro_f1(outputs, dev), [setting.modern for setting in row_settings(version, "dev")]
        modern_f1 = (
            micro_f1(compress(outputs, modern), list(compress(dev, modern)))
            if sum(modern) >= LEAST_MODERN_ROWS
            else None
        )
        number = 1 + max((model.record.number for model in runs.list_models(workspace)), default=0)
        update = {
            "version_id": version.id,
            "stored_at": datetime.now(UTC),
            "dev_f1": dev_f1,
            "modern_dev_f1": modern_f1,
            "number": number,
            "format": runs.FORMAT,
        }
        runs.write_results(folder, record.model_copy(update=update), predictions)

    for earlier in workspace.runs.glob(f"[!.]*/{runs.model_folder(workspace, run_id, name, seed).name}"):
        if not is_readable(earlier / runs.MODEL_FILES[0]):  # with no record, nothing can use it again
            discard(earlier)
    same = [model for model in runs.latest_models(workspace, version.id) if model.record.fingerprint == fingerprint]
    latest = same[0] if same else None
    folder = make_once(
        latest.folder if latest else runs.model_folder(workspace, run_id, name, seed), produce, runs.MODEL_FILES
    )
    shutil.rmtree(checkpoints, ignore_errors=True)
    return runs.read_model(folder)


def _matching(models: Sequence[StoredModel], fingerprint: str) -> StoredModel | None:
    return next((model for model in models if model.record.fingerprint == fingerprint and runs.is_sound(model)), None)


def _own_options(workspace: Workspace, name: str, options: TrainOptions) -> ModelOptions:
    return model_options(name, options.options.get(name, {}), f"fangji.toml, [train.options.{name}]", workspace.root)


def _predict(model: Model, version: Version, findings: Findings) -> Iterator[runs.Prediction]:
    for split in version.manifest.scored:
        ids, texts = version.table(split, ["id"])["id"].to_pylist(), model_inputs(model, version, split, findings)
        if not ids:
            continue
        for key, herbs, ranking in zip(ids, model.predict(texts), model.rank(texts, MAX_HERBS), strict=True):
            yield runs.Prediction(split, "raw", key, herbs, [herb for herb, _ in ranking])
        for variant, outputs in model.predict_variants(texts).items():
            for key, herbs in zip(ids, outputs, strict=True):
                yield runs.Prediction(split, variant, key, herbs)
