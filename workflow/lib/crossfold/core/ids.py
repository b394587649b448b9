"""Ids as text, and their integer codes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import infer_dtype, is_float_dtype, is_list_like

from crossfold.core.floats import is_rounded
from crossfold.errors import InputError

UNKNOWN = -1


def convert_ids_to_text(ids: Iterable[object], table: str = "The ids") -> pd.Index:
    """Return `ids` as strings, with 7.0 as "7". Reject a rounded float or a list in `table`."""
    values = pd.Series(ids if hasattr(ids, "dtype") else list(ids), copy=False)
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = pd.Series(np.asarray(values), values.index, name=values.name)
    if infer_dtype(values) in ("string", "integer"):
        return pd.Index(values).astype("str")
    texts, cells = [], values.to_numpy() if is_float_dtype(values) else values
    for row, value in zip(values.index, cells, strict=True):
        try:
            texts.append(_normalise_id(value))
        except InputError as error:
            column = "" if values.name is None else f", column `{values.name}`"
            raise InputError(f"{table}, row {row}{column}: {error}") from None
    return pd.Index(texts, object, name=values.name).astype("str")


def compute_membership_mask(ids: pd.Series | pd.Index, known: pd.Series | pd.Index) -> np.ndarray:
    """Return `ids.isin(known)`, without pandas' Python loop over strings."""
    if ids.dtype == known.dtype == "str":
        return np.asarray(pc.is_in(pa.array(ids.array), pa.array(known.array)))
    return np.asarray(ids.isin(known))


def find_row_indices(rows: pd.DataFrame, distinct: pd.DataFrame) -> np.ndarray:
    """Return the index in `distinct` of each of `rows`, or UNKNOWN."""
    indices, known = np.zeros(len(rows), np.int64), np.zeros(len(distinct), np.int64)
    for name, column in distinct.items():
        known_codes, values = column.factorize(use_na_sentinel=False)
        codes, row_values = rows[name].astype(column.dtype).factorize(use_na_sentinel=False)
        codes = values.get_indexer(row_values)[codes]
        known, keys = pd.factorize(known * len(values) + known_codes)  # in order of appearance
        row_keys = np.where(codes == UNKNOWN, UNKNOWN, indices * len(values) + codes)
        indices = pd.Index(keys).get_indexer(row_keys) if name != distinct.columns[0] else codes
    return indices


def _normalise_id(value: object) -> object:
    if isinstance(value, float | np.floating):
        if is_rounded(np.asarray(value)):
            raise InputError(
                f"the float {value} has been rounded, so distinct ids may have merged. "
                "Read the column again, as text."
            )
        return str(int(value)) if value.is_integer() else value
    if is_list_like(value):
        raise InputError("the cell holds a list. Give each value its own row, as `explode` does.")
    return value


@dataclass
class Vocabulary:
    """A mapping between ids and integer codes.

    Args:
        ids: The distinct ids, sorted as text so that codes do not depend on row order.
    """

    ids: pd.Index

    @classmethod
    def from_ids(cls, ids: Iterable[object]) -> Self:
        return cls(convert_ids_to_text(ids).unique().sort_values().rename(None))

    def __len__(self) -> int:
        return len(self.ids)

    def encode(self, ids: Iterable[object]) -> np.ndarray:
        """Return the code of each of `ids`, or UNKNOWN (-1)."""
        positions, distinct = convert_ids_to_text(ids).factorize(use_na_sentinel=False)
        return self.ids.get_indexer(distinct).astype(np.int32)[positions]

    def decode(self, codes: np.ndarray) -> pd.Index:
        """Return the id of each of `codes`."""
        return self.ids.take(codes)
