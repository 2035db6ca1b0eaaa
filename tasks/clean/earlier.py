"""A shard that was cleaned under other rules, of which most records can be kept."""

import shutil
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fangji.normalization_rules.records.rules import load_record_rules
from fangji.normalization_rules.registry import CHARACTERS
from fangji.normalization_rules.rulebook import Rulebook
from fangji.tasks.clean.fields import RAW_COLUMNS
from fangji.tasks.clean.formulas import changed_names, indexed_records
from fangji.tasks.clean.reach import Reach
from fangji.tasks.clean.rule_snapshot import SavedRule, edits_since
from fangji.warehouse.checksums import CHECKSUMS
from fangji.warehouse.parquet import read_parquet
from fangji.warehouse.stages import is_whole, last_use

INDEX_USED = "index.txt"  # names the index of formulas that the shard was cleaned with
COUNTS = "counts"


@dataclass(frozen=True)
class Earlier:
    folder: Path
    stale: NDArray[np.bool_]  # the records that must be cleaned again

    def spliced(self, name: str, fresh: pa.Table, ids: pa.ChunkedArray) -> pa.Table:
        """One of its tables, with the `fresh` rows in place of the stale records', in the order of the records."""
        key = "id" if "id" in fresh.column_names else "prescription_id"
        kept = read_parquet(self.folder / f"{name}.parquet").cast(fresh.schema)
        kept = kept.filter(pc.invert(pc.is_in(kept[key], ids.filter(self.stale).combine_chunks())))
        both = pa.concat_tables([kept, fresh])
        return both.take(pc.sort_indices(pc.index_in(both[key], ids.combine_chunks())))  # a stable sort

    def copy_to(self, folder: Path) -> None:
        for table in self.folder.glob("*.parquet"):
            shutil.copyfile(table, folder / table.name)


def find_earlier(home: Path, shard: str, records: Path, rulebook: Rulebook, formulas: Path) -> Earlier | None:
    """The folder of this shard that was used last, unless any record of it may have changed."""
    folder = max(home.glob(f"{shard}-*"), key=last_use, default=None)
    if folder is None or not is_whole(folder, (CHECKSUMS,)):
        return None
    index, edits = formulas.with_name((folder / INDEX_USED).read_text()), edits_since(folder, rulebook)
    # A variant character changes how the rules themselves are read.
    respelled = any(rule.table == CHARACTERS.name for rule in edits.edited)
    if edits.upgraded or edits.reordered or respelled or not is_whole(index, (CHECKSUMS,)):
        return None
    reach, renamed = _reach(edits.edited, rulebook), changed_names(index, formulas)
    stale = reach.may_touch(read_parquet(records, RAW_COLUMNS), renamed)
    if renamed or _reaches_formulas(reach, formulas):  # a record that names a formula takes on its changes
        stale = stale | (read_parquet(folder / f"{COUNTS}.parquet", ["references"])["references"].to_numpy() > 0)
    return None if stale.all() else Earlier(folder, stale)


@lru_cache(maxsize=1)
def _reach(edited: frozenset[SavedRule], rulebook: Rulebook) -> Reach:
    return Reach(edited, load_record_rules(rulebook), rulebook)


@lru_cache(maxsize=1)
def _reaches_formulas(reach: Reach, index: Path) -> bool:
    return reach.may_touch_formulas(indexed_records(index))
