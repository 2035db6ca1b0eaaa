"""How well a workspace's books were read: by book, and against their own counts."""

from collections import Counter
from pathlib import Path

import pandas as pd
import typer

from fangji.plumbing.terminal import print_table
from fangji.warehouse.versions import Version, current_version
from fangji.warehouse.workspace import Workspace

NUMERALS = dict(zip("一二三四五六七八九", range(1, 10), strict=True))


def book_rows(version: Version) -> pd.DataFrame:
    rows = version.table("prescriptions").to_pandas().set_index("id")
    items = version.table("ingredients", ["prescription_id", "raw", "herb", "via_formula"]).to_pandas()
    own = items[items.via_formula.isna()].groupby("prescription_id")
    rows["mentions"], rows["resolved"] = own.size(), own.herb.count()
    rejects = version.table("rejects", ["id", "stage"]).to_pandas()
    rows["kept"] = ~rows.index.isin(rejects[rejects.stage == "clean"].id)
    rows["pair"] = ~rows.index.isin(rejects.id)
    return rows[rows.book != ""]


def by_book(version: Version, rows: pd.DataFrame) -> None:
    """A closing (右五味, 上为末) opens a record's directions, or else is rejected as `no_list`."""
    records = version.table("records", ["id", "source", "url", "book", "preparation"]).to_pandas().query("book != ''")
    book_of = dict(zip(zip(records.source, records.url.str.partition("#")[0], strict=True), records.book, strict=True))
    closed = records[records.preparation.str.match("[上右]")]
    closings = Counter(zip(closed.source, closed.book, strict=True))
    for row in version.table("rejects", ["source", "url", "reason"]).to_pylist():
        if row["reason"] == "no_list":
            closings[row["source"], book_of.get((row["source"], row["url"].partition("#")[0]))] += 1
    title = dict(zip(rows.index, records.set_index("id").book[rows.index], strict=True))
    print_table(
        ("source", "book", "closings", "records", "kept", "mentions resolved"),
        [
            (*key, closings[key], len(own), own.kept.sum(), f"{own.resolved.sum() / own.mentions.sum():.1%}")
            for key, own in rows.groupby(["source", title])
        ],
        f"{rows.pair.sum():,} pairs from the books, after merging",
    )


def against_counts(rows: pd.DataFrame) -> None:
    stated = rows[rows.kept].preparation.str.extract("^[上右]件?([一二三四五六七八九]?十)?([一二三四五六七八九])?味")
    stated = stated.dropna(how="all")
    tens = stated[0].map(lambda word: 10 * NUMERALS.get(word[0], 1), na_action="ignore").fillna(0)
    counts = tens + stated[1].map(NUMERALS).fillna(0)
    print(f"{(rows.mentions[counts.index] == counts).mean():.1%} of {len(counts):,} kept records meet their count.")


def main(workspace: Path) -> None:
    version = current_version(Workspace(workspace))
    if len(rows := book_rows(version)):
        by_book(version, rows)
        against_counts(rows)
    origins = version.table("prescriptions", ["origin", "dynasty"]).to_pandas().query("origin != ''")
    print(f"{(origins.dynasty != '').mean():.1%} of the {len(origins):,} rows with an origin have a dynasty.")


if __name__ == "__main__":
    typer.run(main)
