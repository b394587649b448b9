"""The base class of Proposed and ACNRS: Eqs. 4, 9 and 10 by alternating least squares."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from crossfold.core.settings import Flag, NonNegative
from crossfold.cross_network.history import History, Posts, cache_on_history
from crossfold.cross_network.models.als import ImplicitFeedback, fit_transfer, initialise_factors
from crossfold.cross_network.models.interval_rows import IntervalRows
from crossfold.cross_network.models.topic_factor_model import TopicFactorModel
from crossfold.cross_network.profiles import (
    compute_dot_scores,
    compute_target_topics,
    compute_target_weights,
    divide_or_zero,
    merge_last_intervals,
)

type TopicTotals = tuple[np.ndarray, np.ndarray]  # of Sa and of Ta, over all users


@dataclass(kw_only=True, eq=False)
class TopicTransfer(TopicFactorModel):
    """A factor model in which user i's factors are t_i Z_i M.

    The profile Z_i has a row for each interval: Sr_i of each source network, a constant, and
    D_i Tr_i. The matrix M is M_S above M_T, with a bias row between them.

    Args:
        gamma: The weight of target topics, relative to source topics.
        use_source: Whether to use source topics, or the target network alone.
        relative: Whether to use Sr and Tr, or else Sa and Ta.
    """

    gamma: NonNegative = 1.0
    use_source: Flag = True
    relative: Flag = True

    __slots__ = ("catalogue_topics", "target_totals", "transfer")  # unsaved, for `update_users`

    def learn_transfer(
        self, history: History, preferences: sparse.csr_array, time_penalty: float | None
    ) -> None:
        """Minimise Eq. 4 on `preferences`. With no `time_penalty`, every t_i stays at 1."""
        totals, profiles = _get_training_profiles(history, self.use_source, self.relative)
        self.topic_totals, self.target_totals = totals
        source_width = profiles.rows.shape[1] - history.catalogue_topics.shape[1]
        profiles = self._apply_gamma(profiles, source_width)
        is_trained = np.diff(self.seen.indptr) > 0
        feedback = ImplicitFeedback.from_preferences(preferences[is_trained], self.confidence)
        training_profiles = profiles.take_users(np.flatnonzero(is_trained))
        times, transfer, self.item_factors = self._run_alternating_updates(
            feedback, training_profiles, source_width - 1, time_penalty
        )
        self.mean_time = times.mean(axis=0)
        self.time_weights = np.tile(self.mean_time, (len(history.users), 1))
        # Target topics carry part of item popularity, so users without any get the mean.
        mean_target = profiles.combine_rows(self.time_weights)[is_trained, source_width:].mean(0)
        self.time_weights[is_trained] = times
        features = profiles.combine_rows(self.time_weights)
        features[~is_trained, source_width:] = mean_target
        self.user_factors = features @ transfer  # Eq. 9; Eq. 10 for new users
        self.source_transfer = transfer[:source_width].copy()
        self.source_transfer[-1] += mean_target @ transfer[source_width:] / self.mean_time.mean()
        self.transfer, self.catalogue_topics = transfer, history.catalogue_topics

    def update_users(self, history: History) -> None:
        """Apply Eqs. 9 and 10 to the new profiles. Later rows count in the last interval."""
        super().update_users(history)
        history = merge_last_intervals(history.select_topics(self.topic_ratio), len(self.mean_time))
        history.catalogue_topics = self.catalogue_topics  # inferred ones would change with the rows
        totals, width = (self.topic_totals, self.target_totals), len(self.source_transfer)
        _, profiles = _build_profiles(history, self.use_source, self.relative, totals)
        features = self._apply_gamma(profiles, width).combine_rows(self.time_weights)
        is_existing = np.diff(self.seen.indptr)[:, None] > 0
        new_factors = features[:, :width] @ self.source_transfer
        self.user_factors = np.where(is_existing, features @ self.transfer, new_factors)

    def score_posts(self, posts: Posts) -> np.ndarray:
        """Apply Eq. 10."""
        layout = IntervalRows.from_active_mask(posts.topics.sum(axis=(2, 3)) > 0)
        rows = _build_source_rows(layout, posts, self.topic_totals, self.use_source, self.relative)
        times = np.tile(self.mean_time, (len(posts), 1))
        features = layout.replace_rows(rows.astype(np.float64)).combine_rows(times)
        return compute_dot_scores(features @ self.source_transfer, self.item_factors)

    def _apply_gamma(self, profiles: IntervalRows, source_width: int) -> IntervalRows:
        scales = np.where(np.arange(profiles.rows.shape[1]) < source_width, 1, self.gamma)
        return profiles.replace_rows(profiles.rows * scales.astype(np.float32))

    def _run_alternating_updates(
        self,
        feedback: ImplicitFeedback,
        profiles: IntervalRows,
        bias_column: int,
        time_penalty: float | None,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        by_item, rng = feedback.transpose_cells(), np.random.default_rng(self.seed)
        times = np.ones(profiles.row_indices.shape, np.float32)
        features = profiles.combine_rows(times)
        penalty = self.compute_total_penalty(feedback, np.delete(features, bias_column, axis=1))
        factors = min(self.factors, features.shape[1])  # the rank of M can be no higher
        transfer = 10 * initialise_factors(features.shape[1], factors, rng)
        items = np.zeros((len(self.items), factors), np.float32)
        items = by_item.solve_rows(items, features @ transfer, penalty, threads=self.threads)
        for _ in range(self.passes):
            transfer = fit_transfer(feedback, features, transfer, items, penalty)
            if time_penalty is not None:
                transferred = profiles.replace_rows(profiles.rows @ transfer)
                times = fit_time_weights(feedback, times, transferred, items, time_penalty)
                features = profiles.combine_rows(times)
            items = by_item.solve_rows(items, features @ transfer, penalty, threads=self.threads)
        return times, transfer, items


def _build_profiles(
    history: History, use_source: bool, relative: bool, totals: TopicTotals | None = None
) -> tuple[TopicTotals, IntervalRows]:
    """Return the `totals`, by default those of `history`, and each Z_i for a gamma of 1."""
    topics, counts = compute_target_topics(history)
    totals = totals or (history.source_topics.sum(axis=0), topics.sum(axis=0))
    layout = IntervalRows.from_active_mask(history.source_topics.any(axis=(2, 3)) | (counts > 0))
    source = _build_source_rows(layout, history.posts, totals[0], use_source, relative)
    cells = layout.row_coordinates
    # The divisor is at least 1, or a trace of an unused topic would become a full share.
    target = topics[cells] / np.maximum(totals[1], 1)[cells[1]] if relative else topics[cells]
    weights = compute_target_weights(1, counts, history.source_counts * use_source)[cells]
    target = layout.normalise_per_user(weights[:, None].astype(np.float32) * target)
    return totals, layout.replace_rows(np.hstack([source, target], dtype=np.float32))


_get_training_profiles = cache_on_history(_build_profiles)


def _build_source_rows(
    layout: IntervalRows, posts: Posts, totals: np.ndarray, use_source: bool, relative: bool
) -> np.ndarray:
    topics = posts.topics[layout.row_coordinates]
    topics = divide_or_zero(topics, totals[layout.row_coordinates[1]]) if relative else topics
    networks = map(layout.normalise_per_user, topics.swapaxes(0, 1) if use_source else [])
    constant = np.full((len(topics), 1), 1 / layout.row_indices.shape[1])
    return np.hstack([*networks, constant], dtype=np.float32)


def fit_time_weights(
    feedback: ImplicitFeedback,
    times: np.ndarray,
    transferred: IntervalRows,
    items: np.ndarray,
    penalty: float,
) -> np.ndarray:
    """Solve for t, with factors `transferred.combine_rows(t)` and `penalty` * |t_i - mean t|².

    Intervals that share a row get the same offset from the mean.
    """
    mean = np.tile(times.mean(axis=0), (len(times), 1))
    prior, sizes = transferred.sum_weights(mean), transferred.sum_weights(np.ones_like(mean))
    weights = feedback.solve_mixture_weights(transferred, items, penalty / sizes, prior)
    return mean + ((weights - prior) / sizes).astype(np.float32)[transferred.row_indices]
