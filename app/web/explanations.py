"""Every reject and every gate in words, with what to do about it."""

from fangji.plumbing.messages import Message

_TRY_AGAIN = Message("The site did not deliver this page. `fangji crawl` tries it again.")
_LIMITS = Message("The page broke a limit of the crawler. [crawl] in fangji.toml sets the limits.")
_ADDRESS = Message("The link leads to no page of this site. Check the profile's `hosts` and its links.")
_COPY = Message("It copies a test case, and would hand a model the answer. Nothing needs doing.")

REJECTS = {
    "duplicate": Message("Another row has the same symptoms and herbs, and stands for it. Nothing needs doing."),
    "textbook_copy": _COPY,
    "test_copy": _COPY,
    "test_patient": Message("Another visit of this patient is a test case. Nothing needs doing."),
    "near_test": Message(
        "It is too like a scored row to be trained on, or was drawn for scoring and has an unknown name. "
        "Studies, searches and exports still have it."
    ),
    "excluded": Message("An annotator excluded it. Undo that in the history to bring it back."),
    "forgotten": Message("Its patient was erased with `fangji forget`. Nothing needs doing."),
    "external_use": Message("It is for external use, and fangji.toml has `keep_external = false`."),
    "unresolved_herbs": Message("Too many of its names are unknown. Decide them in the queue."),
    "unknown_formula": Message("It names a formula whose herbs are unknown. Decide that name as a formula."),
    "ambiguous_formula": Message("Several formulas have the name that it cites. Decide which, for its book."),
    "formula_cycle": Message("The formula that it names leads back to itself. Decide that formula's herbs."),
    "incomplete_composition": Message("Potent drugs are named only in its preparation. Add them to the composition."),
    "no_composition": Message("It lists no ingredient. Correct the composition if the source has one."),
    "composition_too_long": Message("Its composition is too long to be one prescription. Check the source."),
    "no_herbs": Message("It holds only foods, vehicles or unknown names. Correct any that is an herb."),
    "no_indication": Message("It does not say what it treats. Correct the indication if the source has one."),
    "directions_as_symptoms": Message("Its indication holds directions for use. Check the source's columns."),
    "herbs_as_symptoms": Message("Its indication is a list of herbs. Check the source's columns."),
    "list_cut_short": Message("Its list of herbs has provably lost some. Correct it from another edition."),
    "count_disagrees": Message("It lists many more herbs than the book counts. Correct the composition."),
    "no_list": Message("The book closes a prescription here, but no list was found. Check the book's profile."),
    "earlier_formula_unknown": Message("The visit changes an earlier formula, which was not found. Check the book."),
    "change_unclear": Message("The visit changes a formula in words that could not be read for sure. Check the book."),
    "no_prescription": Message("The page or row has none of a prescription's fields. Check the profile or columns."),
    "not_a_json_object": Message("The line is no JSON object. Mend it in the file."),
    "field_too_long": Message("One field is far too long. Look for an unclosed quote in the file."),
    "lost_in_shift": Message("Moving a slipped column back left this row without its text. Nothing needs doing."),
    "total_row": Message("The row holds the totals of a table, and no prescription. Nothing needs doing."),
    "wrong_encoding": Message("Its characters are garbled. Set the source's `encoding` in fangji.toml."),
    "unreadable": Message("The page no longer reads as a prescription. Check whether the site was redesigned."),
    "gone": Message("The site links to this page, but does not have it. Nothing needs doing."),
    "disallowed_by_robots": Message("The site's robots.txt forbids this page. Nothing needs doing."),
    **dict.fromkeys(("http", "timeout", "connection_failed", "tls_error", "robots_unreadable", "stopped"), _TRY_AGAIN),
    **dict.fromkeys(("too_large", "crawl_delay"), _LIMITS),
    **dict.fromkeys(("off_site_redirect", "redirect_loop", "bad_url"), _ADDRESS),
}

GATES = {
    "site_is_sound": Message("Each site answers, and still looks as its profile expects."),
    "schemas": Message("Every table has its columns, and every record is either kept or rejected."),
    "source_is_sound": Message("Each source looks like prescriptions for symptoms."),
    "max_drop": Message("Neither the corpus nor a source has shrunk much."),
    "max_changed": Message("No source has rewritten many of its prescriptions."),
    "max_riskier": Message("Toxic herbs and doses have made no jump."),
    "not_withdrawn": Message("It does not bring back what was rolled back."),
}


def why_rejected(reason: str) -> str:
    """Empty for a split, which is no reject."""
    return REJECTS.get("http" if reason.startswith("http_") else reason, "")
