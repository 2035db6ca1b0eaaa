"""The settings of splits and gates."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt

Share = Annotated[float, Field(ge=0, le=1)]


class SplitOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    split: Literal["grouped", "random"] = "grouped"
    seed: int = 0
    dev: Annotated[float, Field(gt=0, lt=0.5)] = 0.05
    test: Annotated[float, Field(gt=0, lt=0.5)] = 0.05
    giant_group: PositiveInt | None = None  # a group with more rows is never scored


class GateOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    min_rows: NonNegativeInt = 1
    min_rows_by_source: dict[str, NonNegativeInt] = {}
    max_drop: Share = 0.1
    max_changed: Share = 0.1
    max_edited: Share = 0.5
    max_riskier: Share = 0.02
    window: PositiveInt = 7  # versions that changed a source, over which its changes add up
    damage_window: PositiveInt = 30
    max_suspect: Share = 0.3
    max_failed_pages: Share = 0.1
    min_coverage: Share = 0.9
    max_disagreement: Share = 0.2
