"""What a workspace says about its sources, and about how to crawl them."""

import codecs
import re
from typing import Annotated, Literal, Self, cast, get_args
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

FieldName = Literal[
    "name", "origin", "composition", "indication", "effect", "contraindications", "preparation", "usage",
    "pattern", "disease", "principle", "patient", "visit", "book", "locator",
]  # fmt: skip
# What else a column may be. A `key` helps to tell prescriptions apart, and is neither stored nor shown.
ColumnRole = Literal["dose", "unit", "processing", "id", "key", "unused"]
Column = str | Annotated[int, Field(ge=1)]
# What is labelled with the first often holds characters that only the second has: 藭, 裏.
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "big5": "big5hkscs"}


def text_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError(f"there is no encoding called {name!r}; try utf-8, gb18030 or big5") from None
    return _SUPERSETS.get(codecs.lookup(name).name, name)


def _web_address(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError("write a full address that starts with http:// or https://, or give a local file as `path`")
    if parts.username:
        raise ValueError("remove the user name and password, which would be stored with every row")
    return url


def _relative_path(path: str) -> str:
    if not path or re.search(r"^/|\\|:|(?:^|/)\.", path):
        raise ValueError(f"{path!r} is not a plain path under the source's `url`")
    return path


def _several(columns: Column | tuple[Column, ...]) -> tuple[Column, ...]:
    return columns if isinstance(columns, tuple) else (columns,)


Encoding = Annotated[str, AfterValidator(text_encoding)]
RelativePath = Annotated[str, AfterValidator(_relative_path)]
WebAddress = Annotated[str, AfterValidator(_web_address)]


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class CrawlOptions(Options):
    rate: float = Field(default=1.0, ge=0)  # requests a second to one host; 0 lifts the limit
    concurrency: int = Field(default=4, ge=1, le=64)
    retries: int = Field(default=4, ge=0, le=10)
    backoff: float = Field(default=0.5, ge=0)  # retries wait 0, 2, 4, 8... times this many seconds
    max_wait: int = Field(default=120, ge=0, le=3600)  # the longest pause, whatever Retry-After says
    timeout: float = Field(default=30, gt=0)  # seconds for one whole page
    file_timeout: float = Field(default=600, gt=0)
    max_page_mb: float = Field(default=16, gt=0)  # after decompression
    max_file_mb: float = Field(default=200, gt=0)
    max_pages: int = Field(default=200_000, ge=1)
    max_barren_depth: int = Field(default=20, ge=1)  # links in a chain that lead to no new prescription
    max_failures: int = Field(default=25, ge=1)  # pages in a row that fail before the site counts as down
    max_loss: float = Field(default=0.5, ge=0, le=1)  # share of a site's prescription pages that one crawl may lose
    contact: str = Field(default="", pattern=r"^[ -~]*$")  # your address or URL, sent in the User-Agent


class Shift(Options):
    """Columns whose values sit `by` rows too low (too high, if negative), from one data row on."""

    columns: tuple[str, ...] = Field(min_length=1)
    from_row: int = Field(ge=1)  # the first data row that lacks its own values; the row under the header is 1
    by: int = 1


class Corrections(Options):
    empty: tuple[str, ...] = ()  # values that mean "nothing here"
    shift: tuple[Shift, ...] = ()


class SourceOptions(Options):
    """A site (`profile`, perhaps `url`), or files (`path`, or `url` and `sha256`): pages if there is a `profile`."""

    name: str = Field(pattern=r"^\w[\w.-]*$")
    role: Literal["corpus", "textbook", "test", "dev"] = "corpus"  # only a corpus is learned from
    modern: bool = False  # in today's wording, whichever book its formulas come from
    profile: str | None = None
    url: WebAddress | None = None
    path: str | None = Field(default=None, min_length=1)  # a file, a folder or a glob, relative to the workspace
    sha256: str | None = Field(default=None, pattern=r"^[0-9a-fA-F]{64}$")
    files: tuple[RelativePath, ...] = ()  # under `url`, with ranges such as {1..30}.txt; `sha256` is of them all
    encoding: Encoding | None = None  # default: the profile's, or what a table's bytes show
    sheet: str | None = None
    columns: dict[FieldName | ColumnRole, Column | tuple[Column, ...]] = {}  # by header, or by number from 1
    by: str | None = None  # with one herb a row, the header over the prescription's id; "row" if each row is whole
    corrections: Corrections = Corrections()
    terms: str = ""
    public: bool | None = None  # whether its text may leave the workspace. Default: not a local table's or a patient's
    rate: float | None = Field(default=None, ge=0)  # these three take the place of the ones in CrawlOptions
    concurrency: int | None = Field(default=None, ge=1, le=64)
    max_pages: int | None = Field(default=None, ge=1)

    @property
    def is_site(self) -> bool:
        return self.path is None and self.sha256 is None

    @property
    def is_download(self) -> bool:
        return self.url is not None and self.sha256 is not None

    @property
    def file_names(self) -> list[str]:
        names = []
        for name in self.files:
            found = re.fullmatch(r"(.*)\{(\d{1,4})\.\.(\d{1,4})\}(.*)", name)
            numbers = range(int(found[2]), int(found[3]) + 1) if found else ()
            names += [f"{found[1]}{number:0{len(found[2])}}{found[4]}" for number in numbers] if found else [name]
        return names

    @property
    def roles(self) -> dict[FieldName | ColumnRole, tuple[str, ...]]:
        """`columns`, with a column's number as its label."""
        return {role: tuple(map(str, _several(columns))) for role, columns in self.columns.items()}

    @property
    def labels(self) -> dict[FieldName, tuple[str, ...]]:
        """Those of the fields."""
        return {cast(FieldName, role): own for role, own in self.roles.items() if role in get_args(FieldName)}

    @property
    def named_headers(self) -> list[str]:
        """Every header that the source names."""
        shifted = [column for shift in self.corrections.shift for column in shift.columns]
        return [*(label for own in self.roles.values() for label in own), *shifted, *filter(None, [self.by])]

    @property
    def is_headerless(self) -> bool:
        return any(isinstance(column, int) for columns in self.columns.values() for column in _several(columns))

    def crawling(self, crawl: CrawlOptions) -> CrawlOptions:
        return crawl.model_copy(update=self.model_dump(include={"rate", "concurrency", "max_pages"}, exclude_none=True))

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if self.url and self.path:
            raise ValueError(f"source {self.name} has both `url` and `path`: keep one")
        if not (self.url or self.path or self.profile):
            raise ValueError(f"source {self.name} needs a `profile` (a site), or a `path` or `url` (a file)")
        if self.url and not (self.sha256 or self.profile):
            raise ValueError(f"source {self.name} needs a `sha256` if its url is a file, or a `profile` if a site")
        if self.files and not (self.url and self.sha256):
            raise ValueError(f"source {self.name} has `files`, which need a `url` and a `sha256`")
        if self.sha256 and not (self.url or self.path):
            raise ValueError(f"source {self.name} has a `sha256` but no file: add its `url` or `path`")
        if self.profile and (self.is_headerless or self.sheet or self.corrections.shift):
            raise ValueError(f"source {self.name} has a `profile`, but column numbers, `sheet` and `shift` need none")
        if self.profile and (others := self.columns.keys() - self.labels.keys()):
            raise ValueError(f"source {self.name} has a `profile`, but `columns.{min(others)}` needs none")
        if len({type(column) for columns in self.columns.values() for column in _several(columns)}) > 1:
            raise ValueError(f"source {self.name} mixes headers and numbers in `columns`: use one or the other")
        return self
