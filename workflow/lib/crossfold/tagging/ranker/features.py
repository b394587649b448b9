"""The ranker's features, in groups. Their names are saved in models.

Most are a weighted fraction of some posts that have the candidate tag. `own` is the posts of the
query's user, and `others` those of its item.
"""

from collections.abc import Callable, Iterable

import numpy as np

from crossfold.data.times import DAY_SECONDS
from crossfold.tagging.folksonomy import normalise_row_sums, rows_of
from crossfold.tagging.ranker.candidates import (
    CandidateSet,
    Features,
    NamedFeatures,
    prune_weak_entries,
)
from crossfold.tagging.ranker.embeddings import EMBEDDING_FEATURE_GROUPS, EmbeddingCandidateSet
from crossfold.tagging.ranker.kernels import EPSILON
from crossfold.tagging.ranker.text_candidates import TextCandidateSet
from crossfold.tagging.ranker.text_features import TEXT_FEATURE_GROUPS

MINUTE_SECONDS, HOUR_SECONDS = 60, 3600
SESSION_SECONDS = 20 * MINUTE_SECONDS
TREND_POST_COUNT = 200


def iter_count_features(batch: CandidateSet) -> NamedFeatures:
    """Yield the tag's frequency in the user's and the item's posts."""
    stats, own, others = batch.stats, batch.user_posts.posts, batch.item_posts.posts
    yield "user_count", batch.gather_scores(rows_of(stats.user_tags, batch.queries.user))
    yield "item_count", batch.gather_scores(rows_of(stats.item_tags, batch.queries.item))
    for side, posts in ("user", own), ("item", others):
        length = stats.post_lengths[posts.members]
        weights = {f"{side}_share": np.ones_like(length), f"{side}_brief": 1 / length}
        yield from batch.iter_weighted_means(posts, EPSILON, **weights)
    yield "user_posts", batch.broadcast(own.count_members())
    yield "item_posts", batch.broadcast(others.count_members())
    yield "user_length", batch.broadcast(own.compute_mean(stats.post_lengths[own.members]))
    vocabulary_size = np.diff(rows_of(stats.user_tag_mask, batch.queries.user).indptr)
    yield "user_vocabulary", batch.broadcast(vocabulary_size)


def iter_time_features(batch: CandidateSet) -> NamedFeatures:
    """Yield features of the posts nearest in time: the user's, the item's and all users'."""
    stats, (user, _, time, _) = batch.stats, batch.queries
    if not stats.data.timed:
        return
    own, age, steps = batch.user_posts
    yield from batch.iter_weighted_means(
        own,
        user_recent=(age + MINUTE_SECONDS) ** -0.5,
        user_lately=(age + DAY_SECONDS) ** -0.4,
        user_near=batch.step_weights,
        user_nearest=batch.step_weights**3,
        user_before=(steps <= 0) * batch.step_weights**2,
        user_after=(steps >= 0) * batch.step_weights**2,
        user_near_alike=batch.step_weights * (batch.item_similarity + 0.05) ** 2,
    )
    session, days = _compute_decay(age / SESSION_SECONDS), _compute_decay(age / DAY_SECONDS / 3)
    yield from batch.iter_weighted_means(own, 0.5, user_session=session, user_days=days)
    closeness = _compute_recency(age)
    yield from batch.iter_weighted_maxima(own, user_close=closeness, user_near=batch.step_weights)
    yield "last_post", batch.broadcast(own.compute_max(closeness * (steps <= 0)))
    yield "next_post", batch.broadcast(own.compute_max(closeness * (steps > 0)))
    yield "session_posts", batch.broadcast(own.sum_values(age < SESSION_SECONDS))

    others, age, steps = batch.item_posts
    recent, before = (age + DAY_SECONDS) ** -0.5, (steps <= 0) / (3 + np.abs(steps))
    yield from batch.iter_weighted_means(others, item_recent=recent, item_before=before)
    yield from batch.iter_weighted_maxima(others, item_close=_compute_recency(age))

    timeline = stats.global_timeline
    posts, age, _ = timeline.find_nearby_posts(np.zeros_like(user), time, TREND_POST_COUNT)
    is_other_user = stats.data.user[posts.members] != user[posts.query]
    yield from batch.iter_weighted_means(posts, trend=is_other_user * (age + HOUR_SECONDS) ** -0.5)


