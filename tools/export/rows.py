"""The rows that leave, each with its source and terms."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from importlib.metadata import version as release

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fangji.normalization_rules.rulebook import open_rulebook
from fangji.plumbing.errors import UserError
from fangji.plumbing.messages import Message
from fangji.tasks.audit.summary import audit_version
from fangji.tasks.sources.privacy import private_sources, require_sources
from fangji.tools.export.terms import NONE_STATED, read_terms, sharing_warnings
from fangji.tools.loaded import load_version
from fangji.tools.select.collection import Collection, Mask, Rows, open_collection
from fangji.tools.select.matching import select
from fangji.tools.select.selection import Selection, describe
from fangji.warehouse.history import read_history
from fangji.warehouse.schemas import INGREDIENTS, PRESCRIPTIONS
from fangji.warehouse.versions import Version
from fangji.warehouse.workspace import Workspace

# A url may hold a folder of this machine or a download's key, and `book` and `locator` say where a row stands.
_COLUMNS = [name for name in PRESCRIPTIONS.names if name != "url"]
_INGREDIENT_COLUMNS = [name for name in INGREDIENTS.names if name != "rule"]


@dataclass(frozen=True)
class ExportedSource:
    name: str
    rows: int
    terms: str

    @property
    def licence(self) -> str:
        return read_terms(self.terms).licence

    @property
    def duties(self) -> str:
        return read_terms(self.terms).duties_in_words


@dataclass(frozen=True)
class Export:
    version: Version
    conditions: list[str]  # none for a whole version
    rows: pa.Table
    ingredients: pa.Table  # in the order of `rows`, with each one's `row`
    sources: list[ExportedSource]
    warnings: list[str]
    audit: Sequence[str]  # how right the whole version is

    @property
    def splits(self) -> dict[str, int]:
        """Those that have rows. Rejects that were asked for stand under their reason."""
        counts = Counter(self.rows["split"].to_pylist())
        return {name: counts[name] for name in (*self.version.manifest.pair_tables, *sorted(counts)) if counts[name]}

    @property
    def scope(self) -> str:
        if not self.conditions:
            return Message("Version {name} of a fangji corpus: all of its splits.", name=self.version.id)
        return Message(
            "Version {name} of a fangji corpus: each prescription once, selected by {conditions}.",
            name=self.version.id,
            conditions=reduce(lambda first, second: Message("{a}; {b}", a=first, b=second), self.conditions),
        )

    @property
    def citation(self) -> str:
        return (
            f"The fangji maintainers. fangji {release('fangji')} [software]. Corpus version {self.version.id}, "
            f"built {self.version.manifest.created_at:%Y-%m-%d}."
        )


def choose_rows(workspace: Workspace, version: Version, selection: Selection, clinics: Sequence[str] = ()) -> Export:
    """A selection gives the prescriptions that its study counts; no selection gives the splits as they are.

    A private source's rows are among them only if `clinics` names it.
    """
    collection, known = open_collection(version), version.manifest.sources
    require_sources(version, clinics)
    is_private = _of_sources(collection, private_sources(workspace, version))
    stays = is_private & ~_of_sources(collection, clinics)
    notices: list[str] = []
    if conditions := selection.conditions():
        selected = select(collection, selection, open_rulebook(workspace.rules))
        notices = selected.notices
        left_out, rows = selected.rows[stays[selected.rows]], collection.once_each(selected.matches & ~stays)
    else:
        kept = collection.usable & (collection.kept_as == np.arange(len(collection)))
        left_out, rows = np.flatnonzero(kept & stays), np.flatnonzero(kept & ~stays)
    warnings: list[str] = [
        Message(
            "{count} rows of {source} are private, and are left out: `public = true` or --clinic lets them leave.",
            count=count,
            source=name,
        )
        for name, count in _by_source(collection, left_out).items()
    ]
    if not len(rows):
        raise UserError(warnings[0] if warnings else Message("No prescription matches, so there is nothing to export."))
    warnings += notices
    sources = [
        ExportedSource(name, count, known[name].terms or NONE_STATED)
        for name, count in _by_source(collection, rows).items()
    ]
    warnings += [
        Message(
            "{count} rows of {name} are private or tell of patients, in text that may identify them.",
            count=count,
            name=name,
        )
        for name, count in _by_source(collection, rows[(is_private | collection.clinical)[rows]]).items()
    ]
    warnings += sharing_warnings({source.name: source.terms for source in sources})
    if version.id in read_history(workspace).withdrawn:
        warnings.append(Message("Version {name} was rolled back.", name=version.id))
    if version.manifest.starter:
        warnings.append(Message("The starter data is model-written, and no record of real prescriptions."))
    table = _table(version, collection, rows, sources)
    ingredients = load_version(version).table("ingredients").select(_INGREDIENT_COLUMNS)
    ingredients = ingredients.append_column("row", pc.index_in(ingredients["prescription_id"], table["id"]))
    ingredients = ingredients.filter(pc.field("row").is_valid()).sort_by("row")
    # From each row's own ingredients: a duplicate may be less complete than its pair, and old versions have no column.
    incomplete = ingredients.filter(pc.field("herb").is_null())["prescription_id"]
    table = table.append_column("complete", pc.invert(pc.is_in(table["id"], incomplete.combine_chunks())))
    audit = audit_version(workspace, version).sentences()
    return Export(version, [describe(step) for step in conditions], table, ingredients, sources, warnings, audit)


def _of_sources(collection: Collection, names: Iterable[str]) -> Mask:
    return np.asarray(pc.is_in(collection.rows["source"], pa.array(list(names), pa.string())))


def _by_source(collection: Collection, rows: Rows) -> dict[str, int]:
    return dict(Counter(collection.rows["source"].take(rows).to_pylist()).most_common())


def _table(version: Version, collection: Collection, rows: Rows, sources: Sequence[ExportedSource]) -> pa.Table:
    """A duplicate has the split and the labels of the row that was kept for it."""
    kept = collection.rows.select(["id", "fate"]).take(collection.kept_as[rows])
    pairs = pa.concat_tables(load_version(version).table(name) for name in version.manifest.pair_tables)
    pairs = pairs.take(pc.index_in(kept["id"], pairs["id"]))
    table = collection.rows.select(_COLUMNS).take(rows)
    places = pc.index_in(table["source"], pa.array([source.name for source in sources]))
    table = table.add_column(2, "terms", pa.array([source.terms for source in sources]).take(places))
    table = table.add_column(3, "split", kept["fate"])
    for name in ("symptoms", "herbs", "group_id"):
        table = table.append_column(name, pairs[name])
    return table
