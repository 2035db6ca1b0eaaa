"""Every rule table. Each is loaded, checked, fingerprinted and listed from its entry here.

A new table is one entry, its file in tables/, its row in the annotators' guide, and the code in its group's engine.
"""

from fangji.normalization_rules.rule_tables import RuleRow, TableGroup, TableSpec

SCOPE = ("only_source", "only_book")
EXCLUDE = "exclude"
CORRECTABLE = ("name", "origin", "composition", "indication", "effect", "contraindications", "preparation", "usage")
# The kinds of affix that name a part of a plant, each with the words for it in a Latin drug name.
PLANT_PARTS = {
    "whole-plant": ("Herba",),
    "root": ("Radix", "Rhizoma"),
    "stem": ("Caulis",),
    "bark": ("Cortex",),
    "leaf": ("Folium",),
    "flower": ("Flos",),
    "fruit": ("Fructus",),
    "seed": ("Semen",),
}
WITHHELD_FOR = ("mercury", "arsenic", "lead", "aristolochic-acid", "banned-animal", "not-oral", "controlled", "other")

COMPOSITIONS = TableGroup("compositions", "fangji.normalization_rules.compositions.loading:load_rules")
SYMPTOMS = TableGroup("symptoms", "fangji.normalization_rules.symptoms.findings:load_findings")
RECORDS = TableGroup(
    "records", "fangji.normalization_rules.records.rules:load_record_rules", needs=(COMPOSITIONS, SYMPTOMS)
)
PATIENTS = TableGroup("patients", "fangji.clinic.reading:load_case_reader", needs=(COMPOSITIONS, SYMPTOMS))
SAFETY = TableGroup("safety", "fangji.clinic.guards:load_safety", needs=(COMPOSITIONS, PATIENTS))
PRACTICE = TableGroup(
    "practice",
    "fangji.clinic.patterns:load_patterns",
    needs=(COMPOSITIONS, SYMPTOMS),
    stops_build=False,
)
MATERIA = TableGroup(
    "materia", "fangji.normalization_rules.records.properties:load_properties", needs=(COMPOSITIONS,), stops_build=False
)
SEARCH = TableGroup("search", "fangji.tools.select.search_words:load_search_words", needs=(RECORDS,), stops_build=False)
TRANSCRIPTIONS = TableGroup("transcriptions", "fangji.normalization_rules.records.repairs:load_repairs")
PERSONS = TableGroup(
    "persons", "fangji.normalization_rules.records.persons:load_persons", needs=(COMPOSITIONS, SYMPTOMS)
)
LAYOUTS = TableGroup("layouts", "fangji.normalization_rules.records.cells:load_cells", needs=(COMPOSITIONS, SYMPTOMS))
HYPERTENSION = TableGroup(
    "hypertension", "fangji.companions.hypertension.knowledge:load_knowledge", needs=(SAFETY,), stops_build=False
)
TRIAGE = TableGroup("triage", "fangji.companions.triage.descriptions:document_types", stops_build=False)

# fmt: off
HERBS = TableSpec(
    "herbs", COMPOSITIONS, "A canonical name", ("herb", "pinyin", "latin", "english", "role"),
    choices={"role": ("herb", "vehicle", "food", "western")}, reach="name",
)
ALIASES = TableSpec(
    "aliases", COMPOSITIONS, "Another name for an herb", ("alias", "herb", "processing", *SCOPE),
    qualifiers=SCOPE, required=("herb",), reach="name",
)
COMPOUNDS = TableSpec(
    "compounds", COMPOSITIONS, "One word for several herbs", ("word", "herbs", "processing", *SCOPE),
    qualifiers=SCOPE, required=("herbs",), reach="name",
)
FORMULAS = TableSpec(
    "formulas", COMPOSITIONS, "What a formula holds", ("name", "herbs", "origin", "kind", "from_year", *SCOPE),
    qualifiers=("origin", "from_year", *SCOPE), numbers=("from_year",), required=("herbs",),
    choices={"kind": ("pinned", "standard")}, reach="text",
)
AFFIXES = TableSpec(
    "affixes", COMPOSITIONS, "What may come off a name", ("affix", "position", "kind", "processing"),
    qualifiers=("position",), required=("position", "kind"), reach="name",
    choices={"position": ("prefix", "suffix"), "kind": ("place", "grade", "processing", "form", *PLANT_PARTS)},
)
CHARACTERS = TableSpec(
    "characters", COMPOSITIONS, "A variant character", ("character", "standard"),
    required=("standard",), folded=False, reach="text",
)
PROCESSED = TableSpec(
    "processed", COMPOSITIONS, "A processing that makes another herb", ("herb", "processing", "becomes"),
    qualifiers=("processing",), required=("processing", "becomes"), reach="name",
)
IGNORED = TableSpec("ignored", COMPOSITIONS, "Text that is no drug", ("text", *SCOPE), qualifiers=SCOPE, reach="name")
DISTINCT = TableSpec("distinct", COMPOSITIONS, "Herbs that never merge", ("names",), reach="nothing")
FAMILIES = TableSpec(
    "families", COMPOSITIONS, "The herbs that a word may take out", ("word", "herbs"), required=("herbs",), reach="name"
)
ENTRY_WORDS = TableSpec(
    "entry_words", COMPOSITIONS, "A word of a composition that names no drug", ("word", "kind"),
    qualifiers=("kind",), required=("kind",), reach="text",
    choices={"kind": (
        "verb", "steep", "reduce", "discard", "keep", "part", "state", "form", "manner",
        "medium", "drug-medium", "bring-in", "into",
        "vague", "size", "dimension", "about", "above", "all", "choice", "identity", "variant", "substitute",
        "add", "remove", "double", "also", "join", "alternative", "using", "same",
        "heading", "instruction", "usage", "prohibition", "aside", "sign", "product", "none",
    )},
)
UNITS = TableSpec(
    "units", COMPOSITIONS, "A unit of a dose", ("unit", "kind", "same_as", "holds"),
    choices={"kind": ("measure", "count")}, reach="text",
)

