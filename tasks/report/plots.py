"""Plots as inline SVG. Their text stays text, which the browser sets in its own fonts."""

import io
import warnings
from collections.abc import Callable, Sequence

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from fangji.models.registry import MODELS
from fangji.tasks.report.blocks import Plot

WIDTH = 10.0  # inches
INK, MUTED, GRID, GREEN, RED = "#25211c", "#6f675c", "#e9e4da", "#1f6f5c", "#b5452f"
PALETTE = ("#9a9488", "#d99a1c", "#a0609f", "#5cb1e0", "#2a62b0", "#e48a6a", RED, GREEN)


def colour(model: str) -> str:
    """The same in every plot."""
    return PALETTE[list(MODELS).index(model) % len(PALETTE)] if model in MODELS else INK


def plot(caption: str, draw: Callable[[Sequence[Axes]], None], height: float, panels: int = 1) -> Plot:
    """`draw` fills the panels. Whatever it labels goes into one legend below them."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        _set_style()
        figure = Figure((WIDTH, height), layout="constrained")
        axes = list(figure.subplots(1, panels, squeeze=False)[0])
        draw(axes)
        legend = {label: line for axis in axes for line, label in zip(*axis.get_legend_handles_labels(), strict=True)}
        if legend:
            figure.legend(legend.values(), legend, loc="outside lower center", ncols=4, frameon=False)
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    svg = text.getvalue()
    return Plot(caption, svg[svg.index("<svg") :])


def _set_style() -> None:
    matplotlib.rcdefaults()
    matplotlib.rc("svg", fonttype="none", hashsalt="fangji")
    matplotlib.rc("font", size=9)
    matplotlib.rc("text", color=INK, parse_math=False)
    matplotlib.rc("axes", edgecolor=GRID, labelcolor=MUTED, grid=True, axisbelow=True, titlelocation="left")
    matplotlib.rc("axes", titlesize=10, titleweight="bold")
    matplotlib.rc("axes.spines", top=False, right=False)
    matplotlib.rc("grid", color=GRID)
    matplotlib.rc("xtick", color=GRID, labelcolor=INK)
    matplotlib.rc("ytick", color=GRID, labelcolor=INK)
