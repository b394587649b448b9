"""A self-contained HTML page, made of sections of text, tables and figures."""

import base64
import gzip
import hashlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from crossfold.reporting.formats import format_csv
from crossfold.reporting.glossary import GENERAL_TERMS, Term, find_terms
from crossfold.reporting.latex import format_latex
from crossfold.reporting.table import Cell, MarkedValue, ReportTable

# A job's code digest covers the templates that its modules name.
PAGE_TEMPLATE, BLOCK_TEMPLATE, STYLE_SHEET = "page.html", "blocks.html", "page.css"
SCRIPTS = ("page.js", "compare.js")
INTERVAL_PATTERN = re.compile(r"([-+]?[\d.]+%?) (\[\S+, \S+\])")
MAX_UNWRAPPED_LENGTH = 30  # of a cell's text, in characters
MAX_FILE_STEM_LENGTH = 60


class Heading(NamedTuple):
    title: str


class WarningBlock(NamedTuple):
    message: str


class CollapsedBlock(NamedTuple):
    """Blocks that are hidden until the reader opens them."""

    title: str
    blocks: Sequence[Block]
    cells: Sequence[Cell] = ()  # beside the title
    is_printed: bool = False  # open on paper
    anchor: str = ""


class CopyBlock(NamedTuple):
    """Preformatted text, with a button that copies it."""

    text: str
    file_name: str = ""  # of its download, if it has one
    is_prose: bool = False


class Selector(NamedTuple):
    """Panels of which a menu shows one. Without scripts, each is a collapsed block."""

    label: str
    panels: dict[str, list[CollapsedBlock]]  # by the heading of their group in the menu, or ""


class Columns(NamedTuple):
    """Lists of blocks side by side, where there is room."""

    columns: Sequence[Sequence[Block]]


class TermScope(NamedTuple):
    """Blocks whose tables explain `terms` besides the general ones."""

    terms: Sequence[Term]
    blocks: Sequence[Block]


class PairExplorer(NamedTuple):
    """The comparison of two models, which compare.js renders."""

    documents: dict[str, dict[str, str]]  # JSON, by the menu's group and then its option
    escapes: Mapping[str, object]  # how its downloads escape text
    terms: Sequence[Term]


# A dict is a description list, and a Path is a PNG under figures/.
type Block = (
    str
    | dict[str, str]
    | Path
    | ReportTable
    | Heading
    | WarningBlock
    | CollapsedBlock
    | CopyBlock
    | Selector
    | Columns
    | TermScope
    | PairExplorer
)


def collapse_table(table: ReportTable, title: str = "") -> CollapsedBlock:
    return CollapsedBlock(title or table.caption, [table])


def build_selector(label: str, panels: dict[str, list[Block]]) -> Selector:
    return Selector(label, {"": [CollapsedBlock(*panel) for panel in panels.items()]})


def render_page(
    title: str, sections: dict[str, list[Block]], figures: Path = Path(), subtitle: str = ""
) -> str:
    """Render `sections` as HTML. `figures` is the directory of their PNG and PDF files."""
    loader = PackageLoader("crossfold.reporting")
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "kind": lambda block: "Path" if isinstance(block, Path) else type(block).__name__,
        "cell": _convert_cell,
        "slug": _slugify_text,
        "base64": _encode_base64,
        "gzip": lambda text: gzip.compress(text.encode(), 6, mtime=0),
        "csv": format_csv,
        "latex": format_latex,
        "terms": find_terms,
        "read_figure": lambda path: (figures / path).read_bytes(),
        "png_metadata": lambda path: _read_png_metadata(figures / path),
    }
    style, *scripts = (loader.get_source(environment, n)[0] for n in (STYLE_SHEET, *SCRIPTS))
    script = "\n".join(scripts)
    return environment.get_template(PAGE_TEMPLATE).render(
        title=title,
        subtitle=subtitle,
        sections=sections,
        block_template=BLOCK_TEMPLATE,
        general_terms=GENERAL_TERMS,
        style=style,
        script=script,
        script_digest=_encode_base64(hashlib.sha256(script.encode()).digest()),
    )


def _convert_cell(cell: object) -> Cell:
    if isinstance(cell, Cell):
        return cell
    if isinstance(cell, MarkedValue):
        return Cell(str(cell), style="best" * cell.is_bold)
    if match := INTERVAL_PATTERN.fullmatch(text := str(cell)):
        return Cell(match[1], match[2])
    return Cell(text, style="prose" * (len(text) > MAX_UNWRAPPED_LENGTH))


def _slugify_text(text: str) -> str:
    return re.sub(r"\W+", "-", text.lower())[:MAX_FILE_STEM_LENGTH].strip("-") or "table"


def _encode_base64(content: str | bytes) -> str:
    return base64.b64encode(content.encode() if isinstance(content, str) else content).decode()


def _read_png_metadata(path: Path) -> dict[str, object]:
    with Image.open(path) as image:
        return {"width": image.width, "height": image.height, "alt": image.info["Description"]}
