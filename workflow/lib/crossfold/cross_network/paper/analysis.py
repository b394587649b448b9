"""Section 3 of the paper. It describes the whole window and all users, and feeds no model."""

import numpy as np
import pandas as pd

from crossfold.core.ids import Vocabulary, compute_membership_mask
from crossfold.cross_network.content import EncodedContent, aggregate_posts
from crossfold.cross_network.experiments import INTERVAL_COUNTS
from crossfold.cross_network.intervals import compute_window_edges, find_interval_indices
from crossfold.cross_network.profiles import divide_or_zero, sum_item_topics
from crossfold.cross_network.user_selection import Cohort
from crossfold.topics.base import TopicModel

# A topic is empty with fewer training texts than this count, or than this fraction of the mean.
MIN_TOPIC_TEXTS, MIN_TOPIC_FRACTION = 5, 0.01


def compute_section3_tables(
    cohort: Cohort, content: EncodedContent, held: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """Return the tables `overlap`, `bias`, `monthly` and `example`, pooling the source networks.

    Args:
        cohort: The users to describe.
        content: Their posts and items, encoded by a topic model.
        held: All of their interactions, including the held-out ones.
    """
    absolute = _compute_absolute_distributions(cohort, content, held)
    overlaps = []
    for source, target in absolute.values():
        overlap, consecutive = compute_overlap(source, target), compute_consecutive_overlap(target)
        overlaps.append(pd.DataFrame({"overlap": overlap, "consecutive": consecutive}))
    by_user = pd.concat(overlaps).groupby(level=0).mean()
    by_user.insert(0, "user", cohort.users.ids)
    return {
        "overlap": by_user,
        "bias": compute_topic_bias(*absolute["monthly"]),
        "monthly": _compute_monthly_shares(*absolute["monthly"]),
        "example": _select_typical_user_month(*absolute["monthly"]),
    }


def find_used_topics(model: TopicModel) -> np.ndarray:
    """Return a mask of the topics that are not empty."""
    text_counts = model.author_topics.sum(axis=0)
    return text_counts >= max(MIN_TOPIC_TEXTS, MIN_TOPIC_FRACTION * text_counts.mean())


def compute_overlap(source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Return Eq. 1 for each user, over the intervals with target activity."""
    return _compute_masked_mean(_compute_intersection(source, target), target.sum(axis=2) > 0)


def compute_consecutive_overlap(target: np.ndarray) -> np.ndarray:
    """Return each user's mean intersection of adjacent intervals that are both active."""
    active = target.sum(axis=2) > 0
    both = active[:, 1:] & active[:, :-1]
    return _compute_masked_mean(_compute_intersection(target[:, 1:], target[:, :-1]), both)


def compute_topic_bias(source: np.ndarray, target: np.ndarray) -> pd.DataFrame:
    """Section 3.3: each topic's share of each network, and max(s, t) / (s + t), or NaN if empty."""
    table = _build_share_table(*(part.sum((0, 1), np.float64) for part in (source, target)))
    shares = table[["source", "target"]]
    return table.assign(bias=shares.max(axis=1) / shares.sum(axis=1))


def _compute_absolute_distributions(
    cohort: Cohort, content: EncodedContent, held: pd.DataFrame
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Return Sa and Ta, each [users, intervals, topics], for both granularities.

    Empty topics are 0. So is an item with no known word, whose distribution is uniform.
    """
    is_encoded = compute_membership_mask(held["item"], cohort.item_texts.index)
    hidden = held[~is_encoded].drop_duplicates("item")
    items = Vocabulary(cohort.item_texts.index.append(pd.Index(hidden["item"])))
    topics = np.vstack([content.item_topics, content.topic_model.distributions(hidden["text"])])
    is_used = find_used_topics(content.topic_model)
    topics = _normalise_frequencies(topics * is_used * (np.ptp(topics, axis=1, keepdims=True) > 0))
    user, item = cohort.users.encode(held["user"]), items.encode(held["item"])
    time, user_count, absolute = held["time"].to_numpy(), len(cohort.users), {}
    sizes = user_count, cohort.network_count, topics.shape[1]
    for granularity, interval_count in INTERVAL_COUNTS.items():
        edges = compute_window_edges(cohort.start, granularity)
        posts, in_window = content.posts[content.posts["time"] < edges[-1]], time < edges[-1]
        source = aggregate_posts(posts, None, edges, *sizes).topics
        cells = user[in_window], find_interval_indices(time[in_window], edges), item[in_window]
        target, _ = sum_item_topics(*cells, topics, (user_count, interval_count))
        absolute[granularity] = source.sum(axis=2, dtype=np.float64) * is_used, target
    return absolute


def _compute_monthly_shares(source: np.ndarray, target: np.ndarray) -> pd.DataFrame:
    shares = _normalise_frequencies(np.stack([source.sum(axis=0), target.sum(axis=0)]))
    levels = ["source", "target"], range(1, shares.shape[1] + 1), range(shares.shape[2])
    index = pd.MultiIndex.from_product(levels, names=["network", "month", "topic"])
    return pd.DataFrame({"share": shares.ravel()}, index).reset_index()


def _select_typical_user_month(source: np.ndarray, target: np.ndarray) -> pd.DataFrame:
    """Select the median in overlap, of the more active half of user-months on both networks."""
    source, target = (part.reshape(-1, part.shape[2]) for part in (source, target))
    activity = np.minimum(source.sum(axis=1), target.sum(axis=1)).round()
    threshold = np.median(activity[activity > 0]) if activity.any() else 0
    rows = np.flatnonzero(activity >= threshold)
    order = np.argsort(_compute_intersection(source, target)[rows], kind="stable")
    typical = rows[order[len(rows) // 2]]
    return _build_share_table(source[typical], target[typical])


def _build_share_table(source: np.ndarray, target: np.ndarray) -> pd.DataFrame:
    shares = {"source": _normalise_frequencies(source), "target": _normalise_frequencies(target)}
    return pd.DataFrame({"topic": np.arange(len(source))} | shares)


def _normalise_frequencies(frequencies: np.ndarray) -> np.ndarray:
    return divide_or_zero(frequencies, frequencies.sum(axis=-1, keepdims=True))


def _compute_intersection(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.minimum(_normalise_frequencies(first), _normalise_frequencies(second)).sum(axis=-1)


def _compute_masked_mean(values: np.ndarray, mask: np.ndarray) -> np.ndarray:
    counts = mask.sum(axis=1)
    return np.where(counts > 0, divide_or_zero((values * mask).sum(axis=1), counts), np.nan)
