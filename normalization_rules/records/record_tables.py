"""The rule tables for everything in a record but its composition."""

from fangji.normalization_rules.rule_tables import TableSpec

EXCLUDE = "exclude"
CORRECTABLE = ("name", "origin", "composition", "indication", "effect", "contraindications", "preparation", "usage")

BOOKS = TableSpec("books", ("abbreviation", "title"), key=("abbreviation",), required=("title",))
BOILERPLATE = TableSpec(
    "boilerplate",
    ("text", "drop"),
    key=("text",),
    required=("drop",),
    choices={"drop": ("field", "bracket", "rest", "sentence", "text", "clause", "nothing")},
)
WORDING = TableSpec(
    "wording",
    ("text", "kind"),
    key=("text",),
    required=("kind",),
    choices={"kind": ("effect", "adverb", "marker", "weak_marker", "making", "symptom", "none")},
)
ROUTES = TableSpec(
    "routes",
    ("field", "text", "route", "points"),
    key=("field", "text"),
    required=("text", "route"),
    choices={"field": ("usage", "name", "indication", "composition"), "route": ("oral", "external", "none")},
)
POTENT = TableSpec("potent", ("herb",), key=("herb",))
CORRECTIONS = TableSpec(
    "corrections",
    ("id", "field", "value", "reason", "seen"),
    key=("id", "field"),
    required=("field", "reason"),
    choices={"field": (EXCLUDE, *CORRECTABLE, "route")},
)

RECORD_TABLES = (BOOKS, BOILERPLATE, WORDING, ROUTES, POTENT, CORRECTIONS)
