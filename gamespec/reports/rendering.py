"""Charts as matplotlib figures. Nothing here uses pyplot, or leaves a setting changed."""

import io
import math
import os
import re
import textwrap
import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, BinaryIO

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.patches import Patch, Polygon, Rectangle
from matplotlib.ticker import FuncFormatter, MaxNLocator

from gamespec.files import write_atomically
from gamespec.reports.chart import Chart, Region, Series
from gamespec.reports.outputs import MAKER, figure_format
from gamespec.reports.palette import FAINT, GREY, INK
from gamespec.results import printable

_PANEL = (4.4, 2.9)  # inches, without the legend
_LEGEND_ROW = 0.2
_LEGEND_LETTERS = 58  # that fit across a panel
_LONGEST_LABEL = 52
_WIDE_FONTS = {"Noto Sans CJK JP", "Hiragino Sans", "Microsoft YaHei", "Arial Unicode MS"}
_FEASIBLE, _ENFORCEABLE = "#eef1f5", "#cfd8e3"
_STYLE: dict[Any, Any] = {
    "font.family": ["DejaVu Sans", *sorted(_WIDE_FONTS & set(fontManager.get_font_names()))],
    "font.size": 9.5,
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
    "axes.titlesize": 10.5,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.35,
    **dict.fromkeys(("figure.facecolor", "axes.facecolor"), "white"),
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), INK),
    **dict.fromkeys(("axes.edgecolor", "xtick.color", "ytick.color"), GREY),
    "svg.fonttype": "none",  # text stays text
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
}
_METADATA: dict[str, dict[str, str | None]] = {
    "png": {"Software": MAKER},
    "svg": {"Creator": MAKER, "Date": None},
    "pdf": {"Creator": MAKER, "CreationDate": None},
}


class NotebookFigure(Figure):
    """Jupyter shows a plain `Figure` only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        stream = io.BytesIO()
        _write(self, stream, "png", dpi=110)
        return stream.getvalue()


def draw_charts(charts: Sequence[Chart], columns: int | None = None) -> Figure:
    """A grid with one panel a chart. Panels that would all have the same legend share one."""
    columns = min(len(charts), columns or (2 if len(charts) == 4 else 3))
    rows = math.ceil(len(charts) / columns)
    with _styled():
        figure = NotebookFigure(layout="constrained")
        panels = [figure.add_subplot(rows, columns, index + 1) for index in range(len(charts))]
        keys = [_draw(chart, axes) for chart, axes in zip(charts, panels, strict=True)]
        looks = {tuple((each.label, each.look) for each in chart.series) for chart in charts}
        if len(looks) == 1:
            merged = {label: handle for key in keys for label, handle in key.items()}
            legend_rows = _legend(figure, merged, columns, loc="outside lower center")
        else:
            below = {"loc": "upper center", "bbox_to_anchor": (0.45, -0.2)}
            legend_rows = rows * max(_legend(a, key, 1, **below) for a, key in zip(panels, keys, strict=True))
        figure.set_size_inches(columns * _PANEL[0], rows * _PANEL[1] + legend_rows * _LEGEND_ROW)
    return figure


def save_figure(figure: Figure, path: str | os.PathLike[str]) -> None:
    """As PNG, SVG or PDF, by the suffix. A file at `path` is replaced only once the new one is whole."""
    kind = figure_format(os.path.splitext(path)[1])  # noqa: PTH122 (keeps the suffix of ".png")
    with write_atomically(path) as stream:
        _write(figure, stream, kind)


def chart_svg(chart: Chart, salt: str = "") -> str:
    """An `<svg>` element. Those with different salts share no id, and so can stand in one page."""
    stream = io.BytesIO()
    _write(draw_charts([chart]), stream, "svg", salt=salt)
    text = stream.getvalue().decode()
    text = re.sub(r"<metadata>.*?</metadata>", "", text[text.index("<svg") :], count=1, flags=re.DOTALL)
    text = re.sub(
        r"<path [^>]*>", lambda path: re.sub(r"(\.\d\d)\d+", r"\1", " ".join(path[0].split())), text
    )
    text = re.sub(r"""(<text style="[^"]*'DejaVu Sans'[^;"]*)""", r"\1, Verdana, sans-serif", text)
    return re.sub(r">\s*\n\s*<", "><", re.sub(r'<g id="[^"]*"', "<g", text))


def _styled(salt: str = "") -> AbstractContextManager[None]:
    return mpl.rc_context(_STYLE | {"svg.hashsalt": MAKER + salt})


def _write(figure: Figure, stream: BinaryIO, kind: str, dpi: int = 200, salt: str = "") -> None:
    with _styled(salt), warnings.catch_warnings():
        if kind == "svg":  # whatever shows it has fonts of its own
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(stream, format=kind, dpi=dpi, metadata=_METADATA[kind])


