"""A study from Python, and from the command line."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from fangji.normalization_rules.records.rules import load_record_rules
from fangji.normalization_rules.rulebook import open_rulebook
from fangji.tools.select.collection import Collection, open_collection
from fangji.tools.select.selection import Selection
from fangji.tools.study.options import StudyOptions
from fangji.tools.study.provenance import provenance_of
from fangji.tools.study.workspaces import as_workspace
from fangji.warehouse.versions import Version, open_version
from fangji.warehouse.workspace import Workspace

if TYPE_CHECKING:
    from fangji.tools.study.analysis import Study


def study_corpus(
    workspace: Workspace | Path | str,
    selection: Selection | None = None,
    options: StudyOptions | None = None,
    version: str = "current",
) -> "Study":
    place = as_workspace(workspace)
    corpus = open_version(place, version)
    with ThreadPoolExecutor(1) as reader:  # Arrow reads the tables while Python loads the libraries and the rules
        collection = reader.submit(_indexed, corpus)
        from fangji.tools.study.analysis import analyse

        load_record_rules(rulebook := open_rulebook(place.rules))
        provenance = provenance_of(place, corpus)
    return analyse(collection.result(), selection or Selection(), options or StudyOptions(), rulebook, provenance)


def study_table(
    path: Path | str,
    selection: Selection | None = None,
    options: StudyOptions | None = None,
    *,
    rules: Path | str | None = None,
    columns: Sequence[str] = (),
    by: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> "Study":
    """`rules` is a workspace's rules folder. The rest is as `fangji normalize` takes it."""
    from fangji.plumbing.progress import progress_bar
    from fangji.tools.own.collection import collection_of
    from fangji.tools.own.parsing import parse_table, read_own_table, table_options
    from fangji.tools.study.analysis import analyse

    path, rulebook = Path(path), open_rulebook(rules)
    reading = read_own_table(path, table_options(path, columns, by, encoding, sheet), rulebook)
    with progress_bar("Reading the herbs", len(reading.prescriptions)) as bar:
        collection = collection_of(parse_table(reading, load_record_rules(rulebook), bar.advance))
    return analyse(collection, selection or Selection(), options or StudyOptions(), rulebook)


def _indexed(version: Version) -> Collection:
    collection = open_collection(version)
    collection.once_each(collection.usable)
    return collection
