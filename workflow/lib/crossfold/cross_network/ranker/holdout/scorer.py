"""Networks that order the candidates, and the shrinkage of their scores toward a prior."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from crossfold.core.listwise import ContextNet, PaddedLists
from crossfold.core.model import map_in_threads
from crossfold.cross_network.ranker.strategy import Features

Array = np.ndarray
PRIOR = "prior"  # the feature that ranks the candidates if there is no evidence for the networks
MIN_LIST_COUNT = 20  # with fewer, no network is trained
AMPLE_LIST_COUNT = 4000  # with so many, one network is trained on all and has the full weight
MIN_EPOCH_COUNT, MAX_EPOCH_COUNT, SHARE_COUNT = 6, 15, 5


class TrainingLists(NamedTuple):
    names: list[str]
    features: Array  # [lists, candidates, names]
    is_allowed: Array  # [lists, candidates]
    gains: Array  # [lists, candidates]


def stack_features(features: Features, names: list[str]) -> Array:
    """Return [lists, candidates, names]. A feature of the user has one column."""
    table = np.empty((len(features[PRIOR]), len(names), features[PRIOR].shape[1]), np.float32)
    for index, name in enumerate(names):
        table[:, index] = features[name]
    return table.mT


@dataclass
class Scorer:
    names: list[str]
    networks: list[ContextNet]
    network_weight: float  # from 0 to 1; the prior has the rest

    @classmethod
    def fit(cls, parts: list[TrainingLists], seed: int, threads: int) -> Self:
        """With few lists, each network omits a share, on which `network_weight` is chosen."""
        if (count := sum(len(part.gains) for part in parts)) < MIN_LIST_COUNT:
            return cls([], [], 0.0)
        names = parts[0].names
        features, mask, gains = (
            np.concatenate(arrays, out=np.empty((count, *arrays[0].shape[1:]), np.float32))
            for arrays in list(zip(*parts, strict=True))[1:]
        )
        if count >= AMPLE_LIST_COUNT:
            lists, rng = PaddedLists(features, mask, gains), np.random.default_rng(seed)
            return cls(names, [ContextNet.train(lists, MIN_EPOCH_COUNT, rng)], 1.0)
        member_count = min(-(-AMPLE_LIST_COUNT // count), SHARE_COUNT)
        epoch_count = int(np.clip(AMPLE_LIST_COUNT // count, MIN_EPOCH_COUNT, MAX_EPOCH_COUNT))
        shares = np.array_split(np.random.default_rng(seed).permutation(count), SHARE_COUNT)

        def train_member(member: int) -> tuple[ContextNet, Array]:
            omitted, rows = shares[member], np.setdiff1d(np.arange(count), shares[member])
            lists = PaddedLists(features[rows], mask[rows], gains[rows])
            network = ContextNet.train(lists, epoch_count, np.random.default_rng([seed, member]))
            return network, network.compute_log_shares(features[omitted], mask[omitted])

        networks, logits = zip(
            *map_in_threads(train_member, range(member_count), threads), strict=True
        )
        rows = np.concatenate(shares[:member_count])
        priors = features[rows, :, names.index(PRIOR)]
        network_weight = choose_network_weight(
            np.concatenate(logits), priors, mask[rows] > 0, gains[rows]
        )
        return cls(names, list(networks) if network_weight else [], network_weight)

    def compute_logits(self, features: Features, is_allowed: Array) -> Array:
        logits = (1 - self.network_weight) * features[PRIOR]
        mask = (is_allowed | ~is_allowed.any(axis=1, keepdims=True)).astype(np.float32)
        for network in self.networks:  # each overwrites its table
            shares = network.compute_log_shares(stack_features(features, self.names), mask)
            logits = logits + self.network_weight / len(self.networks) * shares
        return logits


def choose_network_weight(logits: Array, priors: Array, is_allowed: Array, gains: Array) -> float:
    """Return the least weight of `logits` whose loss is within a standard error of the best."""
    weights, losses = np.linspace(0, 1, 11), []
    logits = np.where(is_allowed, logits, 0)
    for weight in weights:
        mixed = np.where(is_allowed, weight * logits + (1 - weight) * priors, -np.inf)
        mixed -= np.logaddexp.reduce(mixed, axis=1, keepdims=True)
        losses.append(-np.sum(gains * np.where(is_allowed, mixed, 0), axis=1))
    excess = np.array(losses) - min(losses, key=np.sum)
    is_close = excess.mean(axis=1) <= excess.std(axis=1) / np.sqrt(excess.shape[1])
    return float(weights[is_close.argmax()])
