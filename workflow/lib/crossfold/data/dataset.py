"""`Dataset`: the tables that models learn from, checked and in one form."""

import warnings
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from crossfold.core.ids import compute_membership_mask
from crossfold.core.tables import check_columns
from crossfold.data.attributes import Attributes, normalise_attributes
from crossfold.data.feedback import Events, MinRating, check_feedback, filter_feedback
from crossfold.data.id_overlap import describe_id_mismatch
from crossfold.data.k_core import select_core
from crossfold.data.languages import ALL_LANGUAGES, Languages, list_language_warnings
from crossfold.data.normalisation import (
    PAIR_COLUMNS,
    normalise_interactions,
    normalise_items,
    normalise_posts,
)
from crossfold.data.time_outliers import PLAUSIBLE_START, is_time_outlier
from crossfold.data.times import NANOSECOND_COLUMN, format_date, format_date_range, parse_date
from crossfold.errors import DataWarning, InputError

type Sources = pd.DataFrame | Sequence[pd.DataFrame] | None


@dataclass(init=False, eq=False, repr=False)
class Dataset:
    """Interactions, and what else is known of their users and items.

    Ids become text, and times Unix seconds. `interactions` keeps its row order and its further
    columns. Duplicates and implausible times are left out, and `counts` says how many.

    Args:
        interactions: `user`, `item` and perhaps `time`, `text`, `rating` and `event`. With a
            column `tag`, the rows are taggings and the task is tag recommendation.
        items: `item` and perhaps `text`, and the `time` from which the item is available.
        source_domains: By name, the same users' interactions with items of another kind.
        posts: `user`, `time`, `text` and perhaps `lang`; or a list of one table for each network.
        attributes: `item` and `attribute`, such as a genre; or a dict of each item's attributes.
        min_rating: The lowest rating that counts, or "none" for all. Needed for ratings of 0.
        events: The values of `event` that count, or "all". Needed if there are several.
        core: Users and items with fewer interactions are removed, until none is left.
        start: A date before which rows are left out.
        end: A date from which rows are left out.
        languages: The values of `lang` whose posts are kept.

    >>> rows = pd.DataFrame({"user": [7, 7, 8], "item": ["b", "a", "a"], "rating": [5, 4, 1]})
    >>> Dataset(rows, min_rating=4).interactions
      user item  rating
    0    7    b       5
    1    7    a       4
    """

    interactions: pd.DataFrame
    items: pd.DataFrame | None
    attributes: pd.DataFrame | None  # distinct pairs of item and attribute
    source_domains: dict[str, pd.DataFrame]
    posts: pd.DataFrame | None  # sorted, with `network`: the index of its table
    network_count: int
    min_rating: MinRating
    events: Events
    core: int | None
    start: int | None
    end: int | None
    counts: dict[str, int]
    warnings: list[str]

    def __init__(
        self,
        interactions: pd.DataFrame,
        items: pd.DataFrame | None = None,
        source_domains: Mapping[str, pd.DataFrame] | None = None,
        posts: Sources = None,
        *,
        attributes: Attributes = None,
        min_rating: MinRating = None,
        events: Events = None,
        core: int | None = None,
        start: str | None = None,
        end: str | None = None,
        languages: Languages = ALL_LANGUAGES,
    ) -> None:
        self.min_rating, self.events, self.core = min_rating, events, core
        self.start, self.end = parse_date(start, "start"), parse_date(end, "end")
        tables = posts if isinstance(posts, list | tuple) else [posts]
        sources = [table for table in tables if table is not None]
        self.counts, self.warnings = {}, []
        self.posts, self.network_count = None, len(sources)
        if sources:
            self.posts, self.counts = normalise_posts(sources, languages)
            self.warnings += list_language_warnings(sources, languages)
            self.posts = self._filter_by_time(self.posts, "source")

        check_columns(interactions, "target", PAIR_COLUMNS)
        if not isinstance(domains := {} if source_domains is None else source_domains, Mapping):
            raise InputError('`source_domains` must be a dict, such as {"movies": table}.')
        for name, table in domains.items():
            check_columns(table, name, PAIR_COLUMNS)
        if "tag" not in interactions:
            # Settings that are missing are refused on use, so that a user can inspect the rows.
            check_feedback([interactions, *domains.values()], min_rating, events)
            lowest = "none" if min_rating is None else min_rating
            positive = filter_feedback(interactions, lowest, events or "all")
            if dropped_count := len(interactions) - len(positive):
                self.counts["target rows left out by `min_rating` and `events`"] = dropped_count
            interactions = positive
        self.interactions = rows = self._normalise_rows(interactions, "target")
        if core is not None:
            if "tag" in rows:
                raise InputError("`core` is for interactions: use `post_core` on taggings.")
            self.interactions = select_core(rows, core)
            self.counts["target rows left out by `core`"] = len(rows) - len(self.interactions)
        self.source_domains = {
            name: self._normalise_rows(filter_feedback(table, min_rating, "all", name), name)
            for name, table in domains.items()
        }
        self.items = None if items is None else normalise_items(items)
        self.attributes = None if attributes is None else normalise_attributes(attributes)
        self._check_tables()
        for message in self.warnings:
            warnings.warn(message, DataWarning, stacklevel=2)

    def __len__(self) -> int:
        return len(self.interactions)

    def __repr__(self) -> str:
        users, items = self.interactions[PAIR_COLUMNS].nunique()
        sizes = {"interactions": len(self), "users": users, "items": items}
        sizes |= {f"rows of {name}": len(table) for name, table in self.source_domains.items()}
        sizes |= {} if self.posts is None else {"posts": len(self.posts)}
        return f"Dataset({', '.join(f'{size:,} {name}' for name, size in sizes.items())})"

    def _repr_html_(self) -> str:
        summary = pd.Series({"": repr(self)}).to_frame().to_html(header=False, index=False)
        return summary + self.interactions.head().to_html()

    @property
    def has_times(self) -> bool:
        return "time" in self.interactions

    @property
    def has_tags(self) -> bool:
        return "tag" in self.interactions

    @property
    def has_item_text(self) -> bool:
        """Whether items have a text or attributes, which models read as words."""
        has_text = "text" in self.interactions or (self.items is not None and "text" in self.items)
        return has_text or self.attributes is not None

    @property
    def source_users(self) -> pd.Index:
        """The users who have a post, or a row in a source domain."""
        tables = [
            table for table in (self.posts, *self.source_domains.values()) if table is not None
        ]
        return pd.Index(
            [user for table in tables for user in table["user"].unique()], "str"
        ).unique()

    def sort_interactions(self) -> pd.DataFrame:
        """Return the interactions in time order, and in input order where that leaves a tie."""
        rows = filter_feedback(self.interactions, self.min_rating, self.events)
        order = [column for column in ("time", NANOSECOND_COLUMN) if column in rows]
        return rows.sort_values(order, kind="stable") if order else rows

    def prepare_rows(self, table: pd.DataFrame | Dataset, name: str) -> pd.DataFrame:
        """Return further interactions, such as a test, in the form of `interactions`."""
        if isinstance(table, Dataset):
            return table.sort_interactions().sort_index()
        check_columns(table, name, PAIR_COLUMNS)
        rows = filter_feedback(table, self.min_rating, self.events, name)
        return normalise_interactions(rows, name)

    def restrict(self, interactions: pd.DataFrame, cutoff: int | pd.Series | None = None) -> Self:
        """Return a dataset of `interactions`, without what is dated from `cutoff` on.

        A Series gives some users, its index, a cut-off each, which applies to their source data.
        """

        def drop_later_rows(table: pd.DataFrame) -> pd.DataFrame:
            if "time" not in table or cutoff is None:
                return table
            limits = table["user"].map(cutoff) if isinstance(cutoff, pd.Series) else cutoff
            return table[~(table["time"] >= limits)]

        dataset = copy(self)
        dataset.interactions = interactions
        dataset.source_domains = {n: drop_later_rows(t) for n, t in self.source_domains.items()}
        if self.posts is not None:
            dataset.posts = drop_later_rows(self.posts)
        if self.items is not None and not isinstance(cutoff, pd.Series):
            dataset.items = drop_later_rows(self.items)
        return dataset

    def restrict_items(self) -> Self:
        """Return a dataset that describes only the items of its interactions, and dates none.

        Without a cut-off that all users share, a further item or an earlier date reveals a
        held-out row: item tables often list only chosen items, dated by their first row.
        """
        dataset, rows = copy(self), self.interactions

        def drop_other_items(table: pd.DataFrame) -> pd.DataFrame:
            return table[compute_membership_mask(table["item"], rows["item"])]

        if (items := self.items) is not None:
            is_later = items["time"] > (rows["time"].max() if self.has_times else np.inf)
            dataset.items = drop_other_items(items[~is_later]).assign(time=np.nan)
        if self.attributes is not None:
            dataset.attributes = drop_other_items(self.attributes)
        return dataset

    def _normalise_rows(self, table: pd.DataFrame, name: str) -> pd.DataFrame:
        rows = normalise_interactions(table, name)
        self.counts[f"{name} rows"] = len(table)
        self.counts[f"duplicate {name} rows"] = len(table) - len(rows)
        return self._filter_by_time(rows, name) if "time" in rows else rows

    def _filter_by_time(self, table: pd.DataFrame, name: str) -> pd.DataFrame:
        """Return the rows from `start` to `end`. A side with no bound loses its time outliers."""
        times = table["time"].to_numpy()
        is_inside = times >= (-np.inf if self.start is None else self.start)
        is_inside &= times < (np.inf if self.end is None else self.end)
        is_unbounded = np.where(times < PLAUSIBLE_START, self.start is None, self.end is None)
        is_outlier = is_inside & is_unbounded & ("tag" not in table)
        networks = table["network"].to_numpy() if name == "source" else np.zeros(len(table), bool)
        for network in np.unique(networks[is_outlier]):
            is_outlier[networks == network] &= is_time_outlier(times[networks == network])
        self.counts[f"{name} rows outside the window"] = int((~is_inside).sum())
        self.counts[f"{name} rows with a stray time"] = int(is_outlier.sum())
        if is_outlier.any():
            example = table[is_outlier].iloc[0]
            self.warnings.append(
                f"{is_outlier.sum():,} {name} row(s) are left out, as their time is implausible: "
                f"user {example['user']!r} has one on {format_date(example['time'])}. Correct "
                "them, or set `start` and `end` to include them."
            )
        if name == "target" and len(table) and not is_inside.any():
            raise InputError(
                f"`start` and `end` keep none of the {len(table):,} target rows, whose times are "
                f"{format_date_range(table['time'])}."
            )
        if 0 < is_inside.sum() < len(table) / 2:
            self.warnings.append(
                f"`start` and `end` keep only {is_inside.sum():,} of {len(table):,} {name} rows."
            )
        return table[is_inside & ~is_outlier].reset_index(drop=True)

    def _check_tables(self) -> None:
        rows = self.interactions
        if rows.empty:
            raise InputError("The target has no row to learn from.")
        if self.posts is not None and self.posts.empty:
            advice = " ".join(self.warnings) or "Check the source table, `start` and `end`."
            raise InputError(f"There is no post to learn from. {advice}")
        users = self.source_users.union(pd.Index(rows["user"].unique()), sort=False)
        self.counts |= {"users": len(users), "items": rows["item"].nunique()}
        others = [("source", self.posts, "user"), ("items table", self.items, "item")]
        others += [("attributes table", self.attributes, "item")]
        others += [(f"domain {name}", table, "user") for name, table in self.source_domains.items()]
        for name, table, column in others:
            if table is not None and (problem := describe_id_mismatch(table[column], rows[column])):
                self.warnings.append(f"The {name} {problem}")
