"""The random-effects mean of one claim's effects on several datasets.

Hartung and Knapp's test, even in its modified form, rejects a true null in up to 14% of studies if
one of a few sites is far more precise than the others. So the weights here are capped, and the
variance is a leverage-corrected sandwich (HC2), whose degrees of freedom follow the weights.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crossfold.evaluation.effects import Effect

SITE_CORRELATION = 0.5  # assumed between the sampling errors of one site's datasets
EQUAL_SITE_COUNT = 3  # this many of the most precise sites all get the same weight
MIN_VARIANCE = 1e-12


class PooledEffect(NamedTuple):
    effect: Effect
    heterogeneity: float  # the standard deviation of the true effect between sites


def pool_effects(effects: Sequence[Effect], sites: Sequence[str]) -> PooledEffect:
    """Return the mean over `sites` of two or more `effects`, or over datasets for a single site."""
    is_log = all(effect.is_log for effect in effects)
    values, errors = np.array([e[:2] if is_log else _convert_to_linear(e) for e in effects]).T
    variances = np.maximum(errors**2, MIN_VARIANCE)
    if len(set(sites)) > 1:
        values, variances = _average_by_site(values, variances, np.array(sites))
    between = estimate_between_variance(values, variances)
    weights = 1 / (np.maximum(variances, np.sort(variances)[:EQUAL_SITE_COUNT][-1]) + between)
    weights /= weights.sum()
    mean, dof = weights @ values, 1 / (weights @ weights) - 1
    scatter = (weights * (values - mean)) ** 2 @ (1 / (1 - weights))
    # Sites that agree by luck must not give a narrower interval than their own errors allow.
    min_error = math.sqrt(weights**2 @ variances)
    effect = Effect(float(mean), math.sqrt(scatter), float(dof), is_log, min_error=min_error)
    return PooledEffect(effect, math.sqrt(between))


def estimate_between_variance(values: np.ndarray, variances: np.ndarray) -> float:
    """Return Paule and Mandel's variance of the true `values`, by Newton's method."""
    between = 0.0
    for _ in range(100):
        weights = 1 / (variances + between)
        squares = (values - weights @ values / weights.sum()) ** 2
        if (excess := weights @ squares - (len(values) - 1)) < 1e-6:
            break
        between += excess / (weights**2 @ squares)
    return float(between)


def _average_by_site(
    values: np.ndarray, variances: np.ndarray, sites: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    weights = sites == np.unique(sites)[:, None]
    weights = weights / (variances + estimate_between_variance(values, variances))
    weights /= weights.sum(axis=1, keepdims=True)
    independent, identical = weights**2 @ variances, (weights @ np.sqrt(variances)) ** 2
    return weights @ values, independent + SITE_CORRELATION * (identical - independent)


def _convert_to_linear(effect: Effect) -> tuple[float, float]:
    gain = float(effect.convert_to_gain(effect.effect))
    return gain, effect.standard_error * (1 + gain if effect.is_log else 1)
