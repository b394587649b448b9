"""Candidates and features from cheap models, ordered by networks that are trained out of fold."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from crossfold.core.model import map_in_threads
from crossfold.core.ranking import ScoredCells, concatenate_cells
from crossfold.cross_network.experiments import USER_GROUPS
from crossfold.cross_network.history import History, Posts
from crossfold.cross_network.ranker.holdout.explanations import explain_lists
from crossfold.cross_network.ranker.holdout.item_content import ItemContent
from crossfold.cross_network.ranker.holdout.scorer import Scorer
from crossfold.cross_network.ranker.holdout.signals import NEXT_CANDIDATE_COUNT, Batch, Signals
from crossfold.cross_network.ranker.holdout.source_rows import SourceEmbedding, SourceRows
from crossfold.cross_network.ranker.holdout.timelines import Timelines
from crossfold.cross_network.ranker.holdout.training import HoldoutSettings, Trainer
from crossfold.cross_network.ranker.strategy import FALLBACK_EXPLANATION

Array = np.ndarray
type Blocks = Iterator[tuple[Array, Batch]]  # each with the rows of its queries


@dataclass(eq=False)
class HoldoutStrategy:
    """A `Strategy` with one scorer for existing users, and one for new users."""

    signals: Signals
    scorers: dict[str, Scorer]
    source_encoder: SourceEmbedding | None
    timelines: Timelines
    source: SourceRows | None

    max_list_length: ClassVar[float] = NEXT_CANDIDATE_COUNT

    @classmethod
    def fit(cls, history: History, settings: HoldoutSettings) -> Self:
        def create_generator(stream: int) -> np.random.Generator:
            return np.random.default_rng([settings.seed, stream])

        data = Timelines.from_history(history, keeps_order=settings.ordered or history.timed)
        content = ItemContent.from_history(history, settings.encoder, settings.threads)
        encoder = SourceEmbedding.fit(history, create_generator(0)) if history.has_source else None
        source = encoder.encode_history(history) if encoder else None
        keywords = encoder.select_keywords(content.words) if encoder else None
        trainer = Trainer(settings, history.timed, content, source, keywords)
        jobs: list[Callable[[], Any]] = [
            partial(trainer.fit_scorer, "existing", data, create_generator(1)),
            partial(trainer.fit_signals, data, create_generator(2)),
            partial(trainer.fit_scorer, "new", data, create_generator(3)),
        ]
        existing, signals, new = map_in_threads(lambda job: job(), jobs, settings.threads)
        return cls(signals, {"existing": existing, "new": new}, encoder, data, source)

    def update_users(self, history: History) -> None:
        target = self.signals.target
        self.timelines = Timelines.from_history(history, keeps_order=target.ordered or target.timed)
        if self.source_encoder:
            self.source = self.source_encoder.encode_history(history)

    def score_users(self, users: Array, excluded: sparse.csr_array) -> ScoredCells:
        return self._score_blocks(self._iter_user_blocks(users, excluded))

    def score_posts(self, posts: Posts) -> ScoredCells:
        return self._score_blocks(self._iter_post_blocks(posts))

    def blend_scores(self, scores: Array, caution: float) -> Array:
        return scores

    def compute_fallback_scores(self, users: Array | None = None) -> Array:
        """They follow the scores that select the candidates or, for no `users`, popularity."""
        logits = self.signals.target.statistics.values["count"]
        if users is not None:
            logits = np.empty((len(users), len(logits)), np.float32)
            for rows, batch in self._iter_user_blocks(users, sparse.csr_array(logits.shape)):
                logits[rows] = self.signals.compute_logits(batch)
        return -np.exp(-logits)

    def explain_users(
        self, users: Array, excluded: sparse.csr_array, pairs: tuple[Array, Array], caution: float
    ) -> Array:
        return self._explain_blocks(self._iter_user_blocks(users, excluded), pairs)

    def explain_posts(self, posts: Posts, pairs: tuple[Array, Array], caution: float) -> Array:
        return self._explain_blocks(self._iter_post_blocks(posts), pairs)

    def _iter_user_blocks(self, users: Array, excluded: sparse.csr_array) -> Blocks:
        is_new = self.timelines.lengths[users] == 0
        for group in USER_GROUPS:
            members = np.flatnonzero(is_new == (group == "new"))
            histories = self.timelines.take_rows(users[members])
            source = self.source and self.source.take_rows(users[members])
            for rows, batch in Batch(group, histories, source, excluded[members]).iter_blocks():
                yield members[rows], batch

    def _iter_post_blocks(self, posts: Posts) -> Blocks:
        bounds = np.zeros(len(posts), np.int64)
        histories = self.timelines.take_ranges(bounds, bounds)
        source = self.source_encoder.encode_posts(posts) if self.source_encoder else None
        return Batch("new", histories, source, histories.build_matrix()).iter_blocks()

    def _score_blocks(self, blocks: Blocks) -> ScoredCells:
        parts = [ScoredCells(np.arange(0), np.arange(0), np.empty(0))]
        for rows, batch in blocks:
            candidates = self.signals.select_candidates(batch)
            features, mask = self.signals.compute_features(batch, candidates), candidates.is_allowed
            logits = self.scorers[batch.group].compute_logits(features, mask)
            parts.append(ScoredCells(rows[mask.nonzero()[0]], candidates.items[mask], logits[mask]))
        return concatenate_cells(*parts)

    def _explain_blocks(self, blocks: Blocks, pairs: tuple[Array, Array]) -> Array:
        width = self.timelines.item_count
        keys, why = (
            pairs[0] * width + pairs[1],
            np.full(len(pairs[0]), FALLBACK_EXPLANATION, object),
        )
        for rows, batch in blocks:
            candidates = self.signals.select_candidates(batch)
            features = self.signals.compute_features(batch, candidates)
            sentences = explain_lists(self.scorers[batch.group], features, candidates.is_allowed)
            candidate_keys = rows[:, None] * width + candidates.items
            _, hits, indices = np.intersect1d(keys, candidate_keys, return_indices=True)
            why[hits] = sentences[indices]
        return why
