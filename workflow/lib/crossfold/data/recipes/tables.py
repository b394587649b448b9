"""The steps that all recipes share: selection, sampling, masking and pseudonyms."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

SELECTION_DAYS = 280  # the earliest test cut-off of the paper's experiments
SECONDS_PER_DAY = 86_400
MIN_POST_WORDS = 3
MAX_TEXT_LENGTH = 1000
MASKED_PATTERN = re.compile(r"(?:https?://|www\.)\S+|(?<!\S)[^\s@]*@\S+")


class Period(NamedTuple):
    """The 12 months of a dataset in Unix seconds. `end` is exclusive."""

    start: int
    selection_end: int
    end: int

    @classmethod
    def from_start(cls, start: str) -> Period:
        first = pd.Timestamp(start, tz="UTC")
        offsets = pd.Timedelta(0), pd.Timedelta(days=SELECTION_DAYS), pd.DateOffset(months=12)
        return cls(*(int((first + offset).timestamp()) for offset in offsets))

    def has_time(self, time: float) -> bool:
        return self.start <= time < self.end


class Records(NamedTuple):
    """What a recipe extracts from its sources, with their ids and Unix seconds."""

    posts: Sequence[tuple[str, int, str]]  # user, time, text
    interactions: Sequence[tuple[str, int, str]]  # user, time, item
    item_texts: Mapping[str, str]


@dataclass(frozen=True)
class Selection:
    """A user is kept who has n >= `min_posts` posts in the first `SELECTION_DAYS`.

    If n > `max_posts`, each of the user's posts is kept with probability `max_posts` / n.
    Each item is kept with probability `item_fraction`.
    """

    min_posts: int = 5
    max_posts: int = 1000
    item_fraction: float = 1.0


def create_tables(
    records: Records, period: Period, selection: Selection
) -> dict[str, pd.DataFrame]:
    """Return `source`, `target` and `items`. Later rows change no row before `selection_end`.

    Of a user's interactions with one item on one day, only the first is kept.
    """
    source = _to_frame(records.posts, "text", period)
    target = _to_frame(records.interactions, "item", period)
    target = target[_draw_uniform(target[["item"]]) < selection.item_fraction]
    daily_rows = target.groupby(["user", "item", target["time"] // SECONDS_PER_DAY])
    target = target[target["time"] == daily_rows["time"].transform("min")]

    source = source.assign(text=source["text"].map(mask_text).astype(str)).drop_duplicates()
    source = source[source["text"].str.count(" ") >= MIN_POST_WORDS - 1]
    selection_users = source["user"][source["time"] < period.selection_end]
    post_counts = source["user"].map(selection_users.value_counts()).astype(float).fillna(0)
    is_sampled = _draw_uniform(source[["user", "time"]]) * post_counts < selection.max_posts
    source = source[is_sampled & (post_counts >= selection.min_posts)]
    target = target[target["user"].isin(source["user"][source["time"] < period.selection_end])]

    # An item is dated by its first interaction, so the table reveals no item of the future.
    items = target.groupby("item", as_index=False)["time"].min()
    items["text"] = [mask_text(records.item_texts.get(item, "")) for item in items["item"]]
    tables = {"source": source, "target": target, "items": items[items["text"] != ""]}
    return {name: _pseudonymise(table) for name, table in tables.items()}


def mask_text(text: str) -> str:
    """Remove links, mail addresses and @mentions, collapse whitespace and truncate."""
    return " ".join(MASKED_PATTERN.sub(" ", text).split())[:MAX_TEXT_LENGTH]


def _to_frame(rows: Iterable[tuple[str, int, str]], column: str, period: Period) -> pd.DataFrame:
    rows = {row for row in rows if period.has_time(row[1])}
    frame = pd.DataFrame(list(rows), columns=["user", "time", column])
    return frame.astype({"user": str, "time": "int64", column: str})


def _hash_values(*values: object) -> str:
    return hashlib.sha256("\0".join(map(str, values)).encode()).hexdigest()[:12]


def _draw_uniform(table: pd.DataFrame) -> pd.Series:
    """Return a number in [0, 1) for each row, which depends on that row alone."""
    hashes = (_hash_values("sample", *row) for row in table.itertuples(index=False))
    return pd.Series([int(value, 16) / 16**12 for value in hashes], table.index, dtype=float)


def _pseudonymise(table: pd.DataFrame) -> pd.DataFrame:
    """Replace ids by hashes, and sort by time. Ties are in an order that no id predicts."""
    ids = {
        column: [column[0] + _hash_values(column, value) for value in table[column]]
        for column in ("user", "item")
        if column in table
    }
    table = table.assign(**ids, order=_draw_uniform(table)).sort_values(["time", "order"])
    table["time"] = pd.to_datetime(table["time"], unit="s", utc=True)
    return table.drop(columns="order").reset_index(drop=True)
