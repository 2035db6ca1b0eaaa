"""A figure as SVG. Its letters are outlines from a bundled font, so that it needs no font to be drawn or read."""

import io
import re
import threading
import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure

from fangji.tasks.report.plots import GRID, INK, MUTED

FONT = Path(__file__).with_name("font") / "figures.otf"
_FALLBACKS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "PingFang SC")  # for a workspace's rare names
_DRAWING = threading.Lock()  # matplotlib's style is global, and the workbench has threads


def render(name: str, draw: Callable[[], Figure]) -> str:
    with _DRAWING, matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        matplotlib.rcdefaults()
        matplotlib.rc("svg", fonttype="path", hashsalt=name)
        matplotlib.rc("font", family=_families(), size=10)
        matplotlib.rc("text", color=INK, parse_math=False)
        matplotlib.rc("axes", edgecolor=GRID, labelcolor=MUTED, axisbelow=True)
        matplotlib.rc("axes.spines", top=False, right=False)
        matplotlib.rc("grid", color=GRID)
        matplotlib.rc("xtick", color=GRID, labelcolor=INK)
        matplotlib.rc("ytick", color=GRID, labelcolor=INK)
        text = io.StringIO()
        draw().savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    svg = text.getvalue()
    # A page holds several figures, so their ids must differ; and the workbench allows no style element.
    svg = re.sub(r"<style.*?</style>|<!--.*?-->", "", svg[svg.index("<svg") :], flags=re.DOTALL)
    return re.sub(r'( id="|href="#|url\(#)', rf"\g<1>{name}-", svg)


@cache
def _families() -> list[str]:
    font_manager.fontManager.addfont(FONT)
    installed = font_manager.fontManager.get_font_names()
    return [font_manager.FontProperties(fname=FONT).get_name(), *(name for name in _FALLBACKS if name in installed)]
