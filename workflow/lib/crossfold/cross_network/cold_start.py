"""Recommendations for users outside the training data, from their posts alone."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from crossfold.core.ids import UNKNOWN, Vocabulary
from crossfold.cross_network.base import CrossNetworkModel
from crossfold.cross_network.content import aggregate_posts
from crossfold.data.languages import ALL_LANGUAGES, Languages, list_language_warnings
from crossfold.data.normalisation import normalise_posts, parse_optional_times
from crossfold.errors import DataWarning, InputError
from crossfold.topics.base import TopicModel
from crossfold.topics.text import tokenise

FALLBACK_EXPLANATION = "no word of the posts is known; listed by popularity"


def recommend_from_posts(
    model: CrossNetworkModel,
    topic_model: TopicModel,
    posts: pd.DataFrame,
    k: int = 50,
    languages: Languages = ALL_LANGUAGES,
    explain: bool = False,
) -> pd.DataFrame:
    """Return lists (user, rank, item, score). A user with no known word gets TimePop's list.

    Args:
        model: A fitted model that sets `serves_new`.
        topic_model: The topic model of the history on which `model` was fitted.
        posts: Columns user, text and optionally time, lang and network (a source's index, from 0).
            A post with no time, or after the end of training, counts in the last interval.
        k: The maximum list length.
        languages: The values of `lang` to keep.
        explain: Whether to add the column `why`, which the ranker supports.
    """
    model.require_fitted()
    name = type(model).__name__
    if not model.serves_new:
        raise InputError(f"{name} has `serves_new` False: fit a model that serves new users.")
    explain_posts: Any = getattr(model, "explain_posts", None)
    if explain and explain_posts is None:
        raise InputError(f"{name} cannot explain lists from posts: omit `explain`.")
    if not model.network_count:
        raise InputError(f"{name} was fitted without `source`, so it cannot read `posts`.")
    topic_model = topic_model.get_variant(model.topic_ratio)
    times = np.nan_to_num(parse_optional_times(posts, "A post's time"), nan=model.edges[-1])
    sources = _split_by_network(posts.assign(time=times.astype(np.int64)), model.network_count)
    rows, _ = normalise_posts(sources, languages)
    users = Vocabulary.from_ids(posts["user"])
    tokens = tokenise(rows["text"])
    topics = topic_model.assign(tokens, rows["user"])
    rows = rows.assign(user=users.encode(rows["user"]), topic=topics)
    words = topic_model.lexicon.count_words_with_parts(tokens) if model.needs_words else None
    counts = aggregate_posts(
        rows, words, model.edges, len(users), model.network_count, topic_model.topics
    )
    has_words = np.isin(np.arange(len(users)), rows["user"][rows["topic"] != UNKNOWN])
    messages = list_language_warnings([posts], languages, max_dropped_fraction=0)
    if not has_words.all():
        messages.append(
            f"{(~has_words).sum():,} user(s), such as {users.ids[~has_words][0]!r}, wrote no "
            "word that the model knows, so they get the most popular items."
        )
    for message in messages:
        warnings.warn(message, DataWarning, stacklevel=2)

    def score_block(block: slice) -> np.ndarray:
        scores = model.score_posts(counts.take_users(block))
        return np.where(has_words[block, None], scores, model.trending)

    lists = model.recommend_from_scores(users, score_block, k)
    if explain:
        codes = users.encode(lists["user"])
        why = explain_posts(counts, codes, model.items.encode(lists["item"]))
        lists["why"] = pd.array(np.where(has_words[codes], why, FALLBACK_EXPLANATION), "str")
    return lists


def _split_by_network(posts: pd.DataFrame, network_count: int) -> list[pd.DataFrame]:
    if "network" not in posts:
        return [posts]
    network = pd.to_numeric(posts["network"].fillna(0), errors="coerce")
    if not network.isin(range(network_count)).all():
        raise InputError(f"`network` must be a source's index, from 0 to {network_count - 1}.")
    return [posts[network == index] for index in range(network_count)]
