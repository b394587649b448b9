"""The effect of one model over another, with its interval and tests; and Holm's correction."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from crossfold.evaluation.jackknife import (
    CONFIDENCE_LEVEL,
    Estimate,
    Interval,
    compute_standard_error,
    get_item_values,
)

# For two identical lists, this many squared user shares for each model make the one-sided bound
# three users' worth of hits: the rule of three, for an event that was never seen.
UNSEEN_USER_VARIANCE = 1.5
MAX_ITEM_SHARE = 0.9  # of a score, for a jackknife of its logarithm


class Effect(NamedTuple):
    """ln(A / B), with its standard error. Each field is a number, or an array of them."""

    effect: Any
    standard_error: Any
    degrees_of_freedom: Any
    is_log: Any = True  # if not, the scores can be negative, and `effect` is (A - B) / |B|
    draw_share: Any = 0  # the share of the variance that is between cut-offs, repeats or seeds
    min_error: Any = 0  # no test or interval is stronger than a z test with this standard error

    def convert_from_gain(self, gain: Any) -> Any:
        return np.where(self.is_log, np.log1p(gain), gain)

    def convert_to_gain(self, effect: Any) -> Any:
        with np.errstate(over="ignore"):
            return np.where(self.is_log, np.expm1(effect), effect)

    def compute_quantile(self, probability: Any) -> Any:
        """Return the distance that the error stays below with a `probability` above 0.5."""
        quantile = special.stdtrit(self.degrees_of_freedom, probability) * self.standard_error
        return np.maximum(quantile, special.ndtri(probability) * self.min_error)

    def compute_gain_interval(self, measured: float) -> Interval:
        """Return the relative gain `measured` with its bounds."""
        width = self.compute_quantile((1 + CONFIDENCE_LEVEL) / 2)
        low, high = self.convert_to_gain(self.effect + width * np.array([-1, 1]))
        return Interval(
            measured, float(np.minimum(low, measured)), float(np.maximum(high, measured))
        )

    def compute_distance(self, margin: Any) -> Any:
        """Return how far the effect lies from the gain `margin`."""
        return abs(self.effect - self.convert_from_gain(margin))

    def compute_distance_inside(self, within: Any) -> Any:
        """Return how far the effect lies inside the gains ±`within`: negative if it is outside."""
        low, high = self.convert_from_gain(-within), self.convert_from_gain(within)
        return np.minimum(self.effect - low, high - self.effect)

    def compute_tail_probability(self, distance: float) -> float:
        """Return the one-sided p-value of a bound that the effect passes by `distance`."""
        statistic = distance / max(self.standard_error, 1e-12)
        p = special.stdtr(self.degrees_of_freedom, -statistic)
        return float(max(p, special.ndtr(-distance / self.min_error)) if self.min_error else p)


def compute_effect(first: Estimate, second: Estimate, is_hit_based: bool = True) -> Effect:
    """Return the effect of `first` over `second`. It is finite even if one of them has no hit."""
    sides = [(each, each.user_scores[np.isfinite(each.user_scores)]) for each in (first, second)]
    if any((scores < 0).any() for _, scores in sides):
        if not (scale := abs(second.value)):
            return Effect(0, math.inf, math.inf, False)
        error, dof, draw_share = compute_standard_error(first.values / scale, second.values / scale)
        return Effect((first.value - second.value) / scale, error, dof, False, draw_share)
    if not (total := first.value + second.value) > 0:
        return Effect(0, math.inf, math.inf)
    # What the user who holds a typical hit adds to a score.
    shares = [each.value * scores / scores.sum() for each, scores in sides if scores.any()]
    unit = sum(share @ share for share in shares) / total
    pair = first, second
    scaled = [np.log(np.maximum(each.values, unit / 2)) for each in pair]
    effect = float(scaled[0][0] - scaled[1][0])
    remainders = (get_item_values(each.values) / each.value for each in pair if each.value > unit)
    if any((shares < 1 - MAX_ITEM_SHARE).any() for shares in remainders):
        # Without one item a score almost vanishes, and its logarithm diverges. So the difference
        # is tested, on the scale on which it equals `effect`: the two scores' logarithmic mean.
        scale = math.exp(scaled[1][0]) * special.exprel(effect)
        scaled = [each.values / scale for each in pair]
    unseen = sum((unit / (each.value + unit)) ** 2 for each in pair)
    min_variance = UNSEEN_USER_VARIANCE * unseen * is_hit_based
    leverage = (first.leverage + second.leverage) / 2
    error, dof, draw_share = compute_standard_error(scaled[0], scaled[1], min_variance, leverage)
    return Effect(effect, error, dof, True, draw_share)


def compute_gain(first: Estimate, second: Estimate) -> float:
    """Return `first` / `second` - 1. It exceeds 0 if `first` is higher, whatever the signs."""
    if first.value == second.value:
        return 0.0
    with np.errstate(divide="ignore"):
        return float((first.values[0] - second.values[0]) / abs(second.values[0]))


def compute_relative_gain(first: Estimate, second: Estimate) -> Interval:
    """Return `first` / `second` - 1 and its interval."""
    return compute_effect(first, second).compute_gain_interval(compute_gain(first, second))


def compute_mean_effect(effects: Sequence[Effect]) -> Effect:
    """Return the unweighted mean of independent `effects`. Its error covers those datasets only."""
    values, errors, dofs = np.array([effect[:3] for effect in effects], float).T
    variances = (errors / len(effects)) ** 2
    with np.errstate(divide="ignore", invalid="ignore"):
        dof = np.fmin(variances.sum() ** 2 / (variances**2 / dofs).sum(), np.inf)
    return Effect(values.mean(), np.sqrt(variances.sum()), dof, effects[0].is_log)


def compute_user_p_value(first: Estimate, second: Estimate, margin: float = 0) -> float:
    """Return the two-sided p-value of the paired t test over users, which takes items as fixed."""
    differences = first.user_scores - second.user_scores - margin * abs(second.user_scores)
    differences = differences[np.isfinite(differences)]
    if len(differences) < 2:
        return math.nan
    effect = Effect(0, differences.std(ddof=1) / math.sqrt(len(differences)), len(differences) - 1)
    return 2 * effect.compute_tail_probability(abs(differences.mean()))


def adjust_p_values(p: np.ndarray) -> np.ndarray:
    """Apply Holm's step-down adjustment to the family `p`. A NaN is no test, and stays NaN."""
    order = np.argsort(p, kind="stable")
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * (np.isfinite(p).sum() - np.arange(len(p))))
    return np.minimum(adjusted, 1)
