"""Chinese-medicine prescriptions: a clean corpus, honest scores, and candidates for a practitioner to review."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fangji.normalization_rules.compositions.composition import parse_composition as parse_composition
    from fangji.normalization_rules.compositions.loading import load_rules as load_rules
    from fangji.plumbing.errors import UserError as UserError
    from fangji.tools.suggest.suggester import Suggester as Suggester

# Imported on first use, so that the parser never pays for torch or Prefect.
_HOMES = {
    "Suggester": "fangji.tools.suggest.suggester",
    "UserError": "fangji.plumbing.errors",
    "load_rules": "fangji.normalization_rules.compositions.loading",
    "parse_composition": "fangji.normalization_rules.compositions.composition",
}
__all__ = ["Suggester", "UserError", "load_rules", "parse_composition"]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'fangji' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
