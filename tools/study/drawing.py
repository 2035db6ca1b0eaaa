"""A figure as SVG or PNG. Its letters come from a bundled font, so that it needs no font to be drawn or read."""

import gc
import io
import re
import threading
import warnings
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure

from fangji.tasks.report.plots import GRID, INK

FONT = Path(__file__).with_name("font") / "figures.otf"
DPI = 300
_FALLBACKS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "PingFang SC")  # for a workspace's rare names
_DRAWING = threading.Lock()  # matplotlib's style is global, and the workbench has threads


def render(name: str, draw: Callable[[], Figure], png: bool) -> tuple[str, bytes]:
    """The SVG and, only if it is asked for, the PNG."""
    text, picture = io.StringIO(), io.BytesIO()
    with _style(name):
        figure = draw()
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
        if png:
            # Flat colours pack well as runs, which is far quicker than the default.
            figure.savefig(picture, format="png", dpi=DPI, pil_kwargs={"compress_type": zlib.Z_RLE})
            # A figure is full of cycles, which would keep its 15 MB of pixels until the next collection.
            del figure
            gc.collect(1)
    svg = text.getvalue()
    # A page holds several figures, so their ids must differ; and the workbench allows no style element.
    svg = re.sub(r"<style.*?</style>|<!--.*?-->", "", svg[svg.index("<svg") :], flags=re.DOTALL)
    return re.sub(r'( id="|href="#|url\(#)', rf"\g<1>{name}-", svg), picture.getvalue()


@contextmanager
def _style(name: str) -> Iterator[None]:
    with _DRAWING, matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        matplotlib.rcdefaults()
        matplotlib.rc("svg", fonttype="path", hashsalt=name)
        matplotlib.rc("font", family=_families(), size=10)
        matplotlib.rc("text", color=INK, parse_math=False)
        matplotlib.rc("axes", edgecolor=GRID, labelcolor=INK, labelsize=9, axisbelow=True)
        matplotlib.rc("axes.spines", top=False, right=False)
        matplotlib.rc("grid", color=GRID)
        matplotlib.rc("legend", frameon=False, fontsize=8.5, borderpad=0, borderaxespad=0.3, columnspacing=1.2)
        matplotlib.rc("xtick", color=GRID, labelcolor=INK)
        matplotlib.rc("ytick", color=GRID, labelcolor=INK)
        yield


@cache
def _families() -> list[str]:
    font_manager.fontManager.addfont(FONT)
    installed = font_manager.fontManager.get_font_names()
    return [font_manager.FontProperties(fname=FONT).get_name(), *(name for name in _FALLBACKS if name in installed)]
