"""The rankers' scoring networks, trained with a softmax loss over each list.

`ContextNet` scores a tag in the context of its list. `ListNet` scores each item independently, so
it can be trained on a sample of a long list.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from crossfold.core.compiled import compile_kernel
from crossfold.core.floats import compute_asinh

HIDDEN_SIZE, BATCH_SIZE, LEARNING_RATE = 32, 64, 0.01
CLIP_LIMIT = 4  # standard deviations
CONTEXT_HIDDEN_SIZES, CONTEXT_BATCH_SIZE, CONTEXT_LEARNING_RATE = (64, 32), 48, 0.012
WEIGHT_DECAY, WARM_UP_STEPS = 0.3, 20  # of AdamW
ASINH_SCALE_FRACTION = 0.2  # of a feature's mean: asinh is linear below it, logarithmic above


def stack_features(features: Mapping[str, np.ndarray], names: Iterable[str]) -> np.ndarray:
    """Return the `features` in `names`, in that order, as [candidates, features]."""
    return np.array([features[name] for name in names], np.float32).T


class Adam:
    """Kingma and Ba's Adam, with decay rates 0.9 and 0.99. It changes `weights` in place."""

    def __init__(self, weights: Iterable[np.ndarray]) -> None:
        self.weights = list(weights)
        self.moments = [np.zeros((2, *weight.shape), weight.dtype) for weight in self.weights]
        self.step_count = 0

    def step(self, gradients: Iterable[np.ndarray], rate: float) -> None:
        self.step_count += 1
        rate *= (1 - 0.99**self.step_count) ** 0.5 / (1 - 0.9**self.step_count)
        for weight, gradient, moments in zip(self.weights, gradients, self.moments, strict=True):
            mean, square = moments
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            weight -= rate * mean / (np.sqrt(square) + 1e-8)


class RaggedLists(NamedTuple):
    """List n is the rows `starts[n]:starts[n + 1]`. Negative rows have a gain of 0."""

    features: np.ndarray
    gains: np.ndarray
    starts: np.ndarray


