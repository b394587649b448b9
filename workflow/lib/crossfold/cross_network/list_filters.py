"""The arguments of `recommend`, as codes: users, allowed items and excluded pairs."""

import warnings
from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy import sparse

from crossfold.core.ids import UNKNOWN, Vocabulary, compute_membership_mask
from crossfold.errors import DataWarning, InputError

type Ids = Iterable[object] | pd.DataFrame


def collect_ids(ids: Ids, column: str, parameter: str) -> Vocabulary:
    """Return the distinct ids of an iterable, of a table's `column`, or of a single id."""
    if isinstance(ids, pd.DataFrame):
        if column not in ids:
            raise InputError(f"`{parameter}` has no column `{column}`: add it, or pass ids.")
        ids = ids[column]
    return Vocabulary.from_ids([ids] if np.isscalar(ids) else ids)


def build_candidate_mask(
    candidates: Ids | None, items: Vocabulary, parameter: str = "candidates"
) -> np.ndarray:
    """Return whether each of `items` is among `candidates`, and warn of the unknown ones."""
    if candidates is None:
        return np.ones(len(items), bool)
    ids = collect_ids(candidates, "item", parameter).ids
    if len(unknown := ids[items.encode(ids) == UNKNOWN]):
        message = (
            f"{len(unknown):,} of {len(ids):,} ids in `{parameter}` are not items of the model, "
            f"such as {unknown[0]!r}. Its ids are like {items.ids[0]!r}."
        )
        if len(unknown) == len(ids):
            raise InputError(message)
        warnings.warn(message, DataWarning, stacklevel=3)
    return compute_membership_mask(items.ids, ids)


def build_exclusion_matrix(
    exclude: pd.DataFrame | None, users: Vocabulary, items: Vocabulary
) -> sparse.csr_array:
    """Return [users, items] with an entry for each known pair of `exclude`."""
    if exclude is None:
        return sparse.csr_array((len(users), len(items)))
    if not isinstance(exclude, pd.DataFrame) or not {"user", "item"} <= set(exclude):
        raise InputError("`exclude` must be a DataFrame with the columns `user` and `item`.")
    row, column = users.encode(exclude["user"]), items.encode(exclude["item"])
    if len(column) and (column == UNKNOWN).all():
        example = f"such as {exclude['item'].iloc[0]!r}. Its ids are like {items.ids[0]!r}"
        warnings.warn(f"No item of `exclude` is in the model, {example}.", DataWarning, 3)
    is_known = (row != UNKNOWN) & (column != UNKNOWN)
    cells = np.ones(is_known.sum()), (row[is_known], column[is_known])
    return sparse.csr_array(cells, (len(users), len(items)))
