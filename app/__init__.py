"""Chinese-medicine prescriptions: a clean corpus, honest scores, and candidates for a practitioner to review."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fangji.clinic.case import Corrections as Corrections
    from fangji.clinic.check import check_prescription as check_prescription
    from fangji.normalization_rules.compositions.composition import parse_composition as parse_composition
    from fangji.normalization_rules.compositions.loading import load_rules as load_rules
    from fangji.plumbing.errors import UserError as UserError
    from fangji.tools.export.folder import export_corpus as export_corpus
    from fangji.tools.select.selection import Selection as Selection
    from fangji.tools.study.opening import study_corpus as study_corpus
    from fangji.tools.study.opening import study_table as study_table
    from fangji.tools.study.options import StudyOptions as StudyOptions
    from fangji.tools.study.output import write_study as write_study
    from fangji.tools.suggest.suggester import Suggester as Suggester

# Imported on first use, so that the parser never pays for torch or Prefect.
_HOMES = {
    "Corrections": "fangji.clinic.case",
    "check_prescription": "fangji.clinic.check",
    "Suggester": "fangji.tools.suggest.suggester",
    "UserError": "fangji.plumbing.errors",
    "load_rules": "fangji.normalization_rules.compositions.loading",
    "parse_composition": "fangji.normalization_rules.compositions.composition",
    "Selection": "fangji.tools.select.selection",
    "StudyOptions": "fangji.tools.study.options",
    "study_corpus": "fangji.tools.study.opening",
    "study_table": "fangji.tools.study.opening",
    "write_study": "fangji.tools.study.output",
    "export_corpus": "fangji.tools.export.folder",
}
__all__ = [
    "Corrections",
    "Selection",
    "StudyOptions",
    "Suggester",
    "UserError",
    "check_prescription",
    "export_corpus",
    "load_rules",
    "parse_composition",
    "study_corpus",
    "study_table",
    "write_study",
]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'fangji' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
