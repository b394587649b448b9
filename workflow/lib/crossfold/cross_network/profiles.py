"""The paper's inputs: R^t, Ta, the relative distributions Sr and Tr, and D_i."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from crossfold.cross_network.history import History


def compute_preferences(history: History, beta: float) -> sparse.csr_array:
    """Return R^t (Section 5.1), rescaled so that an interaction adds e^(-beta (T - t))."""
    ages = history.interval_count - 1 - history.get_event_intervals()
    return history.matrix(np.exp(-beta * ages))


def merge_last_intervals(history: History, count: int) -> History:
    """Return `history` with `count` intervals, of which the last also holds all later ones."""
    return replace(
        history,
        edges=np.r_[history.edges[:count], history.edges[-1]],
        source_topics=np.add.reduceat(history.source_topics, np.arange(count), axis=1),
        source_counts=np.add.reduceat(history.source_counts, np.arange(count), axis=1),
        words=None,
    )


def compute_target_topics(history: History) -> tuple[np.ndarray, np.ndarray]:
    """Return Ta [users, intervals, topics] and the interaction counts |T| [users, intervals]."""
    user, item = history.events["user"].to_numpy(), history.events["item"].to_numpy()
    interval, shape = history.get_event_intervals(), (len(history.users), history.interval_count)
    return sum_item_topics(user, interval, item, history.catalogue_topics, shape)


def sum_item_topics(
    user: np.ndarray,
    interval: np.ndarray,
    item: np.ndarray,
    topics: np.ndarray,
    shape: tuple[int, int],
) -> tuple[np.ndarray, np.ndarray]:
    """Return the sum of the items' `topics` and the interaction count, by `user` and `interval`."""
    cells = np.ravel_multi_index((user, interval), shape), item
    ones = np.ones(len(item), np.float32)
    counts = sparse.csr_array((ones, cells), shape=(shape[0] * shape[1], len(topics)))
    return (counts @ topics).reshape(*shape, -1), counts.sum(axis=1).reshape(shape)


def divide_or_zero(numerator: np.ndarray | float, denominator: np.ndarray) -> np.ndarray:
    return numerator / np.where(denominator > 0, denominator, np.inf)


def compute_relative_distribution(absolute: np.ndarray) -> np.ndarray:
    """Return Sr from Sa, or Tr from Ta (Section 5.2): each user's share of all users' total."""
    return divide_or_zero(absolute, absolute.sum(axis=0))


def compute_target_weights(gamma: float, interactions: np.ndarray, posts: np.ndarray) -> np.ndarray:
    """Return the diagonals of D_i [users, intervals]: gamma |T| / |S|, with |S| at least 1."""
    return gamma * interactions / np.maximum(posts.sum(axis=2), 1)


def compute_dot_scores(users: np.ndarray, items: np.ndarray) -> np.ndarray:
    return users.astype(np.float64) @ items.astype(np.float64).T
