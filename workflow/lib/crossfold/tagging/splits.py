"""The evaluation protocols. They choose whole posts, and never look at tags."""

import numpy as np
import pandas as pd

from crossfold.core.settings import Count, Seed, check_choice, check_value
from crossfold.core.tables import get_timestamps, normalise_table
from crossfold.data.sorting import deduplicate_rows
from crossfold.data.times import NANOSECOND_COLUMN, drop_unused_fractions, format_date, parse_date
from crossfold.errors import InputError
from crossfold.tagging.folksonomy import POST_COLUMNS, TRIPLE_COLUMNS

PROTOCOLS = ("random_post", "latest_post")  # the default ones
BY_DATE = "by_date"
TEST_FRACTION = 0.2  # of the posts, if by_date is given no date


def hold_out_posts(
    taggings: pd.DataFrame, protocol: str, seed: int, date: str | None = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split `taggings` into train and test: one post per user, or all posts from `date` on."""
    check_choice("`protocol`", protocol, (*PROTOCOLS, BY_DATE))
    check_value("`seed`", seed, Seed)
    triples = _deduplicate_ids(taggings, "taggings", TRIPLE_COLUMNS)
    posts = _deduplicate_ids(triples, "taggings", POST_COLUMNS)
    posts["random"] = np.random.default_rng(seed).random(len(posts))
    if protocol != "random_post" and "time" not in posts:
        raise InputError(f"{protocol} needs times: add a `time` column, or use random_post.")
    if protocol == BY_DATE:
        return _split_by_date(triples, posts["time"].to_numpy(), date)
    order = list(posts.columns.drop(POST_COLUMNS)) if protocol == "latest_post" else ["random"]
    chosen = posts.sort_values(order).drop_duplicates("user", keep="last").index
    if len(chosen) == len(posts):
        raise InputError(
            "No user has two posts, so holding out one each leaves nothing to train on: "
            "give more `taggings`."
        )
    is_test = np.isin(triples.groupby(POST_COLUMNS).ngroup(), chosen)
    return triples[~is_test].reset_index(drop=True), triples[is_test].reset_index(drop=True)


def _split_by_date(
    triples: pd.DataFrame, post_times: np.ndarray, date: str | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split at `date`. Tags added to an earlier post from then on are in neither part."""
    cutoff = parse_date(date, "test_from")
    if cutoff is None:
        cutoff = int(np.quantile(post_times, 1 - TEST_FRACTION, method="higher"))
    if not post_times.min() < cutoff <= post_times.max():
        raise InputError(
            f"by_date needs posts both before {format_date(cutoff)} and from then on, and they "
            f"run from {format_date(post_times.min())} to {format_date(post_times.max())}: set "
            "`test_from` between the two."
        )
    is_test = triples.groupby(POST_COLUMNS)["time"].transform("min") >= cutoff
    train = triples[triples["time"] < cutoff]
    return train.reset_index(drop=True), triples[is_test].reset_index(drop=True)


def post_core(taggings: pd.DataFrame, level: int) -> pd.DataFrame:
    """Return the largest subset in which each user, item and tag has enough posts.

    Args:
        taggings: Columns user, item, tag and optionally time.
        level: The minimum number of posts.
    """
    check_value("`level`", level, Count)
    triples = _deduplicate_ids(taggings, "taggings", TRIPLE_COLUMNS)
    codes = pd.DataFrame({column: triples[column].factorize()[0] for column in TRIPLE_COLUMNS})
    while True:
        posts = codes.drop_duplicates(POST_COLUMNS)
        kept = np.ones(len(codes), bool)
        for column, rows in (("user", posts), ("item", posts), ("tag", codes)):
            kept &= np.bincount(rows[column])[codes[column]] >= level
        if kept.all():
            return triples.loc[codes.index].reset_index(drop=True)
        codes = codes[kept]


def extract_queries(test: pd.DataFrame) -> pd.DataFrame:
    """Return the sorted posts of `test`: user, item and, if it has times, the earliest."""
    posts = _deduplicate_ids(test, "queries", POST_COLUMNS)
    return posts.drop(columns=NANOSECOND_COLUMN, errors="ignore")


def _deduplicate_ids(table: pd.DataFrame, name: str, columns: list[str]) -> pd.DataFrame:
    """Return the sorted distinct rows of `columns`, each with its earliest time."""
    rows, times = normalise_table(table, name, columns), get_timestamps(table, name)
    if times is not None:
        rows["time"] = times.seconds
        fractions = np.nan_to_num(table.get(NANOSECOND_COLUMN, 0)).astype(int)
        rows[NANOSECOND_COLUMN] = times.nanoseconds + fractions
        rows = drop_unused_fractions(rows)
    return deduplicate_rows(rows, columns, list(rows.columns.drop(columns)))
