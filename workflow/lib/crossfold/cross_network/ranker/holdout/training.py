"""Training: the signals are fitted on a fold, and the scorer learns to rank what it held out."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from crossfold.cross_network.ranker.holdout import folds
from crossfold.cross_network.ranker.holdout.item_content import ItemContent
from crossfold.cross_network.ranker.holdout.scorer import Scorer, TrainingLists, stack_features
from crossfold.cross_network.ranker.holdout.signals import Batch, Candidates, Signals
from crossfold.cross_network.ranker.holdout.source_rows import SourceRows
from crossfold.cross_network.ranker.holdout.source_signals import SourceSignals
from crossfold.cross_network.ranker.holdout.target_signals import TargetSignals
from crossfold.cross_network.ranker.holdout.timelines import Timelines

SUFFICIENT_LIST_COUNT = 2500  # no fold is added once there are so many


class HoldoutSettings(NamedTuple):
    ordered: bool  # whether to predict a user's next item, or else any of their items
    ranks_own_items: bool
    trained_groups: Sequence[str]
    encoder: str | None
    seed: int
    threads: int


@dataclass
class Trainer:
    """Holds the data that no fold changes."""

    settings: HoldoutSettings
    timed: bool
    content: ItemContent
    source: SourceRows | None
    item_keywords: sparse.csr_array | None  # [items, columns of `source`]

    def fit_signals(self, data: Timelines, rng: np.random.Generator) -> Signals:
        options = self.settings.ordered, self.timed, self.settings.ranks_own_items
        target = TargetSignals.fit(data, self.content, *options, rng)
        if self.source is None:
            return Signals(target, None)
        return Signals(
            target, SourceSignals.fit(data, self.source, target.main_space, self.item_keywords)
        )

    def fit_scorer(self, group: str, data: Timelines, rng: np.random.Generator) -> Scorer:
        parts: list[TrainingLists] = []
        for fold in self._iter_folds(group, data, rng):
            if len(fold.users) and len(fold.known.items):
                parts += self._iter_lists(group, fold, self.fit_signals(fold.known, rng))
            if sum(len(part.gains) for part in parts) >= SUFFICIENT_LIST_COUNT:
                break
        return Scorer.fit(parts, self.settings.seed, self.settings.threads)

    def _iter_folds(
        self, group: str, data: Timelines, rng: np.random.Generator
    ) -> Iterator[folds.Fold]:
        if group not in self.settings.trained_groups:
            return
        if group == "existing":
            iterate = folds.iter_next_folds if self.settings.ordered else folds.iter_random_folds
            yield from iterate(data, rng)
        elif self.source:
            yield from folds.iter_user_folds(data, self.source.lengths > 0, rng)

    def _iter_lists(
        self, group: str, fold: folds.Fold, signals: Signals
    ) -> Iterator[TrainingLists]:
        """Yield the lists that hold an answer. A query's answers share a gain of their root."""
        if self.source and not signals.source:
            return
        excluded = fold.histories.build_matrix()
        if self.settings.ranks_own_items:
            excluded = sparse.csr_array(excluded.shape)
        source = self.source and self.source.take_rows(fold.users)
        for rows, batch in Batch(group, fold.histories, source, excluded).iter_blocks():
            candidates, answers = signals.select_candidates(batch, is_fold=True), fold.answers[rows]
            is_hit = answers[np.arange(len(rows))[:, None], candidates.items].toarray() > 0
            gains = (is_hit & candidates.is_allowed) / np.sqrt(np.diff(answers.indptr))[:, None]
            if len(kept := np.flatnonzero(gains.any(axis=1))):
                candidates = Candidates(*(part[kept] for part in candidates))
                features = signals.compute_features(batch.take_rows(kept), candidates)
                table = stack_features(features, list(features))
                yield TrainingLists(list(features), table, candidates.is_allowed, gains[kept])
