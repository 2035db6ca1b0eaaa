"""The settings of the paper's models: ours by default, and the paper's as a preset."""

import math
from typing import Any, Literal

from pydantic import Field, model_validator

from fangji.models.base import ModelOptions
from fangji.models.trainer import Schedule

PAPER_PRESET = {"batch_size": 20, "learning_rate": 1e-3, "decay": 1.0, "average_epochs": 0.0, "min_gain": 0.0}
SMALLEST_BATCH, LARGEST_BATCH = 16, 128
DECAY_STEPS = 250  # an epoch with fewer updates gets only its share of the decay
PATIENCE_STEPS = 40


class PaperOptions(ModelOptions):
    preset: Literal["fast", "paper"] = "fast"  # options given beside a preset win over it
    embedding_size: int = Field(default=100, ge=1)
    hidden_size: int = Field(default=300, ge=1)
    min_token_count: int = Field(default=2, ge=1)  # rarer tokens teach the model what to do with an unknown one
    batch_size: int | None = Field(default=None, ge=1)  # None follows the size of the corpus
    learning_rate: float = Field(default=4e-3, gt=0, allow_inf_nan=False)
    decay: float = Field(default=0.75, gt=0, le=1)
    average_epochs: float = Field(default=0.3, ge=0, allow_inf_nan=False)
    max_epochs: int = Field(default=30, ge=1)
    patience: int = Field(default=2, ge=1)
    min_gain: float = Field(default=0.002, ge=0, le=1)

    bfloat16: bool = True  # on a CPU that has it

    @model_validator(mode="before")
    @classmethod
    def _fill_from_preset(cls, values: Any) -> Any:
        return PAPER_PRESET | values if isinstance(values, dict) and values.get("preset") == "paper" else values

    def batch_size_for(self, pairs: int) -> int:
        return self.batch_size or min(max(pairs // 100, SMALLEST_BATCH), LARGEST_BATCH)

    def schedule_for(self, pairs: int) -> Schedule:
        steps = math.ceil(pairs / self.batch_size_for(pairs))
        return Schedule(
            learning_rate=self.learning_rate,
            decay=self.decay ** min(1.0, steps / DECAY_STEPS),
            average_epochs=self.average_epochs,
            max_epochs=self.max_epochs,
            patience=self.patience,
            patience_steps=PATIENCE_STEPS,
            min_gain=self.min_gain,
            bfloat16_on_cpu=self.bfloat16,
        )
