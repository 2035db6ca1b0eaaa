"""What a workspace says about a companion tool."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from fangji.plumbing.errors import UserError
from fangji.tasks.sources.options import Encoding, Options, SourceOptions, WebAddress


class TableOptions(Options):
    """Where the tool's table is: `path`, or `url` and `sha256`. With neither, the starter data stands in."""

    enabled: bool = True  # as a step of `fangji run`
    path: str | None = Field(default=None, min_length=1)  # a file, a folder or a glob, relative to the workspace
    url: WebAddress | None = None
    sha256: str | None = Field(default=None, pattern=r"^[0-9a-fA-F]{64}$")
    encoding: Encoding | None = None
    sheet: str | None = None
    ignore_columns: tuple[str, ...] = ()
    public: bool = False  # whether words of a local table may stand in reports and logs

    @property
    def is_private(self) -> bool:
        return self.path is not None and not self.public

    def source(self, task: str) -> SourceOptions | None:
        if not (self.path or self.url):
            return None
        return SourceOptions(name=f"{task}.table", path=self.path, url=self.url, sha256=self.sha256)

    def reading(self, file: Path | None) -> Self:
        """These options, for a file named on the command line if there is one."""
        if file and not file.exists():
            raise UserError(f"There is no file {file}: check the path.")
        return self.model_copy(update={"path": str(file.resolve()), "url": None, "sha256": None}) if file else self

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if (self.url and (self.path or not self.sha256)) or (self.sha256 and not (self.url or self.path)):
            raise ValueError("give either a `path`, or a `url` and its `sha256`")
        return self
