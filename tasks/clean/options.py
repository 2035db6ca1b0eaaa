"""The settings of the clean stage."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field


class CleanOptions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    # A prescription with a smaller share of known ingredients is too incomplete to learn from.
    min_resolved: Annotated[float, Field(ge=0, le=1)] = 0.8
    keep_external: bool = True  # false keeps plasters, washes and eye drops out of the pairs
