"""The sentences that explain the candidates of `HoldoutStrategy`."""

import numpy as np

from crossfold.cross_network.ranker.explanations import SignalTable, explain_candidates
from crossfold.cross_network.ranker.holdout.scorer import PRIOR, Scorer
from crossfold.cross_network.ranker.strategy import Features

SIGNALS: SignalTable = {
    "chosen by many users": ("popularity: count", "popularity: *"),
    "popular at the time of the user's items": ("time: 14 after", "time: *"),
    "it often follows the user's latest items": ("order: forward of all", "order: *"),
    "chosen by users with similar items": ("similar items: nearby, all", "similar*,together: *"),
    "its text or attributes are like those of the user's items": ("text: all", "text: *"),
    "the user chose it before": ("own: all", "own: *"),
    "chosen by users with similar source data": ("source: all mapped", "source: *"),
    "its text is like the user's posts": ("posts: match", "posts: *"),
}


def explain_lists(scorer: Scorer, features: Features, is_allowed: np.ndarray) -> np.ndarray:
    """Return a sentence for each candidate, flattened."""
    shape = is_allowed.shape
    flat = {name: np.broadcast_to(values, shape).ravel() for name, values in features.items()}
    # The prior joins the signal that it mostly consists of.
    prior_name = "order: prior" if "order: forward of all" in flat else "similar items: prior"
    prior_name = prior_name if "popularity: count" in flat else "popularity: count"
    flat[prior_name] = flat.pop(PRIOR)

    def compute_logits(values: Features) -> np.ndarray:
        lists = {name: each.reshape(shape) for name, each in values.items()}
        logits = scorer.compute_logits(lists | {PRIOR: lists[prior_name]}, is_allowed)
        logits = np.where(is_allowed, logits, 0)
        means = logits.sum(axis=1) / is_allowed.sum(axis=1).clip(1)
        return (logits - means[:, None]).ravel()  # a share near 1 could not show an effect

    rows, pairs = np.indices(shape)[0].ravel(), np.arange(is_allowed.size)
    return np.array(explain_candidates(SIGNALS, flat, rows, compute_logits, pairs), object)
