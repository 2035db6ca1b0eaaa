"""Whether a prescription is swallowed or applied."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping

from fangji.normalization_rules.records.boilerplate import any_of
from fangji.normalization_rules.rule_tables import RuleRow
from fangji.plumbing.errors import UserError

EXTERNAL_LEAD = 3  # most prescriptions are swallowed, so external hints must lead by this many points

_ASIDE = re.compile(r"《[^《》]*》|（[^（）]*）|\([^()]*\)")


class Routes:
    def __init__(self, rows: Iterable[RuleRow], simplify: Callable[[str], str]) -> None:
        self._directions: dict[str, str] = {}
        self._hints: defaultdict[str, Counter[str]] = defaultdict(Counter)  # points, by field and text
        for row in rows:
            field, text, route = row["field"], simplify(row["text"]), row["route"]
            if field == "usage":
                self._directions[text] = route
            elif row["points"].isdecimal():
                self._hints[field][text] += int(row["points"]) * {"external": 1, "oral": -1, "none": 0}[route]
            else:
                raise UserError(f"{row.where}: points is “{row['points']}”; write a whole number, such as 3.")
        self._direction = re.compile(any_of(self._directions))

    def directed(self, usage: str) -> str:
        """The route of the first direction in a usage, or "". A later one is usually for a companion drug."""
        routes = (self._directions[word] for word in self._direction.findall(_ASIDE.sub("", usage)))
        return next((route for route in routes if route != "none"), "")

    def hinted(self, fields: Mapping[str, str]) -> str:
        """The likelier route, from the name, the indication and the composition."""
        lead = sum(
            points[text] for field, points in self._hints.items() for text in filter(fields[field].__contains__, points)
        )
        return "external" if lead >= EXTERNAL_LEAD else "oral"
