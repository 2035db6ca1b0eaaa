"""The sheet of a study's prescriptions: enough to count them again, and to find each one in its source."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from fangji.plumbing.messages import Message
from fangji.tools.select.matching import Selected
from fangji.tools.select.selection import FIELDS
from fangji.tools.study.analysis import Study
from fangji.tools.study.glosses import Glossary, locator_in
from fangji.tools.study.sample import Sample

WITHHELD = Message("(private source)")
_TITLES = {
    "id": Message("ID"),
    "name": FIELDS["formula"],
    "origin": FIELDS["book"],
    "dynasty": FIELDS["dynasty"],
    "later": Message("This record's, if later"),
    "source": FIELDS["source"],
    "herbs": Message("Members"),
    "indication": Message("Indication"),
    "disease": Message("Disease"),
    "pattern": FIELDS["pattern"],
    "wording": Message("Wording found"),
    "locator": Message("Place in the source"),
    "witnesses": Message("Matching records"),
}
_PRIVATE = ("indication", "disease", "pattern", "wording", "locator")


def list_prescriptions(study: Study, selected: Selected, sample: Sample, words: Glossary) -> Iterator[Sequence[object]]:
    """The header, and a line for each of these prescriptions. A column that is empty throughout is left out."""
    collection, rows = sample.collection, sample.rows
    stored = [name for name in _TITLES if name in collection.rows.column_names]
    columns: dict[str, list[object]] = collection.rows.select(stored).take(rows).to_pydict()
    dates = list(zip(collection.family_dynasty.take(rows).to_pylist(), columns["dynasty"], strict=True))
    columns["dynasty"] = [words.term(first) if first else "" for first, _ in dates]
    columns["later"] = [words.term(str(own)) if own and own != first else "" for first, own in dates]
    columns["herbs"] = [*_compositions(sample)]
    columns["locator"] = [locator_in(words.language, str(place or "")) for place in columns["locator"]]
    wordings = _wordings(selected)
    columns["wording"] = ["、".join(wordings[row]) for row in rows.tolist()]
    if collection.version:
        witnesses = Counter(collection.identity[selected.matches].tolist())
        columns["witnesses"] = [witnesses[family] for family in collection.identity[rows].tolist()]
        for at in np.flatnonzero([source not in study.provenance.public for source in columns["source"]]):
            for name in _PRIVATE:
                columns[name][at] = WITHHELD if columns[name][at] else ""
    else:
        del columns["source"]
    filled = [name for name in _TITLES if any(columns.get(name, ()))]
    yield [_TITLES[name] for name in filled]
    yield from zip(*(columns[name] for name in filled), strict=True)


def _compositions(sample: Sample) -> Iterator[str]:
    """Each prescription's herbs, once each."""
    listed = sample.mentions.group_by("row", use_threads=False).aggregate([("herb", "list")])  # threads lose the order
    herbs = dict(zip(listed["row"].to_pylist(), listed["herb_list"].to_pylist(), strict=True))
    return ("、".join(dict.fromkeys(herbs.get(row, ()))) for row in sample.rows.tolist())


def _wordings(selected: Selected) -> defaultdict[int, dict[str, None]]:
    """The words by which each row was found, each once."""
    found: defaultdict[int, dict[str, None]] = defaultdict(dict)
    for wording in selected.wordings:
        if wording.counted:
            for row in wording.rows.tolist():
                found[row][wording.words] = None
    return found
