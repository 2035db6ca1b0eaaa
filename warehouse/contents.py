"""What each source says in a version, in forms that no order of rows changes."""

from collections import defaultdict

import pyarrow.compute as pc

from fangji.plumbing.digest import digest
from fangji.warehouse.history import WHOLE_CORPUS
from fangji.warehouse.schemas import NEAR_TEST
from fangji.warehouse.versions import Version


def distinct_pairs(version: Version) -> dict[str, int]:
    """By source, the rows that are left after merging, whichever source's copy stands for them.

    Pairs that were left out as near_test count too: the draw of the splits lost them, and no source did.
    """
    standing = {key: key for split in version.manifest.splits for key in version.table(split, ["id"])["id"].to_pylist()}
    standing.update(zip(*version.table("duplicates").to_pydict().values(), strict=True))
    near_test = version.table("rejects", ["id", "reason", "raw"]).filter(pc.field("reason") == NEAR_TEST)
    # Before format 4, `duplicates` did not list their copies, so their symptoms tell them apart.
    labels = near_test["id" if NEAR_TEST in version.manifest.tables else "raw"]
    left_out = dict(zip(near_test["id"].to_pylist(), labels.to_pylist(), strict=True))
    standing.update(left_out)
    pairs: dict[str, set[str]] = {name: set() for name in version.manifest.sources}
    for key, source in zip(*version.table("records", ["id", "source"]).to_pydict().values(), strict=True):
        if key in standing:
            pairs.setdefault(source, set()).add(standing[key])
    whole = sum(version.manifest.counts[split] for split in ("train", "dev", "test")) + len(set(left_out.values()))
    return {name: len(found) for name, found in pairs.items()} | {WHOLE_CORPUS: whole}


def source_digests(version: Version) -> dict[str, str]:
    texts: defaultdict[str, set[str]] = defaultdict(set)
    columns = version.table("records", ["source", "composition", "indication", "effect"]).to_pydict().values()
    for source, *fields in zip(*columns, strict=True):
        texts[source].add("\t".join(filter(None, fields)))
    return {source: digest(sorted(found)) for source, found in texts.items()}
