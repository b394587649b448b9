"""Random draws that both simulators share."""

import numpy as np
import pandas as pd
from numpy.random import Generator

START_DATE = "2015-03-01"
START_SECONDS = int(pd.Timestamp(START_DATE, tz="UTC").timestamp())
YEAR_SECONDS = 366 * 86_400


def sample_activity_shares(rng: Generator, count: int, tail: float) -> np.ndarray:
    """Return log-normal shares that sum to 1. `tail` is the sigma: 0 is uniform, 1.5 is heavy."""
    weights = rng.lognormal(0, tail, count)
    return weights / weights.sum()


def sample_users(rng: Generator, user_count: int, tail: float, size: int) -> np.ndarray:
    return rng.choice(user_count, size, p=sample_activity_shares(rng, user_count, tail))


def sample_zipf(rng: Generator, rank_count: int, size: int) -> np.ndarray:
    """Return ranks from 0, with probabilities about proportional to 1 / (rank + 1)."""
    return np.exp(rng.random(size) * np.log(rank_count + 1)).astype(np.int32) - 1


def sample_preferred(rng: Generator, preferences: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return an entry of each of the `rows` of `preferences`, with Zipf-distributed columns."""
    return preferences[rows, sample_zipf(rng, preferences.shape[1], len(rows))]


def to_unix_seconds(year_fractions: np.ndarray) -> np.ndarray:
    return START_SECONDS + (year_fractions * YEAR_SECONDS).astype(np.int64)


def format_ids(prefix: str, codes: np.ndarray) -> pd.Index:
    return pd.Index([f"{prefix}{code}" for code in range(codes.max(initial=0) + 1)]).take(codes)
