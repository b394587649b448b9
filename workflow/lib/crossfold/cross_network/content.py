"""Topics and words of all posts and items: the only step that reads raw posts."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse

from crossfold.core.ids import UNKNOWN
from crossfold.cross_network.history import Posts
from crossfold.cross_network.id_words import append_attributes
from crossfold.cross_network.intervals import find_interval_indices
from crossfold.cross_network.user_selection import Cohort
from crossfold.topics.base import TopicModel
from crossfold.topics.no_topics import NoTopics
from crossfold.topics.text import split_sentences, tokenise

MIN_TOPIC_SHARE = 1e-8  # a smaller share of a topic is 0, as denormal floats slow arithmetic down


@dataclass
class EncodedContent:
    """A cohort's texts as numbers. Items are in the order of `Cohort.item_texts`."""

    topic_model: TopicModel
    posts: pd.DataFrame  # user code, time, network, and topic (-1 with no known word)
    post_words: sparse.csr_array
    item_topics: np.ndarray
    item_words: sparse.csr_array
    # The posts' and the items' topics under each of `topic_model.variants`.
    variant_topics: list[tuple[np.ndarray, np.ndarray]] = field(default_factory=list)

    def iter_variants(self) -> Iterator[EncodedContent]:
        """Yield the content under each of `topic_model.variants`."""
        variants = zip(self.topic_model.variants, self.variant_topics, strict=True)
        for model, (post_topics, item_topics) in variants:
            posts = self.posts.assign(topic=post_topics)
            yield EncodedContent(model, posts, self.post_words, item_topics, self.item_words)


def learn_content(cohort: Cohort, posts: pd.DataFrame, topic_model: TopicModel) -> EncodedContent:
    """Fit topics on what is visible before the cohort's cut-off, and fold in everything.

    A user is the author of their posts, and an item the author of its sentences.
    """
    first_seen = cohort.visible_interactions.groupby("item")["time"].min()
    first_seen = first_seen.reindex(cohort.item_texts.index)
    item_texts = append_attributes(cohort.item_texts, cohort.attributes)
    known_items = item_texts[~(first_seen >= cohort.cutoff)]
    item_sentences, item_indices = split_sentences(known_items)
    texts = pd.concat([posts["text"], item_sentences], ignore_index=True)
    authors = pd.concat([posts["user"], pd.Series("item " + known_items.index[item_indices])])
    tokens = tokenise(texts, topic_model.threads)

    is_known = np.r_[posts["time"].to_numpy() < cohort.cutoff, np.ones(len(item_indices), bool)]
    if not tokens.lengths[is_known].any():
        topic_model = NoTopics(ratios=topic_model.ratios)
    topic_model.fit_tokens(tokens.take_rows(is_known), authors[is_known])
    tokens = tokens.take_rows(slice(len(posts)))

    def infer_topics(model: TopicModel) -> tuple[np.ndarray, np.ndarray]:
        shares = model.distributions(item_texts)
        shares = np.where(shares < MIN_TOPIC_SHARE, 0, shares).astype(np.float32)
        return model.assign(tokens, posts["user"]), shares

    users, (topics, item_topics) = cohort.users.encode(posts["user"]), infer_topics(topic_model)
    return EncodedContent(
        topic_model=topic_model,
        posts=posts[["time", "network"]].reset_index(drop=True).assign(user=users, topic=topics),
        post_words=topic_model.lexicon.count_words_with_parts(tokens),
        item_topics=item_topics,
        item_words=topic_model.lexicon.count_words_with_parts(tokenise(item_texts)),
        variant_topics=list(map(infer_topics, topic_model.variants)),
    )


def aggregate_posts(
    posts: pd.DataFrame,
    words: sparse.csr_array | None,
    edges: np.ndarray,
    user_count: int,
    network_count: int,
    topic_count: int,
) -> Posts:
    """Sum posts by user and interval (Sa, Section 3.2). `posts`' index gives the row of `words`."""
    user, topic = posts["user"].to_numpy(np.int64), posts["topic"].to_numpy()
    interval = find_interval_indices(posts["time"].to_numpy(), edges)
    shape = user_count, len(edges) - 1, network_count
    flat_indices = (user * shape[1] + interval) * network_count + posts["network"].to_numpy()
    counts = np.bincount(flat_indices, minlength=np.prod(shape)).reshape(shape).astype(np.int32)
    absolute = np.zeros((*shape, topic_count), np.float32)
    topic_indices = (flat_indices * topic_count + topic)[topic != UNKNOWN]
    np.add.at(absolute.reshape(-1), topic_indices, np.float32(1))

    def sum_words(words: sparse.csr_array, mask: np.ndarray) -> sparse.csr_array:
        indices = user[mask].astype(np.int32), posts.index.to_numpy(np.int32)[mask]
        ones, shape = np.ones(len(indices[0]), np.float32), (user_count, words.shape[0])
        return (sparse.csr_array((ones, indices), shape) @ words).sorted_indices()

    if words is None:
        return Posts(absolute, counts, [])
    return Posts(absolute, counts, [sum_words(words, interval == t) for t in range(shape[1])])
