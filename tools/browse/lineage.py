"""The history of one prescription: its family's witnesses, earliest first, and the families that are like it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from fangji.tasks.clean.fields import Prescription
from fangji.tasks.corpus.families import reweighed
from fangji.tasks.corpus.likeness import DISTINCTIVE_HERBS
from fangji.tasks.corpus.pairs import herb_weights
from fangji.tools.loaded import LoadedVersion, load_version, witnesses_of
from fangji.warehouse.versions import Version

KIN_JACCARD = 0.5
MOST_KIN = 12


@dataclass(frozen=True)
class Witness:
    record: Prescription
    dynasty: str  # these two of the book in which it stands, or for a site or a table, of the book that it cites
    year: int | None
    added: list[str]  # these three beside the record that it is compared with; an unknown name counts as written
    removed: list[str]
    reweighed: dict[str, float]  # how many times as much, against the other herbs
    family_size: int


@dataclass(frozen=True)
class Lineage:
    witnesses: list[Witness]  # each beside the earliest
    kin: list[Witness]  # the earliest witness of each, beside this family's


def lineage(version: Version, key: str) -> Lineage:
    """A rejected record is no witness, and has none."""
    loaded = load_version(version)
    table = loaded.derived(witnesses_of)
    own = table.filter(pc.field("id") == key)["family_id"].to_pylist()
    if not own:
        return Lineage([], [])
    earliest = own[0]
    members = table.filter(pc.field("family_id") == earliest)["id"].to_pylist()
    return Lineage(_compared(loaded, members, earliest), _compared(loaded, _kin(loaded, earliest), earliest))


def _family_sizes(loaded: LoadedVersion) -> dict[str, int]:
    counted = loaded.derived(witnesses_of).group_by("family_id").aggregate([("id", "count")])
    return dict(zip(counted["family_id"].to_pylist(), counted["id_count"].to_pylist(), strict=True))


def _first_herbs(loaded: LoadedVersion) -> pa.Table:
    """Each herb of each family's earliest witness, with how many that witness has. Visits are left out."""
    written = loaded.table("prescriptions").select(["id", "patient"]).filter(pc.field("patient") == "")["id"]
    firsts = loaded.derived(witnesses_of)["family_id"].combine_chunks()
    is_first = pc.field("prescription_id").isin(firsts) & pc.field("prescription_id").isin(written.combine_chunks())
    listed = loaded.table("ingredients").select(["prescription_id", "herb", "role"])
    herbs = listed.filter(is_first & (pc.field("role") == "herb")).group_by(["prescription_id", "herb"]).aggregate([])
    return herbs.join(herbs.group_by("prescription_id").aggregate([("herb", "count")]), "prescription_id")


INDEXES = (_family_sizes, _first_herbs)  # worth making before the first page is asked for


def _kin(loaded: LoadedVersion, earliest: str) -> list[str]:
    """Families that share half of their herbs with this one itself, the best attested first."""
    herbs, sizes = loaded.derived(_first_herbs), loaded.derived(_family_sizes)
    own = herbs.filter(pc.field("prescription_id") == earliest)["herb"].combine_chunks()
    sharing = herbs.filter(pc.field("herb").isin(own)).group_by(["prescription_id", "herb_count"])
    counted = sharing.aggregate([([], "count_all")]).filter(pc.field("count_all") >= DISTINCTIVE_HERBS)
    ranked = []
    for key, size, shared in zip(*counted.to_pydict().values(), strict=True):
        jaccard = shared / (size + len(own) - shared)
        if jaccard >= KIN_JACCARD and key != earliest:
            ranked.append((-sizes[key] * jaccard, key))
    return [key for _, key in sorted(ranked)[:MOST_KIN]]


def _compared(loaded: LoadedVersion, ids: Sequence[str], earliest: str) -> list[Witness]:
    ingredients = loaded.rows("ingredients", "prescription_id", [earliest, *ids])
    weights = defaultdict(dict, herb_weights(ingredients))
    herbs: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for row in ingredients.select(["prescription_id", "name", "herb", "role"]).to_pylist():
        if row["role"] == "herb" or not row["herb"]:
            herbs[row["prescription_id"]][row["herb"] or row["name"]] = None
    records = {row["id"]: Prescription(**row) for row in loaded.rows("prescriptions", "id", ids).to_pylist()}
    dated = loaded.derived(witnesses_of).filter(pc.field("id").isin(pa.array(ids, pa.string())))
    dates, sizes = {row["id"]: row for row in dated.to_pylist()}, loaded.derived(_family_sizes)
    return [
        Witness(
            records[key],
            dates[key]["dynasty"],
            dates[key]["year"],
            added=[herb for herb in herbs[key] if herb not in herbs[earliest]],
            removed=[herb for herb in herbs[earliest] if herb not in herbs[key]],
            reweighed=reweighed(weights[earliest], weights[key]),
            family_size=sizes[dates[key]["family_id"]],
        )
        for key in ids
    ]
