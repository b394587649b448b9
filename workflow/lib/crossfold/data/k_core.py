"""The k-core of an interaction table."""

import numpy as np
import pandas as pd

from crossfold.core.settings import Count, check_value
from crossfold.errors import InputError


def select_core(interactions: pd.DataFrame, core: int) -> pd.DataFrame:
    """Return the largest subset in which each user and each item has `core` rows or more."""
    check_value("`core`", core, Count)
    users, items = (interactions[column].factorize()[0] for column in ("user", "item"))
    indices = np.arange(len(interactions))
    while len(indices):
        user, item = users[indices], items[indices]
        is_kept = (np.bincount(user)[user] >= core) & (np.bincount(item)[item] >= core)
        if is_kept.all():
            return interactions.iloc[indices]
        indices = indices[is_kept]
    raise InputError(f"`core` is {core}, which leaves none of {len(interactions):,} rows.")


def describe_core(core: int | None) -> list[str]:
    """Return a sentence for the methods paragraph, if `core` is set."""
    sentence = f"Before any split, users and items with under {core} interactions were removed"
    return [f"{sentence} until none was left ({core}-core)."] if core else []
