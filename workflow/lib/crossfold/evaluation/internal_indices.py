"""Detect lists that hold a tool's row or column indices in place of ids."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from crossfold.errors import InputError

INTEGER = r"0|[1-9][0-9]{0,17}"
MIN_UNKNOWN_COUNT, MIN_UNKNOWN_SHARE = 3, 0.05  # of the distinct listed values
RANGE_TOLERANCE = 1.25  # a tool's index may also cover ids that only the test has
ID_Z_SCORE, INDEX_Z_SCORE = 3, 5  # the margins by which popularity decides for ids, or indices


def check_not_indices(
    listed: pd.Series, count_ids: Callable[[], pd.Series], origin: str, is_answer: bool
) -> None:
    """Raise InputError if the values of `listed` fit the range of indices better than the ids.

    `count_ids` returns each valid id's number of training rows. It is called only if all the
    values are integers.
    """
    listed_counts = listed.value_counts()
    if listed.empty or not listed_counts.index.str.fullmatch(INTEGER).all():
        return
    id_counts, values = count_ids(), listed_counts.index.astype(np.int64)
    if values.max() > RANGE_TOLERANCE * len(id_counts):
        return
    id_z, index_z = _correlate_popularity(listed_counts, id_counts) if is_answer else (0, 0)
    if id_z > index_z + ID_Z_SCORE:
        return
    unknown = listed_counts.index.difference(id_counts.index)
    has_larger_id = not (pd.to_numeric(id_counts.index, errors="coerce") <= values.max()).all()
    has_many_unknown = len(unknown) >= max(MIN_UNKNOWN_COUNT, MIN_UNKNOWN_SHARE * len(values))
    if has_larger_id and ("0" in unknown or (has_many_unknown and values.max() <= len(id_counts))):
        evidence = f"training lacks {len(unknown):,} of them, such as {unknown[0]!r}"
    elif index_z > 2 * id_z + INDEX_Z_SCORE:
        evidence = "their frequencies match training's only when they are read as indices"
    else:
        return
    raise InputError(
        f"{origin} seem to have internal indices in `{listed.name}`, in place of ids: the values "
        f"run from {values.min()} to {values.max()} for {len(id_counts):,} ids, and {evidence}. "
        "Map the indices back to ids. If they are ids, drop the rows that training does not have."
    )


def _correlate_popularity(listed_counts: pd.Series, id_counts: pd.Series) -> tuple[float, float]:
    """Return z-scores of the rank correlation between listed and training counts, at least 0.

    The first reads the listed values as ids, and the second as indices into the sorted ids.
    Lists that ignore popularity score low on both, so weak lists are not rejected.
    """

    def compute_z_score(counts: pd.Series, labels: pd.Index) -> float:
        ranks = counts.rank(), listed_counts.reindex(labels, fill_value=0).rank()
        if min(rank.nunique() for rank in ranks) < 2:
            return 0
        return max(np.corrcoef(*ranks)[0, 1], 0) * np.sqrt(len(counts))

    text_order = id_counts.sort_index()
    numeric_order = text_order.sort_index(key=lambda ids: ids.str.len(), kind="stable")
    return compute_z_score(id_counts, id_counts.index), max(
        compute_z_score(counts, pd.RangeIndex(base, base + len(counts)).astype("str"))
        for counts in (text_order, numeric_order)
        for base in ((0,) if "0" in listed_counts else (0, 1))
    )
