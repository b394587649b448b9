"""New users' scores: popularity, and as much else as held-out cut-offs support."""

from collections.abc import Callable

import numpy as np

from crossfold.core.listwise import ListNet, RaggedLists
from crossfold.cross_network.ranker.period.training_data import (
    MIN_TRAINING_LISTS,
    TrainingLists,
    collect_group_lists,
)

NETWORKS = "networks"  # the key of their weight
# The weights without evidence. Text then only reorders items of about equal popularity.
PRIOR_WEIGHTS = {
    "item: votes 7": 0.15,
    "item: votes 14": 0.15,
    "item: votes 60": 0.2,
    "item: all": 0.2,
    "item: first 30": 0.15,
    "item: first": 0.15,
    "place: text and trend": 0.05,
    "place: posts": 0.0,
    NETWORKS: 0.0,
}
PRIOR_PRECISION = 10  # of each weight, against a log-likelihood with a weight of 1 per list
MAX_SIMULATED_EVIDENCE = 100  # the total weight of simulated new users' lists


def fit_new_user_weights(
    parts: list[TrainingLists], is_history_hidden: bool, train: Callable[[RaggedLists], ListNet]
) -> dict[str, float]:
    """Return the weights of PRIOR_WEIGHTS' features and of the networks, by stacking.

    The later cut-offs are scored by a network that `train` fits on the earlier ones, and the
    reverse. Users of one cut-off share its trends, so folds of users would flatter the network.
    """
    if not (parts := [part for part in parts if part.group != "existing"]):
        return dict(PRIOR_WEIGHTS)
    sizes = [len(part.lengths) for part in parts]
    cutoffs = np.repeat([part.cutoff for part in parts], sizes)
    middle = min(np.unique(cutoffs), key=lambda cutoff: abs((cutoffs >= cutoff).mean() - 0.5))
    halves = [[part for part in parts if (part.cutoff >= middle) == side] for side in (False, True)]
    folds = [collect_group_lists("new", half, is_history_hidden)[1] for half in halves]
    has_networks = all(len(fold.starts) > MIN_TRAINING_LISTS for fold in folds)
    networks = list(map(train, folds)) if has_networks else []

    def build_table(part: TrainingLists) -> np.ndarray:
        columns = dict(zip(part.names, part.features.T, strict=True))
        columns[NETWORKS] = np.zeros(len(part.gains))
        if networks:
            network = networks[int(part.cutoff < middle)]
            columns[NETWORKS] = network.score_rows(part.features, np.zeros(len(part.gains)))
        return np.column_stack([columns[name] for name in PRIOR_WEIGHTS])

    is_simulated = np.repeat([part.group == "simulated" for part in parts], sizes)
    evidence = np.ones(len(is_simulated))
    if not is_history_hidden:
        evidence[is_simulated] = MAX_SIMULATED_EVIDENCE / max(
            is_simulated.sum(), MAX_SIMULATED_EVIDENCE
        )
    lists = RaggedLists(
        np.concatenate([*map(build_table, parts)], dtype=np.float64),
        np.concatenate([part.gains for part in parts], dtype=np.float64),
        np.concatenate([[0], *(part.lengths for part in parts)]).cumsum(),
    )
    weights = maximise_posterior(lists, evidence, np.array([*PRIOR_WEIGHTS.values()]))
    return dict(zip(PRIOR_WEIGHTS, weights.tolist(), strict=True))


def maximise_posterior(lists: RaggedLists, evidence: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Return non-negative weights of a softmax over each list, which counts `evidence` times."""
    from scipy.optimize import minimize  # a slow import that inference does not need

    table, starts, lengths = lists.features, lists.starts[:-1], np.diff(lists.starts)
    targets = lists.gains * np.repeat(evidence / np.add.reduceat(lists.gains, starts), lengths)

    def compute_loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, offset = table @ weights, weights - prior
        logits -= np.repeat(np.maximum.reduceat(logits, starts), lengths)
        logits -= np.repeat(np.log(np.add.reduceat(np.exp(logits), starts)), lengths)
        errors = np.exp(logits) * np.repeat(evidence, lengths) - targets
        loss = PRIOR_PRECISION * (offset @ offset) / 2 - targets @ logits
        return loss, errors @ table + PRIOR_PRECISION * offset

    return minimize(compute_loss, prior, jac=True, bounds=[(0, None)] * len(prior)).x
