"""What a reader needs to repeat the study, in three paragraphs: the data, the selection and the analyses."""

from collections.abc import Iterator, Mapping
from importlib.metadata import version

import numpy as np

from fangji.plumbing.messages import Message, translate
from fangji.tasks.audit.shares import FEWEST, Share, clustered_share
from fangji.tasks.audit.summary import quoted_share
from fangji.tools.select.matching import Selected
from fangji.tools.study.analysis import Study
from fangji.tools.study.associations import MAX_SIZE
from fangji.tools.study.combinations import KEPT_SHARE, LEAST_JACCARD
from fangji.tools.study.comparison import RAREST_TESTED, Comparison
from fangji.tools.study.frequencies import FALSE_DISCOVERIES, named_herbs
from fangji.tools.study.glosses import Glossary
from fangji.tools.study.origins import count_unread, find_rejects
from fangji.tools.study.periods import find_conventions
from fangji.tools.study.variation import SIMULATED_TABLES

WORDINGS_NAMED = 8


def write_methods(study: Study, language: str) -> str:
    words = Glossary(study.names, language)
    paragraphs = _data(study, words), _selection(study, words), _analyses(study, words)
    between = "" if language == "zh" else " "
    written = (between.join(translate(language, sentence) for sentence in sentences) for sentences in paragraphs)
    return "\n\n".join(filter(None, written))


def _data(study: Study, words: Glossary) -> Iterator[Message]:
    collection = study.sample.collection
    counts = {"records": f"{len(collection):,}", "usable": f"{collection.usable.sum():,}", "release": version("fangji")}
    if collection.version:
        yield Message(
            "Prescriptions came from corpus version {name} ({records} records, of which {usable} passed its checks), "
            "with herb names standardized by fangji {release}.",
            name=collection.name,
            **counts,
        )
    else:
        yield Message(
            "Prescriptions came from {name} ({records} records, of which {usable} had a known herb), with herb names "
            "standardized by fangji {release}.",
            name=collection.name,
            **counts,
        )
    if rejects := {reason: len(rows) for reason, rows in find_rejects(collection).items()}:
        yield Message(
            "The other {count} were rejected: {reasons}.",
            count=f"{sum(rejects.values()):,}",
            reasons=_reasons(rejects, words),
        )
    if unread := count_unread(collection):
        yield Message(
            "A further {count} passages of the sources gave no record: {reasons}.",
            count=f"{sum(unread.values()):,}",
            reasons=_reasons(unread, words),
        )
    yield from study.provenance.audit


def _reasons(counts: Mapping[Message, int], words: Glossary) -> str:
    each = (Message("{reason} ({count})", reason=reason, count=f"{count:,}") for reason, count in counts.items())
    return words.listed(translate(words.language, reason) for reason in each)


def _selection(study: Study, words: Glossary) -> Iterator[Message]:
    sample = study.sample
    if conditions := words.conditions(study.selection):
        yield Message("Records had to meet all of these conditions: {conditions}.", conditions=conditions)
    yield from _wordings(study.selected, words)
    if sample.collection.version:
        yield Message(
            "The {count} matching records were counted by families. A family is one prescription as several books "
            "wrote it: the same herbs in like proportions, or the same name and nearly the same herbs. Each family "
            "counted once, with the herbs and doses of its earliest matching record and the date of its earliest "
            "witness. A clinic's visits each counted by themselves.",
            count=f"{study.selected.matches.sum():,}",
        )
    else:
        yield Message("Each record counted as one prescription, also where several were the same.")
    yield Message("An herb counted once in a prescription, however it was processed; vehicles and foods did not count.")
    yield Message(
        "This left {count} prescriptions with {herbs} herbs.", count=f"{len(sample):,}", herbs=f"{len(sample.herbs):,}"
    )
    if study.unresolved:
        yield Message(
            "Of the ingredients that they name, {share} were not recognized, and were not counted.",
            share=quoted_share(_unresolved_share(study), resting_on=len(sample)),
        )
    if (comparison := study.comparison) and comparison.is_possible:
        yield from _second_selection(study, comparison, words)


def _unresolved_share(study: Study) -> Share:
    collection = study.sample.collection
    rows, unknown = np.asarray(collection.mentions["row"]), np.asarray(collection.mentions["herb"].is_null())
    counts = [np.bincount(own, minlength=len(collection))[study.sample.rows] for own in (rows[unknown], rows)]
    return clustered_share(np.column_stack(counts))


def _wordings(selected: Selected, words: Glossary, known: frozenset[str] = frozenset()) -> Iterator[Message]:
    """Of each symptom that is not `known` already."""
    for symptom in dict.fromkeys(found.symptom for found in selected.wordings if found.symptom not in known):
        own = [found for found in selected.wordings if found.symptom == symptom]
        counted, dropped = ([found.words for found in own if found.counted == state] for state in (True, False))
        yield Message(
            "{symptom} was recognized under {count} wordings, chiefly {words}, and never where it was denied.",
            symptom=symptom,
            count=len(counted),
            words=words.listed(counted[:WORDINGS_NAMED]) or "–",
        )
        if dropped:
            yield Message("These wordings were not counted: {words}.", words=words.listed(dropped))


