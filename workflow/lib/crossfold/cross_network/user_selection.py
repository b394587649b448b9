"""The selection of users, and their split into new and existing (the paper's Section 6.1)."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from crossfold.core.ids import Vocabulary, compute_membership_mask
from crossfold.cross_network.experiments import COHORT_DAYS
from crossfold.cross_network.intervals import compute_window_edges
from crossfold.cross_network.item_texts import collect_item_texts, drop_later_texts
from crossfold.data.dataset import Dataset
from crossfold.data.normalisation import PAIR_COLUMNS
from crossfold.data.times import DAY_SECONDS, NANOSECOND_COLUMN, format_date
from crossfold.errors import InputError

MIN_ACTIVITY = 5
MIN_USERS = 4  # two of them existing, or no item could have two users
ROLLING_ADVICE = "`experiments: [rolling]` takes any span and keeps every user"


@dataclass
class Cohort:
    """A study's users and all that may be known of their target history."""

    users: Vocabulary
    is_new: np.ndarray
    network_count: int  # of source networks
    start: int
    cutoff: int  # users and topics are selected and fitted on earlier data
    visible_interactions: pd.DataFrame  # the existing users' rows, over the whole window
    item_texts: pd.Series  # of the items of `visible_interactions`, by id
    counts: dict[str, int]
    has_text: bool
    # When the dated items became available. None under the paper's rule for candidates.
    release_times: pd.Series | None = None
    timed: bool = True
    warnings: list[str] = field(default_factory=list)
    attributes: pd.DataFrame | None = None  # as in Dataset
    source_domains: dict[str, pd.DataFrame] = field(default_factory=dict)  # the rows of `users`
    posts_from_domains: bool = False  # as in History


def get_target_rows(dataset: Dataset) -> pd.DataFrame:
    """Return the interactions in time order, with `time` 0 and `text` "" where they have none."""
    rows = dataset.sort_interactions().drop(columns=NANOSECOND_COLUMN, errors="ignore")
    rows = rows.assign(time=rows.get("time", 0), text=rows.get("text", ""))
    return rows[list(dict.fromkeys([*PAIR_COLUMNS, "time", *rows]))].reset_index(drop=True)


def select_cohort(dataset: Dataset) -> tuple[Cohort, pd.DataFrame, pd.DataFrame]:
    """Filter and group the users on the first 280 days of the 12 months from `dataset.start`.

    Returns the cohort, its posts, and all its target rows, which no model may see. In those,
    `text` is blank but for one row of each item that only new users have.
    """
    if dataset.posts is None or not dataset.has_times:
        raise InputError(f"The paper's experiments need a source and times: {ROLLING_ADVICE}.")
    posts, rows, items = dataset.posts, get_target_rows(dataset), dataset.items
    counts, warnings = dict(dataset.counts), dataset.warnings
    start = get_month_start(rows["time"].min()) if dataset.start is None else dataset.start
    cutoff, end = start + COHORT_DAYS * DAY_SECONDS, compute_window_edges(start, "monthly")[-1]

    post_counts, row_counts = (_count_user_rows(table, start, cutoff) for table in (posts, rows))
    posting_users = post_counts.index[post_counts >= MIN_ACTIVITY]
    target_users = row_counts.index[row_counts >= MIN_ACTIVITY]
    users = Vocabulary.from_ids(posting_users.intersection(target_users))
    if len(users) < MIN_USERS:
        advice = f"Check `start`, and that both networks use the same user ids; {ROLLING_ADVICE}."
        raise InputError(
            f"The paper's experiments need {MIN_USERS} users with {MIN_ACTIVITY} posts and "
            f"{MIN_ACTIVITY} target interactions from {format_date(start)} to "
            f"{format_date(cutoff)}, but {len(posting_users)} have the posts, {len(target_users)} "
            f"the interactions and {len(users)} both. {' '.join([*warnings, advice])}"
        )
    is_new = np.zeros(len(users), bool)
    is_new[np.argsort(row_counts[users.ids].to_numpy(), kind="stable")[: len(users) // 2]] = True

    posts = _filter_rows(posts, users, start, end, "source", counts)
    rows = _filter_rows(rows, users, start, end, "target", counts)
    visible = rows[~is_new[users.encode(rows["user"])]].reset_index(drop=True)
    texts = collect_item_texts(visible, drop_later_texts(items, visible, cutoff), cutoff)
    counts |= {
        "target rows of new users (hidden)": len(rows) - len(visible),
        f"users with under {MIN_ACTIVITY} interactions on a network": counts["users"] - len(users),
        "new users": int(is_new.sum()),
        "existing users": int((~is_new).sum()),
        "visible items": len(texts),
        "visible items with no text": int((texts == "").sum()),
    }
    cohort = Cohort(
        users=users,
        is_new=is_new,
        network_count=dataset.network_count,
        start=start,
        cutoff=cutoff,
        visible_interactions=visible.drop(columns="text"),
        item_texts=texts,
        counts=counts,
        has_text=dataset.has_item_text,
        warnings=warnings + _list_filter_warnings(counts, len(users), start, end),
        attributes=dataset.attributes,
        source_domains={
            name: table[compute_membership_mask(table["user"], users.ids)]
            for name, table in dataset.source_domains.items()
        },
    )
    unseen = rows[~compute_membership_mask(rows["item"], texts.index)]
    hidden_texts = unseen["item"].drop_duplicates().map(collect_item_texts(unseen, items, end))
    hidden_texts = hidden_texts.reindex(rows.index).astype("str").fillna("")
    return cohort, posts, rows.assign(text=hidden_texts)


def get_month_start(time: int) -> int:
    return int(np.datetime64(int(time), "s").astype("M8[M]").astype("M8[s]").astype(np.int64))


def _list_filter_warnings(counts: dict[str, int], kept: int, start: int, end: int) -> list[str]:
    """Return a warning for each of the paper's filters that drops most of the data."""
    messages, outside_count = [], counts["target rows outside the window"]
    if outside_count > counts["target rows"] / 2:
        messages.append(
            f"The paper's experiments leave out {outside_count:,} of {counts['target rows']:,} "
            f"target rows, which lie outside their 12 months, {format_date(start)} to "
            f"{format_date(end - 1)}"
        )
    if kept < counts["users"] / 2:
        messages.append(
            f"The paper's experiments keep {kept:,} of {counts['users']:,} users, as the others "
            f"lack {MIN_ACTIVITY} posts or {MIN_ACTIVITY} interactions in the first "
            f"{COHORT_DAYS} days"
        )
    return [f"{message}; {ROLLING_ADVICE}." for message in messages]


def _count_user_rows(table: pd.DataFrame, start: int, end: int) -> pd.Series:
    return table["user"][table["time"].between(start, end, inclusive="left")].value_counts()


def _filter_rows(
    table: pd.DataFrame, users: Vocabulary, start: int, end: int, name: str, counts: dict[str, int]
) -> pd.DataFrame:
    """Return the rows of `users` from `start` to `end`, and add the dropped ones to `counts`."""
    is_inside = table["time"].between(start, end, inclusive="left")
    kept = is_inside & compute_membership_mask(table["user"], users.ids)
    counts[f"{name} rows outside the window"] += int((~is_inside).sum())
    counts[f"{name} rows of dropped users"] = int((is_inside & ~kept).sum())
    counts[f"{name} rows kept"] = int(kept.sum())
    return table[kept].reset_index(drop=True)
