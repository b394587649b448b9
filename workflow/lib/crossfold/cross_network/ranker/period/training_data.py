"""The ranker's training data: the candidates at a past cut-off, labelled by later interactions."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from crossfold.core.listwise import RaggedLists, stack_features
from crossfold.core.matrices import scale_matrix
from crossfold.core.sparse_kernels import get_csr_arrays
from crossfold.cross_network.history import MIN_ITEM_USERS, History
from crossfold.cross_network.ranker.period.candidate_generation import SOURCE_PREFIX
from crossfold.cross_network.ranker.period.kernels import get_pair_values
from crossfold.cross_network.ranker.period.snapshot import RankerSnapshot
from crossfold.cross_network.ranker.period.user_features import UserFeatures

MAX_USERS = 500  # sampled per group and cut-off
SIMULATED_NEW_USER_COUNT = 250  # per cut-off; in the paper's experiments, all users
NEGATIVE_COUNT = 40  # the expected number of sampled negatives per list
LATER_GAIN = 0.4  # of an interaction in the second step after the cut-off; in the first it is 1
GAIN_NORMALISATION_POWER = 0.5  # a user's gains are divided by this power of their sum
NEW_USER_PRIOR_COUNT = 100  # with so many lists of real new users, a simulated one has weight 1/2
MIN_TRAINING_LISTS = 15  # with fewer, no network is trained
DEFAULT_FALLBACK = "place: text and trend"  # unless the lists favour another base recommender


class TrainingLists(NamedTuple):
    group: str  # existing, new, or simulated: an existing user as a new one
    names: list[str]  # of the features
    features: np.ndarray
    gains: np.ndarray
    lengths: np.ndarray  # of each user's list
    cutoff: int = 0


def iter_cutoff_lists(
    history: History,
    cutoff: int,
    step: float,
    anchors: int,
    seed: int,
    groups: Collection[str],
    ranks_own_items: bool = False,
    item_vectors: np.ndarray | None = None,
) -> Iterator[TrainingLists]:
    """Yield the lists of `groups` at `cutoff`. Existing users also simulate new ones.

    In the paper's experiments a new user's history is hidden and not empty, so a simulated one's
    candidates may include their own items. Elsewhere they may not, and the user needs posts.
    """
    past = history.truncate_at_time(cutoff)
    delay = (history.events["time"].to_numpy() - cutoff) / step
    event_gains = np.select([delay < 0, delay < 1, delay < 2], [0, 1, LATER_GAIN])
    labels = history.build_catalogue_matrix(event_gains).minimum(1)
    divisors = labels.sum(axis=1) ** GAIN_NORMALISATION_POWER
    labels = labels[:, history.catalogue.encode(past.items.ids)]
    rng = np.random.default_rng([seed, history.edges[-1] - cutoff])
    active = rng.permutation(np.flatnonzero(labels.sum(axis=1)))
    is_new = ~np.isin(active, past.events["user"])
    new_users = active[is_new & past.has_posts[active]][:MAX_USERS]
    existing_users = active[~is_new][:MAX_USERS]
    if len(new_users) + len(existing_users) == 0 or past.events.empty:
        return
    snapshot, seen = RankerSnapshot.from_history(past, anchors, seed, np.float32), past.matrix()
    if item_vectors is not None:
        snapshot.item_vectors = item_vectors[history.catalogue.encode(past.catalogue.ids)]
    is_hidden = past.release_times is None
    is_marginal = seen.sum(axis=0) == MIN_ITEM_USERS  # no candidate if one of its users is hidden

    def iter_lists(group: str, batch: UserFeatures) -> Iterator[TrainingLists]:
        users = batch.users
        excluded, gains = seen[users], scale_matrix(labels[users], rows=1 / divisors[users])
        if group == "existing" and ranks_own_items:
            excluded = sparse.csr_array(excluded.shape)
        gains = gains - gains * excluded
        if group != "existing" and is_hidden:
            excluded = excluded.multiply(is_marginal).tocsr()
            excluded.eliminate_zeros()
        elif group != "existing":
            gains = scale_matrix(gains, rows=past.has_posts[users])
        candidates = snapshot.candidate_generator(batch, excluded, ranks_own_items)
        rows = candidates.rows
        gains = get_pair_values(get_csr_arrays(gains), seen.shape[1], rows, candidates.items)
        is_sampled = rng.random(len(rows)) * np.bincount(rows)[rows] < NEGATIVE_COUNT
        is_kept = ((gains > 0) | is_sampled) & np.isin(rows, rows[gains > 0])
        if is_kept.any():
            rows, items, features = candidates.take(is_kept)
            features = snapshot.compute_pair_features(batch, rows, items) | features
            names = [name for name in features if not name.startswith(SOURCE_PREFIX)]
            table, lengths = stack_features(features, names), np.unique_counts(rows).counts
            yield TrainingLists(group, names, table, gains[is_kept], lengths, cutoff)

    size = SIMULATED_NEW_USER_COUNT
    for are_new, sample in (True, new_users), (False, existing_users):
        for start in range(0, len(sample), size):
            users = sample[start : start + size]
            as_new = "new" in groups and (are_new or is_hidden or start == 0)
            as_existing = "existing" in groups and not are_new
            if as_new or as_existing:
                batch = snapshot.source.compute_features(users)
            if as_new and history.has_source:
                yield from iter_lists("new" if are_new else "simulated", batch)
            if as_existing:
                yield from iter_lists(
                    "existing", batch.merge(snapshot.target.compute_features(users))
                )


def collect_group_lists(
    group: str, parts: list[TrainingLists], is_history_hidden: bool
) -> tuple[list[str], RaggedLists]:
    """Return the feature names and the concatenated lists of `group`.

    The weight of simulated new users falls with the number of real ones, unless
    `is_history_hidden`: in the paper's experiments the two have the same distribution.
    """
    weights = {group: 1.0}
    if group == "new":
        real_count = sum(len(part.lengths) for part in parts if part.group == "new")
        weight = NEW_USER_PRIOR_COUNT / (NEW_USER_PRIOR_COUNT + real_count)
        weights["simulated"] = 1.0 if is_history_hidden else weight
    if not (parts := [part for part in parts if part.group in weights]):
        return [], RaggedLists(np.empty((0, 0)), np.empty(0), np.zeros(1, int))
    return parts[0].names, RaggedLists(
        np.concatenate([part.features for part in parts]),
        np.concatenate([part.gains * weights[part.group] for part in parts], dtype=np.float32),
        np.concatenate([[0], *(part.lengths for part in parts)]).cumsum(),
    )


def select_fallback_feature(names: list[str], lists: RaggedLists) -> str:
    """Return the rank feature of the base recommender that ranks the positives highest."""
    scores = {DEFAULT_FALLBACK: 0.0} | {
        name: lists.gains @ np.exp(lists.features[:, column] / 2)
        for column, name in enumerate(names)
        if name.startswith("place: ")
    }
    scores[DEFAULT_FALLBACK] += lists.gains.max(initial=0) / 2  # about one hit at rank 1
    return max(scores, key=scores.__getitem__)
