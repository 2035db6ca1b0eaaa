"""Passages of the form 症见…治宜…方用…, as works on patterns have them."""

import json
import re
from collections.abc import Iterator

from fangji.normalization_rules.script import without_debris
from fangji.tasks.sources.labels import Entry
from fangji.tasks.sources.locations import SourceFile
from fangji.tasks.sources.profile import Passages
from fangji.tasks.sources.records import Record, Reject

_NUMBERED = re.compile(r"(?:^|\n)\s*[（(]?\d{1,2}\s*[、.．)）]\s*")
_TREATMENT = re.compile(r"(?:治疗?[宜以当应]|治法|治则|法[宜当])[：:]?([^。；]*?)[，,。；]?\s*(?=$|。|；|方|可?[选用])")
_FORMULA = re.compile(
    r"(?:方药?[可宜]?[选用以]+|可?选用|[宜可]?用|[代主]表?方)[：:为]?\s*([^。；，,]*?[汤散丸丹饮煎膏方子](?:[（(][^）)]*[）)])?(?:合[^。；，,]*?[汤散丸丹饮煎])*)"
)
_LEAD = re.compile(r"^(?:临床)?(?:[症证可常多每]+见|表现为?|特点为|每?以|主要表现为?)[：:]?")
_CAUSE = re.compile(r"[，,。；](?:此|多|本证|系|乃)*(?:由|因|系|乃|为|是)(?:于)?")
_CITED = re.compile(r"[（(]([^（()）]*)[）)]")


def read_passages(text: str, found: SourceFile, layout: Passages) -> Iterator[Record | Reject]:
    position = 0
    for line, row in enumerate(text.splitlines(), 1):
        url = f"{found.url}#row={line}"
        try:
            cells = json.loads(row) if row.strip() else {layout.text: ""}
            passages = _NUMBERED.split(without_debris(cells[layout.text] or ""))
        except (ValueError, KeyError, TypeError, AttributeError):
            yield Reject(url, "no_prescription", row[:200])
            continue
        for number, passage in enumerate(passages):
            if entry := _entry(passage.strip()):
                pattern = str(cells.get(layout.pattern, ""))
                yield Record(url, found.path, position, entry | {"pattern": pattern}, (pattern or line, number))
                position += 1
            elif passage.strip():
                yield Reject(url, "no_prescription", passage.strip()[:200])


def _entry(passage: str) -> Entry | None:
    first, _, rest = passage.partition("\n")
    disease, body = (first.strip(), rest.strip()) if rest.strip() and len(first) < 20 else ("", passage)
    treatment = _TREATMENT.search(body)
    if not (formula := _FORMULA.search(body, treatment.start() if treatment else 0)):
        return None
    signs = _LEAD.sub("", body[: min(formula.start(), treatment.start() if treatment else len(body))])
    if seen := re.search("[症证]见|表现为", signs):
        signs = signs[seen.end() :]
    if cause := _CAUSE.search(signs, 8):
        signs = signs[: cause.start()]
    name, cited = _CITED.sub("", formula[1]), _CITED.search(formula[1])
    return {
        "name": name,
        "origin": cited[1] if cited and "《" in cited[1] else "",
        "composition": name,
        "indication": "。".join(filter(None, [disease, signs.strip("，,。；：: \n")])),
        "disease": disease,
        "principle": treatment[1] if treatment else "",
    }
