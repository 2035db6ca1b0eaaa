"""The kinds of chart that show shares and medians. Each takes its words already translated."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator

from fangji.tasks.report.plots import GREEN, INK, MUTED
from fangji.tools.study.estimates import Estimate

WIDTH = 6.4  # inches
GREY = "#b9b2a5"
_FILLS = "#5fa393", "#dcd7cc"  # far apart in a grey print too
_LONGEST_LABEL = 2.9  # inches
_USUAL, _SMALL = 10, 8  # points


class Bar(NamedTuple):
    hits: int
    share: Estimate


class ForestWords(NamedTuple):
    measure: str
    counts: str  # above them
    sure: str  # the key of a filled point
    unsure: str
    groups: Sequence[str]  # what each of the two is


def row_axes(
    labels: Sequence[str], measure: str, pitch: float = 0.24, right: float = 0.25, under: float = 0.55
) -> tuple[Figure, Axes]:
    """Axes with one labelled row each, from the top. Margins are reckoned, as a layout engine draws all twice."""
    size = _USUAL
    if max(_inches(label, size) for label in labels) > _LONGEST_LABEL:
        size, pitch = _SMALL, max(pitch, 0.3)
        labels = [label.replace(" ", "\n", 1) for label in labels]  # a title, above its pinyin
    labels = [_shortened(label, size, _LONGEST_LABEL) for label in labels]
    tall = pitch * len(labels)
    height, left = under + tall + 0.35, 0.2 + max(_inches(label, size) for label in labels)
    figure = Figure((WIDTH, height))
    axes = figure.add_axes((left / WIDTH, under / height, (WIDTH - left - right) / WIDTH, tall / height))
    axes.set_yticks(range(len(labels)), labels, size=size, linespacing=1.1)
    axes.set_ylim(len(labels) - 0.4, -0.6)
    axes.grid(axis="x")
    is_narrow = _inches(measure, _USUAL) > WIDTH - left
    axes.set_xlabel(measure, loc="right" if is_narrow else "center")
    return figure, axes


def key_above(axes: Axes, columns: int) -> None:
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=columns)


def bars(labels: Sequence[str], series: Mapping[str, Sequence[Bar]], measure: str, interval: str) -> Figure:
    """One or two series of percentages, each bar with its interval and its count."""
    figure, axes = row_axes(labels, measure, 0.12 + 0.12 * len(series))
    thickness = 0.7 if len(series) == 1 else 0.42
    longest = 100 * max(bar.share.high for own in series.values() for bar in own)
    for number, (name, own) in enumerate(series.items()):
        places = np.arange(len(own)) + thickness * (number - (len(series) - 1) / 2)
        value, low, high = 100 * np.transpose([bar.share for bar in own])
        axes.barh(places, value, thickness, color=_FILLS[number], label=name)
        axes.hlines(places, low, high, color=INK, linewidth=0.9, label=interval if number == len(series) - 1 else "")
        for place, top, bar in zip(places, high, own, strict=True):
            axes.text(top + longest / 80, place, f"n = {bar.hits:,}", va="center_baseline", size=_SMALL, color=MUTED)
    room_for_counts = 0.7 / (WIDTH * axes.get_position().width)
    axes.set_xlim(0, end := longest / (1 - room_for_counts))
    axes.set_xticks([tick for tick in axes.get_xticks() if tick <= min(100, end)])
    key_above(axes, 3)
    return figure


def forest(
    labels: Sequence[str], found: Sequence[Estimate], sure: Sequence[bool], counts: Sequence[str], words: ForestWords
) -> Figure:
    """Differences between two groups, in percentage points."""
    figure, axes = row_axes(labels, words.measure, right=1.15, under=0.95)
    for line, group in enumerate(words.groups):
        figure.text(
            0.02, (0.27 - 0.17 * line) / figure.get_figheight(), _shortened(group, _SMALL, WIDTH - 0.3), size=_SMALL
        )
    value, low, high = 100 * np.transpose(found)
    places = np.arange(len(labels))
    axes.axvline(0, color=MUTED, linewidth=0.8)
    axes.hlines(places, low, high, color=INK, linewidth=0.9)
    for chosen, face, key in ((np.array(sure), GREEN, words.sure), (~np.array(sure), "white", words.unsure)):
        if chosen.any():
            axes.plot(value[chosen], places[chosen], "o", color=GREEN, markerfacecolor=face, markersize=5, label=key)
    for place, text in enumerate([words.counts, *counts], -1):
        axes.text(1.03, place, text, transform=axes.get_yaxis_transform(), va="center_baseline", size=_SMALL)
    key_above(axes, 2)
    return figure


def radar(spokes: Mapping[str, Bar | None], measure: str, size: float) -> Figure:
    """Percentages, each with its interval along its spoke and its count under its name."""
    angles = np.linspace(0, 2 * np.pi, len(spokes) + 1)
    shares = [bar.share if bar else Estimate(0, 0, 0) for bar in spokes.values()]
    value, low, high = 100 * np.transpose([*shares, shares[0]])
    figure = Figure((4.6, 4.5))
    axes = figure.add_axes((0.19, 0.23, 0.62, 0.62), projection="polar", theta_offset=np.pi / 2, theta_direction=-1)
    axes.plot(angles, value, color=GREEN, marker="o", markersize=2.5, linewidth=1.2)
    axes.fill(angles, value, color=GREEN, alpha=0.2)
    lines = [[(angle, start), (angle, end)] for angle, start, end in zip(angles, low, high, strict=True)]
    axes.add_collection(LineCollection(lines, colors=INK, linewidths=1, zorder=3))
    axes.set_xticks(angles[:-1], [f"{name}\n({bar.hits if bar else 0:,})" for name, bar in spokes.items()])
    axes.tick_params("x", pad=15, labelsize=size)
    axes.tick_params("y", labelsize=_SMALL, labelcolor=MUTED)
    ticks = [tick for tick in MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]).tick_values(0, high.max()) if tick > 0]
    axes.set_yticks(ticks, [f"{tick:g}%" for tick in ticks])
    axes.set_ylim(0, 1.01 * ticks[-1])
    axes.spines["polar"].set_visible(False)  # it would cross the last label
    # The scale stands between the two shortest neighbours, where it hides least.
    axes.set(rlabel_position=(np.argmin(high[:-1] + high[1:]) + 0.5) * 360 / len(spokes))
    figure.text(0.5, 0.02, measure, ha="center", size=8.5)
    return figure


def heat_map(
    labels: Sequence[str], columns: Sequence[str], cells: Sequence[Sequence[Bar]], measure: str, note: str
) -> Figure:
    """Percentages in rows and columns, each above its count."""
    room = (WIDTH - 0.95 - max(_inches(label, _USUAL) for label in labels)) / len(columns)
    slanted = max(_inches(column, _SMALL) for column in columns) > room
    if slanted:
        columns = [column.replace("\n", " ") for column in columns]
    under = 0.3 + 0.71 * max(_inches(column, _SMALL) for column in columns) if slanted else 0.5
    figure, axes = row_axes(labels, "", pitch=0.32, right=0.75, under=under)
    height, place = figure.get_figheight(), axes.get_position()
    percents = np.array([[100 * bar.share.value for bar in row] for row in cells])
    mesh = axes.pcolormesh(range(len(columns)), range(len(labels)), percents, cmap="BuGn", vmin=0, edgecolors="white")
    for (row, column), percent in np.ndenumerate(percents):
        colour = "white" if percent > 0.6 * percents.max() else INK
        rounded = "<1" if 0 < percent <= 0.5 else f"{percent:.0f}"
        text = f"{rounded}\n({cells[row][column].hits:,})"
        axes.text(column, row, text, ha="center", va="center", size=7, linespacing=1, color=colour)
    angle, anchor = (45, "right") if slanted else (0, "center")
    axes.set_xticks(range(len(columns)), columns, size=_SMALL, rotation=angle, ha=anchor, rotation_mode="anchor")
    axes.grid(False)
    key = figure.add_axes((1 - 0.65 / WIDTH, place.y0, 0.1 / WIDTH, min(2.2 / height, place.height)))
    scale = figure.colorbar(mesh, key, label=measure)
    if scale.solids:
        scale.solids.set_rasterized(False)  # or the SVG would hold a picture
    key.tick_params(labelsize=_SMALL)
    figure.text(0.98, 1 - 0.25 / height, note, ha="right", size=8.5)
    return figure


def medians(
    labels: Sequence[str], found: Sequence[Estimate], quartiles: Sequence[Sequence[float]], words: Sequence[str]
) -> Figure:
    """`words` are the axis, and the keys of the median, its interval and the quartiles."""
    measure, point, interval, band = words
    figure, axes = row_axes(labels, measure)
    places, (value, low, high) = range(len(labels)), np.transpose(found)
    axes.plot(value, places, "o", color=GREEN, markersize=5, zorder=3, label=point)
    axes.hlines(places, low, high, color=INK, linewidth=0.9, zorder=2, label=interval)
    axes.hlines(places, *np.transpose(quartiles), color=GREEN, alpha=0.3, linewidth=7, zorder=1, label=band)
    axes.set_xlim(0)
    key_above(axes, 3)
    return figure


def _inches(text: str, size: float) -> float:
    font = FontProperties(size=size)
    return max(text_to_path.get_text_width_height_descent(line, font, False)[0] for line in text.split("\n")) / 72


def _shortened(label: str, size: float, inches: float) -> str:
    """One's own table may have a paragraph for a book's title."""
    label = "\n".join(label[:200].splitlines()[:2])
    while _inches(label, size) > inches:
        label = label[: -2 - len(label) // 20] + "…"
    return label
