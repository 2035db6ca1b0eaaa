"""A cell of wordings, as the tables of findings and of patients have them."""

import re
from itertools import product
from math import prod

from fangji.normalization_rules.rule_tables import RuleRow
from fangji.plumbing.errors import UserError

MOST_WORDINGS = 5000


def wordings(row: RuleRow, column: str = "words") -> list[str]:
    """、 parts them. 头/脑袋+疼/痛 stands for 头疼, 头痛, 脑袋疼 and 脑袋痛; in 头+/部+痛 the middle may be absent."""
    found: list[str] = []
    for item in re.split("[、,，;；\n]", row[column]):
        parts = [part.split("/") for part in item.strip().split("+")]
        if prod(map(len, parts)) > MOST_WORDINGS:
            raise UserError(f"{row.where}: {item[:20]}… makes over {MOST_WORDINGS:,} wordings; split it.")
        found += filter(None, map("".join, product(*parts)))
    return found
