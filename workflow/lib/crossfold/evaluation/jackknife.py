"""A score's variance over users, items, and cut-offs or seeds, by leaving out one at a time."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from crossfold.evaluation.exposure import BUCKET_COUNT

CONFIDENCE_LEVEL = 0.95
MIN_UNITS = 5  # an interval needs at least this many users, and this many items
# What the jackknife leaves out: users, items and their pairs; the same in one draw; and draws.
USERS, ITEMS, PAIRS, ITEMS_IN_DRAW, DRAWS = 0, 1, 2, 4, 6
MAX_DRAW_UNDERESTIMATE = 30  # three draws understate their variance by more in 3% of studies
LEVERAGE_FACTOR, TAIL_RANK, TAIL_FACTOR = 2.5, 30, 120  # chosen by simulation: see docs/power.md
DEFAULT_LEVERAGE = 1 / LEVERAGE_FACTOR  # the most influential item then counts twice
DRAW_STRIDE = 733  # odd, so that each draw rotates the buckets by another offset


class ResamplingUnits(NamedTuple):
    """The jackknife buckets of each true answer."""

    buckets: np.ndarray  # [7, answers]: its bucket, for each kind of jackknife unit
    answer_ids: np.ndarray  # the same for an answer that several splits test

    @classmethod
    def from_codes(
        cls, user: np.ndarray, item: np.ndarray, draw: int, answer_ids: np.ndarray
    ) -> ResamplingUnits:
        """`user` holds each true answer's user code, and `item` its item bucket."""
        pooled = np.array([user, item, user + item])
        buckets = np.vstack([pooled, pooled + draw * DRAW_STRIDE, np.full(len(user), draw)])
        return cls((buckets % BUCKET_COUNT).astype(np.int16), answer_ids)

    @classmethod
    def from_parts(cls, parts: Iterable[ResamplingUnits]) -> ResamplingUnits:
        return cls(*(np.concatenate(field, axis=-1) for field in zip(*parts, strict=True)))

    def take_rows(self, rows: np.ndarray) -> ResamplingUnits:
        return ResamplingUnits(*(field[..., rows] for field in self))

    def compute_leverage(self, is_hit: np.ndarray) -> float:
        """Return the largest share of the hits that one bucket of items has."""
        counts = np.bincount(self.buckets[ITEMS, is_hit], minlength=1)
        return int(counts.max()) / max(int(counts.sum()), 1)


class Interval(NamedTuple):
    value: float
    low: float
    high: float


class Estimate(NamedTuple):
    values: np.ndarray  # on all the data, and then without each bucket in turn: NaN if it is empty
    user_scores: np.ndarray  # by user code: the mean over that user's queries, or NaN
    hit_count: int  # distinct hits
    leverage: float = DEFAULT_LEVERAGE  # the largest share of the hits that one item has

    @property
    def value(self) -> float:
        return float(self.values[0])

    @property
    def user_count(self) -> int:
        return int(np.isfinite(self.user_scores).sum())


class StandardError(NamedTuple):
    error: float  # NaN with under MIN_UNITS users or items
    dof: float  # its degrees of freedom
    draw_share: float = 0  # the share of the variance that is between draws


def compute_means(
    units: ResamplingUnits,
    parts: np.ndarray,
    count: np.ndarray,
    refills: Iterable[tuple[int, np.ndarray]] = (),
) -> np.ndarray:
    """Return [parts, values]: the sums of `parts` [parts, answers] over the sum of `count`.

    `refills` has each run's draw and its row of `compute_refill_shares`.
    """
    counts, is_nonzero = _sum_by_bucket(units.buckets, count), parts.any(axis=0)
    buckets = units.buckets[:, is_nonzero]
    sums = np.array([_sum_by_bucket(buckets, part[is_nonzero]) for part in parts])
    refill = np.zeros(counts.shape)
    for draw, shares in refills if np.count_nonzero(counts[ITEMS]) >= MIN_UNITS else ():
        refill[ITEMS] += shares
        refill[ITEMS_IN_DRAW] += np.roll(shares, draw * DRAW_STRIDE)
    totals, total_count = parts.sum(axis=1, keepdims=True), count.sum()
    remaining = totals * (1 + refill.ravel()) - sums.reshape(len(parts), -1)
    # A bucket that holds all the data is treated as an empty one.
    divisors = np.append(total_count, np.where(counts + refill > 0, total_count - counts, 0))
    return np.hstack([totals, remaining]) / np.where(divisors > 1e-9, divisors, np.nan)


def get_item_values(values: np.ndarray) -> np.ndarray:
    """Return the score without each bucket of items."""
    return values[1:].reshape(-1, BUCKET_COUNT)[ITEMS]


def compute_mean_estimate(estimates: Sequence[Estimate]) -> Estimate:
    """Return the mean of `estimates`, which must have the same users."""
    if len(estimates) == 1:
        return estimates[0]
    table = np.array([estimate.values for estimate in estimates])
    means = np.where(np.isnan(table), table[:, :1], table).mean(axis=0)
    return Estimate(
        np.where(np.isnan(table).all(axis=0), np.nan, means),
        np.mean([estimate.user_scores for estimate in estimates], axis=0),
        round(np.mean([estimate.hit_count for estimate in estimates])),
        float(np.mean([estimate.leverage for estimate in estimates])),
    )


