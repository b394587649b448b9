"""The paper's model exactly as published, without repairs."""

from dataclasses import dataclass

import numpy as np

from crossfold.core.compiled import compile_kernel
from crossfold.core.settings import Count, NonNegative
from crossfold.cross_network import profiles
from crossfold.cross_network.base import CrossNetworkModel
from crossfold.cross_network.history import History, Posts

MAX_FACTOR = 1e18  # a product of two such factors still fits a score's float32


@dataclass(kw_only=True, eq=False)
class ProposedAsPrinted(CrossNetworkModel):
    """Eqs. 4-10 with the constants of Section 6.2. It sets `diverged` if it overflows.

    Args:
        factors: The length of a factor vector.
        penalty: Lambda, the L2 penalty.
        beta: The growth rate of R^t per interval.
        gamma: The scale of D_i, the weight of target topics.
        rate: Mu, the learning rate.
        passes: The number of SGD epochs, which the paper does not give.
    """

    factors: Count = 60
    penalty: NonNegative = 0.5
    beta: NonNegative = 0.8
    gamma: NonNegative = 0.3
    rate: NonNegative = 0.001
    passes: Count = 10

    needs_source = True
    needs_time = True

    def learn(self, history: History) -> None:
        self.mean_time = self.user_factors = self.source_transfer = self.item_factors = np.empty(0)
        self.topic_totals = history.source_topics.sum(axis=0)
        absolute, interactions = profiles.compute_target_topics(history)
        weights = profiles.compute_target_weights(self.gamma, interactions, history.source_counts)
        relative = profiles.compute_relative_distribution(absolute)
        source = self._compute_source_profiles(history.posts)
        inputs = np.concatenate([source, weights[..., None].astype(np.float32) * relative], axis=2)

        rng = np.random.default_rng(self.seed)
        shapes = inputs.shape[:2], (inputs.shape[2], self.factors), (len(self.items), self.factors)
        times, transfer, items = (rng.random(shape) / np.sqrt(self.factors) for shape in shapes)
        state = inputs, times, transfer, items, float(self.rate), float(self.penalty)
        with np.errstate(over="ignore", invalid="ignore"):
            ratings = history.matrix(np.exp(self.beta * self._get_event_times(history))).tocoo()
            for _ in range(self.passes):
                order = rng.permutation(ratings.nnz)
                cells = ratings.row[order].astype(np.int64), ratings.col[order].astype(np.int64)
                if not run_sgd_epoch(*cells, ratings.data[order], *state):
                    self.diverged = True
                    return
            is_trained = np.diff(self.seen.indptr) > 0
            times[~is_trained] = self.mean_time = times[is_trained].mean(axis=0)
            self.user_factors = np.einsum("ut,utf->uf", times, inputs) @ transfer
            self.source_transfer, self.item_factors = transfer[: source.shape[2]], items
            self.diverged = not all(abs(x).max() < MAX_FACTOR for x in (self.user_factors, items))

    def score(self, users: np.ndarray) -> np.ndarray:
        """Apply Eq. 9, which for a new user is Eq. 10."""
        return profiles.compute_dot_scores(self.user_factors[users], self.item_factors)

    def score_posts(self, posts: Posts) -> np.ndarray:
        """Apply Eq. 10."""
        users = self.mean_time @ self._compute_source_profiles(posts) @ self.source_transfer
        return profiles.compute_dot_scores(users, self.item_factors)

    def _get_event_times(self, history: History) -> np.ndarray:
        """Return the t of each interaction in R^t."""
        return history.get_event_intervals() + 1

    def _compute_source_profiles(self, posts: Posts) -> np.ndarray:
        relative = profiles.divide_or_zero(posts.topics, self.topic_totals)
        return relative.reshape(*relative.shape[:2], -1)


@compile_kernel(fastmath={"reassoc", "contract"})
def run_sgd_epoch(
    users: np.ndarray,
    items: np.ndarray,
    ratings: np.ndarray,
    inputs: np.ndarray,
    times: np.ndarray,
    transfer: np.ndarray,
    item_factors: np.ndarray,
    rate: float,
    penalty: float,
) -> bool:
    """Apply Eqs. 5-8 to each observation, in place. Return False as soon as an error overflows.

    `inputs[i]` is Sr_i beside D_i Tr_i, and `transfer` is M_S above M_T.
    """
    intervals, (topics, factors) = times.shape[1], transfer.shape
    mixed, mapped, latent = np.empty(topics), np.empty(topics), np.empty(factors)
    for cell in range(len(ratings)):
        profile, time, item = inputs[users[cell]], times[users[cell]], item_factors[items[cell]]
        mixed[:] = 0
        latent[:] = 0
        for t in range(intervals):
            for k in range(topics):
                mixed[k] += time[t] * profile[t, k]
        error = ratings[cell]
        for k in range(topics):
            total = 0.0
            for f in range(factors):
                total += transfer[k, f] * item[f]
                latent[f] += mixed[k] * transfer[k, f]
            mapped[k] = total
            error -= mixed[k] * total
        if not np.isfinite(error):
            return False
        step, decay = 2 * rate * error, 1 - 2 * rate * penalty
        for t in range(intervals):  # Eq. 5
            total = 0.0
            for k in range(topics):
                total += profile[t, k] * mapped[k]
            time[t] = decay * time[t] + step * total
        for k in range(topics):  # Eqs. 6 and 7
            for f in range(factors):
                transfer[k, f] = decay * transfer[k, f] + step * mixed[k] * item[f]
        for f in range(factors):  # Eq. 8
            item[f] = decay * item[f] + step * latent[f]
    return True
