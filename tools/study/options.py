"""A study's thresholds."""

from pydantic import BaseModel, ConfigDict, Field


class StudyOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    support: float | None = Field(default=None, gt=0, le=1)  # default: the lowest that gives a readable number
    confidence: float = Field(default=0.5, ge=0, le=1)
    top: int = Field(default=30, ge=2, le=100)  # the leading herbs, which are drawn and clustered
    clusters: int = Field(default=6, ge=1, le=10)
