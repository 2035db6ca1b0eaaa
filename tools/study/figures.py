"""A study's figures. One that would have nothing to show is left out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.cluster import hierarchy

from fangji.normalization_rules.records.properties import FLAVOURS, MERIDIANS, NATURES
from fangji.plumbing.messages import Message, translate
from fangji.tasks.report.plots import GREEN, INK, MUTED, RED
from fangji.tools.study.analysis import Study
from fangji.tools.study.drawing import render
from fangji.tools.study.frequencies import count_property
from fangji.tools.study.glosses import glossed
from fangji.tools.study.tables import PROPERTY_TITLES

WIDTH = 6.4  # inches
BARS = 20
EDGES_AN_HERB = 3
LEAST_IN_PERIOD, LEAST_DOSES = 10, 3
GREY = "#b9b2a5"
COLOURS = (GREEN, RED, "#2a62b0", "#c98a12", "#a0609f", "#3b9fb5", "#7a8a2a", "#c9628f", "#8a5a3a", "#555b8f")
_SPOKES = {"nature": NATURES, "flavours": FLAVOURS, "meridians": MERIDIANS}


@dataclass(frozen=True)
class StudyFigure:
    caption: str
    svg: str


def draw_figures(study: Study, language: str) -> dict[str, StudyFigure]:
    if not study.sample.herbs:
        return {}
    painter = _Painter(study, language)
    known = {
        column for herb in study.sample.herbs for column, values in study.properties.get(herb, {}).items() if values
    }
    plans: dict[str, tuple[object, str, Callable[[], Figure]]] = {
        "herbs": (True, Message("The commonest herbs"), painter.herbs),
        "contrasts": (study.contrasts, Message("Here, and in the rest"), painter.contrasts),
        **{column: (column in known, PROPERTY_TITLES[column], partial(painter.radar, column)) for column in _SPOKES},
        "action": ("action" in known, PROPERTY_TITLES["action"], painter.actions),
        "network": (
            painter.graph,
            Message("Frequent pairs that exceed chance. Size and width show counts, and colour the cluster."),
            painter.network,
        ),
        "dendrogram": (study.clustering, Message("The leading herbs, clustered"), painter.dendrogram),
        "dynasties": (
            painter.periods[1:],
            Message("Frequency in percent, in dynasties with {count} prescriptions or more", count=LEAST_IN_PERIOD),
            painter.dynasties,
        ),
        "doses": (painter.dosed, Message("Grams in decoctions: median and quartiles"), painter.doses),
    }
    return {name: StudyFigure(caption, render(name, draw)) for name, (able, caption, draw) in plans.items() if able}


class _Painter:
    def __init__(self, study: Study, language: str) -> None:
        self._study, self._sample, self._language = study, study.sample, language
        self._say = partial(translate, language)
        clusters = study.clustering.clusters if study.clustering else []
        self._colours = {herb: colour for herbs, colour in zip(clusters, COLOURS, strict=False) for herb in herbs}
        self.graph = _pair_graph(study)
        self.periods = [period for period in study.periods if period.dynasty and len(period.rows) >= LEAST_IN_PERIOD]
        overall = {dose.herb: dose.grams for dose in study.doses if dose.dynasty is None and dose.grams}
        self.dosed = [(herb, grams) for herb, grams in overall.items() if len(grams.rows) >= LEAST_DOSES][:BARS]

    def herbs(self) -> Figure:
        herbs = self._sample.herbs[:BARS]
        counts = [self._sample.counts[herb] for herb in herbs]
        figure, axes = _rows(herbs, self._say(Message("Frequency")))
        axes.bar_label(
            axes.barh(range(len(herbs)), np.divide(counts, len(self._sample)), 0.7, color=GREEN),
            counts,
            padding=3,
            color=MUTED,
        )
        axes.xaxis.set_major_formatter(_percent)
        return figure

    def contrasts(self) -> Figure:
        found = self._study.contrasts[:BARS]
        figure, axes = _rows([one.herb for one in found], self._say(Message("Frequency")))
        places = np.arange(len(found))
        here = [self._sample.counts[one.herb] / len(self._sample) for one in found]
        there = [one.elsewhere / len(self._study.rest) for one in found]
        axes.barh(places - 0.2, here, 0.4, color=GREEN, label=self._say(Message("In the selection")))
        axes.barh(places + 0.2, there, 0.4, color=GREY, label=self._say(Message("In the rest")))
        axes.xaxis.set_major_formatter(_percent)
        axes.legend(frameon=False, loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderpad=0, borderaxespad=0.2)
        return figure

    def radar(self, column: str) -> Figure:
        shares = {one.value: one.share for one in count_property(self._sample, self._study.properties, column)}
        spokes = _SPOKES[column]
        angles = np.linspace(0, 2 * np.pi, len(spokes) + 1)
        values = [shares.get(spoke, 0) for spoke in (*spokes, spokes[0])]
        figure = Figure((4.2, 3.8))
        axes = figure.add_axes((0.16, 0.15, 0.68, 0.7), projection="polar", theta_offset=np.pi / 2, theta_direction=-1)
        axes.plot(angles, values, color=GREEN, marker="o", markersize=3)
        axes.fill(angles, values, color=GREEN, alpha=0.2)
        axes.set_xticks(angles[:-1], [glossed(spoke, self._language, "\n") for spoke in spokes])
        axes.tick_params("x", pad=9, labelsize=8.5 if self._language == "en" else 12)
        axes.tick_params("y", labelsize=8, labelcolor=MUTED)
        axes.set_ylim(0)
        axes.set(rlabel_position=-180 / len(spokes))
        axes.set_yticks([tick for tick in MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(0, max(values)) if tick > 0])
        axes.yaxis.set_major_formatter(_percent)
        return figure

    def actions(self) -> Figure:
        found = [one for one in count_property(self._sample, self._study.properties, "action") if one.value]
        labels = [glossed(one.value, self._language) for one in found]
        figure, axes = _rows(labels, self._say(Message("Of all mentions")))
        axes.barh(range(len(found)), [one.share for one in found], 0.7, color=GREEN)
        axes.xaxis.set_major_formatter(_percent)
        return figure

    def network(self) -> Figure:
        graph, places = self.graph, _layout(self.graph)
        figure = Figure((WIDTH, WIDTH))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(-1.15, 1.15), ylim=(-1.15, 1.15))
        axes.set_axis_off()
        counts = np.array([count for *_, count in graph.edges(data="count")])
        lines = [(places[first], places[second]) for first, second in graph.edges]
        axes.add_collection(
            LineCollection(lines, linewidths=0.4 + 4 * counts / counts.max(), colors=GREY, alpha=0.7, zorder=1)
        )
        most, scale = max(self._sample.counts[herb] for herb in graph), min(1, 30 / len(graph))
        sizes = [scale * (650 + 900 * self._sample.counts[herb] / most) for herb in graph]
        colours = [self._colours.get(herb, GREY) for herb in graph]
        x, y = np.transpose([places[herb] for herb in graph])
        axes.scatter(x, y, sizes, "white", linewidths=0)
        axes.scatter(x, y, sizes, colours, alpha=0.22, linewidths=0)
        axes.scatter(x, y, sizes, "none", edgecolors=colours, linewidths=1.4)
        for herb, (left, top) in places.items():
            axes.text(
                left, top, herb, ha="center", va="center_baseline", size=(10 if len(herb) < 3 else 8.5) * scale**0.3
            )
        return figure

    def dendrogram(self) -> Figure:
        clustering = self._study.clustering
        assert clustering
        count = len(clustering.herbs)
        colours = [self._colours[herb] for herb in clustering.herbs]
        for first, second, *_ in clustering.linkage.astype(int):
            colours.append(colours[first] if colours[first] == colours[second] else GREY)
        tree = hierarchy.dendrogram(clustering.linkage, no_plot=True, link_color_func=colours.__getitem__)
        figure, axes = _rows(
            [clustering.herbs[leaf] for leaf in tree["leaves"]],
            self._say(Message("Ward's distance")),
            min(0.24, 14 / count),
        )
        # SciPy puts its leaves at 5, 15, 25 and so on.
        links = np.dstack([tree["dcoord"], (np.array(tree["icoord"]) - 5) / 10])
        axes.add_collection(LineCollection(list(links), colors=tree["color_list"]))
        axes.set_xlim(0, max(1.05 * clustering.linkage[-1, 2], 0.1))
        return figure

    def dynasties(self) -> Figure:
        herbs = self._sample.herbs[:BARS]
        dense = self._sample.dense(herbs)
        shares = np.transpose([dense[np.isin(self._sample.rows, period.rows)].mean(axis=0) for period in self.periods])
        figure, axes = _rows(herbs, "")
        columns = np.arange(len(self.periods))
        axes.pcolormesh(columns, np.arange(len(herbs)), shares, cmap="BuGn", vmin=0, edgecolors="white")
        for (row, column), share in np.ndenumerate(shares):
            colour = "white" if share > 0.6 * shares.max() else INK
            axes.text(column, row, f"{100 * share:.0f}", ha="center", va="center_baseline", size=8, color=colour)
        axes.set_xticks(columns, [f"{period.dynasty}\nn={len(period.rows)}" for period in self.periods], size=9)
        axes.grid(False)
        return figure

    def doses(self) -> Figure:
        figure, axes = _rows([f"{herb} (n={len(grams.rows)})" for herb, grams in self.dosed], "g")
        low, median, high = np.transpose([(grams.low, grams.median, grams.high) for _, grams in self.dosed])
        axes.hlines(range(len(low)), low, high, color=GREEN, alpha=0.35, linewidth=6)
        axes.plot(median, range(len(low)), "o", color=GREEN, markersize=5)
        axes.set_xlim(0)
        return figure


def _percent(share: float, _place: float) -> str:
    return f"{100 * share:.3g}%"


def _rows(labels: Sequence[str], measure: str, pitch: float = 0.24) -> tuple[Figure, Axes]:
    """Axes with one labelled row each, from the top. Margins are reckoned, as a layout engine draws all twice."""
    height = 0.85 + pitch * len(labels)
    left = min(
        0.55, (0.25 + max(sum(0.075 if letter.isascii() else 0.14 for letter in label) for label in labels)) / WIDTH
    )
    figure = Figure((WIDTH, height))
    axes = figure.add_axes((left, 0.55 / height, 0.96 - left, 1 - 0.85 / height), xlabel=measure)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.margins(x=0.08)
    axes.grid(axis="x")
    return figure, axes


def _pair_graph(study: Study) -> nx.Graph:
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