BOOKS = TableSpec(
    "books", COMPOSITIONS, "A book's full title, and its date",
    ("abbreviation", "title", "author", "dynasty", "year", "enlarged", "kind", "cited_in"),
    qualifiers=("cited_in",), required=("title",), numbers=("year", "enlarged"),
    choices={"kind": ("word", "theory", "namesake")},
)
BOILERPLATE = TableSpec(
    "boilerplate", RECORDS, "Text that says nothing of a patient", ("text", "drop"), required=("drop",),
    choices={"drop": ("field", "bracket", "rest", "sentence", "text", "clause", "nothing")}, reach="text",
)
WORDING = TableSpec(
    "wording", RECORDS, "A word that opens an effect or an indication", ("text", "kind"), required=("kind",),
    choices={"kind": ("effect", "adverb", "marker", "weak_marker", "making", "symptom", "none")}, reach="text",
)
ROUTES = TableSpec(
    "routes", RECORDS, "A sign of oral or external use", ("field", "text", "route", "points"),
    qualifiers=("text",), required=("text", "route"), reach="text",
    choices={
        "field": ("usage", "name", "indication", "composition", "preparation"),
        "route": ("oral", "external", "maybe-oral", "maybe-external", "none"),
    },
)
POTENT = TableSpec("potent", RECORDS, "A drug to report if only the preparation names it", ("herb",), reach="text")
CORRECTIONS = TableSpec(
    "corrections", RECORDS, "One record's correction or exclusion", ("id", "field", "value", "reason", "seen"),
    qualifiers=("field",), required=("field", "reason"), choices={"field": (EXCLUDE, *CORRECTABLE, "route")},
    reach="record",
)

