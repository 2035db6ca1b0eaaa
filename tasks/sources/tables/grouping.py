"""Which rows make one prescription, where each row has one herb.

The key is every column that stays the same through a prescription and is headed as a number, a patient, a visit or a
name. With no such header, it is a column whose cells behave so. An herb that comes twice shows that a key is too
coarse, as a case's number is for two visits.
"""

import unicodedata
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, groupby, pairwise

from fangji.normalization_rules.records.cells import Cells, Kind, date_in
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.tasks.sources.tables.blocks import block_starts
from fangji.tasks.sources.tables.doses import MOSTLY
from fangji.tasks.sources.tables.shape import Layout, Shape
from fangji.tasks.sources.tables.table import Column, FileRow, NoPrescriptionsError, UnclearTableError, listed

EACH_ROW = "row"  # as the value of `by`
STEADY = 0.75  # a key changes in at most this share of the rows
MOST_REPEATS = 0.1  # of the rows, that may name an herb again in one prescription
LONG_LIST = 100  # rows
_NUMBERS = ("prescription", "id", "row-number")
_CASE_FIELDS = ("name", "origin", "indication", "effect", "pattern", "disease")

Group = list[int]  # places among the layout's rows


@dataclass(frozen=True)
class Grouping:
    groups: list[list[FileRow]]
    keys: list[Column] | None = None  # None if each row stands alone
    notes: list[Message] = field(default_factory=list)


def gather(layout: Layout, shape: Shape, by: Column | None, each_row: bool) -> Grouping:
    if each_row or not (by or shape.single):
        groups: list[list[FileRow]] = []
        for row in layout.rows:
            if row.number in shape.continued:
                groups[-1].append(row)
            else:
                groups.append([row])
        return Grouping(groups)
    return _Keys(layout, shape).gather(by)


