"""Sources that give one prescription unrelated indications, and which of them is to blame.

A slipped column keeps every count right. It shows only here, as a long run of rows that other sources contradict.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby

SAME_TEXT = 0.25  # of the shorter text's character bigrams
WINDOW = 15  # compared rows on either side
MAX_PARTNERS = 8
SLIPS = (1, -1, 2, -2)
SHORTEST_RANGE = 10
FEWEST_COMPARED = 20  # books do differ, so a share of fewer rows means little


@dataclass(slots=True, eq=False)
class Witness:
    """One source's account of a prescription."""

    id: str
    source: str
    path: str
    position: int
    name: str
    key: str  # equal for the same name and herbs; "" if the record cannot be compared
    indication: str
    partners: Sequence["Witness"] = field(default=(), repr=False)
    contradicted: bool = False
    slip: int = 0  # the partners' indication stands this many rows lower
    suspicion: float = 0.0


@dataclass(frozen=True)
class Contradiction:
    check: str
    source: str
    id: str
    detail: str


def compare_sources(witnesses: Iterable[Witness]) -> tuple[list[Contradiction], dict[str, float]]:
    """The findings, and for each source the share of its compared rows that it has wrong."""
    rows = sorted(witnesses, key=lambda row: (row.source, row.path, row.position))
    _link_witnesses(rows)
    for index, row in enumerate(rows):
        row.contradicted = bool(row.partners) and not _confirmed(row.indication, row)
        if row.contradicted:
            near = ((slip, rows[index + slip]) for slip in SLIPS if 0 <= index + slip < len(rows))
            row.slip = next(
                (s for s, other in near if other.source == row.source and _confirmed(other.indication, row)), 0
            )
    compared = {source: list(run) for source, run in groupby((r for r in rows if r.partners), lambda row: row.source)}
    for run in compared.values():
        for row, suspicion in zip(run, _smoothed([row.contradicted + bool(row.slip) for row in run]), strict=True):
            row.suspicion = suspicion
    findings = [finding for run in compared.values() for finding in _report(run)]
    enough = {source: run for source, run in compared.items() if len(run) >= FEWEST_COMPARED}
    return findings, {source: sum(map(_blamed, run)) / len(run) for source, run in enough.items()}


def _link_witnesses(rows: Sequence[Witness]) -> None:
    groups: defaultdict[str, dict[str, list[Witness]]] = defaultdict(dict)
    for row in rows:
        if row.key and row.indication:
            groups[row.key].setdefault(row.source, []).append(row)
    for group in groups.values():
        for source, own in group.items():
            partners = [row for other in group if other != source for row in group[other][:MAX_PARTNERS]]
            for row in own:
                row.partners = partners


def _bigrams(text: str) -> set[str]:
    letters = "".join(filter(str.isalpha, text))
    return {letters[start : start + 2] for start in range(max(len(letters) - 1, 1))}


def _confirmed(indication: str, row: Witness) -> bool:
    if any(partner.indication == indication for partner in row.partners):
        return True
    own = _bigrams(indication)
    theirs = (_bigrams(partner.indication) for partner in row.partners)
    return any(len(own & other) >= SAME_TEXT * min(len(own), len(other)) for other in theirs)


def _smoothed(values: Sequence[int]) -> list[float]:
    windows = (values[max(index - WINDOW, 0) : index + WINDOW + 1] for index in range(len(values)))
    return [sum(window) / len(window) for window in windows]


def _blamed(row: Witness) -> bool:
    """Outvoted, or among neighbours that are no better than those of the rows that contradict it."""
    return row.contradicted and any(
        not other.contradicted or row.suspicion >= other.suspicion for other in row.partners
    )


def _report(run: list[Witness]) -> Iterator[Contradiction]:
    mostly_wrong = [share > 0.5 for share in _smoothed([_blamed(row) for row in run])]
    for in_range, stretch in groupby(zip(mostly_wrong, run, strict=True), lambda pair: pair[0]):
        wrong = [row for _, row in stretch if _blamed(row)]
        if in_range and len(wrong) >= SHORTEST_RANGE:
            yield Contradiction("disagreement_range", wrong[0].source, wrong[0].id, _describe(wrong))
            continue
        for row in wrong:
            other = row.partners[0]
            detail = f"{row.name}: “{row.indication[:40]}” here, but “{other.indication[:40]}” in {other.source}"
            yield Contradiction("disagreement", row.source, row.id, detail)


def _describe(wrong: list[Witness]) -> str:
    first, last = wrong[0], wrong[-1]
    place = f"{first.path}, data rows {first.position + 1} to {last.position + 1}"
    if first.path != last.path:
        place = f"{first.path}, record {first.position + 1}, to {last.path}, record {last.position + 1}"
    detail = f"{place}: other sources contradict the indications of {len(wrong)} prescriptions, from {first.name} on"
    slip, count = Counter(row.slip for row in wrong).most_common(1)[0]
    if slip:
        detail += f"; in {count} of them, the right one sits {abs(slip)} row too {'low' if slip > 0 else 'high'}"
    return detail
