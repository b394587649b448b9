"""crossfold's own tag recommender: candidates, their features, and a network that ranks them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal, NamedTuple

import numpy as np
import pandas as pd
from annotated_types import Ge, MinLen

from crossfold.core.extras import require_encoder_extra
from crossfold.core.ids import UNKNOWN
from crossfold.core.listwise import ContextNet, stack_features
from crossfold.core.matrices import limit_blas_threads
from crossfold.core.model import map_in_threads
from crossfold.core.ranking import rank_entries
from crossfold.core.sentence_encoder import SentenceEncoder
from crossfold.core.settings import Count, Proportion
from crossfold.tagging.base import TagModel
from crossfold.tagging.folksonomy import Folksonomy, Queries
from crossfold.tagging.models.pitf import PITF
from crossfold.tagging.ranker.candidates import CandidateSet, Features
from crossfold.tagging.ranker.embeddings import (
    EMBEDDING_FEATURE_GROUPS,
    EmbeddingCandidateSet,
    Embeddings,
)
from crossfold.tagging.ranker.explanations import explain_candidates
from crossfold.tagging.ranker.features import FEATURE_GROUPS, compute_features
from crossfold.tagging.ranker.statistics import TaggingStatistics
from crossfold.tagging.ranker.text_candidates import TextCandidateSet, add_placeholder_tags
from crossfold.tagging.ranker.text_encoding import EncodedTexts
from crossfold.tagging.ranker.text_features import TEXT_FEATURE_GROUPS
from crossfold.tagging.ranker.training_data import (
    Holdout,
    TagTrainingExamples,
    concatenate_examples,
    iter_holdouts,
    list_varying_features,
)

MIN_TRAINING_LISTS = 20  # with fewer, the prior score replaces the network
TEXT_CANDIDATE_COUNT = 32  # per training post with text, whose features cost more
USER_DROPOUT_PERIOD = 20  # with text, every n-th training query has an unknown user
FeatureGroup = Literal[*FEATURE_GROUPS, *TEXT_FEATURE_GROUPS, *EMBEDDING_FEATURE_GROUPS]  # type: ignore[valid-type]


class TagCandidateScores(NamedTuple):
    """Arrays with one element per candidate of a batch of queries."""

    query: np.ndarray
    ids: pd.Index
    precedence: np.ndarray
    network_scores: np.ndarray
    pitf_scores: np.ndarray | None


@dataclass(kw_only=True, eq=False)
class Ranker(TagModel):
    """Learns to rank a post's candidate tags on holdouts of the training posts.

    Args:
        candidates: The number of candidates per post, and so the maximum list length.
        posts: The approximate number of held-out posts to learn from.
        epochs: The number of passes over them.
        pitf_weight: PITF's weight in the final score.
        without: The feature groups to leave out.
        new_words: The maximum number of candidates that are words of the text and not yet tags.
        encoder: A sentence encoder for the texts: a repository of the Hugging Face Hub, or a
            directory. It needs the extra `encoder`.

    >>> posts = pd.DataFrame({"user": ["ann", "bo"], "item": "song", "tag": ["jazz", "jazz"]})
    >>> Ranker().fit(posts).recommend(posts.assign(user="cy"))[["user", "rank", "tag"]]
      user  rank   tag
    0   cy     1  jazz
    """

    candidates: Count = 50
    posts: Count = 14_000
    epochs: Count = 6
    pitf_weight: Proportion = 0.15
    without: Sequence[FeatureGroup] = ()
    new_words: Annotated[int, Ge(0)] = 3
    encoder: Annotated[str, MinLen(1)] | None = None

    scale = "log"
    reads_text = True
    setting_needs = {"new_words": "text", "encoder": "text"}
    inference_settings = ("pitf_weight",)

    def check_settings(self) -> None:
        super().check_settings()
        if self.encoder:
            require_encoder_extra()

    def learn(self, data: Folksonomy) -> None:
        rng = np.random.default_rng(self.seed)
        padded = data if data.texts is None else add_placeholder_tags(data, self.new_words)
        self.statistics, holdouts = TaggingStatistics(padded), iter_holdouts(data, self.posts, rng)
        self.embeddings = None
        if self.encoder and data.texts is not None:
            encoder = SentenceEncoder.from_name(self.encoder)
            self.embeddings = Embeddings.from_folksonomy(padded, encoder, self.threads)
        with limit_blas_threads():
            examples = map_in_threads(self._build_examples, holdouts, self.threads)
        self.features, self.network = [], None
        if sum(len(part.gain) for part in examples) >= MIN_TRAINING_LISTS:
            self.features = list_varying_features(examples)
            lists = concatenate_examples(examples, self.features)
            del examples
            with limit_blas_threads():
                self.network = ContextNet.train(lists, self.epochs, rng)
        # With text and one post per item, PITF adds nothing.
        is_text_only = data.texts is not None and len(data) == len(data.items)
        self.pitf = None if is_text_only else PITF(seed=self.seed).fit_codes(data)

    def explain(self, queries: pd.DataFrame, k: int = 5) -> pd.DataFrame:
        """Return the lists of `recommend`, with each tag's strongest signals in a column `why`."""
        return self._build_lists(queries, k, partial(self._select_top_tags, explain=True))

    def _select_top_tags(self, queries: Queries, k: int, explain: bool = False) -> pd.DataFrame:
        scored = self.compute_shared(self._score_candidates, queries, "pitf_weight")
        scores = scored.network_scores
        if scored.pitf_scores is not None:
            scores = (1 - self.pitf_weight) * scores + self.pitf_weight * scored.pitf_scores
        best, rank = rank_entries(scored.query, scored.precedence, scores, k)
        columns = {"rank": rank, "tag": scored.ids.take(best), "score": scores[best].astype(float)}
        if explain:
            candidates, features = self._build_features(queries)
            score = partial(self._compute_network_scores, candidates)
            columns["why"] = explain_candidates(candidates, features, score, best)
        return pd.DataFrame(columns, scored.query[best])

    def _build_features(self, queries: Queries) -> tuple[CandidateSet, Features]:
        stats = self.statistics
        if not stats.data.timed:
            queries = queries._replace(time=np.zeros_like(queries.time))
        encoded = stats.text_encoder.encode_queries(queries) if stats.text_encoder else None
        vectors = self.embeddings.encode_queries(queries, stats.data) if self.embeddings else None
        candidates = self._select_candidates(stats, queries, encoded, vectors, self.candidates)
        return candidates, compute_features(candidates, self.without)

    def _score_candidates(self, queries: Queries) -> TagCandidateScores:
        candidates, features = self._build_features(queries)
        precedence = np.arange(len(self.statistics.data.tags))  # new words follow all tags
        if self.precedence is not None:
            precedence[: len(self.tags)] = self.precedence
        return TagCandidateScores(
            candidates.tags.query,
            candidates.get_tag_ids(),
            precedence[candidates.tags.members],
            self._compute_network_scores(candidates, features),
            self._compute_pitf_scores(candidates),
        )

    def _select_candidates(
        self,
        stats: TaggingStatistics,
        queries: Queries,
        encoded: EncodedTexts | None,
        vectors: np.ndarray | None,
        size: int,
    ) -> CandidateSet:
        if encoded is None:
            return CandidateSet(stats, queries, size)
        placeholder_count = len(stats.data.tags) - len(self.tags)
        arguments = stats, queries, size, encoded, placeholder_count
        if self.embeddings is None or vectors is None:
            return TextCandidateSet(*arguments)
        embedding_statistics = stats.data.compute_cached(self.embeddings.compute_statistics)
        return EmbeddingCandidateSet(*arguments, embedding_statistics, vectors)

    def _compute_network_scores(self, candidates: CandidateSet, features: Features) -> np.ndarray:
        if self.network is None:
            return np.log(candidates.prior)
        inputs = candidates.pad_values(stack_features(features, self.features))
        prior = candidates.pad_values(candidates.prior)
        log_shares = self.network.compute_log_shares(inputs, prior)
        return log_shares[candidates.tags.query, candidates.rank - 1]

    def _compute_pitf_scores(self, candidates: CandidateSet) -> np.ndarray | None:
        if self.pitf is None:
            return None
        tags, known = candidates.tags, candidates.tags.members < len(self.tags)
        posts = self.pitf.get_post_factors(candidates.queries)[tags.query]
        return known * np.einsum("nf,nf->n", posts, self.pitf.tag_factors[known * tags.members])

    def _build_examples(self, holdout: Holdout) -> TagTrainingExamples:
        """Build the examples of `holdout`'s query posts, from its training posts alone."""
        data, encoder = self.statistics.data, self.statistics.text_encoder
        queries, truth = data.get_queries(holdout.query_posts), data.post_tags[holdout.query_posts]
        stats = TaggingStatistics(data.take_posts(holdout.training_posts), encoder)
        encoded, size = None, self.candidates
        if encoder:
            encoded = encoder.encoded_items.take_rows(queries.item)
            size = min(size, TEXT_CANDIDATE_COUNT)
            queries.user[::USER_DROPOUT_PERIOD] = UNKNOWN
        vectors = self.embeddings.items[queries.item] if self.embeddings else None
        candidates = self._select_candidates(stats, queries, encoded, vectors, size)
        features = compute_features(candidates, self.without)
        return TagTrainingExamples.from_candidates(candidates, features, truth)
