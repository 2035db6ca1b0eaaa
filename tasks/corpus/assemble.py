"""Cleaned shards become a candidate version: its tables, its id and its manifest."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from fangji.normalization_rules.rulebook import Rulebook
from fangji.plumbing.digest import code_digest, digest
from fangji.plumbing.formats import write_stored
from fangji.tasks.clean.options import CleanOptions
from fangji.tasks.clean.summary import summarize
from fangji.tasks.corpus.options import SplitOptions
from fangji.tasks.corpus.pairs import Pair, read_pairs
from fangji.tasks.corpus.recipe import describe_source
from fangji.tasks.corpus.rule_snapshot import save_rules
from fangji.tasks.corpus.split import Splits, split_pairs
from fangji.tasks.corpus.witnesses import DATING_COLUMNS, witness_table
from fangji.tasks.sources.options import SourceOptions
from fangji.tasks.sources.privacy import is_private
from fangji.tasks.sources.shards import source_inputs, source_kind
from fangji.warehouse import schemas
from fangji.warehouse.inputs import INPUTS, Inputs, Recipe
from fangji.warehouse.parquet import count_rows, read_parquet, write_parquet, write_parts, write_rows
from fangji.warehouse.stages import cached_stage
from fangji.warehouse.store import write_manifest
from fangji.warehouse.versions import Manifest, SourceCounts, content_id
from fangji.warehouse.workspace import Workspace


@dataclass(frozen=True)
class CleanedShard:
    source: str
    extracted: Path
    cleaned: Path


def assemble_version(
    workspace: Workspace,
    rulebook: Rulebook,
    sources: Sequence[SourceOptions],
    shards: Sequence[CleanedShard],
    options: SplitOptions,
    starter: bool,
    cleaning: CleanOptions,
    archived: Collection[str] = (),
) -> Path:
    """The folder of a version that is whole, but not yet checked or published.

    The `archived` sources are being rebuilt from their archived records, so there is no file or page to look at.
    """
    shards = sorted(shards, key=lambda shard: shard.source)  # the order of sources in the settings means nothing
    inputs = {s.name: ("", []) if s.name in archived else source_inputs(workspace, s) for s in sources}
    sets = _set_names(sources)
    with_patients = {shard.source for shard in shards if (shard.extracted / schemas.PATIENTS_FILE).exists()}
    private = {s.name for s in sources if is_private(workspace, s) or (s.name in with_patients and not s.public)}
    archived_as_read = {*private, *with_patients, *archived}
    as_read = [shard for shard in shards if shard.source in archived_as_read]
    recipe = Recipe(
        sources=[
            describe_source(workspace, s, [one.extracted for one in as_read if one.source == s.name]) for s in sources
        ],
        clean=cleaning.model_dump(mode="json"),
        splits=options.model_dump(mode="json"),
    )
    described = {
        s.name: SourceCounts(
            records=0,
            kept=0,
            usable=0,
            terms=s.terms,
            inputs=inputs[s.name][0],
            role=s.role,
            modern=s.modern,
            kind=source_kind(workspace, s),
            private=s.name in private,
        )
        for s in sources
    }
    fingerprints = {
        "records": digest([shard.extracted.name for shard in shards]),
        "cleaned": digest([shard.cleaned.name for shard in shards]),
        "options": digest(
            options.model_dump(mode="json"), {name: dict(about) for name, about in described.items()}, sets, starter
        ),
        "code": code_digest(__name__),
    }

    def produce(folder: Path) -> None:
        own = {name: described[name].role for name in sorted(sets) if sets[name] != "textbook"}
        tables = [*schemas.VERSION_TABLES, *own]
        with ThreadPoolExecutor(1) as beside:  # Arrow leaves Python free while it reads and writes
            joining = beside.submit(_join_shards, folder, shards)
            splits = _split(sets, shards, options, rulebook, private)
            joining.result()
        _write_splits(folder, [*schemas.SPLITS, schemas.NEAR_TEST, *own], splits)
        dated = read_parquet(folder / "prescriptions.parquet", DATING_COLUMNS)
        write_parquet(folder / "families.parquet", witness_table(splits.families, dated, rulebook))
        write_parts(folder / "rejects.parquet", schemas.REJECTS, _rejects(shards, splits))
        write_parquet(folder / "lines.parquet", _lines(shards))
        summary = summarize(
            [shard.cleaned for shard in shards],
            [shard.extracted for shard in shards],
            [s.name for s in sources if s.modern],
        )
        write_parquet(folder / "unresolved.parquet", summary.unresolved)
        write_parquet(folder / "findings.parquet", summary.findings)
        manifest = Manifest(
            id=content_id(folder, tables),
            sets=own,
            starter=starter,
            split=options.split,
            fingerprints=fingerprints,
            counts={table: count_rows(folder / f"{table}.parquet") for table in tables},
            sources=_count_sources(folder, described, splits),
            rejects=dict(_tally(folder / "rejects.parquet", "reason").most_common()),
            figures=summary.figures | _group_figures(splits),
            disagreement=summary.disagreement,
        )
        write_manifest(folder, manifest)
        save_rules(rulebook, folder)
        pages = {name: pages for name, (_, pages) in inputs.items() if pages}
        write_stored(folder / INPUTS, Inputs(pages=pages, recipe=recipe))

    return cached_stage(workspace, "version", digest(fingerprints, recipe.model_dump(mode="json")), produce)


def _set_names(sources: Sequence[SourceOptions]) -> dict[str, str]:
    """The split of each source that is only scored. Sets are never pooled: one alone is called textbook."""
    textbooks = [source.name for source in sources if source.role == "textbook"]
    main = min(textbooks, key=lambda name: name != "textbook", default=None)
    return {
        source.name: "textbook" if source.name == main else source.name for source in sources if source.role != "corpus"
    }


def _split(
    sets: Mapping[str, str],
    shards: Sequence[CleanedShard],
    options: SplitOptions,
    rulebook: Rulebook,
    private: Collection[str],
) -> Splits:
    corpus: list[Pair] = []
    scored: dict[str, list[Pair]] = {name: [] for name in sorted(sets.values())}
    for shard in shards:
        pairs = read_pairs(shard.source, shard.cleaned)
        (scored[sets[shard.source]] if shard.source in sets else corpus).extend(pairs)
    return split_pairs(corpus, scored, options, rulebook, private)


def _write_splits(folder: Path, names: Sequence[str], splits: Splits) -> None:
    for split in names:
        rows = (
            {
                "id": pair.id,
                "group_id": group_id,
                "name": pair.name,
                "symptoms": pair.symptoms,
                "herbs": pair.herbs,
                "complete": pair.complete,
            }
            for pair, group_id in splits.rows[split]
        )
        write_rows(folder / f"{split}.parquet", schemas.SPLIT, rows)
    merged = sorted((pair.id, kept.id) for pair, kept in splits.duplicates)
    write_rows(folder / "duplicates.parquet", schemas.DUPLICATES, ({"id": a, "kept_id": b} for a, b in merged))


def _rejects(shards: Sequence[CleanedShard], splits: Splits) -> Iterator[pa.Table]:
    dropped: defaultdict[str, dict[str, dict[str, str]]] = defaultdict(dict)  # by source and id
    merged = [(pair, "duplicate") for pair, _ in splits.duplicates]
    left_out = [(pair, schemas.NEAR_TEST) for pair, _ in splits.rows[schemas.NEAR_TEST]]
    for pair, reason in (*merged, *left_out, *splits.withheld):
        dropped[pair.source][pair.id] = {"stage": "split", "reason": reason, "raw": pair.symptoms}
    for shard in shards:
        yield read_parquet(shard.extracted / "rejects.parquet")
        yield read_parquet(shard.cleaned / "rejects.parquet")
        records, own = read_parquet(shard.extracted / "records.parquet", ["id", "source", "url"]), dropped[shard.source]
        records = records.filter(pa.array([key in own for key in records["id"].to_pylist()], pa.bool_()))
        yield pa.Table.from_pylist([row | own[row["id"]] for row in records.to_pylist()], schemas.REJECTS)


def _join_shards(folder: Path, shards: Sequence[CleanedShard]) -> None:
    for table in ("records", "prescriptions", "ingredients", "symptoms"):
        name = f"{table}.parquet"
        parts = (read_parquet((shard.extracted if table == "records" else shard.cleaned) / name) for shard in shards)
        write_parts(folder / name, schemas.VERSION_TABLES[table], parts)


def _lines(shards: Sequence[CleanedShard]) -> pa.Table:
    """Each book's lines by kind, summed over its shards. Only a book's shard has such counts."""
    paths = (shard.extracted / "lines.parquet" for shard in shards)
    parts = [read_parquet(path) for path in paths if path.exists()]
    keys = ["source", "book", "kind"]
    totals = pa.concat_tables([schemas.LINES.empty_table(), *parts]).group_by(keys).aggregate([("lines", "sum")])
    totals = totals.select([*keys, "lines_sum"]).rename_columns(schemas.LINES.names)
    return totals.sort_by([(key, "ascending") for key in keys])


def _tally(path: Path, column: str) -> Counter[str]:
    return Counter(read_parquet(path, [column])[column].to_pylist())


def _count_sources(folder: Path, sources: Mapping[str, SourceCounts], splits: Splits) -> dict[str, SourceCounts]:
    records = _tally(folder / "records.parquet", "source")
    usable = Counter(pair.source for rows in splits.rows.values() for pair, _ in rows)
    kept = usable - Counter(pair.source for pair, _ in splits.rows[schemas.NEAR_TEST])
    usable += Counter(pair.source for pair, _ in splits.duplicates)
    return {
        name: about.model_copy(update={"records": records[name], "kept": kept[name], "usable": usable[name]})
        for name, about in sources.items()
    }


def _group_figures(splits: Splits) -> dict[str, float]:
    drawn = ("train", "dev", "test", schemas.NEAR_TEST)
    sizes = Counter(group_id for split in drawn for _, group_id in splits.rows[split]).values()
    return {"families": len(set(splits.families)), "groups": len(sizes), "largest_group": max(sizes, default=0)}
