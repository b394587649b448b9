"""Item attributes, such as genres or brands, as a table with a row per item and attribute."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from crossfold.core.tables import check_columns, normalise_table
from crossfold.data.raw_table import ELEMENT, Counts, RawTable, contains_text
from crossfold.data.tags import split_cells

type Attributes = pd.DataFrame | Mapping[Any, Any] | None

ATTRIBUTE_COLUMNS = ["item", "attribute"]
MAX_JOINED_FRACTION = 0.1  # of the cells; if more have a separator, `tag_separator` is required


def split_attributes(raw: RawTable, separator: str | None, counts: Counts) -> RawTable:
    """Return a row per attribute: lists are exploded, and other cells are split at `separator`."""
    if separator is None and not contains_text(raw.get_values("attribute"), ELEMENT):
        is_joined = raw.compute_mask("attribute", r"[,;|]|^\[.*\]$")
        if is_joined.sum() > MAX_JOINED_FRACTION * len(raw):
            problem = (
                'looks like several attributes. Set `tag_separator`, such as "|" or list, to split '
                "such cells, or `tag_separator: none` if each is one attribute."
            )
            raw.reject_rows("attribute", is_joined, problem)
    return split_cells(raw, "attribute", separator, counts)


def normalise_attributes(attributes: pd.DataFrame | Mapping[Any, Any]) -> pd.DataFrame:
    """Return the distinct pairs as text. A cell or a value of a mapping may be a list."""
    if isinstance(attributes, Mapping):
        attributes = pd.DataFrame(attributes.items(), columns=ATTRIBUTE_COLUMNS, dtype=object)
    check_columns(attributes, "attributes", ["item"])
    if "attribute" in attributes:
        attributes = attributes.explode("attribute").dropna(subset="attribute")
    pairs = normalise_table(attributes, "attributes", ATTRIBUTE_COLUMNS)
    return pairs[pairs["attribute"] != ""].drop_duplicates(ignore_index=True)
