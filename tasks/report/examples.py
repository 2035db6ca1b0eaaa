"""The sections that show single prescriptions: the paper's case study, and examples to browse."""

from fangji.normalization_rules.compositions.composition import parse_composition
from fangji.normalization_rules.compositions.rules import Rules
from fangji.plumbing.digest import digest
from fangji.tasks.evaluate.references import References
from fangji.tasks.report.blocks import Attempt, Browser, Chapter, Comparison, Text
from fangji.tasks.report.material import Material

EXAMPLES_PER_SPLIT = 150
# The classics write 芍药 where later books write 白芍.
CASSIA_TWIG_DECOCTION = ("桂枝、芍药、甘草、生姜、大枣", "桂枝、白芍、甘草、生姜、大枣")
EPHEDRA = "麻黄"
_CHARACTERS = [chr(code) for code in range(0x3400, 0xA000)]


def case_study(material: Material) -> Chapter | None:
    textbook = material.references.get("textbook")
    if textbook is None or not material.models:
        return None
    formulas = [set(parse_composition(text, material.rules).herbs) for text in CASSIA_TWIG_DECOCTION]
    row = next((row for row, herbs in enumerate(textbook.herbs) if set(herbs) in formulas), None)
    if row is None or textbook.ids[row] in material.private_ids:
        return None
    case = _case(material, textbook, row)
    mistaken = ", ".join(attempt.model for attempt in case.attempts if EPHEDRA in attempt.herbs)
    text = (
        "The paper's case study is 桂枝汤 (cassia twig decoction), for a patient who is already sweating. Its proposal "
        f"gave {EPHEDRA} (ephedra), which brings on sweat and is wrong here. "
    )
    text += f"These models give it too: {mistaken}." if mistaken else "None of these models gives it."
    return Chapter("Case study", [Text(text), case])


def examples(material: Material) -> Chapter | None:
    cases = []
    for split in ("textbook", "test"):
        if material.models and (rows := material.references.get(split)):
            public = ((digest(key), row) for row, key in enumerate(rows.ids) if key not in material.private_ids)
            drawn = sorted(public)[:EXAMPLES_PER_SPLIT]
            cases += [_case(material, rows, row) for row in sorted(row for _, row in drawn)]
    if not cases:
        return None
    text = (
        f"Up to {EXAMPLES_PER_SPLIT} rows of each test set, drawn by a hash of their id and not by their score, with "
        f"the F1 of {material.leader}. Open a row for every model's raw output, before any safety guard."
    )
    if material.private:
        text += f" No row of a private source is shown: {', '.join(sorted(material.private))}."
    return Chapter("Examples", [Text(text), _browser(cases, material.rules)])


def _browser(cases: list[Comparison], rules: Rules) -> Browser:
    """The report works offline, so it brings what its search needs to find 麻黃 and 黄耆."""
    herbs = {herb for case in cases for herb in case.reference}
    aliases = {name: herb for name, herb in rules.spellings().items() if herb in herbs and name != herb}
    used = set("".join([*aliases, *herbs, *(case.name + case.symptoms for case in cases)]))
    simplified = rules.simplify("\n".join(_CHARACTERS)).split("\n")
    letters = {old: new for old, new in zip(_CHARACTERS, simplified, strict=True) if new != old and new in used}
    return Browser(cases, letters, aliases)


def _case(material: Material, rows: References, row: int) -> Comparison:
    reference = rows.herbs[row]
    attempts: dict[str, Attempt] = {}
    for output in material.outputs:
        if (output.split, output.variant) == (rows.split, "raw") and output.model not in attempts:  # the first seed
            herbs = list(dict.fromkeys(output.herbs[row]))
            missed = [herb for herb in reference if herb not in herbs]
            f1 = 2 * (len(reference) - len(missed)) / (len(reference) + len(herbs))
            attempts[output.model] = Attempt(output.model, herbs, missed, f1)
    leader = material.leader
    leader_first = sorted(attempts.values(), key=lambda attempt: attempt.model != leader)
    seen = "seen" in rows.slices and bool(rows.slices["seen"][row])
    return Comparison(rows.split, rows.names[row], rows.symptoms[row], reference, seen, leader_first)
