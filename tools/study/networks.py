"""The figures of herbs that go together: a network of pairs, and the tree of clusters."""

from collections.abc import Mapping

import networkx as nx
import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from scipy.cluster import hierarchy

from fangji.plumbing.messages import Message, translate
from fangji.tasks.report.plots import GREEN, MUTED, RED
from fangji.tools.study.analysis import Study
from fangji.tools.study.charts import GREY, WIDTH, row_axes
from fangji.tools.study.glosses import Glossary

EDGES_AN_HERB = 3
COLOURS = (GREEN, RED, "#2a62b0", "#c98a12", "#a0609f", "#3b9fb5", "#7a8a2a", "#c9628f", "#8a5a3a", "#555b8f")
_KEY_HEIGHT = 1.0  # inches
_HALO = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.5}


def network(study: Study, graph: nx.Graph, words: Glossary) -> Figure:
    places, counts, colour_of = _layout(graph), study.sample.counts, _colours(study)
    figure = Figure((WIDTH, WIDTH + _KEY_HEIGHT))
    under = _KEY_HEIGHT / figure.get_figheight()
    axes = figure.add_axes((0, under, 1, 1 - under), xlim=(-1.15, 1.15), ylim=(-1.2, 1.16))
    axes.set_axis_off()
    together: list[int] = [count for *_, count in graph.edges(data="count")]
    alone, scale = [counts[herb] for herb in graph], min(1, 30 / len(graph))

    def width(count: int) -> float:
        return 0.4 + 4 * count / max(together)

    def area(count: int) -> float:
        return scale * (650 + 900 * count / max(alone))

    lines = [(places[first], places[second]) for first, second in graph.edges]
    axes.add_collection(LineCollection(lines, linewidths=[*map(width, together)], colors=GREY, alpha=0.7, zorder=1))
    sizes, colours = [*map(area, alone)], [colour_of.get(herb, GREY) for herb in graph]
    x, y = np.transpose([places[herb] for herb in graph])
    axes.scatter(x, y, sizes, "white", linewidths=0)
    axes.scatter(x, y, sizes, colours, alpha=0.22, linewidths=0)
    axes.scatter(x, y, sizes, "none", edgecolors=colours, linewidths=1.4)
    for herb, (left, top) in places.items():
        size = (10 if len(herb) < 3 else 8.5) * scale**0.3
        axes.text(left, top, herb, ha="center", va="center_baseline", size=size)
        if pinyin := words.pinyin(herb):
            below = 0, -(area(counts[herb]) ** 0.5) / 2 - 1.5
            axes.annotate(
                pinyin, (left, top), below, textcoords="offset points", ha="center", va="top", size=7.5, bbox=_HALO
            )
    _add_keys(figure, study, words, {n: area(n) for n in alone}, {n: width(n) for n in together})
    return figure


def _add_keys(
    figure: Figure, study: Study, words: Glossary, areas: Mapping[int, float], widths: Mapping[int, float]
) -> None:
    """Under a network. `areas` and `widths` are those of its circles and lines, by their counts."""
    under = _KEY_HEIGHT / figure.get_figheight()
    circles = [
        Line2D([], [], ls="", marker="o", markersize=areas[n] ** 0.5, color=MUTED, fillstyle="none", label=f"{n:,}")
        for n in sorted({min(areas), max(areas)})
    ]
    strokes = [Line2D([], [], lw=widths[n], color=GREY, label=f"{n:,}") for n in sorted({min(widths), max(widths)})]
    keys = (
        (Message("Prescriptions with the herb"), circles, 0.19, {"ncols": 2, "handlelength": 4.5, "labelspacing": 2.4}),
        (Message("With both herbs"), strokes, 0.5, {"ncols": 1}),
        (Message("Cluster"), _cluster_keys(study), 0.8, {"ncols": 3, "handlelength": 1}),
    )
    for title, handles, left, layout in keys:
        if handles:
            said = translate(words.language, title)
            figure.legend(
                handles=handles,
                title=said,
                title_fontsize=8.5,
                loc="upper center",
                bbox_to_anchor=(left, under),
                **layout,
            )