def iter_similar_item_features(batch: CandidateSet) -> NamedFeatures:
    """Yield features of the user's posts on items with similar tags, users or popularity."""
    stats, own, items = batch.stats, batch.user_posts.posts, batch.user_items
    cosine = batch.item_similarity
    by_post = own.compute_dots(rows_of(stats.item_vectors, batch.queries.item), stats.post_vectors)
    by_users = items.compute_similarity(stats.item_user_vectors, batch.queries.item)
    expanded = (batch.item_tag_scores + batch.item_associated_tags).sorted_indices()
    by_expanded = items.compute_dots(normalise_row_sums(expanded).sqrt(), stats.item_vectors)
    item_posts = 1 + batch.item_posts.posts.count_members()
    popularity_ratio = stats.item_post_counts[items.members] / item_posts[own.query]
    yield from batch.iter_weighted_means(
        own,
        alike=cosine**2,
        most_alike=own.normalise_by_max(cosine) ** 6,
        loosely_alike=by_expanded**3,
        fitting=by_post**2,
        same_audience=by_users**2,
        same_fame=np.minimum(popularity_ratio, 1 / popularity_ratio) ** 2,
    )
    peaks = {"alike": cosine, "fitting": by_post, "same_audience": by_users}
    yield from batch.iter_weighted_maxima(own, **peaks)


def iter_similar_user_features(batch: CandidateSet) -> NamedFeatures:
    """Yield features of the item's posts by users with similar tags or shared items."""
    stats, others, taggers = batch.stats, batch.item_posts.posts, batch.taggers
    user = batch.queries.user
    length, cosine = stats.post_lengths[others.members], batch.user_similarity
    tagger_posts, tagger_count = stats.user_post_counts[taggers.members], others.count_members()
    overlap = others.compute_dots(rows_of(stats.user_tag_mask, user), stats.data.post_tags) / length
    shared_items = taggers.compute_similarity(stats.user_items, user)
    cosine_sum = taggers.compute_similarity(stats.user_item_tag_vectors, user)
    agreement = (cosine_sum + 0.1) / (shared_items + 1)
    yield from batch.iter_weighted_means(
        others,
        kindred=cosine**2,
        most_kindred=others.normalise_by_max(cosine) ** 6,
        familiar=(overlap + 0.05) ** 2,
        novices=tagger_posts**-0.5,
        conventional=(stats.post_agreement_counts[others.members] + 0.3) / length,
    )
    by_items = shared_items / tagger_posts**0.5
    yield from batch.iter_weighted_means(others, 0.01, agreeing=agreement**2, fellows=by_items)
    peaks = {"kindred": cosine, "familiar": overlap, "agreeing": agreement}
    yield from batch.iter_weighted_maxima(others, **peaks)
    yield "item_familiar", batch.broadcast(others.compute_mean(overlap, 0.5))
    profile_sum = batch.sum_rows(stats.user_vectors, taggers)
    yield "taggers_habit", profile_sum / batch.broadcast(tagger_count + EPSILON)


def iter_adoption_features(batch: CandidateSet) -> NamedFeatures:
    """Yield how often the user adopts the tag from others, and the taggers from their profiles."""
    stats, own, others = batch.stats, batch.user_posts.posts, batch.item_posts.posts
    tags, items, taggers = stats.data.post_tags, batch.user_items, batch.taggers
    used, adopted = batch.sum_rows(tags, own), batch.sum_rows(stats.agreed_tags, own)
    declined = batch.sum_rows(stats.item_tag_mask, items) - used
    yield "user_adopts", (adopted + 0.2) / (adopted + declined + 1)
    yield "user_declined", declined
    yield "user_invented", used - adopted
    steps = batch.step_weights
    weights = {"user_taste": np.ones_like(steps), "user_near_taste": steps**2}
    for name, weight in weights.items():
        weight = own.normalise_by_sum(weight, 0.1) / stats.item_post_counts[items.members]
        by_all_users = batch.sum_rows(stats.item_tags, items, weight)
        yield name, by_all_users - batch.sum_rows(tags, own, weight)

    given, reused = batch.sum_rows(tags, others), batch.sum_rows(stats.reused_tags, others)
    omitted = batch.sum_rows(stats.user_tag_mask, taggers) - given
    expected = batch.sum_rows(stats.user_tags, taggers, 1 / stats.user_post_counts[taggers.members])
    yield "taggers_adopt", (reused + 0.2) / (reused + omitted + 1)
    yield "taggers_withheld", omitted
    yield "taggers_invented", given - reused
    yield "taggers_lift", (given + 0.1) / (expected + 0.3)

    length, shared = stats.post_lengths[own.members], stats.has_other_taggers[own.members]
    reuses = own.sum_members(stats.post_reuse_counts)
    agreements = own.sum_members(stats.post_agreement_counts)
    yield "user_reuse", batch.broadcast((reuses + 0.5) / (own.sum_values(length) + 1))
    yield "user_echo", batch.broadcast((agreements + 0.5) / (own.sum_values(length * shared) + 1))
    yield "user_shared", batch.broadcast(own.compute_mean(shared, 1))
    agreements = others.sum_members(stats.post_agreement_counts)
    yield "item_echo", batch.broadcast(agreements / (others.sum_members(stats.post_lengths) + 1))


