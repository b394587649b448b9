"""A report's table, independent of its output format."""

from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import pandas as pd


@dataclass(frozen=True)
class MarkedValue:
    """A formatted number, optionally in bold and followed by a significance `mark`."""

    text: str
    is_bold: bool = False
    mark: str = ""

    def __str__(self) -> str:
        return self.text + self.mark


class IntervalBar(NamedTuple):
    """Positions along a cell, in percent of its width."""

    value: float
    low: float
    high: float
    reference: float  # of the vertical line, such as a gain of 0


@dataclass(frozen=True)
class Cell:
    """A cell with parts that only the page shows. Other formats write `text` and `detail`."""

    text: str
    detail: str = ""  # in smaller type, such as an interval
    style: str = ""  # a class of page.css
    sort_value: float | None = None
    bar: IntervalBar | None = None
    anchor: str = ""  # the id of the element to which it links

    def __str__(self) -> str:
        return f"{self.text} {self.detail}".strip()


class ReportTable(NamedTuple):
    caption: str
    data: pd.DataFrame  # numbers, for the CSV
    formatted: pd.DataFrame  # text, for readers. Its columns may have two levels
    name: str = ""  # of its downloads from the page; by default derived from `caption`
    is_sortable: bool = False  # the page sorts it by any column, and filters it by the first

    @property
    def column_groups(self) -> list[tuple[str, int]]:
        """The upper headings, if it has any, each with its number of columns."""
        columns = self.formatted.columns
        upper = columns.get_level_values(0) if columns.nlevels > 1 else []
        return [(heading, len(list(group))) for heading, group in groupby(upper)]

    @property
    def headings(self) -> list[object]:
        return list(self.formatted.columns.get_level_values(-1))

    @property
    def rows(self) -> list[list[object]]:
        return self.formatted.to_numpy().tolist()
