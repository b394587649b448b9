"""Holdouts of the training posts, on which the ranker learns.

A model does not know the protocol, so with times it trains on all three: a random post of each
user, each user's latest, and all posts after a date.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from crossfold.core.listwise import PaddedLists
from crossfold.tagging.folksonomy import Folksonomy, gather_cells
from crossfold.tagging.ranker.candidates import CandidateSet, Features

HOLDOUT_CYCLE = ("random", "latest", "random", "future", "random", "latest")
CYCLE_COUNT = 3
FUTURE_FRACTION = 0.08  # of all posts, by which each "future" holdout moves the cutoff back
# A hit adds 1 / 5 to a post's precision and 1 / |tags| to its recall. F1@5 weighs these about 3:1.
PRECISION_GAIN = 3 / 5


class Holdout(NamedTuple):
    """Two disjoint sets of post indices."""

    training_posts: np.ndarray
    query_posts: np.ndarray


def iter_holdouts(data: Folksonomy, posts: int, rng: np.random.Generator) -> Iterator[Holdout]:
    """Yield holdouts with about `posts` query posts in all, or fewer if `data` is too small."""
    tie_breaker = rng.random(len(data))
    random_rank = _rank_within_user(data.user, tie_breaker)
    recency_rank = _rank_within_user(data.user, tie_breaker, -data.time)
    kinds = (HOLDOUT_CYCLE if data.timed else ("random",) * len(HOLDOUT_CYCLE)) * CYCLE_COUNT
    # Each holdout queries one post per user, as a test does, or a few of a very active user.
    cycle = np.clip(np.bincount(data.user)[data.user], kinds.count("random"), 48)
    max_queries, remaining = max(posts // len(HOLDOUT_CYCLE), 2), posts
    for index, kind in enumerate(kinds):
        repeat = kinds[:index].count(kind)
        if kind == "random":
            is_hidden, is_eligible = np.zeros(len(data), bool), random_rank % cycle == repeat
        elif kind == "latest":
            is_hidden, is_eligible = recency_rank <= repeat, recency_rank == repeat
        else:
            quantiles = 1 - FUTURE_FRACTION * repeat, 1 - FUTURE_FRACTION * (repeat + 1)
            end, start = np.quantile(data.time, quantiles)
            is_hidden = data.time > start
            is_eligible = is_hidden & (data.time <= end) & np.isin(data.user, data.user[~is_hidden])
        queried = rng.permutation(np.flatnonzero(is_eligible))
        queried = np.sort(queried[: max_queries // 2 if kind == "future" else max_queries])
        is_hidden[queried] = True
        if len(queried) and not is_hidden.all():
            yield Holdout(np.flatnonzero(~is_hidden), queried)
            remaining -= len(queried)
        if remaining <= 0:
            return


class TagTrainingExamples(NamedTuple):
    """The query posts of one holdout that have a true tag among their candidates."""

    features: Features  # of their candidates, post by post
    prior: np.ndarray  # posts × candidates, as is `gain`
    gain: np.ndarray

    @classmethod
    def from_candidates(
        cls, candidates: CandidateSet, features: Features, truth: sparse.csr_array
    ) -> TagTrainingExamples:
        hit = gather_cells(truth, candidates.tags.query, candidates.get_tag_codes())
        hit_gain = candidates.broadcast(PRECISION_GAIN + 1 / truth.sum(axis=1))
        gain = candidates.pad_values(hit * hit_gain)
        has_hit = gain.sum(axis=1) > 0
        kept = np.flatnonzero(candidates.broadcast(has_hit))
        features = {name: values.astype(np.float32).take(kept) for name, values in features.items()}
        return cls(features, candidates.pad_values(candidates.prior)[has_hit], gain[has_hit])


def list_varying_features(examples: list[TagTrainingExamples]) -> list[str]:
    """List `prior` and the features that are not constant in `examples`."""
    parts = [part.features for part in examples if len(part.gain)]
    return [
        name
        for name, first in parts[0].items()
        if name == "prior" or any((part[name] != first[0]).any() for part in parts)
    ]


def concatenate_examples(examples: list[TagTrainingExamples], names: list[str]) -> PaddedLists:
    prior, gain = (np.concatenate(tables) for tables in list(zip(*examples, strict=True))[1:])
    features, first = np.zeros((*prior.shape, len(names)), np.float32), 0
    for part in examples:
        block = features[first : (first := first + len(part.prior))]
        block[part.prior > 0] = np.array([part.features[name] for name in names]).T
    return PaddedLists(features, prior, gain)


def _rank_within_user(user: np.ndarray, *keys: np.ndarray) -> np.ndarray:
    """Rank each post among its user's, from 0. The last of `keys` is the primary one."""
    rank = np.empty(len(user), int)
    rank[np.lexsort((*keys, user))] = np.arange(len(user)) - np.searchsorted(user, user)
    return rank