FINDINGS = TableSpec(
    "symptoms", SYMPTOMS, "A standard finding and its wordings", ("finding", "words", "kind", "implies", "opposes"),
    qualifiers=("words",), reach="wording",
    choices={"kind": ("symptom", "tongue", "pulse", "disease", "pattern", "circumstance", "normal")},
)
SYMPTOM_WORDS = TableSpec(
    "symptom_words", SYMPTOMS, "A word that says what holds of a finding, or says nothing", ("word", "kind"),
    required=("kind",),
    choices={"kind": (
        "filler", "joins", "part", "ordinary", "effect", "test-result",
        "denies", "denies-all", "denies-list", "denied-after", "turn", "doubt", "doubt-after",
        "resolved", "resolved-all", "no-longer",
        "past", "past-after", "long-ago", "earlier", "days-ago", "lately", "today", "now",
        "lasting", "onset", "sudden", "worse",
        "complaint-section", "history-section", "past-section", "family-section", "now-section",
        "self", "child", "relative", "family", "proxy",
    )},
)
VALUE_WORDS = TableSpec(
    "value_words", SYMPTOMS, "A way to write an age or a measured value", ("units", "words"),
    qualifiers=("words",), required=("words",),
)
VALUE_RANGES = TableSpec(
    "value_ranges", SYMPTOMS, "What a value in some range means", ("measure", "from", "below", "means"),
    qualifiers=("from", "below", "means"), required=("means",),
)
PATTERNS = TableSpec(
    "patterns", PRACTICE, "A disease's pattern and its formula",
    ("disease", "pattern", "signs", "against", "principle", "formula", "grams", "changes"),
    qualifiers=("pattern", "formula"), required=("pattern", "signs", "formula", "grams"),
)
USUAL_FORMULAS = TableSpec(
    "usual_formulas", PRACTICE, "A formula that physicians reach for first", ("formula", "standing"),
    required=("standing",), choices={"standing": ("rare", "textbook", "everyday")},  # least first
)
DISEASES = TableSpec(
    "diseases", PRACTICE, "What justifies naming a disease, and who can have it", ("disease", "chief_signs", "only"),
    choices={"only": ("female", "male", "child", "pregnant", "after-birth")},
)
PROPERTIES = TableSpec(
    "properties", MATERIA, "An herb's nature, flavours, meridians and class of action",
    ("herb", "nature", "flavours", "meridians", "action"),
)
COMPLAINTS = TableSpec(
    "complaints", SEARCH, "Wordings that a search counts, or only offers", ("complaint", "words", "use", "unless"),
    qualifiers=("words",), required=("words", "use"), choices={"use": ("counted", "offered")},
)
SPELLINGS = TableSpec("spellings", SEARCH, "Spellings that a search takes for one", ("spellings",))
MEASURES = TableSpec(
    "measures", RECORDS, "What a unit weighed in a period",
    ("unit", "from_year", "beside", "grams", "convention", "dynasties", "from_count"),
    qualifiers=("from_year", "beside", "dynasties", "from_count"), required=("from_year", "convention"),
    numbers=("from_year", "from_count"),
)
CASE_WORDS = TableSpec(
    "case_words", TRANSCRIPTIONS, "A word that tells what a clause of a case book is", ("word", "position", "kind"),
    qualifiers=("position", "kind"), required=("position", "kind"),
    choices={"position": ("whole", "start", "end", "anywhere"), "kind": (
        "sign", "state", "plan", "planned", "action", "treated", "commentary", "theory", "argues", "lead",
        "examined", "failed",
        "patient", "age", "date", "later", "another", "defines", "aside", "directions", "medium",
        "gives", "author", "closes", "mentions", "vague",
        "earlier", "adds", "removes", "swaps", "keeps", "also", "short",
    )},
)
REPAIRS = TableSpec(
    "repairs", TRANSCRIPTIONS, "Damage in one transcription", ("damaged", "repaired", "where", "transcription"),
    qualifiers=("where", "transcription"), required=("repaired", "where", "transcription"), folded=False,
    choices={"where": ("text", "list")},
)
BOOK_WORDS = TableSpec(
    "book_words", TRANSCRIPTIONS, "A word by which a formulary is laid out", ("word", "kind"),
    qualifiers=("kind",), required=("kind",),
    choices={"kind": (
        "treats", "also", "case", "again", "same", "form", "prescribes", "names", "governs", "source", "work",
        "commentary", "reported", "praise", "elsewhere", "no_drug", "weight", "count", "prose", "change", "so_far",
        "more_drugs", "above", "closing", "directions", "taking", "takes", "first_step", "joins", "mixing", "handling",
        "mistaken", "addition", "general", "heading_end", "supplement", "dangling", "advice", "goes_on", "nature",
    )},
)
WITHHELD = TableSpec(
    "withheld", SAFETY, "A drug that is never suggested", ("herb", "processing", "reason"),
    qualifiers=("processing",), required=("reason",), choices={"reason": WITHHELD_FOR},
)
WITHHELD_WORDS = TableSpec(
    "withheld_words", SAFETY, "A word that marks a withheld drug", ("word", "reason"),
    required=("reason",), choices={"reason": WITHHELD_FOR},
)
PERSON_WORDS = TableSpec(
    "person_words", PERSONS, "A word by which a column of people's names is known", ("word", "kind"),
    qualifiers=("kind",), required=("kind",),
    choices={"kind": ("surname", "form", "no-one", "heads-names", "heads-either", "heads-others")},
)
TABLE_WORDS = TableSpec(
    "table_words", LAYOUTS, "A word by which a table's cells and columns are known", ("word", "kind"),
    qualifiers=("kind",), required=("kind",),
    choices={"kind": (
        "empty", "ditto", "present", "absent", "cross", "total", "visit", "unit", "part", "formula-end",
        "heads-prescription", "heads-id", "heads-row-number", "heads-patient", "heads-visit", "heads-herb",
        "heads-dose", "heads-quantity", "heads-unit", "heads-processing", "heads-other",
    )},
)
PATIENT_WORDS = TableSpec(
    "patient_words", PATIENTS, "A wording that tells something about the patient", ("means", "kind", "words"),
    qualifiers=("kind", "words"), required=("kind", "words"),
    choices={"kind": (
        "state", "condition", "medicine", "allergy", "sign", "emergency", "harmless", "red-flag", "danger", "context"
    )},
)
URGENCY = TableSpec(
    "urgency", PATIENTS, "Findings that together may be an emergency",
    ("discriminator", "when", "unless", "danger", "action", "even_if_old"),
    qualifiers=("when",), required=("when", "danger"),
    choices={"action": ("stop", "mention"), "even_if_old": ("yes", "no")},
)
CONTRAINDICATIONS = TableSpec(
    "contraindications", SAFETY, "Herbs against a condition or a medicine", ("condition", "herbs", "action"),
    qualifiers=("herbs",), required=("herbs", "action"), choices={"action": ("warn", "withhold")},
)
INCOMPATIBLE = TableSpec(
    "incompatible", SAFETY, "Two herbs or families that never go together", ("first", "second", "kind"),
    qualifiers=("second",), required=("second", "kind"),
)
INCOMPATIBLE_FAMILIES = TableSpec(
    "incompatible_families", SAFETY, "A member of such a family", ("family", "herb"),
    qualifiers=("herb",), required=("herb",),
)
TOXIC = TableSpec(
    "toxic", SAFETY, "How toxic an herb is", ("herb", "processing", "toxicity"),
    qualifiers=("processing",), required=("toxicity",),
    choices={"toxicity": ("caution", "slightly-toxic", "toxic", "highly-toxic")},  # mildest first
)
PREGNANCY = TableSpec(
    "pregnancy", SAFETY, "An herb to withhold or mark in pregnancy", ("herb", "processing", "advice"),
    qualifiers=("processing",), required=("advice",), choices={"advice": ("caution", "forbidden")},
)
TWINS = TableSpec("twins", SAFETY, "Herbs so alike that one repeats the other", ("herbs",))
DECOCTION = TableSpec(
    "decoction", SAFETY, "How an herb is handled in a decoction", ("herb", "processing", "way"),
    qualifiers=("processing",), choices={"way": ("先煎", "后下", "包煎", "烊化", "另煎", "冲服", "兑服")},
)
SUBSTITUTES = TableSpec(
    "substitutes", SAFETY, "What a clinic gives in place of an herb", ("herb", "substitute", "factor"),
    required=("substitute",),
)
DOSES = TableSpec(
    "doses", SAFETY, "An adult's daily range", ("herb", "processing", "form", "min_g", "max_g", "remark"),
    qualifiers=("processing", "form"),
)

