"""An annotator's corrections to single records, and exclusions of them."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from fangji.files.errors import UserError
from fangji.normalization_rules.record_tables import EXCLUDE
from fangji.normalization_rules.rule_tables import RuleRow


@dataclass
class Correction:
    texts: dict[str, str] = field(default_factory=dict)  # by field, in place of the extracted text
    route: str = ""
    excluded_because: str = ""


def read_corrections(rows: Iterable[RuleRow]) -> dict[str, Correction]:
    """By record id."""
    corrections: dict[str, Correction] = {}
    for row in rows:
        correction = corrections.setdefault(row["id"].casefold(), Correction())
        name = row["field"]
        if name == EXCLUDE:
            correction.excluded_because = row["reason"]
        elif name == "route":
            correction.route = row["value"].casefold()
            if correction.route not in ("oral", "external"):
                raise UserError(f"{row.where}: the route is “{row['value']}”; write oral or external.")
        else:
            correction.texts[name] = row["value"]
    return corrections
