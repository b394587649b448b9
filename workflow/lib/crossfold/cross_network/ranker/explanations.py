"""Explanations of recommendations: the signals without which an item's score would fall most."""

from collections.abc import Callable
from fnmatch import fnmatch

import numpy as np

from crossfold.cross_network.ranker.strategy import FALLBACK_EXPLANATION, Features

# By sentence: the feature that must exceed the candidates' mean, and the signal's name patterns.
type SignalTable = dict[str, tuple[str, str]]

MAX_EXPLANATIONS = 3
MIN_EFFECT = 0.15  # on an item's logit, for any signal but the strongest


def explain_candidates(
    signals: SignalTable,
    features: Features,
    rows: np.ndarray,
    score: Callable[[Features], np.ndarray],
    pairs: np.ndarray,
) -> list[str]:
    """Explain the candidates at the indices `pairs`. `rows` holds each candidate's user.

    A signal's effect is the fall in `score` when its features are set to that user's means.
    """
    sizes = np.bincount(rows)[rows[pairs]]
    means = {name: np.bincount(rows, part)[rows[pairs]] / sizes for name, part in features.items()}
    features = {name: values[pairs] for name, values in features.items()}
    sentences = [sentence for sentence, (gate, _) in signals.items() if gate in features]
    effects, baseline = np.empty((len(pairs), len(sentences))), score(features)
    for column, (gate, patterns) in enumerate(map(signals.__getitem__, sentences)):
        names = [name for name in means if any(fnmatch(name, p) for p in patterns.split(","))]
        loss = baseline - score(features | {name: means[name] for name in names})
        effects[:, column] = np.where(features[gate] > means[gate] + 1e-6, loss, 0)

    def format_explanation(effect: np.ndarray) -> str:
        order = np.argsort(-effect, kind="stable")[:MAX_EXPLANATIONS]
        strong = [sentences[n] for n in order if effect[n] > (0 if n == order[0] else MIN_EFFECT)]
        return "; ".join(strong) or FALLBACK_EXPLANATION

    return list(map(format_explanation, effects))
