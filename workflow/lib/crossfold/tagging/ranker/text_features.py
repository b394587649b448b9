"""The ranker's features from item texts, in groups. Their names are saved in models."""

from collections.abc import Callable

import numpy as np

from crossfold.core.ids import UNKNOWN
from crossfold.tagging.folksonomy import gather_cells
from crossfold.tagging.ranker.candidates import NamedFeatures
from crossfold.tagging.ranker.kernels import EPSILON, QueryGroups, pool_rows
from crossfold.tagging.ranker.text_candidates import TextCandidateSet


def iter_spelling_features(batch: TextCandidateSet) -> NamedFeatures:
    """Yield whether the text mentions the tag, and the training precision of such mentions."""
    texts, encoded, own = batch.text_statistics, batch.encoded_texts, batch.user_posts.posts
    tags, matcher = batch.tags.members, texts.text_encoder.tag_matcher
    mentions = {kind: batch.gather_scores(m) for kind, m in batch.mentions._asdict().items()}
    yield from ((f"mention_{kind}", values) for kind, values in mentions.items())
    for kind, counts in texts.mentions.items():
        yield f"rate_{kind}", (mentions[kind] > 0) * counts.precision[tags]
        yield f"tag_said_{kind}", counts.tag_mention_counts[tags]
        yield f"tag_spelt_{kind}", counts.tag_recall[tags]
        correct, expected = map(own.sum_members, counts.post_totals)
        yield f"user_spells_{kind}", batch.broadcast((correct + 1) / (expected + 1))
    counts, rates = texts.mentions["inflected"], batch.gather_scores(batch.mention_scores)
    adopted = batch.sum_rows(counts.correct, own)
    yield "user_took_mention", adopted
    yield "user_left_mention", batch.sum_rows(counts.mentioned, own) - adopted
    yield "mention_rates", rates
    yield "all_mention_rates", batch.broadcast(batch.tags.sum_values(rates))

    known = texts.is_known_tag[tags]  # a placeholder has no spelling
    yield "resembling", batch.gather_scores(batch.tag_similarity)
    yield "grams_in_text", known * batch.tags.compute_dots(encoded.ngrams, matcher.tag_ngrams)
    yield "tag_letters", known * matcher.lengths[tags]
    yield "text_words", batch.broadcast(encoded.length)
    yield "title_words", batch.broadcast(encoded.title_length)


def iter_variant_features(batch: TextCandidateSet) -> NamedFeatures:
    """Yield features of the other tags with the tag's stem, such as `fractals` for `fractal`."""
    stats, tags = batch.stats, batch.tags
    stems = batch.text_statistics.text_encoder.tag_matcher.tag_stems
    stem_users = stems @ (stats.tag_user_counts @ stems)
    yield "variant_share", (stats.tag_user_counts / (stem_users + EPSILON))[tags.members]
    known = batch.text_statistics.is_known_tag[tags.members]
    for name, scores in (
        ("variants_by_user", batch.user_tag_scores),
        ("variants_in_text", batch.mentions.exact.sign()),
        ("variants_prior", tags.to_matrix(known * batch.prior, len(stats.data.tags))),
    ):
        stem_total = tags.compute_dots(scores.sorted_indices() @ stems, stems)
        yield name, known * (stem_total - batch.gather_scores(scores))


def iter_neighbour_votes(
    batch: TextCandidateSet, name: str, items: QueryGroups, cosine: np.ndarray, sharpness: int
) -> NamedFeatures:
    """Yield the tag's frequency on the neighbours `items`, under several weightings by `cosine`."""
    item_shares = batch.text_statistics.item_shares
    weights = [
        items.normalise_by_sum(cosine**2, 0.05),
        items.normalise_by_sum(items.normalise_by_max(cosine) ** sharpness),
    ]
    votes = pool_rows(item_shares, items, weights, batch.tags)
    yield from zip((name, f"most_{name}"), votes, strict=True)
    yield f"{name}_peak", pool_rows(item_shares, items, [cosine], batch.tags, use_max=True)[0]
    yield f"{name}_ceiling", batch.broadcast(items.compute_max(cosine))


def iter_similar_text_features(batch: TextCandidateSet) -> NamedFeatures:
    """Yield the tag's frequency on items with similar texts: in all posts, and the user's."""
    items, cosine = batch.neighbours, batch.neighbour_similarity
    yield from iter_neighbour_votes(batch, "like_text", items, cosine, sharpness=6)
    own, cosine = batch.user_posts.posts, batch.user_text_similarity
    yield from batch.iter_weighted_means(
        own, 0.01, own_like_text=cosine**2, own_near_like_text=cosine * batch.step_weights
    )
    yield from batch.iter_weighted_maxima(own, own_like_text=cosine)


def iter_word_features(batch: TextCandidateSet) -> NamedFeatures:
    """Yield the tag's co-occurrence with the text's words, and with the text's top tags."""
    texts, vectors = batch.text_statistics, batch.encoded_texts.vectors
    terms, ones = QueryGroups.from_matrix(vectors), np.ones(vectors.nnz)
    yield "with_words", batch.gather_scores(batch.word_association_scores)
    yield "with_a_word", pool_rows(texts.associations, terms, [ones], batch.tags, use_max=True)[0]
    yield "like_tags_texts", batch.sum_rows(texts.profiles, terms, vectors.data)
    yield "by_text", batch.gather_scores(batch.text_scores)
    yield "with_text_tags", batch.gather_scores(batch.text_associated_tags)


def iter_new_word_features(batch: TextCandidateSet) -> NamedFeatures:
    """Yield a new word's position and rarity, and how often the user creates such tags."""
    texts, words, own = batch.text_statistics, batch.encoded_texts.words, batch.user_posts.posts
    word, query = batch.word, batch.tags.query

    def gather_word_values(values: np.ndarray) -> np.ndarray:
        return np.append(values, 0)[word]

    position_weight = gather_cells(batch.encoded_texts.position_weights, query, word)
    yield "new_word", word != UNKNOWN
    yield "new_word_earliness", position_weight
    yield "new_word_rarity", gather_word_values(1 / (1 + texts.get_document_frequencies(words)))
    yield "new_word_letters", gather_word_values(words.spellings.str.len().to_numpy())
    yield "new_word_variants", gather_word_values(words.stem @ batch.stats.tag_user_counts)
    new_tag_count = own.sum_members(texts.post_new_tag_counts) + texts.post_new_tag_counts.mean()
    yield "user_coins", batch.broadcast(new_tag_count / (own.count_members() + 1))


TEXT_FEATURE_GROUPS: dict[str, Callable[[TextCandidateSet], NamedFeatures]] = {
    "spelling": iter_spelling_features,
    "variants": iter_variant_features,
    "similar_texts": iter_similar_text_features,
    "words": iter_word_features,
    "new_word": iter_new_word_features,
}
