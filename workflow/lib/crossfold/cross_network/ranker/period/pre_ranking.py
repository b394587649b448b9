"""A linear imitation of the networks, which selects the candidates that they score."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from crossfold.core.listwise import stack_features
from crossfold.cross_network.ranker.period.candidate_generation import CandidateSet
from crossfold.cross_network.ranker.strategy import Features

KEPT_CANDIDATES = 100  # per user
RIDGE_PENALTY = 1e-3  # per pair


@dataclass
class PreRanker:
    """A pair's score is its item's, plus a weighted sum of the candidate generator's features."""

    weights: dict[str, float]
    item_scores: np.ndarray

    @classmethod
    def fit(cls, candidates: CandidateSet, item_features: Features, logits: np.ndarray) -> Self:
        """Regress `logits` within each user's candidates. `item_features` cover all items."""
        rows, items, features = candidates
        item_table = stack_features(item_features, item_features)
        table = np.column_stack([stack_features(features, features), item_table[items], logits])
        starts, sizes = np.unique(rows, return_index=True, return_counts=True)[1:]
        table -= np.repeat(np.add.reduceat(table, starts) / sizes[:, None], sizes, axis=0)
        gram = table.T @ table / len(table)
        weights = np.linalg.solve(
            gram[:-1, :-1] + RIDGE_PENALTY * np.eye(len(gram) - 1), gram[-1, :-1]
        )
        item_scores = (item_table @ weights[len(features) :]).astype(np.float32)
        return cls(dict(zip(features, weights.tolist(), strict=False)), item_scores)

    def select_candidates(self, candidates: CandidateSet) -> CandidateSet:
        """Keep each user's best KEPT_CANDIDATES, and any that tie with the last."""
        rows, items, features = candidates
        scores = self.item_scores[items]
        for name, weight in self.weights.items():
            scores += weight * features[name]
        sizes = np.bincount(rows)
        padded = np.full((len(sizes), sizes.max(initial=KEPT_CANDIDATES)), -np.inf, np.float32)
        padded[np.arange(padded.shape[1]) < sizes[:, None]] = scores
        padded.partition(-KEPT_CANDIDATES, axis=1)
        return candidates.take(np.flatnonzero(scores >= padded[:, -KEPT_CANDIDATES][rows]))
