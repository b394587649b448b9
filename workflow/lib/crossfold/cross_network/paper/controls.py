"""Control models: each changes one component of a model of the paper."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from crossfold.core.settings import NonNegative
from crossfold.cross_network.history import History
from crossfold.cross_network.models.as_printed import ProposedAsPrinted
from crossfold.cross_network.models.proposed import Proposed
from crossfold.cross_network.models.unified import Unified
from crossfold.cross_network.profiles import compute_preferences


@dataclass(kw_only=True, eq=False)
class UnifiedDecay(Unified):
    """Unified on R^t: it has the decay of `Proposed`, and no other part of it.

    Args:
        beta: The rate at which preferences decay from one interval to the next.
    """

    beta: NonNegative = Proposed.beta

    needs_time = True
    search = Unified.search | {"beta": Proposed.search["beta"]}

    def _get_preferences(self, history: History) -> sparse.csr_array:
        return compute_preferences(history, self.beta)


@dataclass(kw_only=True, eq=False)
class ProposedShuffled(Proposed):
    """`Proposed`, with each posting user given the posts of another in the same group."""

    def learn(self, history: History) -> None:
        super().learn(self._shuffle_posts(history))

    def update_users(self, history: History) -> None:
        super().update_users(self._shuffle_posts(history))

    def _shuffle_posts(self, history: History) -> History:
        authors = permute_authors(history, self.seed)
        return replace(
            history,
            source_topics=history.source_topics[authors],
            source_counts=history.source_counts[authors],
            topic_variants=[variant.take(authors) for variant in history.topic_variants],
        )


@dataclass(kw_only=True, eq=False)
class ProposedScaledTime(ProposedAsPrinted):
    """`ProposedAsPrinted`, with t replaced by t / T, so that e^(beta t) stays small."""

    def _get_event_times(self, history: History) -> np.ndarray:
        return super()._get_event_times(history) / history.interval_count


def permute_authors(history: History, seed: int) -> np.ndarray:
    """Return whose posts each user gets: a random cyclic permutation within each group."""
    rng, author = np.random.default_rng(seed), np.arange(len(history.users))
    for group in history.is_new, ~history.is_new:
        cycle = rng.permutation(np.flatnonzero(group & history.has_posts))
        author[cycle] = np.roll(cycle, 1)
    return author
