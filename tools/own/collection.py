"""One's own table, as the collection that a study selects from."""

import numpy as np
import pyarrow as pa

from fangji.tools.own.parsing import OwnTable
from fangji.tools.select.collection import MENTION_COLUMNS, Collection
from fangji.warehouse.schemas import INGREDIENTS, PRESCRIPTIONS

_MENTIONS = pa.schema([("row", pa.int32()), *map(INGREDIENTS.field, MENTION_COLUMNS)])


def collection_of(table: OwnTable) -> Collection:
    """A prescription is usable if it has a known herb."""
    rows = pa.Table.from_pylist([vars(one.fields) for one in table.prescriptions], PRESCRIPTIONS)
    mentions = [
        {"row": place, **item._asdict(), **weight._asdict()}
        for place, one in enumerate(table.prescriptions)
        for item, weight in zip(one.ingredients, one.weights, strict=True)
    ]
    usable = [any(item.role == "herb" for item in one.ingredients) for one in table.prescriptions]
    return Collection(
        table.reading.table.file.name,
        rows.append_column("fate", pa.repeat("", len(rows))),
        pa.Table.from_pylist(mentions, _MENTIONS),
        np.array(usable),
        account=[table.reading.describe()],
    )