def _label(text: str, most: int = _LONGEST_LABEL) -> str:
    text = printable(text)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def _draw(chart: Chart, axes: Axes) -> dict[str, Artist]:
    """Returns the legend's entries."""
    key: dict[str, Artist] = {}
    for index, series in enumerate(chart.series):
        key.setdefault(series.label, _draw_series(axes, series, index / len(chart.series)))
    for label, value, look in chart.levels:
        if math.isfinite(value):
            key[label] = axes.axhline(value, color=look.colour, dashes=look.dashes, linewidth=1.2, zorder=4)
    for label, start, end, colour in chart.spans:
        key[label] = axes.axvspan(start, end, color=colour, linewidth=0, zorder=0)
    if chart.region:
        key |= _draw_region(axes, chart.region)
    if chart.y_range:
        axes.update_datalim([(0, end) for end in chart.y_range], updatex=False)
    axes.margins(0.07 if chart.region else 0.03, 0.07)
    _draw_axes(chart, axes)
    return key


def _draw_axes(chart: Chart, axes: Axes) -> None:
    axes.set_title("\n".join(textwrap.wrap(_label(chart.title, 76), 40)))
    axes.set(xlabel=_label(chart.x_label), ylabel=_label(chart.y_label, 34))
    axes.grid(axis="both" if chart.region else "y", color=FAINT, linewidth=0.7)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    if count := len(chart.categories):
        labels = [_label(name, max(4, 44 // count)) for name in chart.categories]
        axes.set_xticks(range(count), labels, parse_math=False, usetex=False)
        axes.set_xlim(-0.5, count - 0.5)
    elif chart.region:
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    else:
        axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))
        axes.xaxis.set_major_formatter(
            FuncFormatter(lambda x, _: f"{x / 1e6:g}M" if x >= 1e6 else f"{x:,.0f}")
        )


def _draw_series(axes: Axes, series: Series, stagger: float) -> Artist:
    x, y, look = np.asarray(series.x, float), np.asarray(series.y, float), series.look
    if series.interval:
        low, high = (np.asarray(end, float) for end in series.interval)
        if series.joined:
            axes.fill_between(x, low, high, color=look.colour, alpha=0.18, linewidth=0)
        else:
            axes.vlines(x, low, high, color=look.colour, linewidth=1.2)
    every = len(x) // 6 if series.joined and len(x) > 24 else 1
    size = 4.5 if series.joined else 13 if look.marker == "*" else 7.5
    (line,) = axes.plot(
        x,
        y,
        color=look.colour,
        linestyle=(0, look.dashes) if series.joined else "none",
        linewidth=1.6,
        marker=look.marker,
        markersize=size,
        markevery=(int(stagger * every), every),
        markerfacecolor="white" if look.hollow else look.colour,
        markeredgecolor=look.colour if look.hollow or series.joined else "white",
        markeredgewidth=1.2 if look.hollow else 0.6,
        zorder=2.9 if look.marker == "*" else 3,
    )
    return line


def _draw_region(axes: Axes, region: Region) -> dict[str, Artist]:
    whole = axes.add_patch(Polygon(region.vertices, facecolor=_FEASIBLE, linewidth=0, zorder=0.1))
    axes.add_patch(Polygon(region.vertices, fill=False, edgecolor=GREY, linewidth=1, zorder=2))
    if len(region.vertices) < 3:
        return {"feasible": axes.plot([], [], color=GREY, linewidth=1)[0]}
    width, height = region.vertices.max(axis=0) - region.floor
    better = axes.add_patch(
        Rectangle(region.floor, width, height, color=_ENFORCEABLE, linewidth=0, zorder=0.2)
    )
    better.set_clip_path(whole)
    return {
        "feasible": Patch(facecolor=_FEASIBLE, edgecolor=GREY),
        "both above minimax": Patch(facecolor=_ENFORCEABLE),
    }


def _legend(owner: Figure | Axes, key: dict[str, Artist], panels: int, **place: Any) -> int:
    """Returns how many rows it takes."""
    labels = [_label(label) for label in key]

    def fits(columns: int) -> bool:
        widths = (max(map(len, part)) + 7 for part in np.array_split(np.array(labels), columns))
        return sum(widths) <= _LEGEND_LETTERS * panels

    columns = max(filter(fits, range(1, len(labels) + 1)), default=1)
    # The labels are set afterwards, since matplotlib would drop one that starts with an underscore.
    legend = owner.legend(list(key.values()), ["-"] * len(key), ncols=columns, **place)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)
    return math.ceil(len(labels) / columns)
