"""The training data of an item model: what is visible before a cut-off."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import wraps
from typing import Any, Self, cast

import numpy as np
import pandas as pd
from scipy import sparse

from crossfold.core.ids import Vocabulary, compute_membership_mask
from crossfold.cross_network.experiments import USER_GROUPS
from crossfold.cross_network.intervals import find_interval_indices
from crossfold.errors import InputError
from crossfold.topics.base import find_ratio_index

MIN_ITEM_USERS = 2  # of a candidate, in the paper's experiments


def cache_on_history[Function: Callable[..., Any]](compute: Function) -> Function:
    """Keep the last result of `compute(history, *settings)` on the history, for the next fit.

    Nothing may change that result in place.
    """

    @wraps(compute)
    def call_cached(history: History, *settings: object) -> Any:
        results = vars(history).setdefault("_shared", {})
        if (cached := results.get(compute)) is None or cached[0] != settings:
            cached = results[compute] = settings, compute(history, *settings)
        return cached[1]

    return cast(Function, call_cached)


@dataclass
class Posts:
    """Users' posts on the source networks, aggregated by interval."""

    topics: np.ndarray  # Sa: [users, intervals, networks, topics]
    counts: np.ndarray  # |S|: [users, intervals, networks]
    words: list[sparse.csr_array]  # for each interval [users, words]; empty if not asked for

    def __len__(self) -> int:
        return len(self.counts)

    def take_users(self, users: np.ndarray | slice) -> Posts:
        return Posts(self.topics[users], self.counts[users], [part[users] for part in self.words])


@dataclass
class WordCounts:
    """Word counts and texts, which are bulky and which few models need."""

    posts: list[sparse.csr_array]  # for each interval [users, words]
    items: sparse.csr_array  # [catalogue, words]
    item_texts: pd.Series | None = None  # [catalogue], "" for none; None up to saved format 3

    def take_items(self, items: np.ndarray) -> WordCounts:
        texts = None if self.item_texts is None else self.item_texts.iloc[items]
        return WordCounts(self.posts, self.items[items], texts)


@dataclass
class TopicVariant:
    """A History's topic arrays under a topic model with `ratio` times as many topics."""

    ratio: float
    source_topics: np.ndarray
    catalogue_topics: np.ndarray

    def take(self, source: Any = slice(None), items: Any = slice(None)) -> TopicVariant:
        return TopicVariant(self.ratio, self.source_topics[source], self.catalogue_topics[items])


