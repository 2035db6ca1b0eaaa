"""The tables of how the prescriptions were selected, and of where they come from."""

from fangji.plumbing.messages import Message
from fangji.tools.select.matching import Selected
from fangji.tools.select.selection import FIELDS
from fangji.tools.study.analysis import Study
from fangji.tools.study.cells import COUNT, Cell, StudyTable, count_and_share, counted
from fangji.tools.study.glosses import Glossary
from fangji.tools.study.origins import find_rejects, split_by

SHARE = Message("Share (%)")
_INCLUDED, _EXCLUDED = Message("Included"), Message("Excluded")


def steps(selected: Selected, title: str) -> StudyTable:
    rows: list[list[Cell]] = [[step.label, counted(step.included), counted(step.excluded)] for step in selected.steps]
    return StudyTable(title, [Message("Step"), _INCLUDED, _EXCLUDED], rows)


def rejects(study: Study) -> StudyTable:
    collection = study.sample.collection
    return StudyTable(
        Message("Rejected records"),
        [Message("Reason"), Message("Record count"), SHARE],
        [
            [reason, *count_and_share(len(rows), len(collection), rows.copy)]
            for reason, rows in find_rejects(collection).items()
        ],
        Message("Of all {count} records, before any condition was applied.", count=f"{len(collection):,}"),
    )


def synonyms(study: Study) -> StudyTable:
    return StudyTable(
        Message("Synonyms"),
        [Message("Symptom"), Message("Wording found"), Message("Record count"), Message("Counted")],
        [
            [found.symptom, found.words, counted(found.rows), _INCLUDED if found.counted else _EXCLUDED]
            for found in study.selected.wordings
        ],
        Message("A record may have several. A denied finding never counts."),
    )


def books(study: Study, words: Glossary) -> StudyTable:
    total = len(study.sample)
    rows: list[list[Cell]] = [
        [
            words.book(book.title),
            words.term(book.dynasty),
            *count_and_share(len(book.rows), total, book.rows.copy),
            words.listed(f"{words.herb(herb)} ({count:,})" for herb, count in book.commonest),
        ]
        for book in study.books
    ]
    return StudyTable(
        Message("Prescriptions by book"),
        [FIELDS["book"], FIELDS["dynasty"], COUNT, SHARE, Message("Commonest herbs (prescriptions)")],
        rows if any(book.title for book in study.books) else [],
        Message(
            "Of {count} prescriptions. Each counts for one book: the origin that it cites, or else the book that it "
            "was read from.",
            count=f"{total:,}",
        ),
    )


def sources(study: Study) -> StudyTable:
    sample, version = study.sample, study.sample.collection.version
    rows: list[list[Cell]] = []
    if version:
        for name, own in split_by(sample.collection, sample.rows, "source").items():
            terms = version.manifest.sources[name].terms or Message("no terms stated")
            rows.append([name, *count_and_share(len(own), len(sample), own.copy), terms])
    return StudyTable(
        Message("Prescriptions by source"),
        [FIELDS["source"], COUNT, SHARE, Message("Terms of use")],
        rows,
        Message("The sheet of prescriptions quotes these sources: read their terms before you publish it."),
    )
