"""Which columns list a table's herbs: one column, or several that each have some of a prescription's."""

import re
from collections.abc import Sequence
from statistics import fmean

from fangji.normalization_rules.records.cells import LONGEST_WORD, Kind
from fangji.plumbing.discretion import quoted
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.plumbing.tables import header_key
from fangji.tasks.sources.tables.doses import MOSTLY, holds_amounts, holds_units
from fangji.tasks.sources.tables.shape import Layout
from fangji.tasks.sources.tables.table import GLANCE, Column, NoPrescriptionsError, UnclearTableError, spread

HERBAL = 0.4  # of a column's cells. A clinic's export lists its Western drugs and fees in the same column
HERBAL_UNDER_A_LABEL = 0.2
SAME_HERBS = 0.6  # the share that two columns have in common, row by row, if one is a copy of the other
MOST_COLUMNS = 1000
FAR_MORE = 3  # times as many herbs
_NUMBERING = re.compile(r"[\d一二三四五六七八九十.]+|(?<![a-z])[a-z]$")


def holds_herbs(column: Column, least: float = HERBAL) -> bool:
    return column.share(Kind.HERB, Kind.HERBS) >= least and not column.herb


def is_single(column: Column, exceptions: float = 0.05) -> bool:
    """Whether each cell names one drug, but for this share of them."""
    if column.share(Kind.FORMULA) >= 0.5:
        return False
    lists = [text for text in column.sample if (cell := column.cell(text)).kind is Kind.HERBS and len(cell.herbs) > 1]
    return len(lists) <= exceptions * len(column.sample)


def stem(column: Column) -> str:
    """What the headers of numbered columns share: 药物, of 药物1 and 药物2."""
    return _NUMBERING.sub("", header_key(column.head))


def herb_columns(layout: Layout) -> tuple[list[Column], list[Column]]:
    """Those that are read, and any others that hold herbs too. Both are empty if no column does."""
    if named := layout.named("composition"):
        _require_herbs(layout, named)
        return (named if len(named) > 1 or not named[0].head else _with_unheaded(layout, named[0])), []
    fields = {column: layout.labels.field_of(column.head) for column in layout.free}
    ranked = sorted((c for c in fields if fields[c] == "composition"), key=lambda c: layout.labels.rank(c.head))
    usual = next((column for column in ranked if holds_herbs(column, HERBAL_UNDER_A_LABEL)), None)
    herbal = [column for column, field in fields.items() if column is usual or _is_herbal(column, field)]
    if len(herbal) > MOST_COLUMNS:
        raise UserError(
            Message(
                "Over {most:,} columns of {file} list herbs: check its line breaks, or give each prescription a row.",
                file=layout.table.file,
                most=MOST_COLUMNS,
            )
        )
    likely = [column for column in herbal if column.heads != "other"]
    if not likely and ranked and ranked[0].share(Kind.FORMULA) >= HERBAL_UNDER_A_LABEL:
        return ranked[:1], herbal
    likely = likely or herbal or [column for column in fields if holds_herbs(column)]
    if not likely:
        numbered = [column for column in layout.free if layout.labels.field_of(stem(column)) == "composition"]
        _require_herbs(layout, ranked[:1] or numbered)
        return ranked[:1] or numbered, []
    chosen = _choose(layout, likely, usual)
    return chosen, [column for column in herbal if column not in chosen]


def _is_herbal(column: Column, field: str | None) -> bool:
    """方剂 may head lists as well as names. A lone herb there is rather a remedy's name."""
    if field == "name":
        return column.share(Kind.HERBS) >= MOSTLY
    return field in ("composition", None) and holds_herbs(column)


def _choose(layout: Layout, herbal: list[Column], usual: Column | None) -> list[Column]:
    families = _families(layout, _without_copies(layout, herbal, usual))
    families.sort(key=_herbs_a_row, reverse=True)
    labelled = [family for family in families if usual and (usual in family or _common(usual, family[0]) >= SAME_HERBS)]
    best = (labelled or families)[0]
    rivals = [family for family in families if FAR_MORE * _herbs_a_row(family) > _herbs_a_row(best)]
    lists = [column for column in best if column.share(Kind.HERBS) > 0.5 and column.heads not in ("herb", "part")]
    if len(lists) > 1 and usual not in lists:
        raise _either(layout, lists)
    if len(rivals) > 1 and not labelled:
        raise _either(layout, [family[0] for family in rivals])
    return _with_the_rest(layout, best)


