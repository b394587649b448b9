"""Sorting and deduplication of rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from crossfold.data.raw_table import ID_COLUMNS
from crossfold.data.times import NANOSECOND_COLUMN

HASH_MULTIPLIER = np.int64(0x2545F4914F6CDD1D)


def sort_rows(table: pa.Table, key: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return the order that sorts by all columns, and which sorted rows start a new `key`."""
    columns = {
        name: _rank_ids(table[name]) if name in ID_COLUMNS else table[name]
        for name in table.column_names
    }
    sort_keys = [(name, "ascending") for name in columns]
    order = pc.sort_indices(pa.table(columns), sort_keys).to_numpy().astype(np.int64)
    repeats = np.arange(1, len(order))
    for name in key:
        later, earlier = columns[name].take(order[repeats]), columns[name].take(order[repeats - 1])
        same = pc.coalesce(pc.equal(later, earlier), pc.and_(later.is_null(), earlier.is_null()))
        repeats = repeats[same.to_numpy(zero_copy_only=False)]
    is_first = np.ones(len(order), bool)
    is_first[repeats] = False
    return order, is_first


def deduplicate_rows(
    table: pd.DataFrame, keys: list[str], then: Sequence[str] = ()
) -> pd.DataFrame:
    """Return one row per value of `keys`, sorted: the first by the columns `then`."""
    columns = pa.Table.from_pandas(table[[*keys, *then]], preserve_index=False).combine_chunks()
    order, is_first = sort_rows(columns, keys)
    return table.take(order[is_first]).reset_index(drop=True)


def find_first_occurrences(table: pa.Table) -> np.ndarray:
    """Return the indices of rows that equal no earlier row, with times in whole seconds."""
    is_repeat, rows = _find_collisions(table, {*ID_COLUMNS} & {*table.column_names})
    is_repeat[is_repeat] = rows.drop(columns=NANOSECOND_COLUMN, errors="ignore").duplicated()
    return np.flatnonzero(~is_repeat)


def is_reordered_by_fractions(table: pa.Table) -> bool:
    """Return whether `NANOSECOND_COLUMN` reverses two rows of one user within a second."""
    _, rows = _find_collisions(table.select(["user", "time", NANOSECOND_COLUMN]), {"user"})
    return bool((rows.groupby(["user", "time"], sort=False)[NANOSECOND_COLUMN].diff() < 0).any())


def _find_collisions(table: pa.Table, id_columns: set[str]) -> tuple[np.ndarray, pd.DataFrame]:
    """Return the mask and the rows whose hash of `time` and `id_columns` is not unique."""
    hashes = table["time"].to_numpy().copy()
    for name in id_columns:
        hashes *= HASH_MULTIPLIER
        hashes += table[name].chunk(0).indices.to_numpy()
    ordered = np.sort(hashes)
    collisions = ordered[1:][ordered[1:] == ordered[:-1]]
    mask = pd.Index(hashes).isin(collisions) if len(collisions) else np.zeros(len(table), bool)
    return mask, table.filter(mask).to_pandas(use_threads=False)


def _rank_ids(ids: pa.ChunkedArray) -> pa.Array:
    """Return integers that sort as `ids` do."""
    encoded = ids.combine_chunks().dictionary_encode()
    return pc.rank(encoded.dictionary).take(encoded.indices)