def iter_association_features(batch: CandidateSet) -> NamedFeatures:
    """Yield the tag's co-occurrence with the user's, the item's and the top tags, as FoldCons."""
    stats, own, tags = batch.stats, batch.user_posts.posts, batch.stats.data.post_tags
    weight = batch.tags.normalise_by_sum(batch.tags.normalise_by_max(batch.prior) ** 2)
    top_tags = batch.tags.to_matrix(weight, len(stats.data.tags))
    item_tags = prune_weak_entries(batch.item_tag_scores)
    yield "with_user_tags", batch.gather_scores(batch.user_associated_tags)
    yield "with_item_tags", batch.gather_scores(batch.item_associated_tags)
    yield "posted_with_item_tags", batch.gather_scores(item_tags @ stats.post_associations)
    yield "posted_with_likeliest", batch.gather_scores(top_tags @ stats.post_associations)
    overlap = own.compute_dots(top_tags, tags)
    yield from batch.iter_weighted_means(own, user_with_likeliest=overlap**2)
    length_sum = batch.sum_rows(tags, own, stats.post_lengths[own.members])
    yield "user_company", length_sum / (batch.sum_rows(tags, own) + EPSILON)


def iter_tag_features(batch: CandidateSet) -> NamedFeatures:
    """Yield the tag's popularity, and how personal or descriptive it is."""
    stats, tags = batch.stats, batch.tags.members
    yield "tag_posts", stats.tag_post_counts[tags]
    yield "tag_users", stats.tag_user_counts[tags]
    yield "tag_weight", stats.tag_weight[tags]
    yield "tag_posts_a_user", stats.tag_post_counts[tags] / (stats.tag_user_counts[tags] + 1)
    yield "tag_posts_an_item", stats.tag_post_counts[tags] / (stats.tag_item_counts[tags] + 1)
    yield "tag_echo", stats.tag_agreement_rates[tags]
    yield "tag_reuse", stats.tag_reuse_rates[tags]
    yield "tag_company", stats.tag_mean_post_lengths[tags]


# The keys are the public values of the ranker's `without`.
FEATURE_GROUPS: dict[str, Callable[[CandidateSet], NamedFeatures]] = {
    "counts": iter_count_features,
    "time": iter_time_features,
    "similar_items": iter_similar_item_features,
    "similar_users": iter_similar_user_features,
    "adoption": iter_adoption_features,
    "association": iter_association_features,
    "tag": iter_tag_features,
}


def compute_features(candidates: CandidateSet, without: Iterable[str] = ()) -> Features:
    """Compute the features of the prior score, and of the groups not in `without`."""
    features = {
        "prior": candidates.prior,
        "prior_relative": candidates.tags.normalise_by_max(candidates.prior),
        "prior_rank": candidates.rank,
    }
    groups: dict[str, Callable[..., NamedFeatures]] = {**FEATURE_GROUPS}
    if isinstance(candidates, TextCandidateSet):
        groups |= TEXT_FEATURE_GROUPS
    if isinstance(candidates, EmbeddingCandidateSet):
        groups |= EMBEDDING_FEATURE_GROUPS
    for name, group in groups.items():
        if name not in without:
            features.update(group(candidates))
    return features


def _compute_decay(periods: np.ndarray) -> np.ndarray:
    return np.exp(-np.minimum(periods, 30))


def _compute_recency(age: np.ndarray) -> np.ndarray:
    """Map `age` to 1 at 0 seconds, falling with its logarithm to about 0 after a century."""
    return np.maximum(1 - np.log1p(age) / 22, 0.01)
