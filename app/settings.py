"""A workspace's fangji.toml. Every run reads it anew, so an edit needs no restart of the schedule."""

from collections.abc import Sequence
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, model_validator

from fangji.companions.options import TableOptions
from fangji.plumbing.documents import read_toml, validated
from fangji.plumbing.errors import UserError
from fangji.tasks.clean.options import CleanOptions
from fangji.tasks.corpus.options import GateOptions, SplitOptions
from fangji.tasks.sources.options import CrawlOptions, SourceOptions, WebAddress
from fangji.tasks.train.options import TrainOptions
from fangji.warehouse.mirror import MirrorOptions
from fangji.warehouse.schemas import VERSION_TABLES
from fangji.warehouse.workspace import Workspace

ON_PUBLISH = "on-publish"  # in place of the cron for retraining
STARTER = "starter"
STARTER_TEXTBOOK = "starter-textbook"


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class ScheduleOptions(Section):
    rebuild: str = "0 3 * * *"
    retrain: str = "0 5 * * 0"
    timezone: str = "UTC"
    webhook: WebAddress | None = Field(default=None, repr=False)


class WorkerOptions(Section):
    cores: PositiveInt | None = None  # default: all of them
    dask: str | None = Field(default=None, pattern=r"^(local|(tcp|tls)://.+)$")


class Settings(Section):
    sources: tuple[SourceOptions, ...] = ()  # with none, the starter site stands in
    crawl: CrawlOptions = CrawlOptions()
    clean: CleanOptions = CleanOptions()
    splits: SplitOptions = SplitOptions()
    gates: GateOptions = GateOptions()
    train: TrainOptions = TrainOptions()
    hypertension: TableOptions = TableOptions()
    triage: TableOptions = TableOptions()
    schedule: ScheduleOptions = ScheduleOptions()
    workers: WorkerOptions = WorkerOptions()
    mirror: MirrorOptions = MirrorOptions()

    @property
    def textbooks(self) -> set[str]:
        """The names of the sources that are only tested on."""
        return {STARTER_TEXTBOOK, *(source.name for source in self.sources if source.role != "corpus")}

    @model_validator(mode="after")
    def _sources_make_sense(self) -> Self:
        names = [source.name.casefold() for source in self.sources]
        for name in names:
            if names.count(name) > 1 or name in (STARTER, STARTER_TEXTBOOK):
                raise ValueError(f"the source name {name} is taken: give each source a name of its own")
        if names and all(source.role != "corpus" for source in self.sources):
            raise ValueError("every source is a test set: add one to learn from")
        for source in self.sources:
            alone = source.role == "textbook" and (source.name == "textbook" or len(self.textbooks) == 2)
            if source.role != "corpus" and source.name.casefold() in VERSION_TABLES and not alone:
                raise ValueError(
                    f"a set cannot be called {source.name}, as a table of the corpus is: rename that source"
                )
        for name in self.gates.min_rows_by_source:
            if name not in [source.name for source in self.sources]:
                raise ValueError(f"gates.min_rows_by_source names {name}, which is no source: check its spelling")
        return self


def load_settings(workspace: Workspace) -> Settings:
    if not workspace.settings.exists():
        raise UserError(f"{workspace.root} has no fangji.toml: name another workspace, or run `fangji init DIR`.")
    return read_toml(workspace.settings, Settings)


def with_models(settings: Settings, models: Sequence[str] | None) -> Settings:
    if models is None:
        return settings
    train = validated(TrainOptions, settings.train.model_dump() | {"models": models}, "--models")
    left_out = TableOptions(enabled=False)  # whoever names models wants only those
    return settings.model_copy(update={"train": train, "hypertension": left_out, "triage": left_out})
