"""Listwise networks that are trained on earlier cut-offs to predict the next period."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse

from crossfold.core.ids import UNKNOWN
from crossfold.core.listwise import ListNet, RaggedLists, stack_features
from crossfold.core.model import map_in_threads
from crossfold.core.ranking import ScoredCells, concatenate_cells
from crossfold.cross_network.experiments import USER_GROUPS
from crossfold.cross_network.history import History, Posts
from crossfold.cross_network.ranker.period.candidate_generation import CandidateSet
from crossfold.cross_network.ranker.period.explanations import explain_candidates
from crossfold.cross_network.ranker.period.pre_ranking import PreRanker
from crossfold.cross_network.ranker.period.shrinkage import NETWORKS, fit_new_user_weights
from crossfold.cross_network.ranker.period.snapshot import RankerSnapshot
from crossfold.cross_network.ranker.period.training_data import (
    MIN_TRAINING_LISTS,
    TrainingLists,
    collect_group_lists,
    iter_cutoff_lists,
    select_fallback_feature,
)
from crossfold.cross_network.ranker.period.user_features import UserFeatures
from crossfold.cross_network.ranker.strategy import FALLBACK_EXPLANATION, Features
from crossfold.cross_network.ranker.text_encoding import encode_catalogue
from crossfold.data.times import DAY_SECONDS

type GroupCandidates = Iterator[tuple[str, CandidateSet]]  # by user group

NOISE_LEVELS = (0.0, 0.35, 0.7)  # one network for each
CUTOFF_DECAY = 0.95  # the weight of a cut-off relative to the next one
TARGET_CUTOFF_COUNT, TARGET_EVENT_COUNT = 4, 20_000  # no cut-off is added once both are reached
CHUNK_PAIRS = 8000  # candidates whose features are in memory at once, to fit in the CPU cache
MIN_STEP_COUNT = 8  # in the history
FALLBACK_PRIOR_COUNT = 30  # the best base recommender has the weight this / (this + list count)
PRE_RANKER_USERS = 200  # whose candidates it is fitted on


class PeriodSettings(NamedTuple):
    """The attributes of `Ranker` that training reads."""

    cutoffs: int
    step: float
    penalty: float
    updates: int
    anchors: int
    ranks_own_items: bool
    trained_groups: Sequence[str]
    encoder: str | None
    seed: int
    threads: int


@dataclass(eq=False)
class PeriodStrategy:
    """A `Strategy` with one ensemble for existing users, and one for new users."""

    snapshot: RankerSnapshot
    ranks_own_items: bool
    features: dict[str, list[str]]
    scorers: dict[str, list[ListNet]]
    fallbacks: dict[str, dict[str, float]]  # weights of features; empty in format 1
    pre_rankers: dict[str, PreRanker]  # empty up to format 3

    max_list_length: ClassVar[float] = np.inf

    @classmethod
    def fit(cls, history: History, settings: PeriodSettings) -> Self:
        times, end = history.events["time"].to_numpy(), history.edges[-1]
        span = end - max(times.min(), history.edges[0])
        step = min(settings.step * DAY_SECONDS, span / MIN_STEP_COUNT)
        required_steps = np.ceil(np.sort(end - times)[:TARGET_EVENT_COUNT][-1] / step)
        cutoff_count = int(min(max(required_steps, TARGET_CUTOFF_COUNT), settings.cutoffs))

        vectors = encode_catalogue(history, settings.encoder, settings.threads)
        options = settings.anchors, settings.seed, settings.trained_groups, settings.ranks_own_items

        def build_lists(lag: int) -> list[TrainingLists]:
            parts = iter_cutoff_lists(history, int(end - lag * step), step, *options, vectors)
            return [part._replace(gains=part.gains * CUTOFF_DECAY**lag) for part in parts]

        lags = range(1, cutoff_count + 1)
        parts = list(chain(*map_in_threads(build_lists, lags, settings.threads)))
        snapshot = RankerSnapshot.from_history(history, settings.anchors, settings.seed)
        snapshot.item_vectors = vectors
        strategy = cls(snapshot, settings.ranks_own_items, {}, {}, {}, {})
        for group in USER_GROUPS:
            strategy._fit_scorers(group, parts, history.release_times is None, settings)
            if strategy.scorers[group]:
                strategy._fit_pre_ranker(group, history, settings.seed)
        return strategy

    def update_users(self, history: History) -> None:
        """The snapshot stays as it is, so further rows are only left out of the lists."""

    def score_users(self, users: np.ndarray, excluded: sparse.csr_array) -> ScoredCells:
        return self._score_candidates(self._iter_user_candidates(users, excluded))

    def score_posts(self, posts: Posts) -> ScoredCells:
        return self._score_candidates(self._iter_cold_start_candidates(posts))

    def blend_scores(self, scores: np.ndarray, caution: float) -> np.ndarray:
        return scores @ np.array([1.1 - caution, 0.6, 0.1 + caution, 1.8]) / 1.8

    def compute_fallback_scores(self, users: np.ndarray | None = None) -> np.ndarray:
        return (-1 / (1 + self.snapshot.item_features.get_total("votes 7"))).astype(np.float32)

    def explain_users(
        self,
        users: np.ndarray,
        excluded: sparse.csr_array,
        pairs: tuple[np.ndarray, np.ndarray],
        caution: float,
    ) -> np.ndarray:
        return self._explain_pairs(self._iter_user_candidates(users, excluded), pairs, caution)

    def explain_posts(
        self, posts: Posts, pairs: tuple[np.ndarray, np.ndarray], caution: float
    ) -> np.ndarray:
        return self._explain_pairs(self._iter_cold_start_candidates(posts), pairs, caution)

    def _fit_scorers(
        self, group: str, parts: list[TrainingLists], is_hidden: bool, settings: PeriodSettings
    ) -> None:
        def train_network(lists: RaggedLists, n: int, updates: int) -> ListNet:
            seed = [settings.seed, n]
            return ListNet.fit(lists, NOISE_LEVELS[n], settings.penalty, updates, seed)

        names, lists = collect_group_lists(group, parts, is_hidden)
        list_count, network_weight = len(lists.starts) - 1, 1.0
        if group == "new":
            train = partial(train_network, n=1, updates=(settings.updates + 1) // 2)
            weights = fit_new_user_weights(parts, is_hidden, train)
            network_weight = weights.pop(NETWORKS)
        else:
            weight = FALLBACK_PRIOR_COUNT / (FALLBACK_PRIOR_COUNT + list_count)
            best = select_fallback_feature(names, lists)
            weights = {best: weight, "item: votes 7": weight / 1000}  # the latter breaks ties
        self.features[group], self.fallbacks[group], self.scorers[group] = names, weights, []
        if list_count >= MIN_TRAINING_LISTS and network_weight > 0:
            train = partial(train_network, lists, updates=settings.updates)
            networks = map_in_threads(train, range(len(NOISE_LEVELS)), settings.threads)
            self.scorers[group] = [network.scale_scores(network_weight) for network in networks]

    def _fit_pre_ranker(self, group: str, history: History, seed: int) -> None:
        """Fit it on a sample of users, or of those with posts as if they were new."""
        eligible = np.flatnonzero(
            history.has_posts if group == "new" else np.bincount(history.events["user"])
        )
        users = np.random.default_rng(seed).permutation(eligible)[:PRE_RANKER_USERS]
        batch, excluded = self._compute_user_features(group, users), history.matrix()[users]
        if self.ranks_own_items:
            excluded = sparse.csr_array(excluded.shape)
        rows, items, features = candidates = self.snapshot.candidate_generator(
            batch, excluded, self.ranks_own_items
        )
        if len(rows):
            features = self.snapshot.compute_pair_features(batch, rows, items) | features
            logits = self.blend_scores(self._score_members(group, rows, features), caution=0.5)
            codes = np.arange(excluded.shape[1])
            item_features = self.snapshot.compute_item_features(np.full_like(codes, UNKNOWN), codes)
            self.pre_rankers[group] = PreRanker.fit(candidates, item_features, logits)

    def _compute_user_features(self, group: str, users: np.ndarray) -> UserFeatures:
        batch = self.snapshot.source.compute_features(users)
        if group == "new":
            return batch
        return batch.merge(self.snapshot.target.compute_features(users))

    def _iter_user_candidates(
        self, users: np.ndarray, excluded: sparse.csr_array
    ) -> GroupCandidates:
        has_history = self.snapshot.target.has_history(users)
        for group, in_group in ("new", ~has_history), ("existing", has_history):
            if len(rows := np.flatnonzero(in_group)):
                batch = self._compute_user_features(group, users[rows])
                yield from self._iter_candidates(group, rows, batch, excluded[rows])

    def _iter_cold_start_candidates(self, posts: Posts) -> GroupCandidates:
        source = self.snapshot.source
        excluded = sparse.csr_array((len(posts), self.snapshot.item_words.shape[0]))
        features = source.compute_features(np.full(len(posts), UNKNOWN), source.encode_posts(posts))
        yield from self._iter_candidates("new", np.arange(len(posts)), features, excluded)

    def _iter_candidates(
        self, group: str, block_rows: np.ndarray, batch: UserFeatures, excluded: sparse.csr_array
    ) -> GroupCandidates:
        """Yield the candidates of `batch` in chunks, with its users numbered by `block_rows`."""
        if not (self.scorers[group] or self.fallbacks):
            return
        candidates = self.snapshot.candidate_generator(batch, excluded, self.ranks_own_items)
        if group in self.pre_rankers:
            candidates = self.pre_rankers[group].select_candidates(candidates)
        starts = np.searchsorted(candidates.rows, candidates.rows[::CHUNK_PAIRS])
        for start, stop in pairwise(np.unique([*starts, len(candidates.rows)])):
            rows, items, features = candidates.take(slice(start, stop))
            features = self.snapshot.compute_pair_features(batch, rows, items) | features
            yield group, CandidateSet(block_rows[rows], items, features)

    def _score_candidates(self, candidates: GroupCandidates) -> ScoredCells:
        """Return cells whose `score` has a column for each ensemble member."""
        parts = [ScoredCells(np.arange(0), np.arange(0), np.empty((0, len(NOISE_LEVELS) + 1)))]
        for group, (rows, items, features) in candidates:
            parts.append(ScoredCells(rows, items, self._score_members(group, rows, features)))
        return concatenate_cells(*parts)

    def _score_members(self, group: str, rows: np.ndarray, features: Features) -> np.ndarray:
        """Return a column for each network, and a last one for the fallback recommender."""
        scores = np.zeros((len(rows), len(NOISE_LEVELS) + 1))
        if self.scorers[group]:
            table = stack_features(features, self.features[group])
            scores[:, :-1] = ListNet.from_ensemble(self.scorers[group]).score_rows(table, rows)
        for name, weight in self.fallbacks.get(group, {}).items():
            scores[:, -1] += weight * features.get(name, features["place: trending"])
        return scores

    def _explain_pairs(
        self, candidates: GroupCandidates, pairs: tuple[np.ndarray, np.ndarray], caution: float
    ) -> np.ndarray:
        def compute_logits(group: str, rows: np.ndarray, features: Features) -> np.ndarray:
            return self.blend_scores(self._score_members(group, rows, features), caution)

        width = self.snapshot.item_words.shape[0]
        keys = pairs[0] * width + pairs[1]
        why = np.full(len(keys), FALLBACK_EXPLANATION, object)
        for group, (rows, items, features) in candidates:
            _, hits, indices = np.intersect1d(keys, rows * width + items, return_indices=True)
            score = partial(compute_logits, group, rows[indices])
            why[hits] = explain_candidates(features, rows, score, indices)
        return why