def dendrogram(study: Study, words: Glossary) -> Figure:
    clustering, colour_of = study.clustering, _colours(study)
    assert clustering
    colours = [colour_of[herb] for herb in clustering.herbs]
    for first, second, *_ in clustering.linkage.astype(int):
        colours.append(colours[first] if colours[first] == colours[second] else GREY)
    tree = hierarchy.dendrogram(clustering.linkage, no_plot=True, link_color_func=colours.__getitem__)
    leaves = [clustering.herbs[leaf] for leaf in tree["leaves"]]
    measure = translate(words.language, Message("Ward's distance, on √(1 − φ)"))
    figure, axes = row_axes([*map(words.herb, leaves)], measure, max(0.16, min(0.24, 9 / len(leaves))))
    # SciPy puts its leaves at 5, 15, 25 and so on.
    links = np.dstack([tree["dcoord"], (np.array(tree["icoord"]) - 5) / 10])
    axes.add_collection(LineCollection(list(links), colors=tree["color_list"]))
    # A cluster of one herb has no link of its own to show its colour.
    axes.scatter(
        [0] * len(leaves), range(len(leaves)), 14, [colour_of[herb] for herb in leaves], clip_on=False, zorder=3
    )
    axes.set_xlim(0, max(1.05 * clustering.linkage[-1, 2], 0.1))
    keys = _cluster_keys(study)
    axes.legend(
        handles=keys, loc="lower right", bbox_to_anchor=(1, 1), ncols=len(keys), handlelength=0.6, handletextpad=0.4
    )
    return figure


def _colours(study: Study) -> dict[str, str]:
    clusters = study.clustering.clusters if study.clustering else []
    return {herb: colour for herbs, colour in zip(clusters, COLOURS, strict=False) for herb in herbs}


def _cluster_keys(study: Study) -> list[Line2D]:
    count = len(study.clustering.clusters) if study.clustering else 0
    return [Line2D([], [], ls="", marker="o", color=COLOURS[at], label=f"C{at + 1}") for at in range(count)]


def pair_graph(study: Study) -> nx.Graph:
    """Each leading herb with its closest partners: all frequent pairs together would be a ball of wool."""
    counts, total, leading = study.sample.counts, len(study.sample), study.sample.herbs[: study.options.top]
    pairs = {herbs: count for herbs, count in study.associations.itemsets.items() if len(herbs) == 2}
    excess = {
        (a, b): (count * total - counts[a] * counts[b]) / (counts[a] * counts[b]) ** 0.5
        for (a, b), count in pairs.items()
    }
    ranked = sorted(
        (pair for pair in pairs if excess[pair] > 0 and {*pair} <= {*leading}), key=lambda pair: (-excess[pair], pair)
    )
    graph = nx.Graph()
    for herb in leading:
        graph.add_edges_from(
            (*pair, {"count": pairs[pair]}) for pair in [p for p in ranked if herb in p][:EDGES_AN_HERB]
        )
    return graph


def _layout(graph: nx.Graph) -> dict[str, tuple[float, float]]:
    """Kamada and Kawai's, with unconnected parts just beyond reach, and then no two herbs too close."""
    steps = dict(nx.shortest_path_length(graph))
    far = 1 + max(max(row.values()) for row in steps.values())
    distances = {a: {b: steps[a].get(b, far) ** 0.7 for b in graph} for a in graph}
    points = np.array(list(nx.kamada_kawai_layout(graph, dist=distances).values()))
    room = 0.26 * min(1, (30 / len(graph)) ** 0.5)
    for _ in range(60):
        points = 2 * (points - (points.max(axis=0) + points.min(axis=0)) / 2) / np.ptp(points, axis=0).clip(1)
        apart = points[:, None] - points[None]
        lengths = np.linalg.norm(apart, axis=2, keepdims=True).clip(1e-6)
        points += (apart / lengths * (room - lengths).clip(0)).sum(axis=1) / 2
    return {herb: (x, y) for herb, (x, y) in zip(graph, points.clip(-1, 1).tolist(), strict=True)}