@dataclass
class History:
    """The training data that `fit` receives: all that is visible before one cut-off.

    Arrays are indexed by the codes of `users` and `catalogue`. The catalogue has every item with a
    visible interaction or a release before the cut-off. `items` are the candidates, which alone
    can be recommended: the whole catalogue or, in the paper's experiments (`release_times` is
    None), the items with two visible users.
    """

    users: Vocabulary
    is_new: np.ndarray  # [users]: whether the user is in the group "new"
    edges: np.ndarray  # of the intervals; the last is the cut-off
    catalogue: Vocabulary
    catalogue_topics: np.ndarray  # [catalogue, topics]
    events: pd.DataFrame  # user code, catalogue code and time; by time, then in input order
    source_topics: np.ndarray  # [users, intervals, networks, topics]: posts on each topic
    source_counts: np.ndarray  # [users, intervals, networks]: all posts
    words: WordCounts | None  # None unless the model sets `needs_words`
    release_times: np.ndarray | None = None  # [catalogue]: when an item became available, or NaN
    timed: bool = True  # if not, there is one interval and every event's time is 0
    has_text: bool = True  # whether the dataset gives texts or attributes of items
    source_domains: dict[str, pd.DataFrame] = field(default_factory=dict)  # by id, as in Dataset
    attributes: pd.DataFrame | None = None  # item and attribute, by id, of the catalogue's items
    posts_from_domains: bool = False  # whether each post stands for a row of `source_domains`
    topic_variants: list[TopicVariant] = field(default_factory=list)  # for `select_topics`

    def __setattr__(self, name: str, value: object) -> None:
        vars(self).pop("_shared", None)
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        """Omit the cache, so that a copy can be modified."""
        return {name: value for name, value in vars(self).items() if name != "_shared"}

    @property
    def has_source(self) -> bool:
        """Whether the dataset has a source network or a source domain."""
        return self.source_counts.shape[2] > 0

    @property
    def has_posts(self) -> np.ndarray:
        """Whether each user has a post."""
        return self.source_counts.sum(axis=(1, 2)) > 0

    @property
    def has_source_data(self) -> np.ndarray:
        """Whether each user has a post, or a row in a source domain."""
        ids, domains = self.users.ids, self.source_domains.values()
        in_domains = [compute_membership_mask(ids, table["user"]) for table in domains]
        return np.any([self.has_posts, *in_domains], axis=0)

    @property
    def interval_count(self) -> int:
        return len(self.edges) - 1

    @property
    def posts(self) -> Posts:
        """The source arrays and word counts, as one object."""
        return Posts(self.source_topics, self.source_counts, self.words.posts if self.words else [])

    @property
    def candidate_codes(self) -> np.ndarray:
        """The catalogue codes of `items`."""
        if self.release_times is not None:
            return np.arange(len(self.catalogue))
        return np.flatnonzero(self._count_catalogue_users() >= MIN_ITEM_USERS)

    @property
    @cache_on_history
    def items(self) -> Vocabulary:
        """The candidates, in the order of the columns of `matrix`."""
        return Vocabulary(self.catalogue.decode(self.candidate_codes))

    @property
    def item_topics(self) -> np.ndarray:
        """The topic distribution of each candidate: [candidates, topics]."""
        return self.catalogue_topics[self.candidate_codes]

    @property
    def item_attributes(self) -> sparse.csr_array:
        """1 for each attribute of a candidate: [candidates, `attributes`' values, sorted]."""
        if self.attributes is None:
            return sparse.csr_array((len(self.items), 0))
        column, names = self.attributes["attribute"].factorize(sort=True)
        cells = np.ones(len(column)), (self.catalogue.encode(self.attributes["item"]), column)
        return sparse.csr_array(cells, (len(self.catalogue), len(names)))[self.candidate_codes]

    @property
    def item_users(self) -> np.ndarray:
        """Each candidate's number of visible users, which may be 0."""
        return self._count_catalogue_users()[self.candidate_codes]

    @property
    def item_shares(self) -> np.ndarray:
        """Each candidate's share of the users who have a visible interaction."""
        return self.item_users / max(self.events["user"].nunique(), 1)

    @property
    def counts(self) -> dict[str, int]:
        return {
            "training intervals": self.interval_count,
            "training posts": int(self.source_counts.sum(dtype=np.int64)),
            "training interactions": len(self.events),
            "items with a visible interaction": self.events["item"].nunique(),
            "candidate items": len(self.candidate_codes),
        }

    def get_group_users(self, group: str) -> pd.Index:
        """Return the ids of the users in `group`, which is "new" or "existing"."""
        if group not in USER_GROUPS:
            raise InputError(f"There is no group {group!r}: choose {' or '.join(USER_GROUPS)}.")
        return self.users.ids[self.is_new == (group == "new")]

    def interactions(self) -> pd.DataFrame:
        """Return the visible rows, by id: user, item, time (if any) and further columns.

        They are in time order. Rows with equal times, or with none, are in input order.
        """
        return self.events.drop(columns=[] if self.timed else "time").assign(
            user=self.users.decode(self.events["user"].to_numpy()),
            item=self.catalogue.decode(self.events["item"].to_numpy()),
        )

    def get_event_intervals(self) -> np.ndarray:
        """Return the interval index of each row of `events`."""
        return find_interval_indices(self.events["time"].to_numpy(), self.edges)

    def matrix(self, weights: np.ndarray | None = None) -> sparse.csr_array:
        """Return [users, candidates]: the sum of `weights` (one per event), or 1 for each pair."""
        matrix = self.build_catalogue_matrix(weights)
        return matrix[:, self.candidate_codes] if self.release_times is None else matrix

    def build_catalogue_matrix(self, weights: np.ndarray | None = None) -> sparse.csr_array:
        """Return `matrix(weights)` with a column for every item of the catalogue."""
        cells = self.events["user"].to_numpy(), self.events["item"].to_numpy()
        values = np.ones(len(self.events)) if weights is None else weights.astype(np.float64)
        matrix = sparse.csr_array((values, cells), shape=(len(self.users), len(self.catalogue)))
        return matrix.sign() if weights is None else matrix

    def select_topics(self, ratio: float) -> Self:
        """Return this history with `ratio` times as many topics."""
        return self if ratio == 1 else self._build_topic_variant(ratio)

    def truncate_at_time(self, cutoff: int) -> Self:
        """Keep the events before `cutoff`, and the posts of complete intervals (at least one)."""
        return self.truncate_sources(cutoff).filter_events(self.events["time"].to_numpy() < cutoff)

    def drop_release_times(self) -> Self:
        """Return a copy in which only an event reveals an item, as in `Dataset.restrict_items`."""
        times = self.release_times
        return self if times is None else replace(self, release_times=np.full(len(times), np.nan))

    def withhold_events(self, is_kept: np.ndarray, cutoff: int | None) -> Self:
        """Keep the events in the mask `is_kept`, and all codes. Users left with none are new."""
        events = self.events[is_kept].reset_index(drop=True)
        is_new = np.bincount(events["user"], minlength=len(self.users)) == 0
        history = replace(self, events=events, is_new=is_new)
        if cutoff is not None:
            if self.release_times is not None:  # so that no item has a negative age
                history.release_times = self.release_times.clip(max=cutoff - 1)
            history = history.truncate_sources(cutoff)
        return history._infer_item_topics()

    def hide_users(self, users: np.ndarray) -> Self:
        """Return a copy in which `users` (codes) are new, and have no events."""
        is_new = self.is_new.copy()
        is_new[users] = True
        return replace(self, is_new=is_new).filter_events(~is_new[self.events["user"].to_numpy()])

    def reassign_groups(self) -> Self:
        """Mark users with only source data as new, and drop users with no data."""
        user = self.events["user"].to_numpy()
        is_new = np.bincount(user, minlength=len(self.users)) == 0
        user_codes = np.flatnonzero(~is_new | self.has_source_data)
        posts = self.posts.take_users(user_codes)
        return replace(
            self,
            users=Vocabulary(self.users.decode(user_codes)),
            is_new=is_new[user_codes],
            events=self.events.assign(user=np.searchsorted(user_codes, user).astype(np.int32)),
            source_topics=posts.topics,
            source_counts=posts.counts,
            words=self.words and replace(self.words, posts=posts.words),
            topic_variants=[each.take(user_codes) for each in self.topic_variants],
        )

    def filter_events(self, kept: np.ndarray) -> Self:
        """Keep the events in the mask `kept`, and the items that these or a release reveal."""
        events = self.events[kept].reset_index(drop=True)
        items = np.unique(events["item"].to_numpy())
        if self.release_times is not None:
            items = np.union1d(items, np.flatnonzero(self.release_times < self.edges[-1]))
        codes = np.searchsorted(items, events["item"].to_numpy())
        ids, attributes = self.catalogue.decode(items), self.attributes
        if attributes is not None:
            attributes = attributes[compute_membership_mask(attributes["item"], ids)]
        return replace(
            self,
            catalogue=Vocabulary(ids),
            attributes=attributes,
            catalogue_topics=self.catalogue_topics[items],
            topic_variants=[each.take(items=items) for each in self.topic_variants],
            events=events.assign(item=codes.astype(np.int32)),
            words=self.words and self.words.take_items(items),
            release_times=None if self.release_times is None else self.release_times[items],
        )._infer_item_topics()

    def truncate_sources(self, cutoff: int) -> Self:
        """End the intervals at `cutoff`, and drop later source data. Rows with no time stay."""
        count = max(1, int(np.searchsorted(self.edges[1:], cutoff, side="right")))
        has_times = any("time" in table for table in self.source_domains.values())
        kept = slice(-count, None) if self.posts_from_domains and not has_times else slice(count)
        return replace(
            self,
            edges=np.r_[self.edges[:count], cutoff],
            source_topics=self.source_topics[:, kept],
            source_counts=self.source_counts[:, kept],
            topic_variants=[each.take(np.s_[:, kept]) for each in self.topic_variants],
            words=self.words and replace(self.words, posts=self.words.posts[kept]),
            source_domains={
                name: table[table["time"] < cutoff] if "time" in table else table
                for name, table in self.source_domains.items()
            },
        )

    @cache_on_history
    def _build_topic_variant(self, ratio: float) -> Self:
        variants = self.topic_variants
        variant = variants[find_ratio_index([each.ratio for each in variants], ratio)]
        return replace(
            self,
            source_topics=variant.source_topics.astype(np.float32),
            catalogue_topics=variant.catalogue_topics,
            topic_variants=[],
        )._infer_item_topics()

    def _infer_item_topics(self) -> Self:
        """With source domains and no text, give each item the mean topics of its visible users."""
        if self.has_text or not self.posts_from_domains:
            return self
        counts = self.source_topics.sum(axis=(1, 2))
        sums = self.build_catalogue_matrix().T @ (counts / counts.sum(axis=1)[:, None].clip(1))
        sums[~sums.any(axis=1)] = 1
        return replace(self, catalogue_topics=(sums / sums.sum(axis=1)[:, None]).astype(np.float32))

    @cache_on_history
    def _count_catalogue_users(self) -> np.ndarray:
        return np.bincount(self.build_catalogue_matrix().indices, minlength=len(self.catalogue))
