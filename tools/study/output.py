"""A study's folder: the page, each figure, a workbook of every table, and the methods."""

import json
from pathlib import Path

from fangji.plumbing.atomic import replacing
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import LANGUAGES
from fangji.tools.study.analysis import Study
from fangji.tools.study.page import SECTIONS, present
from fangji.tools.study.sheets import write_sheets

PAGE, WORKBOOK, METHODS, SUMMARY = "study.html", "study.xlsx", "methods.txt", "study.json"


def write_study(study: Study, folder: Path | str, language: str = "en") -> Path:
    """Gives the page."""
    if language not in LANGUAGES:
        raise UserError(f"A study cannot be written in {language}: choose {' or '.join(LANGUAGES)}.")
    shown, folder = present(study, language, png=True), Path(folder)
    texts = {
        PAGE: shown.page(),
        METHODS: shown.methods + "\n",
        SUMMARY: json.dumps(study.to_json(), ensure_ascii=False),
        **{f"{name}.svg": figure.svg for name, figure in shown.figures.items()},
    }
    files = {name: text.encode() for name, text in texts.items()}
    files |= {f"{name}.png": figure.png for name, figure in shown.figures.items()}
    for name, content in files.items():
        with replacing(folder / name) as partial:
            partial.write_bytes(content)
    # Or an earlier study's figure would pass for this one's.
    for name in {name for section in SECTIONS for name in section.figures} - shown.figures.keys():
        for suffix in ("svg", "png"):
            (folder / f"{name}.{suffix}").unlink(missing_ok=True)
    write_sheets(shown, folder / WORKBOOK)
    return folder / PAGE
