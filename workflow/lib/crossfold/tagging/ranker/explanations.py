"""Explanations of listed tags, by ablating groups of features."""

import fnmatch
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from crossfold.tagging.ranker.candidates import CandidateSet, Features

MAX_EXPLANATIONS = 3
MIN_EFFECT = 0.2  # on a tag's log-probability, for all explanations but the first


class ExplanationRule(NamedTuple):
    sentence: str  # {} is the value of `condition`
    condition: str  # the sentence is true only where this feature exceeds `threshold`
    patterns: str  # of the names of the features to ablate
    threshold: float = 0


RULES = [
    ExplanationRule(*fields)
    for fields in (
        ("the text has it", "mention_rates", "mention_* rate_* resembling grams_in_text"),
        ("a word of the text that is no tag yet", "new_word", "new_word*"),
        ("on {} of the item's posts", "item_count", "item_* taggers_*"),
        (
            "on {} of the user's posts",
            "user_count",
            "user_count user_share user_brief user_adopts user_invented user_company user_with_*",
        ),
        (
            "the user gave it within days of this post",
            "user_days",
            "user_recent user_lately user_near* user_before user_after user_session user_days "
            "user_close_*",
            0.05,
        ),
        ("the user gave it to similar items", "alike", "*alike* fitting* same_*"),
        ("the user gave it to similar texts", "own_like_text", "own_*"),
        ("similar users gave it to this item", "kindred", "*kindred* familiar* agreeing* fellows"),
        ("items with similar text have it", "like_text", "like_text* most_like_text"),
        ("items with similar meaning have it", "like_embedding", "*like_embedding*"),
        ("it suits the meaning of the text", "embedding_blend", "embedding_*", 0.2),
        ("it goes with words of the text", "with_words", "with_words with_a_word like_tags_*"),
        ("the text has a word much like it", "near_mention", "resembling grams_in_text", 0.05),
        ("it goes with other likely tags", "posted_with_likeliest", "posted_* with_*_tags"),
        ("used by {} of the users", "tag_users", "tag_posts tag_users tag_weight trend"),
    )
]


def explain_candidates(
    candidates: CandidateSet,
    features: Features,
    score: Callable[[Features], np.ndarray],
    chosen: np.ndarray,
) -> list[str]:
    """Return an explanation for each of the `chosen` candidates.

    A rule's effect is the candidate's loss in `score`, beyond its list's mean loss, when the
    rule's features are replaced by their list means.
    """
    if "resembling" in features:
        near_mention = features["resembling"] * (features["mention_rates"] == 0)
        features = features | {"near_mention": near_mention}
    rules = [rule for rule in RULES if rule.condition in features]
    effects, is_true = np.zeros((2, len(chosen), len(rules)))
    scores, tags = score(features), candidates.tags
    for index, rule in enumerate(rules):
        patterns = rule.patterns.split()
        names = (name for pattern in patterns for name in fnmatch.filter(features, pattern))
        means = {name: candidates.broadcast(tags.compute_mean(features[name])) for name in names}
        loss = scores - score(features | means)
        effects[:, index] = (loss - candidates.broadcast(tags.compute_mean(loss)))[chosen]
        is_true[:, index] = features[rule.condition][chosen] > rule.threshold

    def format_explanation(candidate: int, effect: np.ndarray, applies: np.ndarray) -> str:
        order = [n for n in np.argsort(-effect, kind="stable") if applies[n]][:MAX_EXPLANATIONS]
        kept = (rules[n] for n in order if n == order[0] or effect[n] >= MIN_EFFECT)
        return "; ".join(r.sentence.format(int(features[r.condition][candidate])) for r in kept)

    return list(map(format_explanation, chosen, effects, is_true, strict=True))
