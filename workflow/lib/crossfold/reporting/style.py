"""The style of all figures: print sizes, and a colour and marker for each model."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from crossfold.core.files import write_atomically
from crossfold.evaluation.runs import SectionOutline
from crossfold.reporting.fonts import add_fallback_fonts

FIGURE_WIDTH = 7.0  # inches: two columns of a paper
DPI = 150
# For users' models. Markers repeat the distinction for grey print.
FALLBACK_COLOURS, FALLBACK_MARKERS = ["#882255", "#117733", "#AA4499", "#661100", "#6699CC"], "pd8H"

matplotlib.rcParams.update(
    {
        "font.size": 8,
        "axes.titlesize": 8,
        "figure.titlesize": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "grid.color": "#e6e6e6",
        "axes.axisbelow": True,
        "legend.frameon": False,
        "lines.markersize": 4,
        "lines.linewidth": 1.2,
        "pdf.fonttype": 42,
        "text.parse_math": False,  # a $ in a label is a $
    }
)


def get_model_style(model: str, outline: SectionOutline) -> dict[str, Any]:
    if model in outline.looks:
        return dict(zip(("color", "marker"), outline.looks[model], strict=True))
    index = [name for name in outline.labels if name not in outline.looks].index(model)
    return {"color": FALLBACK_COLOURS[index % 5], "marker": FALLBACK_MARKERS[index % 4]}


def create_figure(
    title: str, count: int = 1, columns: int = 1, height: float = 2.8, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    """Return a figure with `count` panels in `columns` columns, each `height` inches tall."""
    if not count:
        figure = Figure((FIGURE_WIDTH, 0.8))
        figure.text(0.5, 0.5, f"{title}\nThere is nothing to show.", ha="center", wrap=True)
        return figure, []
    columns = min(columns, count)
    rows = -(-count // columns)
    figure = Figure((FIGURE_WIDTH, height * rows + 0.4), layout="constrained")
    figure.suptitle(title, wrap=True)
    axes = list(figure.subplots(rows, columns, squeeze=False, **sharing).flat)
    for unused in axes[count:]:
        unused.remove()
    return figure, axes[:count]


def compute_error_bars(value: Any, low: Any, high: Any) -> np.ndarray:
    """Return the distances from `value` to `low` and `high`, as `errorbar` takes them."""
    value, low, high = (np.atleast_1d(np.asarray(part, float)) for part in (value, low, high))
    return np.nan_to_num([value - low, high - value], posinf=0).clip(0)


def add_legend(figure: Figure, handles: dict[str, Any], columns: int = 4) -> None:
    if handles:
        figure.legend(handles.values(), handles, loc="outside lower center", ncols=columns)


def describe_figure(figure: Figure, sentences: Iterable[str]) -> None:
    """Set what `figure` shows, for its alternative text, which starts with its title."""
    figure.set_label(" ".join(sentences))


def write_figures(figures: Iterable[tuple[str, Figure]], directory: str | Path) -> None:
    """Write each figure as a PDF, and as a PNG whose metadata holds its alternative text."""
    for name, figure in figures:
        title = figure.get_suptitle() or " ".join(text.get_text() for text in figure.texts)
        description = f"{title.removesuffix('.')}. {figure.get_label()}".strip()
        fonts = add_fallback_fonts(figure)
        _apply_layout(figure)
        with write_atomically(Path(directory, f"{name}.png")) as temporary_path:
            _write_png(figure, temporary_path, description)
        pdf_path = Path(directory, f"{name}.pdf")
        with write_atomically(pdf_path) as temporary_path, matplotlib.rc_context(fonts):
            figure.savefig(temporary_path, format="pdf", metadata={"CreationDate": None})


def _write_png(figure: Figure, path: str | Path, description: str) -> None:
    """A palette of 256 colours makes the file about a third of the size."""
    canvas, metadata = FigureCanvasAgg(figure), PngInfo()
    canvas.draw()
    metadata.add_text("Description", description)
    image = Image.fromarray(np.asarray(canvas.buffer_rgba()))
    image = image.quantize(method=Image.Quantize.FASTOCTREE)
    image.save(path, "PNG", pnginfo=metadata, dpi=(DPI, DPI))


def _apply_layout(figure: Figure) -> None:
    """Lay out `figure` once. With a layout engine, it would be drawn twice for each format."""
    FigureCanvasAgg(figure)
    figure.set_dpi(DPI)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine(None)
