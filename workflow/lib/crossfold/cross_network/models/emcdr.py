"""EMCDR (Man et al., 2017): embed each domain, and map users from the source to the target."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse

from crossfold.core.settings import Positive
from crossfold.cross_network.history import History
from crossfold.cross_network.models.source_model import SourceFactorModel, is_nonempty
from crossfold.cross_network.profiles import divide_or_zero

MAX_ITERATIONS = 50  # of L-BFGS


@dataclass(kw_only=True, eq=False)
class EMCDR(SourceFactorModel):
    """iALS on each domain. A user with no target row gets a vector mapped from the source.

    The mapping is learnt on the users of both domains. It takes a source vector of unit length,
    and predicts the target vector's difference from the mean one.

    Args:
        mapping: "linear", or "mlp" for one hidden tanh layer of twice `factors` units.
        ridge: The L2 penalty on the mapping's weights. A large one gives everyone the mean vector.
    """

    mapping: Literal["linear", "mlp"] = "mlp"
    ridge: Positive = 1.0

    search = SourceFactorModel.search | {
        "mapping": ["linear", "mlp"],
        "ridge": [0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0],
    }
    setting_needs = SourceFactorModel.setting_needs | {"mapping": "new", "ridge": "new"}

    def learn(self, history: History) -> None:
        super().learn(history)
        self.fit_source_columns(history)
        source = self.source_columns.encode_history(history)
        has_source, has_target = is_nonempty(source), is_nonempty(self.seen)
        self.source_parameters = self.choose_loss_parameters(source[has_source])
        self.source_factors = self.factorise(source[has_source], *self.source_parameters)[1]
        inputs = self._embed_sources(source[has_source & has_target])
        self.input_mean = inputs.sum(axis=0) / max(len(inputs), 1)
        self.output_mean = self.user_factors.sum(axis=0, dtype=float) / max(has_target.sum(), 1)
        outputs = self.user_factors[has_source & has_target] - self.output_mean
        if self.mapping == "linear":
            self.layers = [fit_linear_mapping(inputs - self.input_mean, outputs, self.ridge)]
        else:
            self.layers = fit_mlp(inputs - self.input_mean, outputs, self.ridge, self.seed)
        self.user_factors[~has_target] = self.encode_sources(source[~has_target])

    def solve_users(self, history: History) -> None:
        super().solve_users(history)
        is_new = ~is_nonempty(self.seen)
        self.user_factors[is_new] = self.encode_sources(
            self.source_columns.encode_history(history)[is_new]
        )

    def encode_sources(self, source: sparse.csr_array) -> np.ndarray:
        values = self._embed_sources(source) - self.input_mean
        if self.mapping == "mlp":
            values = np.tanh(values @ self.layers[0] + self.layers[1])
        return self.output_mean + is_nonempty(source)[:, None] * (values @ self.layers[-1])

    def _embed_sources(self, source: sparse.csr_array) -> np.ndarray:
        rows = self.fold_in(source, self.source_factors, *self.source_parameters).astype(float)
        return divide_or_zero(rows, np.linalg.norm(rows, axis=1, keepdims=True))


def fit_linear_mapping(inputs: np.ndarray, outputs: np.ndarray, ridge: float) -> np.ndarray:
    return np.linalg.solve(inputs.T @ inputs + ridge * np.eye(inputs.shape[1]), inputs.T @ outputs)


def fit_mlp(inputs: np.ndarray, outputs: np.ndarray, ridge: float, seed: int) -> list[np.ndarray]:
    """Return A, b and B that minimise |tanh(x A + b) B - y|² + `ridge` (|A|² + |b|² + |B|²) / 2.

    `outputs` are scaled to a mean square length of 1 for the fit, so that `ridge` suits any data.
    """
    from scipy.optimize import minimize  # a slow import that inference does not need

    width = inputs.shape[1]
    scale = np.sqrt(np.square(outputs).sum() / max(len(outputs), 1)) or 1.0
    x = np.c_[inputs, np.ones(len(inputs))].astype(np.float32)
    y = (outputs / scale).astype(np.float32)

    def split_layers(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        stacked = weights.reshape(2 * width + 1, 2 * width)
        return stacked[: width + 1], stacked[width + 1 :].T

    def compute_loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        first, second = split_layers(weights.astype(np.float32))
        hidden = np.tanh(x @ first)
        errors = hidden @ second - y
        gradients = np.vstack([x.T @ (errors @ second.T * (1 - hidden**2)), errors.T @ hidden])
        loss = np.square(errors).sum(dtype=float) + ridge / 2 * weights @ weights
        return loss, 2 * gradients.ravel() + ridge * weights

    initial = np.random.default_rng(seed).normal(0, 0.5 / width**0.5, (2 * width + 1) * 2 * width)
    options = {"maxiter": MAX_ITERATIONS}
    result = minimize(compute_loss, initial, jac=True, method="L-BFGS-B", options=options)
    first, second = split_layers(result.x)
    return [first[:-1], first[-1], second * scale]