def _second_selection(study: Study, comparison: Comparison, words: Glossary) -> Iterator[Message]:
    yield Message(
        "These prescriptions (A) were compared with {count} (B) that were selected in the same way by “{conditions}”.",
        count=f"{len(comparison.selected.rows):,}",
        conditions=words.conditions(comparison.against) or Message("All records"),
    )
    yield from _wordings(comparison.selected, words, frozenset(found.symptom for found in study.selected.wordings))
    yield comparison.overlap_in_words
    if len(comparison.shared):
        yield Message(
            "This left {first} in A and {second} in B.",
            first=f"{len(comparison.first):,}",
            second=f"{len(comparison.second):,}",
        )


def _analyses(study: Study, words: Glossary) -> Iterator[Message]:
    if len(study.sample) < FEWEST:
        return
    yield Message(
        "Shares have Wilson's 95% intervals, and medians distribution-free ones, from the order statistics. Neither is "
        "given for fewer than {count} prescriptions.",
        count=FEWEST,
    )
    yield Message(
        "Natures, flavours, meridians and classes of action came from fangji's model-labelled table, and were "
        "weighted by each herb's count."
    )
    yield Message("Their intervals treat each prescription as one cluster.")
    yield from _combinations(study)
    if study.doses:
        yield Message("A range of doses was taken at its middle.")
    if study.doses and find_conventions(study.sample).keys() - {"metric"}:
        yield Message("Old units were converted to grams by the weights of their period (table “Weights used”).")
    if tests := list(_tests(study, words)):
        yield from tests
        yield Message(
            "Differences of frequencies have Newcombe's intervals, and ratios Katz's. In each table, P was corrected "
            "for the number of herbs by the Benjamini-Hochberg method, and q ≤ {q} was taken as significant "
            "(SciPy {release}); the intervals are not corrected.",
            q=FALSE_DISCOVERIES,
            release=version("scipy"),
        )
    yield Message(
        "Prescriptions were treated as independent. Those of one book or one patient are not wholly so, which makes "
        "intervals too narrow and P too small."
    )


def _combinations(study: Study) -> Iterator[Message]:
    associations, clustering = study.associations, study.clustering
    if not associations.too_alike:
        yield Message(
            "Sets of up to {size} herbs were mined with Apriori (mlxtend {release}) at a support of {support:g} "
            "({least} prescriptions); a confidence of {confidence:g} left {count} rules.",
            size=MAX_SIZE,
            release=version("mlxtend"),
            support=associations.support,
            least=associations.least,
            confidence=study.options.confidence,
            count=f"{len(associations.rules):,}",
        )
    if clustering:
        yield Message(
            "The {count} leading herbs were put into {clusters} clusters by Ward's linkage on √(1 − φ) "
            "(SciPy {release}).",
            count=len(clustering.herbs),
            clusters=len(clustering.clusters),
            release=version("scipy"),
        )
    if study.cores:
        yield Message(
            "Core combinations were grown from the frequent sets that most exceeded chance, by each herb that "
            "{share:.0%} of their prescriptions held, and were matched to named formulas at a "
            "Jaccard index of {jaccard}.",
            share=KEPT_SHARE,
            jaccard=LEAST_JACCARD,
        )


def _tests(study: Study, words: Glossary) -> Iterator[Message]:
    comparison = study.comparison
    if len(study.rest) >= FEWEST:
        yield Message(
            "Frequencies were compared with those of the other {count} prescriptions by Fisher's one-sided test.",
            count=f"{len(study.rest):,}",
        )
    if comparison and comparison.contrasts:
        yield Message(
            "Between A and B, the {count} herbs that {rarest} prescriptions or more held were compared by Fisher's "
            "two-sided test.",
            count=f"{len(comparison.contrasts):,}",
            rarest=RAREST_TESTED,
        )
    untested = comparison.untested if comparison else named_herbs(study.selection, study.names)
    if untested and (len(study.rest) >= FEWEST or (comparison and comparison.contrasts)):
        yield Message(
            "An herb was not tested between groups that were selected by it ({herbs}).",
            herbs=words.herbs(sorted(untested)),
        )
    if study.period_frequencies:
        yield Message(
            "The frequencies of {count} leading herbs were compared among the dynasties with {fewest} prescriptions or "
            "more by Pearson's χ² test, with Cramér's V.",
            count=len(study.period_frequencies),
            fewest=FEWEST,
        )
    if any(found.outcome.simulated for found in study.period_frequencies):
        yield Message(
            "Where expected counts were small, P came from {count} random tables.", count=f"{SIMULATED_TABLES:,}"
        )
    doses_tested = study.period_doses or (comparison and comparison.doses)
    if doses_tested:
        yield Message(
            "Doses were compared by the Kruskal–Wallis test, with η, among the groups with {fewest} doses or more.",
            fewest=FEWEST,
        )
    if study.period_frequencies or doses_tested:
        yield Message("Those effect sizes are corrected for bias, with intervals from the noncentral χ² distribution.")
