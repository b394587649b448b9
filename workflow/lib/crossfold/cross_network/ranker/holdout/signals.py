"""Candidate generation and features, from all the cheap models that are fitted on one fold."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from crossfold.core.matrices import get_row_indices
from crossfold.core.ranking import select_top_k
from crossfold.cross_network.ranker.holdout.scorer import PRIOR
from crossfold.cross_network.ranker.holdout.source_rows import SourceRows
from crossfold.cross_network.ranker.holdout.source_signals import SourceSignals
from crossfold.cross_network.ranker.holdout.target_signals import TargetSignals
from crossfold.cross_network.ranker.holdout.timelines import Timelines
from crossfold.cross_network.ranker.strategy import Features

Array = np.ndarray
NEXT_CANDIDATE_COUNT, SET_CANDIDATE_COUNT, NEW_CANDIDATE_COUNT = 100, 150, 300
BLOCK_SIZE = 128  # queries
EXCLUDED_LOGIT = np.float32(-1e4)


class Batch(NamedTuple):
    """Queries of one user group."""

    group: str
    histories: Timelines
    source: SourceRows | None
    excluded: sparse.csr_array  # [queries, items]

    def take_rows(self, rows: Array) -> Batch:
        source = self.source and self.source.take_rows(rows)
        return Batch(self.group, self.histories.take_rows(rows), source, self.excluded[rows])

    def iter_blocks(self) -> Iterator[tuple[Array, Batch]]:
        for start in range(0, len(self.histories), BLOCK_SIZE):
            rows = np.arange(start, min(start + BLOCK_SIZE, len(self.histories)))
            yield rows, self.take_rows(rows)


class Candidates(NamedTuple):
    """Arrays of [queries, candidates], best first. Excluded items fill a list that is short."""

    items: Array
    logits: Array

    @property
    def is_allowed(self) -> Array:
        return self.logits > EXCLUDED_LOGIT


@dataclass
class Signals:
    target: TargetSignals
    source: SourceSignals | None

    def compute_logits(self, batch: Batch) -> Array:
        """Return [queries, items]: the scores that select the candidates."""
        if batch.group == "existing":
            return self.target.compute_logits(batch.histories)
        logits = np.tile(self.target.statistics.values["count"], (len(batch.histories), 1))
        if self.source and batch.source:
            self.source.add_logits(batch.source, self.target.main_space, logits)
        return logits

    def select_candidates(self, batch: Batch, is_fold: bool = False) -> Candidates:
        """A fold omits the items that it has no event of: each is sure to be someone's answer."""
        logits = self.compute_logits(batch)
        if is_fold:
            logits[:, self.target.statistics.counts == 0] = EXCLUDED_LOGIT
        logits[get_row_indices(batch.excluded), batch.excluded.indices] = EXCLUDED_LOGIT
        count = NEXT_CANDIDATE_COUNT if self.target.ordered else SET_CANDIDATE_COUNT
        top = select_top_k(logits, NEW_CANDIDATE_COUNT if batch.group == "new" else count)
        shape = len(logits), -1
        return Candidates(top.column.reshape(shape), top.score.astype(np.float32).reshape(shape))

    def compute_features(self, batch: Batch, candidates: Candidates) -> Features:
        """Return arrays of [queries, candidates or 1]. A new user's prior is popularity."""
        target, items = self.target, candidates.items
        features = target.statistics.compute_features(items)
        if batch.group == "existing":
            features[PRIOR] = np.where(candidates.is_allowed, candidates.logits, 0)
            features |= target.compute_features(batch.histories, items)
        else:
            features[PRIOR] = features.pop("popularity: count")
        if self.source and batch.source:
            features |= self.source.compute_features(batch.source, target.main_space, items)
        return features
