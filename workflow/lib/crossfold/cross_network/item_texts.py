"""Each item's text, from the items table or else from its interactions."""

from collections.abc import Iterable

import pandas as pd

from crossfold.core.ids import convert_ids_to_text
from crossfold.data.sorting import deduplicate_rows


def drop_later_texts(
    items: pd.DataFrame | None, rows: pd.DataFrame, cutoff: int
) -> pd.DataFrame | None:
    """Drop the texts that are dated from `cutoff` on, and after their item's first of `rows`."""
    if items is None:
        return None
    first_time = items["item"].map(rows.groupby("item")["time"].min())
    return items[~((items["time"] >= cutoff) & (items["time"] > first_time))]


def collect_item_texts(
    rows: pd.DataFrame, items: pd.DataFrame | None, cutoff: int, others: Iterable[str] = ()
) -> pd.Series:
    """Return the texts of the items of `rows` and `others`, by id.

    Without texts in `items`, an item has that of its earliest row. From `cutoff` on only an item's
    very first rows count, so that no text comes from a test.
    """
    if items is not None and "text" in items:
        texts = deduplicate_rows(items, ["item", "text"])
    else:
        texts = rows[rows["text"] != ""]
        first_time = texts["item"].map(rows.groupby("item")["time"].min()) if len(texts) else cutoff
        is_usable = (texts["time"] == first_time) | (texts["time"] < cutoff)
        texts = deduplicate_rows(texts[is_usable], ["item", "time", "text"])
    by_item = texts[texts["text"] != ""].drop_duplicates("item").set_index("item")["text"]
    ids = convert_ids_to_text([*rows["item"].unique(), *others]).unique().sort_values()
    return by_item.reindex(ids.rename("item"), fill_value="")