def compute_interval(values: np.ndarray, maximum: float = 1) -> Interval:
    """Return a score and its interval. `maximum` is the highest value that the measure can take.

    The interval is symmetric on the square root, as suits counts, unless the score can be negative.
    """
    value, (error, dof, _) = float(values[0]), compute_standard_error(values)
    width = float(special.stdtrit(dof, (1 + CONFIDENCE_LEVEL) / 2)) * error
    low, high = value - width, value + width
    if value > 0 and not (values < -1e-12).any():
        low, high = (value * np.maximum(1 + sign * width / value / 2, 0) ** 2 for sign in (-1, 1))
    if round(value, 9) <= maximum:
        high = np.minimum(high, max(value, maximum))
    return Interval(value, float(low), float(high))


def compute_standard_error(
    first: np.ndarray,
    second: np.ndarray | None = None,
    min_variance: float = 0,
    leverage: float = DEFAULT_LEVERAGE,
) -> StandardError:
    """Return the jackknife standard error of the values `first`, less `second` if it is given.

    Users and items both add their variance, less that of the pairs, which each of them holds
    (Cameron, Gelbach and Miller 2011). Draws add what their own users and items do not explain.
    A part that rests on a few units is known only roughly, which costs freedom (Satterthwaite).
    """
    sides = [first] if second is None else [first, -second]
    shifts = np.array([(values[1:] - values[0]).reshape(-1, BUCKET_COUNT) for values in sides])
    is_filled = ~np.isnan(shifts)
    shifts[~is_filled] = 0
    side_counts = is_filled.sum(axis=2)
    unit_counts = side_counts.max(axis=0)
    if side_counts[:, [USERS, ITEMS]].min() < MIN_UNITS:
        return StandardError(math.nan, math.nan)
    squares = shifts.sum(axis=0) ** 2
    draw_parts = [(squares, unit_counts)]
    if np.ptp(side_counts[:, DRAWS]):  # models with unequal numbers of seeds cannot be paired
        draw_parts = list(zip(shifts**2, side_counts, strict=True))
    users, items, pairs = _sum_squares(squares, unit_counts)[: PAIRS + 1]
    unseen = _estimate_unseen_item_variance(squares[ITEMS], leverage, 1 - pairs / (items or 1))
    variance = _combine_variances(users, items, pairs) + unseen
    draw_variances = [_compute_draw_variance(*part, variance) for part in draw_parts]
    extra, draw_uncertainty = np.sum(draw_variances, axis=0)
    variance = max(variance + extra, min_variance)
    # Each is half the variance of a variance estimate. A normal's fourth moment is 3.
    uncertainty = draw_uncertainty + max(
        (squares[USERS] ** 2).sum() / 3, unseen**2 / 3, items**2 / (unit_counts[ITEMS] - 1)
    )
    dof = max(variance**2 / uncertainty, 1) if uncertainty else math.inf
    return StandardError(math.sqrt(variance), float(dof), float(extra / (variance or 1)))


def _estimate_unseen_item_variance(
    squares: np.ndarray, leverage: float, item_share: float
) -> float:
    """Return the variance of an influential item that the sample lacks: popularity is long-tailed.

    It is the largest of the items' `squares`, scaled by `leverage`, since an item with a large
    share pulls the score towards itself. A sample that lacks all the dominant items has no large
    square, so it is at least an extrapolation from the TAIL_RANK-th largest. `item_share` is the
    share of the items' variance that their pairs do not explain.
    """
    tail_square = np.partition(squares, -TAIL_RANK)[-TAIL_RANK]
    return max(LEVERAGE_FACTOR * leverage * squares.max(), TAIL_FACTOR * tail_square * item_share)


def _compute_draw_variance(
    squares: np.ndarray, unit_counts: np.ndarray, variance: float
) -> tuple[float, float]:
    """Return what draws add to `variance`, and half the variance of that estimate."""
    components, dof = _sum_squares(squares, unit_counts), max(unit_counts[DRAWS] - 1, 1)
    pooled = _combine_variances(*components[: PAIRS + 1])
    within_draws = _combine_variances(*components[PAIRS + 1 : DRAWS])
    # What draws have in common cannot make them differ, and seeds have a whole test in common.
    explained = min(max((unit_counts[DRAWS] * within_draws - pooled) / dof, 0), within_draws)
    # A few draws often look alike by luck. In simulations this factor makes up for that.
    between = components[DRAWS] * (1 + 4 / dof**2)
    extra = max(between - explained, 0)
    # Under MIN_UNITS draws, they may matter although they seem not to, which limits the freedom.
    possible = min(variance + extra, MAX_DRAW_UNDERESTIMATE * between) * (dof + 1 < MIN_UNITS)
    return extra, max(extra * between / dof, possible**2 / dof**3)


def _sum_squares(squares: np.ndarray, unit_counts: np.ndarray) -> np.ndarray:
    return squares.sum(axis=1) * (1 - 1 / unit_counts.clip(1))


def _combine_variances(users: float, items: float, pairs: float) -> float:
    return max(users + items - pairs, users, items)


def _sum_by_bucket(buckets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.array([np.bincount(row, weights, BUCKET_COUNT) for row in buckets], float)
