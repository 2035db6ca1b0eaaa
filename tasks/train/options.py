"""The settings of training, apart from `train.py` so that reading them loads no model."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue, field_validator

from fangji.models.registry import CHOICES, MODELS, is_model_name


class TrainOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    models: Annotated[tuple[str, ...], Field(min_length=1)] = tuple(MODELS)
    seeds: Annotated[tuple[Annotated[int, Field(ge=0, lt=2**32)], ...], Field(min_length=1)] = (0,)
    budget_minutes: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None  # for each model and seed
    device: Literal["auto", "cpu", "cuda"] = "auto"
    options: dict[str, dict[str, JsonValue]] = {}  # by model; each model checks its own table

    @field_validator("models", "options")
    @classmethod
    def _known(cls, names: tuple[str, ...] | dict[str, object]) -> tuple[str, ...] | dict[str, object]:
        for name in names:
            if not is_model_name(name):
                raise ValueError(f"there is no model called {name!r}; {CHOICES}")
        return names

    @field_validator("models", "seeds")
    @classmethod
    def _once_each(cls, values: tuple[object, ...]) -> tuple[object, ...]:
        return tuple(dict.fromkeys(values))
