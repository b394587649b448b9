"""Converting a user's DataFrames to one form: ids as text, times in Unix seconds, no duplicates."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from crossfold.core.tables import check_columns, get_timestamps, normalise_table, to_unix_seconds
from crossfold.data.languages import ALL_LANGUAGES, ENGLISH, Languages, compute_language_mask
from crossfold.data.sorting import deduplicate_rows
from crossfold.data.times import NANOSECOND_COLUMN
from crossfold.errors import InputError

PAIR_COLUMNS = ["user", "item"]


def normalise_interactions(table: pd.DataFrame, name: str) -> pd.DataFrame:
    """Return `table` in its own row order, with its further columns after the known ones.

    Rows that share their ids and time are duplicates. Rows without a time all stay.
    """
    check_columns(table, name, PAIR_COLUMNS)
    if table.empty:
        raise InputError(f"The {name} table has no rows.")
    ids = [column for column in (*PAIR_COLUMNS, "tag") if column in table]
    rows = normalise_table(table, name, [*ids, *["text"] * ("text" in table)])
    if (times := get_timestamps(table, name)) is not None:
        rows.insert(len(ids), "time", times.seconds)
        if times.nanoseconds.any():
            rows[NANOSECOND_COLUMN] = times.nanoseconds
    rows = _add_other_columns(rows, table)
    if times is None:
        return rows
    # Of two duplicates, one with a text stays.
    by_text = rows.sort_values("text", ascending=False, kind="stable") if "text" in rows else rows
    return rows[~by_text.duplicated([*ids, "time"]).sort_index()].reset_index(drop=True)


def normalise_posts(
    sources: Sequence[pd.DataFrame], languages: Languages = ALL_LANGUAGES
) -> tuple[pd.DataFrame, dict[str, int]]:
    """Return the sorted, distinct posts of all networks (user, time, text, network), and counts."""
    columns, parts = ("user", "time", "text"), []
    for network, source in enumerate(sources or [pd.DataFrame(columns=columns, dtype=np.int64)]):
        posts = normalise_table(source, "source", columns).assign(network=np.int16(network))
        parts.append(posts[compute_language_mask(source, languages)])
    row_count, posts = sum(map(len, sources)), pd.concat(parts, ignore_index=True)
    distinct = deduplicate_rows(posts, ["user", "time", "network", "text"])
    excluded = "not in English" if tuple(languages) == ENGLISH else "in other languages"
    return distinct, {
        "source rows": row_count,
        f"source rows {excluded}": row_count - len(posts),
        "duplicate source rows": len(posts) - len(distinct),
    }


def normalise_items(items: pd.DataFrame) -> pd.DataFrame:
    """Return `items` with `time`, from which an item is available: NaN where none is given."""
    check_columns(items, "items", ["item"])
    rows = normalise_table(items, "items", ["item", *["text"] * ("text" in items)])
    rows["time"] = parse_optional_times(items, "An item's time")
    return _add_other_columns(rows, items)


def parse_optional_times(table: pd.DataFrame, description: str) -> np.ndarray:
    """Return the column `time` in Unix seconds, with NaN where it is blank or absent."""
    times = np.full(len(table), np.nan)
    if "time" in table and (is_given := (table["time"].notna() & (table["time"] != ""))).any():
        times[is_given] = to_unix_seconds(table["time"][is_given].infer_objects(), description)
    return times


def _add_other_columns(rows: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """A column that mixes numbers and text becomes text, since Parquet cannot hold it."""
    others = table.drop(columns=[*rows, "time"], errors="ignore").rename(columns=str)
    mixed = [name for name in others if infer_dtype(others[name]) == "mixed-integer"]
    return rows.join(others.astype(dict.fromkeys(mixed, "str")).reset_index(drop=True))
