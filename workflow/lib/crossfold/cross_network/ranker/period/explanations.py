"""The sentences that explain the candidates of `PeriodStrategy`."""

from collections.abc import Callable

import numpy as np

from crossfold.cross_network.ranker import explanations
from crossfold.cross_network.ranker.period.item_features import LOG_OFFSET
from crossfold.cross_network.ranker.strategy import Features

SIGNALS: explanations.SignalTable = {
    "popular lately": (
        "item: votes 7",
        "item: votes [137],item: votes 14,item: days 7,item: late [37],item: light 14,"
        "item: single 14,place: trending,place: text and trend",
    ),
    "chosen by {users} of the users": (
        "item: all",
        "item: all,item: late,item: *[36]0,place: popular",
    ),
    "often a user's first choice": ("item: first 30", "item: first*,place: newcomers"),
    "it is new": ("newness", "item: age,item: since launch"),
    "its text is like the user's posts": (
        "words of posts: match",
        "words of *posts: *,topics of posts: *,posts: *,place: posts,place: text*,*post vectors*",
    ),
    "its text is like that of the user's items": (
        "words of history: match",
        "words of *history: *,topics of history: *,items: *,nearest *,place: items,place: text*,"
        "*item vectors*",
    ),
    "chosen by users with similar items": (
        "history: all",
        "history*,recent history*,late history*,taste: *,together*,place: together*",
    ),
    "chosen on the same day as the user's items": ("same day: score", "*same day*"),
    "chosen by users with similar posts": ("text: all", "text: *,text ridge*,taste from*"),
    "items with similar text are popular": ("item: similar items", "item: similar items"),
}


def explain_candidates(
    features: Features, rows: np.ndarray, score: Callable[[Features], np.ndarray], pairs: np.ndarray
) -> list[str]:
    """See `explanations.explain_candidates`."""
    features = features | {"newness": -features["item: since launch"]}
    texts = explanations.explain_candidates(SIGNALS, features, rows, score, pairs)
    user_counts = np.exp(features["item: all"][pairs]) - LOG_OFFSET
    return [text.format(users=round(n)) for text, n in zip(texts, user_counts, strict=True)]
