"""A study's thresholds, and what it is compared with."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from fangji.tools.select.selection import Selection


def _as_selection(value: object) -> object:
    if isinstance(value, str):
        return {"where": value} if value.strip() else None
    return value


class StudyOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    support: float | None = Field(default=None, gt=0, le=1)  # default: the lowest that gives a readable number
    confidence: float = Field(default=0.5, ge=0, le=1)
    top: int = Field(default=30, ge=2, le=100)  # the leading herbs, which are drawn and clustered
    clusters: int = Field(default=6, ge=1, le=10)
    # A whole second selection, or its `where` as text. It takes no condition from the first.
    against: Annotated[Selection | None, BeforeValidator(_as_selection)] = None