class _Keys:
    def __init__(self, layout: Layout, shape: Shape) -> None:
        self._layout, self._count, self._headings = layout, len(layout.rows), frozenset(shape.headings)
        self._herbs = shape.single.texts if shape.single else [""] * self._count
        self._candidates = [
            column
            for column in layout.columns
            if column.label not in shape.roles and layout.chosen.get(column.label) != "unused" and any(column.texts)
        ]
        self._values = {column: _filled_down(column, layout.cells) for column in self._candidates}

    def gather(self, by: Column | None) -> Grouping:
        if by:
            self._values.setdefault(by, _filled_down(by, self._layout.cells))
            keys = self._with_visits([by]) if any(self._herbs) else [by]
        elif self._is_a_catalogue():
            return self._each_row_or_ask()
        else:
            keys = self._headed_keys() or self._unheaded_keys()
        groups = self._groups(keys, by) if keys else self._blocks()
        if not groups:
            return self._each_row_or_ask()
        groups, further = self._refined(groups, keys)
        notes = [Message("Each row is one herb.")] if any(self._herbs) else []
        if repeating := [group for group in groups if self._repeats(group)]:
            notes.append(self._about_repeats(repeating, is_chosen=bool(by)))
        rows = self._layout.rows
        return Grouping([[rows[place] for place in group] for group in groups], [*keys, *further], notes)

    def _is_a_catalogue(self) -> bool:
        """Prescriptions share herbs. A long list in which hardly any comes twice is one of herbs, perhaps by class."""
        is_chosen = self._layout.named("id") or self._layout.named("key")
        return not is_chosen and self._count > LONG_LIST and len(set(self._herbs)) > 0.9 * self._count

    def _field(self, column: Column) -> str | None:
        return self._layout.labels.field_of(column.label)

    def _runs(self, column: Column) -> int:
        return sum(1 for _ in groupby(self._values[column]))

    @cached_property
    def _steady(self) -> list[Column]:
        return [column for column in self._candidates if self._runs(column) <= STEADY * self._count]

    def _is_visit(self, column: Column) -> bool:
        if self._field(column) == "visit" or (column.heads == "visit" and column.share(Kind.NUMBER) >= MOSTLY):
            return True
        words = sum(self._layout.cells.is_word("visit", text) for text in column.sample)
        return column.heads != "other" and (column.share(Kind.DATE) >= MOSTLY or words > MOSTLY * len(column.sample))

    def _is_shuffled(self, keys: Sequence[Column]) -> bool:
        """Whether the rows are sorted by something other than the prescription, such as the herb."""
        by_herb = any(self._herbs) and sum(1 for _ in groupby(self._herbs)) <= STEADY * self._count
        return by_herb or not any(key in self._steady for key in keys)

    def _with_visits(self, keys: list[Column]) -> list[Column]:
        columns = self._candidates if self._is_shuffled(keys) else self._steady
        return [*keys, *(column for column in columns if column not in keys and self._is_visit(column))]

    def _tells_apart(self, column: Column) -> bool:
        """Rows share its values, even if they are sorted by something else. A line's number or an herb's code fails."""
        values = self._values[column]
        if self._runs(column) <= 0.9 * self._count:
            return True
        pairs = len(set(zip(values, self._herbs, strict=True)))
        counts_lines = sum(a.isdecimal() and b == str(int(a) + 1) for a, b in pairwise(values)) > self._count / 2
        is_shared = len(set(values)) <= 0.9 * self._count and pairs > len(set(values))
        return is_shared and (column.heads == "prescription" or not counts_lines)

    def _headed_keys(self) -> list[Column]:
        layout, steady = self._layout, self._steady
        if chosen := [*layout.named("id"), *layout.named("key")]:
            return self._with_visits(chosen)
        numbers = [column for column in self._candidates if column.heads in _NUMBERS and self._tells_apart(column)]
        if surest := [column for column in numbers if column.heads == "prescription"]:
            # The herbs of one prescription may be dispensed on different days, so a mere date does not part them.
            return [*surest, *(column for column in steady if self._field(column) == "visit")]
        people = [
            column for column in self._candidates if self._field(column) == "patient" or column.heads == "patient"
        ]
        keys = [*numbers, *(column for column in people if column not in numbers and self._tells_apart(column))]
        names = [column for column in self._candidates if self._field(column) == "name" and self._tells_apart(column)]
        keys += [column for column in names if not keys or column in steady]
        if not numbers:
            keys += [column for column in steady if self._field(column) in _CASE_FIELDS and column not in keys]
        return self._with_visits(keys) if keys else []

    def _unheaded_keys(self) -> list[Column]:
        """The finest column whose values do not come back, as an id's do not and a sex's do."""
        steady = [column for column in self._steady if column.heads != "other" and self._runs(column) > 1]
        visits = [column for column in steady if self._is_visit(column)]
        unique = [column for column in steady if len(set(self._values[column])) >= MOSTLY * self._runs(column)]
        finest = sorted((column for column in unique if column not in visits), key=self._runs, reverse=True)[:1]
        if finest or visits:
            return [*finest, *visits]
        return [column for column in self._candidates[:1] if not column.heads and self._tells_apart(column)]

    def _groups(self, keys: Sequence[Column], by: Column | None) -> list[Group]:
        values: list[Hashable] = list(zip(*(self._values[column] for column in keys), strict=True))
        if not self._values[keys[0]][0] and any(self._herbs[:1]) and (by or keys[0].heads in _NUMBERS):
            raise UserError(
                Message(
                    "{file}, row {row}, has herbs but no {column}: fill it in.",
                    file=self._layout.table.file,
                    row=self._layout.rows[0].number,
                    column=self._layout.name([keys[0]]),
                )
            )
        runs = [list(places) for _, places in groupby(range(self._count), values.__getitem__)]
        is_shuffled = self._is_shuffled(keys)
        is_number = bool(by) or keys[0].heads in _NUMBERS
        groups: list[Group] = []
        latest: dict[Hashable, Group] = {}
        for run in runs:
            earlier = latest.get(values[run[0]])
            # A later run under the same number adds to its prescription, unless it starts that afresh.
            if earlier and (is_shuffled or (is_number and not self._share_herbs(earlier, run))):
                earlier += run
            else:
                latest[values[run[0]]] = run
                groups.append(run)
        return groups

    def _share_herbs(self, group: Group, other: Group) -> bool:
        return not {self._herbs[place] for place in group}.isdisjoint(filter(None, map(self._herbs.__getitem__, other)))

    def _blocks(self) -> list[Group]:
        numbers = [0, *accumulate(block_starts(self._layout, self._headings))]
        if not 0 < numbers[-1] < STEADY * self._count - 1:
            return []
        return [list(places) for _, places in groupby(range(self._count), numbers.__getitem__)]

    def _repeats(self, group: Group) -> int:
        counts = Counter(filter(None, (self._herbs[place] for place in group)))
        return counts.total() - len(counts)

    def _refined(self, groups: list[Group], keys: Sequence[Column]) -> tuple[list[Group], list[Column]]:
        """Split where herbs come twice, by the first other column that parts them.

        If that mends a few prescriptions, only those are split. If it mends the table, the column is a key for all.
        """
        doubled = [group for group in groups if self._repeats(group) > MOST_REPEATS * len(group)]
        repeats = sum(map(self._repeats, doubled))
        for column in self._steady if doubled else ():
            parts = [part for group in doubled for part in self._split(group, column)]
            is_fine = 4 * sum(len(part) == 1 for part in parts) < len(parts)
            if column not in keys and is_fine and 4 * sum(map(self._repeats, parts)) < repeats:
                if repeats > MOST_REPEATS * self._count:
                    return [part for group in groups for part in self._split(group, column)], [column]
                starts = {group[0] for group in doubled}
                return sorted([*(group for group in groups if group[0] not in starts), *parts]), [column]
        return groups, []

    def _split(self, group: Group, column: Column) -> list[Group]:
        return [list(places) for _, places in groupby(group, self._values[column].__getitem__)]

    def _about_repeats(self, groups: Sequence[Group], is_chosen: bool) -> Message:
        table, starts = self._layout.table, [self._layout.rows[group[0]].number for group in groups]
        repeats = sum(map(self._repeats, groups))
        if repeats > max(1, MOST_REPEATS * self._count) and not is_chosen:
            raise UnclearTableError(
                Message(
                    "In {file}, the prescriptions that start in rows {rows} name their herbs twice, as two visits "
                    "would. Add a column of visits; or, if each is one prescription, name its id with `by` (--by).",
                    file=table.file,
                    rows=listed(starts, len(starts)),
                ),
                table,
            )
        return Message(
            "An herb comes twice in the prescriptions that start in these rows: {rows}.",
            rows=listed(starts, len(starts)),
        )

    def _each_row_or_ask(self) -> Grouping:
        if self._count < 3:
            return Grouping([[row] for row in self._layout.rows])
        raise NoPrescriptionsError(
            Message(
                "Every row of {file} has one herb. If a prescription spans several rows, name the column that tells "
                'them apart with `by` (--by); if each row is a whole remedy, give `by = "row"` (--by row).',
                file=self._layout.table.file,
            ),
            self._layout.table,
        )


def _filled_down(column: Column, cells: Cells) -> list[str]:
    """A value that is typed once stands for the rows under it."""
    plain = {text: "" if cells.is_word("ditto", text) else _plain(text) for text in set(column.texts)}
    values, latest = [], ""
    for text in column.texts:
        latest = plain[text] or latest
        values.append(latest)
    return values


def _plain(text: str) -> str:
    """What all ways to write one value share. Of a time, only the day counts."""
    return unicodedata.normalize("NFKC", str(date_in(text) or text)).casefold().removesuffix(".0")