def _either(layout: Layout, columns: list[Column]) -> UnclearTableError:
    return UnclearTableError(
        Message(
            "The columns {columns} of {file} each hold herbs: name the one to read, or all that make up one "
            "prescription, with `columns.composition` (--column).",
            file=layout.table.file,
            columns=layout.name(sorted(columns, key=lambda column: column.place)),
        ),
        layout.table,
    )


def _without_copies(layout: Layout, herbal: list[Column], usual: Column | None) -> list[Column]:
    """Of a list and its cleaned or translated copy, the one with doses; or else the one under a usual header."""
    kept: list[Column] = []
    for column in herbal:
        copy = next((other for other in kept[:3] if _is_copy(layout, column, other)), None)
        if copy is None:
            kept.append(column)
        elif (_has_doses(column), column is usual) > (_has_doses(copy), copy is usual):
            kept[kept.index(copy)] = column
    return kept


def _is_copy(layout: Layout, column: Column, other: Column) -> bool:
    """The prescriptions of two visits are much alike too, but are headed 处方1 and 处方2, or 初诊方 and 二诊方."""
    if column.head and stem(column) == stem(other):
        return False
    if any(layout.cells.is_word("visit", head[:2]) for head in (column.head, other.head)):
        return False
    return _common(column, other) >= SAME_HERBS


def _common(column: Column, other: Column) -> float:
    pairs = spread([pair for pair in zip(column.texts, other.texts, strict=True) if all(pair)], GLANCE)
    sets = [(column.cell(a).herbs, other.cell(b).herbs) for a, b in pairs]
    return fmean([len(a & b) / len(a | b) for a, b in sets if a | b] or [0])


def _has_doses(column: Column) -> bool:
    return fmean(column.cell(text).has_doses for text in spread(column.sample, GLANCE)) >= 0.5


def _families(layout: Layout, herbal: list[Column]) -> list[list[Column]]:
    """Columns that share one prescription: those of one herb each, and those under one header or none."""
    families: list[list[Column]] = []
    for column in herbal:
        before = families[-1][-1] if families else None
        if before and _continues(layout, before, column):
            families[-1].append(column)
        else:
            families.append([column])
    return families


def _continues(layout: Layout, before: Column, column: Column) -> bool:
    if before.heads == column.heads == "part":
        return True
    if not column.head or stem(column) == stem(before):
        return True
    is_next = column.place == before.place + 1
    return is_next and is_single(before) and is_single(column) and not layout.labels.field_of(before.head)


def _herbs_a_row(family: Sequence[Column]) -> float:
    return sum(fmean(len(column.cell(text).herbs) for text in spread(column.texts, GLANCE)) for column in family)


def _with_unheaded(layout: Layout, column: Column) -> list[Column]:
    """One header may be merged over several columns."""
    found = [column]
    for other in layout.columns[column.place + 1 :]:
        if other.head or other.label in layout.chosen or not holds_herbs(other):
            break
        found.append(other)
    return found


def _with_the_rest(layout: Layout, family: list[Column]) -> list[Column]:
    """The last of many columns have few cells, and may have no known herb among them."""
    if len(family) < 2 and not re.search(r"\d", family[0].head):
        return family
    found = []
    stems = {stem(column) for column in family if column.head}
    for column in layout.free[layout.free.index(family[0]) :]:
        is_numbered = bool(column.head) and stem(column) in stems
        is_sparse = 0 < 2 * sum(map(bool, column.texts)) <= len(column.texts) + 1
        may_be_names = fmean([len(text) <= LONGEST_WORD for text in column.sample] or [0]) >= MOSTLY
        is_amount = holds_amounts(column) or holds_units(column)
        if column in family or (not is_amount and (is_numbered or (not column.head and is_sparse and may_be_names))):
            found.append(column)
    return found


def _require_herbs(layout: Layout, columns: list[Column]) -> None:
    texts = [(column, text) for column in columns for text in column.sample]
    known = sum(bool(column.cell(text).herbs) for column, text in texts)
    if len(texts) < 2 or known >= HERBAL_UNDER_A_LABEL * len(texts):
        return
    cause = Message("it may be the wrong column or encoding")
    if better := [column for column in layout.columns if holds_herbs(column)]:
        cause = Message("the herbs seem to be in column {column}", column=layout.name(better[:1]))
    raise NoPrescriptionsError(
        Message(
            "Column {column} of {file} holds hardly a known herb{example}: {cause}. Set `columns` (--column).",
            column=layout.name(columns[:1]),
            file=layout.table.file,
            example=quoted(f" (“{texts[0][1][:20]}”)", ""),
            cause=cause,
        ),
        layout.table,
    )
