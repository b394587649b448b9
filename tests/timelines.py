"""Small timed tables, and their splits."""

import warnings

import pandas as pd

from crossfold import Dataset
from crossfold.cross_network.splits import build_split
from crossfold.data.simulate import START_SECONDS
from crossfold.data.times import DAY_SECONDS
from crossfold.errors import DataWarning
from crossfold.topics import TwitterLDA

COLUMNS = "user", "item", "time"


def table(rows, *columns):
    rows = pd.DataFrame(rows, columns=columns)
    return rows.assign(time=START_SECONDS + rows["time"] * DAY_SECONDS) if "time" in rows else rows


def daily(days):
    return table([(f"u{n % 7}", f"v{n % 31}", n) for n in range(days)], "user", "item", "time")


def pairs(rows):
    return set(zip(rows["user"], rows["item"], strict=True))


def create_dataset(source, target, items=None, **settings):
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        return Dataset(target, items, posts=source, **settings)


def build_rolling_split(dataset, splitter, index, topics):
    return build_split(dataset, splitter, topics, index)


def few_topics():
    return TwitterLDA(topics=4, sweeps=3)
