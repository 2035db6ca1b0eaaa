"""A study's workbook: every table, the prescriptions, the notes and captions, and the methods."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from fangji.plumbing.messages import Message, translate
from fangji.plumbing.workbooks import Formatted, write_workbook
from fangji.tools.select.matching import Selected
from fangji.tools.study.analysis import Study
from fangji.tools.study.cells import Number, StudyTable, Style
from fangji.tools.study.glosses import Glossary
from fangji.tools.study.listing import list_prescriptions
from fangji.tools.study.page import SECTIONS, Presentation
from fangji.tools.study.sample import Sample

Lines = Iterable[Sequence[object]]


def write_sheets(shown: Presentation, path: Path) -> None:
    study, words = shown.study, Glossary(shown.study.names, shown.language)
    tables = [shown.tables[key] for section in SECTIONS for key in section.tables if key in shown.tables]
    sheets: dict[str, Lines] = {table.title: _lines(table) for table in tables}
    for title, selected, sample in _listed(study):
        sheets[title] = list_prescriptions(study, selected, sample, words)
    sheets[Message("Notes and captions")] = _notes(shown, tables)
    sheets[Message("Methods")] = [[Message("Methods")], *([paragraph] for paragraph in shown.methods.split("\n\n"))]

    def said(cell: object) -> object:
        return translate(shown.language, cell) if isinstance(cell, Message) else None if cell == "" else cell

    translated = {
        translate(shown.language, title): ([*map(said, cells)] for cells in lines) for title, lines in sheets.items()
    }
    write_workbook(path, translated, fit=True)


def _listed(study: Study) -> Iterator[tuple[str, Selected, Sample]]:
    """The groups whose prescriptions get a sheet."""
    if len(study.sample):
        yield Message("Selected prescriptions"), study.selected, study.sample
    if (comparison := study.comparison) and comparison.is_possible:
        if len(comparison.first) < len(study.sample):
            yield Message("Prescriptions of A"), study.selected, comparison.first
        yield Message("Prescriptions of B"), comparison.selected, comparison.second


def _lines(table: StudyTable) -> Iterator[list[object]]:
    """An interval takes two columns, so that its ends stay numbers."""
    header: list[object] = []
    for at, name in enumerate(table.header):
        header += [name, Message("95% CI lower"), Message("95% CI upper")] if at in table.bounded else [name]
    yield header
    for row in table.rows:
        line: list[object] = []
        for at, cell in enumerate(row):
            line.append(_formatted(cell) if isinstance(cell, Number) else cell)
            if isinstance(cell, Number) and cell.bounds:
                line += (_rounded(bound, cell.style) for bound in cell.bounds)
            elif at in table.bounded:
                line += cell, cell
        yield line


def _formatted(number: Number) -> Formatted:
    """As the page shows it. One that is shown as <0.001 keeps three digits of its own."""
    if bound := number.style.beyond(number.value):
        return Formatted(float(f"{number.value * number.style.scale:.3g}"), f'"{bound}"')
    return _rounded(number.value, number.style)


def _rounded(value: float, style: Style) -> Formatted:
    return Formatted(style.rounded(value), f"#,##0.{'0' * style.decimals}".rstrip("."))


def _notes(shown: Presentation, tables: Sequence[StudyTable]) -> Iterator[Sequence[object]]:
    yield Message("Sheet or figure"), Message("Note")
    yield from ((Message("The whole study"), notice) for notice in shown.study.notices)
    yield from ((table.title, note) for table in tables for note in table.notes)
    yield from ((f"{name}.png", figure.caption) for name, figure in shown.figures.items())
