"""The methods paragraph: what a reader needs to repeat the study."""

from importlib.metadata import version

from fangji.plumbing.messages import Message, translate
from fangji.tasks.corpus.families import VARIANT_JACCARD
from fangji.tools.select.selection import describe
from fangji.tools.study.analysis import Study
from fangji.tools.study.associations import MAX_SIZE
from fangji.tools.study.combinations import KEPT_SHARE, LEAST_JACCARD
from fangji.tools.study.frequencies import FALSE_DISCOVERIES


def write_methods(study: Study, language: str) -> str:
    collection, steps = study.sample.collection, study.selected.steps
    counts = {"records": f"{len(collection):,}", "usable": f"{len(steps[1].included):,}", "release": version("fangji")}
    sentences = [
        Message(
            "Prescriptions came from corpus version {name} ({records} records, of which {usable} passed its checks), "
            "with herb names standardized by fangji {release}.",
            name=collection.name,
            **counts,
        )
        if collection.version
        else Message(
            "Prescriptions came from {name} ({records} records, of which {usable} had a known herb), with herb names "
            "standardized by fangji {release}.",
            name=collection.name,
            **counts,
        )
    ]
    sentences += study.audit
    if conditions := [translate(language, describe(condition)) for condition in study.selection.conditions()]:
        sentences.append(
            Message(
                "Records had to meet all of these conditions: {conditions}.",
                conditions=("；" if language == "zh" else "; ").join(conditions),
            )
        )
    for symptom in dict.fromkeys(found.symptom for found in study.selected.wordings):
        own = [found for found in study.selected.wordings if found.symptom == symptom]
        counted, dropped = ([found.words for found in own if found.counted == state] for state in (True, False))
        sentences.append(
            Message(
                "{symptom} was recognized under {count} wordings, chiefly {words}, and never where it was denied.",
                symptom=symptom,
                count=len(counted),
                words="、".join(counted[:8]) or "–",
            )
        )
        if dropped:
            sentences.append(Message("These wordings were not counted: {words}.", words="、".join(dropped)))
    if collection.version:
        sentences.append(
            Message(
                "Of the {count} matching records, those with the same herbs, or near-duplicates with the same name "
                "and a Jaccard index of {jaccard} or more, were counted once, by the earliest.",
                count=f"{study.selected.matches.sum():,}",
                jaccard=VARIANT_JACCARD,
            )
        )
    sentences.append(
        Message(
            "This left {count} prescriptions with {herbs} herbs.",
            count=f"{len(study.sample):,}",
            herbs=f"{len(study.sample.herbs):,}",
        )
    )
    if len(study.sample):
        sentences += _analyses(study)
    return ("" if language == "zh" else " ").join(translate(language, sentence) for sentence in sentences)


def _analyses(study: Study) -> list[Message]:
    associations, clustering = study.associations, study.clustering
    done = [
        Message(
            "Natures, flavours, meridians and classes of action came from fangji's model-labelled table, and were "
            "weighted by each herb's count."
        ),
        len(study.rest)
        and Message(
            "Frequencies were compared with those of the other {count} prescriptions by Fisher's one-sided test, "
            "at a Benjamini-Hochberg q of {q}.",
            count=f"{len(study.rest):,}",
            q=FALSE_DISCOVERIES,
        ),
        not associations.too_alike
        and Message(
            "Sets of up to {size} herbs were mined with Apriori (mlxtend {release}) at a support of {support:g} "
            "({least} prescriptions); a confidence of {confidence:g} left {count} rules.",
            size=MAX_SIZE,
            release=version("mlxtend"),
            support=associations.support,
            least=associations.least,
            confidence=study.options.confidence,
            count=f"{len(associations.rules):,}",
        ),
        clustering
        and Message(
            "The {count} leading herbs were put into {clusters} clusters by Ward's linkage on √(1 − φ) "
            "(SciPy {release}).",
            count=len(clustering.herbs),
            clusters=len(clustering.clusters),
            release=version("scipy"),
        ),
        study.cores
        and Message(
            "Core combinations were grown from the frequent sets that most exceeded chance, by each herb that "
            "{share:.0%} of their prescriptions held, and were matched to named formulas at a "
            "Jaccard index of {jaccard}.",
            share=KEPT_SHARE,
            jaccard=LEAST_JACCARD,
        ),
        study.doses and Message("Doses were converted to grams by the weights of their period."),
    ]
    return [sentence for sentence in done if isinstance(sentence, Message)]
