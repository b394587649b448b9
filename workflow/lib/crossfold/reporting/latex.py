"""A table as LaTeX that needs no package."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, pairwise

from crossfold.reporting.table import MarkedValue, ReportTable

ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
    | {"–": "--", "×": r"$\times$", "†": r"$\dagger$", "±": r"$\pm$", "✓": r"$\surd$"}
)
MARKS = {"": "", "*": r"\rlap{$^*$}", "†": r"\rlap{$^\dagger$}"}
# In points, at \footnotesize, for the narrowest of the usual two-column classes.
COLUMN_WIDTH, PAGE_WIDTH, COLUMN_GAP = 225, 465, 10
NARROW_LETTER_WIDTH, LETTER_WIDTH, WIDE_LETTER_WIDTH = 2.6, 4.5, 7.2
PAGE_LINES = 42
MAX_COLUMN_WIDTH = 170  # a table with a wider column is wrapped, and not split


def escape_latex(text: object) -> str:
    return " ".join(str(text).split()).translate(ESCAPES)


def format_latex(table: ReportTable, name: str = "table") -> str:
    """Return a `table` environment, or a `table*` if `table` is wider than a column.

    Long text is wrapped. A table whose first column identifies its rows is split into blocks that
    fit a page, and if necessary into floats.
    """
    has_row_names = table.formatted.shape[1] > 1 and table.formatted.iloc[:, 0].is_unique
    has_long_text = max(_estimate_column_widths(table), default=0) > MAX_COLUMN_WIDTH
    is_split = table.column_groups or (has_row_names and not has_long_text)
    blocks = list(_split_table(table)) if is_split else [table]
    environment = "table" if max(map(_estimate_table_width, blocks)) <= COLUMN_WIDTH else "table*"
    per_float, lines = max(1, PAGE_LINES // (len(table.formatted) + 4)), []
    for number, first in enumerate(range(0, len(blocks), per_float), 1):
        label = re.sub(r"[^A-Za-z0-9_.+-]", "-", name) + f"-{number}" * (number > 1)
        caption = ("Continued. " * (number > 1)) + table.caption
        lines += [
            rf"\begin{{{environment}}}",
            rf"\centering\footnotesize\setlength{{\tabcolsep}}{{{COLUMN_GAP // 2}pt}}",
            rf"\caption{{{escape_latex(caption)}}}",
            rf"\label{{tab:{label}}}",
            r"\smallskip\renewcommand{\arraystretch}{1.15}",
            "\n\\par\\medskip\n".join(map(_format_tabular, blocks[first : first + per_float])),
            rf"\end{{{environment}}}",
        ]
    return "\n".join([*lines, ""])


def _format_tabular(table: ReportTable) -> str:
    spans = table.column_groups
    group_header = " & ".join(
        rf"\multicolumn{{{n}}}{{c}}{{{escape_latex(text)}}}" for text, n in spans
    )
    widths = _compute_wrap_widths(table)
    header, *rows = (
        " & ".join(map(_format_wrapped_cell, row, widths, strict=True)) + r" \\"
        for row in [table.headings, *table.rows]
    )
    return "\n".join(
        [
            rf"\begin{{tabular}}{{l{('c' if spans else 'l') * (len(widths) - 1)}}}",
            *(
                r"\hline",
                *[group_header + r" \\"] * bool(spans),
                header,
                r"\hline",
                *rows,
                r"\hline",
            ),
            r"\end{tabular}",
        ]
    )


def _compute_wrap_widths(table: ReportTable) -> list[float | None]:
    """Return the width at which each column must wrap for `table` to fit a page, or None."""
    widths = _estimate_column_widths(table)
    if sum(widths) <= PAGE_WIDTH:
        return [None] * len(widths)
    columns = zip(table.headings, *table.rows, strict=True)
    words = (" ".join(map(str, cells)).split() for cells in columns)
    minima = [max(map(_estimate_cell_width, each), default=0) for each in words]
    for limit in range(PAGE_WIDTH, 0, -1):
        limited = [max(min(w, limit), minimum) for w, minimum in zip(widths, minima, strict=True)]
        if sum(limited) <= PAGE_WIDTH:
            break
    return [new if new < old else None for new, old in zip(limited, widths, strict=True)]


def _format_wrapped_cell(cell: object, width: float | None) -> str:
    text = _format_cell(cell)
    if width is None:
        return text
    return rf"\parbox[t]{{{width - COLUMN_GAP:.0f}pt}}{{\raggedright {text}\strut}}"


def _format_cell(cell: object) -> str:
    if not isinstance(cell, MarkedValue):
        return escape_latex(cell)
    text = escape_latex(cell.text)
    return (rf"\textbf{{{text}}}" if cell.is_bold else text) + MARKS[cell.mark]


def _split_table(table: ReportTable) -> Iterator[ReportTable]:
    """Yield blocks that each repeat the first column. A column group stays whole if it fits."""

    def select_columns(columns: list[int]) -> ReportTable:
        return table._replace(formatted=table.formatted.iloc[:, [0, *columns]])

    sizes = [count for _, count in table.column_groups] or [1] * len(table.headings)
    ends, block = list(accumulate(sizes)), []  # type: ignore
    for group in (list(range(*bounds)) for bounds in pairwise(ends)):
        is_narrow = _estimate_table_width(select_columns(group)) <= PAGE_WIDTH
        for piece in [group] if is_narrow else [[column] for column in group]:
            if block and _estimate_table_width(select_columns(block + piece)) > PAGE_WIDTH:
                yield select_columns(block)
                block = []
            block += piece
    yield select_columns(block)


def _estimate_column_widths(table: ReportTable) -> list[float]:
    columns = zip(table.headings, *table.rows, strict=True)
    return [max(map(_estimate_cell_width, cells)) for cells in columns]


def _estimate_table_width(table: ReportTable) -> float:
    widths, total = _estimate_column_widths(table), 0.0
    for heading, count in table.column_groups or [("", len(widths))]:
        total += max(_estimate_cell_width(heading), sum(widths[:count]))
        del widths[:count]
    return total


def _estimate_cell_width(cell: object) -> float:
    text = cell.text + "." if isinstance(cell, MarkedValue) else str(cell)
    return COLUMN_GAP + sum(map(_get_letter_width, text))


@cache
def _get_letter_width(letter: str) -> float:
    if letter in " .,-[]()ijl":
        return NARROW_LETTER_WIDTH
    return WIDE_LETTER_WIDTH if letter in "mw@%" or letter.isupper() else LETTER_WIDTH