HYPERTENSION_SYMPTOMS = TableSpec(
    "hypertension_symptoms", HYPERTENSION, "A symptom and its other names",
    ("symptom", "english", "scale", "aliases", "caution"), choices={"scale": ("graded", "yes-no")},
)
HYPERTENSION_STATES = TableSpec(
    "hypertension_states", HYPERTENSION, "A state and its formula", ("state", "english", "formula")
)
HYPERTENSION_IMPORTANCES = TableSpec(
    "hypertension_importances", HYPERTENSION, "How much a symptom counts for a state",
    ("state", "symptom", "importance"), qualifiers=("symptom",), required=("symptom", "importance"),
)
HYPERTENSION_PRESCRIPTIONS = TableSpec(
    "hypertension_prescriptions", HYPERTENSION, "An herb of a state's standard prescription",
    ("state", "herb", "role", "grams", "when", "caution"), qualifiers=("herb",), required=("herb", "role", "grams"),
    choices={"role": ("treating", "catalyzing", "additional")},
)

DOCUMENT_TYPES = TableSpec("document_types", TRIAGE, "A label that is no specialty", ("label",))
SPECIALTIES = TableSpec(
    "specialties", TRIAGE, "A word of a specialty that is only for some patients", ("word", "only"),
    required=("only",), choices={"only": ("child", "female", "male")},
)
# fmt: on

TABLES = {spec.name: spec for spec in list(globals().values()) if isinstance(spec, TableSpec)}
GROUPS = tuple(dict.fromkeys(spec.group for spec in TABLES.values()))


def tables_of(group: TableGroup) -> list[TableSpec]:
    return [spec for spec in TABLES.values() if spec.group == group]


def rule_id(row: RuleRow) -> str:
    """A name for a row that stays the same when the table is sorted or grows: aliases:云苓."""
    key = "|".join("".join(row[column].split()) for column in TABLES[row.table].key)
    return f"{row.table}:{key.rstrip('|')}"
