"""How far the training data reaches into the period of the test."""

import pandas as pd

from crossfold.data.time_outliers import find_first_time
from crossfold.data.times import format_date


def describe_time_overlap(train: pd.DataFrame, test: pd.DataFrame) -> list[str]:
    """Return a sentence on the rows of `train` that follow the first of `test`, if any do."""
    if "time" not in train or "time" not in test:
        return []
    test_start = find_first_time(test["time"])
    is_later = train["time"] > test_start
    if not is_later.any():
        return []
    return [
        f"{is_later.sum():,} of {len(train):,} training rows ({is_later.mean():.1%}) are later "
        f"than the first test row, of {format_date(test_start)}."
    ]
