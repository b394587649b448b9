"""Calendar arithmetic in Unix seconds, on intervals of some days or of one month."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from crossfold.data.times import DAY_SECONDS
from crossfold.errors import InputError

MONTH = "month"
type Interval = int | str  # days, MONTH, or a key of GRANULARITIES
GRANULARITIES: dict[Interval, Interval] = {"biweekly": 14, "monthly": MONTH}


def add_intervals(origin: int, interval: Interval, steps: Iterable[int]) -> np.ndarray:
    """Return the times that lie `steps` intervals after `origin`, or before it if negative."""
    interval = GRANULARITIES.get(interval, interval)
    if interval == MONTH:
        start = pd.Timestamp(origin, unit="s")
        return np.array([(start + pd.DateOffset(months=n)).timestamp() for n in steps], np.int64)
    if not isinstance(interval, int) or interval < 1:
        raise InputError(
            f"`interval` must be an integer number of days or `month`, not {interval!r}."
        )
    return origin + interval * DAY_SECONDS * np.array(list(steps), np.int64)


def truncate_to_day(time: int) -> int:
    return int(time - time % DAY_SECONDS)