@dataclass
class ListNet:
    """score = relu(x A + b) c + x d, for standardised features x; `layers` is A, b, c, d."""

    centre: np.ndarray
    scale: np.ndarray
    layers: list[np.ndarray]

    @classmethod
    def fit(
        cls, lists: RaggedLists, noise: float, penalty: float, steps: int, seed: list[int]
    ) -> Self:
        """Train with Adam, adding Gaussian `noise` to the features as regularisation."""
        rng, width = np.random.default_rng(seed), lists.features.shape[1]
        shapes = (width, HIDDEN_SIZE), (HIDDEN_SIZE,), (HIDDEN_SIZE,), (width,)
        initialisers = zip((0.5 / width**0.5, 0.3, 0.05, 0), shapes, strict=True)
        layers = [rng.normal(0, std, shape).astype(np.float32) for std, shape in initialisers]
        centre = lists.features.mean(axis=0, dtype=np.float64).astype(np.float32)
        net = cls(centre, (lists.features - centre).std(axis=0) + 1e-3, layers)
        features = np.ascontiguousarray(net.standardise_features(lists.features))
        lengths = np.diff(lists.starts)
        jitter = noise * rng.standard_normal((2 * BATCH_SIZE * lengths.max(), width), np.float32)
        decay = penalty / np.count_nonzero(lists.gains)
        # Lists are sampled in proportion to their total gain, and then weighted equally.
        weights = np.add.reduceat(lists.gains, lists.starts[:-1])
        gains, ends = lists.gains / np.repeat(weights, lengths), weights.cumsum(dtype=np.float64)
        adam = Adam(layers)
        for step in range(steps):
            quantiles = (rng.random() + np.arange(BATCH_SIZE)) / BATCH_SIZE
            list_ids = np.searchsorted(ends, quantiles * ends[-1])
            starts = np.r_[0, lengths[list_ids].cumsum()]
            rows = np.repeat(lists.starts[list_ids] - starts[:-1], lengths[list_ids])
            rows += np.arange(len(rows))
            batch = features.take(rows, axis=0)
            batch += jitter[rng.integers(len(jitter) // 2) :][: len(rows)]
            gradients = compute_gradients(layers, RaggedLists(batch, gains[rows], starts))
            penalised = (g + decay * layer for g, layer in zip(gradients, layers, strict=True))
            adam.step(penalised, LEARNING_RATE * (1 - step / steps))
        return net

    @classmethod
    def from_ensemble(cls, nets: Sequence[Self]) -> Self:
        """Merge `nets`, trained on the same lists, into one with a score column for each."""
        inner, bias, outer, direct = zip(*(net.layers for net in nets), strict=True)
        selector = np.eye(len(nets), dtype=np.float32).repeat(list(map(len, outer)), axis=0)
        layers = [np.hstack(inner), np.hstack(bias), selector * np.hstack(outer)[:, None]]
        return cls(nets[0].centre, nets[0].scale, [*layers, np.column_stack(direct)])

    def scale_scores(self, factor: float) -> Self:
        """Return a network whose scores are `factor` times these."""
        inner, bias, outer, direct = self.layers
        return replace(self, layers=[inner, bias, factor * outer, factor * direct])

    def standardise_features(self, features: np.ndarray) -> np.ndarray:
        inputs = features - self.centre
        inputs /= self.scale
        return inputs.clip(-CLIP_LIMIT, CLIP_LIMIT, out=inputs)

    def score_rows(self, features: np.ndarray, list_ids: np.ndarray) -> np.ndarray:
        """Score each run of `list_ids` separately, so that rounding is independent of the batch."""
        inner, bias, outer, direct = self.layers
        table = np.ascontiguousarray(features.T, np.float32)
        first = np.vstack([inner.T, direct.T])  # the linear terms are further hidden units
        extra_count = len(first) - len(bias)
        second = np.vstack([outer.reshape(len(bias), -1), np.eye(extra_count, dtype=outer.dtype)]).T
        floors = np.r_[-bias, [-np.inf] * extra_count].astype(np.float32)[:, None]
        edges, parts = [0, *np.flatnonzero(np.diff(list_ids)) + 1, len(list_ids)], []
        for start, stop in pairwise(map(int, edges)):
            hidden = first @ _standardise_columns(table, start, stop, self.centre, self.scale)
            parts.append(second @ np.maximum(hidden, floors, out=hidden))  # relu(x + b) - b
        return np.hstack(parts).T.reshape(-1, *outer.shape[1:]) + bias @ outer


@compile_kernel()
def _standardise_columns(
    table: np.ndarray, start: int, stop: int, centre: np.ndarray, scale: np.ndarray
) -> np.ndarray:
    """Return `standardise_features` of the columns `start:stop` of `table` [features, rows]."""
    inputs, limit = np.empty((len(table), stop - start), np.float32), np.float32(CLIP_LIMIT)
    for feature in range(len(table)):
        mean, factor = np.float32(centre[feature]), np.float32(1 / scale[feature])
        for n in range(stop - start):
            value = (table[feature, np.uint64(start + n)] - mean) * factor
            inputs[feature, n] = min(max(value, -limit), limit)
    return inputs


def run_forward(layers: list[np.ndarray], features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the scores and the hidden activations."""
    inner, bias, outer, direct = layers
    hidden = _apply_relu(features @ inner, bias)
    return hidden @ outer + features @ direct, hidden


def compute_gradients(layers: list[np.ndarray], lists: RaggedLists) -> list[np.ndarray]:
    """Differentiate the loss: minus the gain-weighted mean of each list's ln softmax(score)."""
    features, gains, starts = lists.features, lists.gains, lists.starts[:-1]
    scores, hidden = run_forward(layers, features)
    exp_scores = np.exp(scores.clip(-30, 30))
    scale = np.add.reduceat(gains, starts) / np.add.reduceat(exp_scores, starts)
    errors = (exp_scores * np.repeat(scale, np.diff(lists.starts)) - gains) / gains.sum()
    delta, outer = (hidden > 0) * errors[:, None], layers[2]
    return [features.T @ delta * outer, delta.sum(0) * outer, errors @ hidden, errors @ features]


class PaddedLists(NamedTuple):
    """Arrays of queries × candidates, with zeros where a query has fewer."""

    features: np.ndarray  # × features
    prior: np.ndarray  # positive for every candidate
    gain: np.ndarray  # the training target


@dataclass
class ContextWeights:
    first: np.ndarray
    first_bias: np.ndarray
    second: np.ndarray
    context: np.ndarray
    second_bias: np.ndarray
    last: np.ndarray

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter(vars(self).values())


@dataclass
class ContextNet:
    """Two hidden layers. The second also reads the first's prior-weighted mean over the list."""

    asinh_scale: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    weights: ContextWeights

    @classmethod
    def train(cls, lists: PaddedLists, epochs: int, rng: np.random.Generator) -> Self:
        """Train with AdamW on each list's softmax cross-entropy. Overwrites `lists.features`."""
        stride = 1 + len(lists.prior) // 2000
        sample = lists.features[::stride][lists.prior[::stride] > 0]
        asinh_scale = ASINH_SCALE_FRACTION * np.abs(sample).mean(axis=0) + np.float32(1e-6)
        sample = compute_asinh(sample / asinh_scale)
        weights = initialise_context_weights(sample.shape[1], rng)
        net = cls(asinh_scale, sample.mean(axis=0), sample.std(axis=0) + np.float32(0.05), weights)
        inputs = net.standardise_features(lists.features)

        batch_count = -(-len(inputs) // CONTEXT_BATCH_SIZE)
        orders = (rng.permutation(len(inputs)) for _ in range(epochs))
        batches = [batch for order in orders for batch in np.array_split(order, batch_count)]
        adam = Adam(weights)
        for step, rows in enumerate(batches, start=1):
            batch = PaddedLists(inputs[rows], lists.prior[rows], lists.gain[rows])
            gradients = compute_context_gradients(weights, batch)
            rate = CONTEXT_LEARNING_RATE * min(step / WARM_UP_STEPS, 1)
            rate *= 1 - step / (len(batches) + 1)
            for weight in weights:
                weight *= 1 - rate * WEIGHT_DECAY
            adam.step(gradients, rate)
        return net

    def standardise_features(self, features: np.ndarray) -> np.ndarray:
        """Standardise `features` in place, in chunks that fit in the CPU cache."""
        for chunk in np.array_split(features, 1 + features.size // 50_000):
            np.divide(compute_asinh(chunk / self.asinh_scale) - self.centre, self.scale, out=chunk)
        return features

    def compute_log_shares(self, features: np.ndarray, prior: np.ndarray) -> np.ndarray:
        """Return ln of each candidate's predicted share of the gain. Overwrites `features`."""
        inputs = self.standardise_features(features)
        return run_context_forward(self.weights, inputs, prior).log_shares


class ForwardPass(NamedTuple):
    attention: np.ndarray
    first: np.ndarray
    context: np.ndarray
    second: np.ndarray
    log_shares: np.ndarray


def initialise_context_weights(input_size: int, rng: np.random.Generator) -> ContextWeights:
    def sample_normal(*shape: int) -> np.ndarray:
        return rng.standard_normal(shape, np.float32) / shape[0] ** 0.5

    wide, narrow = CONTEXT_HIDDEN_SIZES
    return ContextWeights(
        sample_normal(input_size, wide),
        np.zeros(wide, np.float32),
        sample_normal(wide, narrow),
        np.zeros(CONTEXT_HIDDEN_SIZES, np.float32),
        np.zeros(narrow, np.float32),
        sample_normal(narrow) / 2,
    )


def run_context_forward(
    weights: ContextWeights, inputs: np.ndarray, prior: np.ndarray
) -> ForwardPass:
    """Run each list as its own matrix product, so that rounding is independent of the batch."""
    attention = (prior / prior.sum(axis=1, keepdims=True))[:, None, :]
    first = _apply_relu(inputs @ weights.first, weights.first_bias)
    context = attention @ first
    second = _apply_relu(first @ weights.second, context @ weights.context + weights.second_bias)
    scores = np.where(prior > 0, second @ weights.last, -np.inf)
    scores -= scores.max(axis=1, keepdims=True)
    scores -= np.log(np.exp(scores).sum(axis=1, keepdims=True))
    return ForwardPass(attention, first, context, second, scores)


def compute_context_gradients(weights: ContextWeights, lists: PaddedLists) -> ContextWeights:
    """Differentiate the loss -Σ gain * log_shares."""
    inputs, prior, gain = lists
    attention, first, context, second, log_shares = run_context_forward(weights, inputs, prior)
    d_score = np.exp(log_shares) * gain.sum(axis=1, keepdims=True) - gain
    d_second = d_score[..., None] * weights.last
    d_second *= second > 0
    d_context = np.ones_like(attention) @ d_second
    d_first = d_second @ weights.second.T
    d_first += attention.mT * (d_context @ weights.context.T)
    d_first *= first > 0
    return ContextWeights(
        _flatten_rows(inputs).T @ _flatten_rows(d_first),
        np.ones(d_score.size, d_score.dtype) @ _flatten_rows(d_first),
        _flatten_rows(first).T @ _flatten_rows(d_second),
        _flatten_rows(context).T @ _flatten_rows(d_context),
        _flatten_rows(d_context).sum(axis=0),
        d_score.ravel() @ _flatten_rows(second),
    )


def _apply_relu(values: np.ndarray, bias: np.ndarray) -> np.ndarray:
    values += bias
    return np.maximum(values, 0, out=values)


def _flatten_rows(values: np.ndarray) -> np.ndarray:
    return values.reshape(-1, values.shape[-1])
