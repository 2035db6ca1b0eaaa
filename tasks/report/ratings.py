"""The section on human ratings."""

from fangji.tasks.evaluate.ratings import MIN_SHARED, summarize_ratings
from fangji.tasks.report.blocks import Block, Chapter, Grid, Text
from fangji.tasks.report.material import Material
from fangji.warehouse.ratings import read_ratings

TITLE = "Ratings"


def ratings(material: Material) -> Chapter:
    summary = summarize_ratings(read_ratings(material.workspace))
    if not summary.raters:
        return Chapter(
            TITLE, [Text("No one has rated yet. Raters give their scores on the Rate page of fangji serve.")]
        )
    current = {(model.record.name, model.record.trained_in) for model in material.models}
    means = [
        [
            model.model,
            model.trained_in + " (an earlier model)" * ((model.model, model.trained_in) not in current),
            *(f"{m.value:.1f} ({m.n})" if (m := model.by_rater.get(rater)) else "" for rater in summary.raters),
            f"{model.overall:.1f}",
        ]
        for model in summary.models
    ]
    blocks: list[Block] = [
        Text(
            "Raters saw the symptoms, the reference and each model's raw output, blind and in shuffled order, and gave "
            "0 to 10. The last column is the mean of the raters' means."
        ),
        Grid("Mean rating (cases rated)", ["Model", "Trained in", *summary.raters, "All"], means, labels=2),
    ]
    if not summary.agreements:
        return Chapter(TITLE, [*blocks, Text("Agreement needs a second rater.")])
    pairs = [
        [*pair.raters, str(pair.n), *("" if r is None else f"{r:.2f}" for r in (pair.pearson, pair.spearman))]
        for pair in summary.agreements
    ]
    note = f"A correlation needs {MIN_SHARED} outputs that both rated, and scores that are not all the same."
    header = ["Rater", "Other rater", "Outputs", "Pearson", "Spearman"]
    return Chapter(TITLE, [*blocks, Grid("Agreement", header, pairs, labels=2), Text(note)])
