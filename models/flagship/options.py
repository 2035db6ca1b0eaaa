"""The flagship's parts, each of which can be switched off, and their sizes."""

from pydantic import Field, PositiveInt

from fangji.models.base import ModelOptions


class FlagshipOptions(ModelOptions):
    negation: bool = True  # 无汗 and 汗出 share no term
    loose_pairs: bool = True  # near characters in either order: 汗出 meets 出汗, and 腹痛 meets 腹中痛
    outline: bool = True  # the first phrase, whole phrases and the length are terms of their own
    meaning: bool = True  # retrieve by what the readers make of a text, besides its words
    findings: bool = True  # standard findings are terms too
    period: bool = True  # texts in today's wording have terms, weight and a cut-off of their own
    rerank: bool = True
    own_family: bool = True  # the re-ranker also meets texts whose formula it can retrieve in other words
    habits: bool = True  # a visit is marked as one, and a clinic's visits get its length and its favourite herbs

    readers: int = Field(4, ge=2)  # each leaves one fold of the groups out
    reader_width: PositiveInt = 256
    reader_epochs: PositiveInt = 5
    term_dropout: float = Field(0.35, ge=0, lt=1)  # the readers learn from partial texts
    reranker_epochs: PositiveInt = 4
    reranker_rows: PositiveInt = 33_000  # a sample; retrieving for every row takes quadratic time
    modern_weight: PositiveInt = 3  # times that the readers see a modern row
    neighbours: PositiveInt = 96
    candidates: PositiveInt = 48
    max_herbs: PositiveInt = 900  # the commonest; the others are too rare to reach any cut-off
    max_terms: PositiveInt = 30_000  # the commonest, for the readers; retrieval uses all
