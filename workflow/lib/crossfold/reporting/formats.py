"""Writing a table as CSV, Markdown and LaTeX, with its text escaped for each."""

import re
from pathlib import Path

import pandas as pd

from crossfold.core.files import write_text
from crossfold.reporting.latex import format_latex
from crossfold.reporting.table import MarkedValue, ReportTable

FORMULA_PATTERN = r"^(?![-+]?\d+(?:\.\d+)?$)(?=[\t\r]|\s*[-=+@])"
MARKDOWN_SPECIAL = re.compile(r"[\\`*<>|&$~]|(?<![^\W_])_|_(?![^\W_])|(?<=\])[(\[]")


def format_csv(table: pd.DataFrame, digits: int = 9) -> str:
    """Return `table` as CSV, with an apostrophe before text that a spreadsheet would evaluate."""
    formula = re.compile(FORMULA_PATTERN)

    def escape_formula(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and formula.match(cell) else cell

    escaped = table.rename(columns=escape_formula)
    for column in escaped.select_dtypes(["str", "object"]):
        if any(map(formula.match, escaped[column].dropna().astype("str").unique())):
            escaped[column] = escaped[column].map(escape_formula)
    return escaped.to_csv(index=False, float_format=f"%.{digits}g", lineterminator="\n")


def escape_markdown(text: object) -> str:
    return MARKDOWN_SPECIAL.sub(r"\\\g<0>", " ".join(str(text).split()))


def format_markdown(table: ReportTable) -> str:
    headings = columns = table.formatted.columns
    if table.column_groups:
        headings = [": ".join(filter(None, pair)) for pair in columns]
    header, *rows = (" | ".join(map(_format_markdown_cell, row)) for row in [headings, *table.rows])
    lines = [f"| {header} |", "|---" * len(columns) + "|", *(f"| {row} |" for row in rows)]
    return "\n".join([escape_markdown(table.caption), "", *lines, ""])


def write_csv(table: pd.DataFrame, path: str | Path) -> None:
    write_text(format_csv(table), path)


def write_tables(tables: dict[str, ReportTable], directory: str | Path) -> None:
    for name, table in tables.items():
        write_csv(table.data, Path(directory, f"{name}.csv"))
        write_text(format_markdown(table), Path(directory, f"{name}.md"))
        write_text(format_latex(table, name), Path(directory, f"{name}.tex"))


def _format_markdown_cell(cell: object) -> str:
    if not isinstance(cell, MarkedValue):
        return escape_markdown(cell)
    return (f"**{cell.text}**" if cell.is_bold else cell.text) + escape_markdown(cell.mark)
