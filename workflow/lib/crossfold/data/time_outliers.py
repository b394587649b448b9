"""Time outliers: placeholders for an unknown time, such as 1970-01-01 or 2099-12-31."""

import numpy as np
from numpy.typing import ArrayLike

from crossfold.data.times import DAY_SECONDS

PLAUSIBLE_START, PLAUSIBLE_END = np.array(["1990", "2038"], "M8[s]").astype(np.int64)
MIN_GAP = 3650 * DAY_SECONDS


def is_time_outlier(times: ArrayLike) -> np.ndarray:
    """Whether each time is before 1990 or after 2037, and beyond a gap of over ten years.

    The gap spares historical data, and times that are offsets from 0. No count or quantile enters,
    so adding or removing the rows of a test period changes the result for no earlier row.
    """
    times = np.asarray(times)
    ordered = np.sort(times)
    gaps = np.flatnonzero(np.diff(ordered) > MIN_GAP)
    before, after = ordered[gaps], ordered[gaps + 1]
    end = after[after >= PLAUSIBLE_END].min(initial=np.iinfo(np.int64).max)
    start = after[(before < PLAUSIBLE_START) & (after < end)].max(initial=np.iinfo(np.int64).min)
    return (times < start) | (times >= end)


def find_first_time(times: ArrayLike) -> int:
    """Return the earliest time that is not an outlier."""
    return int(np.asarray(times)[~is_time_outlier(times)].min())
