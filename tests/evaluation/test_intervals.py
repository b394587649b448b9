"""The intervals of scores and of effects."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from benchmarks.power import GENERATORS, compare_at_gains, compute_rates
from benchmarks.power_generators import HitGenerator
from crossfold.evaluation.effects import (
    compute_effect,
    compute_mean_effect,
    compute_relative_gain,
)
from crossfold.evaluation.exposure import BUCKET_COUNT
from crossfold.evaluation.jackknife import (
    DRAWS,
    ITEMS,
    PAIRS,
    compute_interval,
    compute_standard_error,
)
from crossfold.evaluation.measures import MEASURES
from crossfold.evaluation.query_results import MetricSelector
from crossfold.evaluation.verdicts import compare_estimates
from simulated_ranks import A, B, build_query_results, simulate_ranks


def compute_width(estimate):
    _, low, high = compute_interval(estimate.values)
    return high - low


@pytest.mark.parametrize("user_count", [200, 5000])  # the second shares buckets
def test_compute_interval_coverage(user_count):
    generator, rng = HitGenerator(user_count, 300, 1500, 300, 0.5), np.random.default_rng(1)
    covered = []
    for _ in range(200):
        first, second = generator.simulate_estimates(rng)
        score, gain = compute_interval(first.values), compute_relative_gain(first, second)
        covered.append((score.low <= 0.2 <= score.high, gain.low <= 0 <= gain.high))
    assert np.mean(covered, axis=0) == pytest.approx([0.955, 0.955], abs=0.035)


@pytest.mark.parametrize(
    "name",
    ["Few hits, nearly the same", "Ten items carry most hits", "Congress-like lists, three seeds"],
)
def test_verdict_error_rates(name):
    rng = np.random.default_rng(1)
    rows = compare_at_gains([GENERATORS[name].simulate_estimates(rng) for _ in range(120)])
    assert max(compute_rates(rows, rng)[:3]) <= 0.085


def test_compute_effect_error_rate_with_one_dominant_item():
    generator, rng = HitGenerator(100, 100, 1500, 500, 2.0), np.random.default_rng(1)
    rows = [compare_estimates(*generator.simulate_estimates(rng)) for _ in range(300)]
    assert np.mean([row["p"] < 0.05 for row in rows]) < 0.07


def test_estimate_metric_leverage_is_largest_item_share_of_hits():
    ranks = simulate_ranks(np.random.default_rng(1), 0.3)
    ranks["item"] = (ranks["item"] % 20).clip(upper=9)
    expected = ranks.query("rank > 0")["item"].value_counts(normalize=True).max()
    assert build_query_results(("a", ranks)).estimate_metric(A).leverage == pytest.approx(expected)


@pytest.mark.parametrize(
    ("item_count", "pair_shift", "expected"), [(29, 0, 29), (30, 0, 149), (30, 1, 30)]
)
def test_compute_standard_error_adds_unseen_item(item_count, pair_shift, expected):
    """Each item shifts the score by 1. The unseen item adds 1, or 120 if the tail is that long."""
    shifts = np.full((DRAWS + 1, BUCKET_COUNT), np.nan)
    shifts[:, :item_count], shifts[ITEMS, :item_count], shifts[PAIRS, :item_count] = (
        0,
        1,
        pair_shift,
    )
    assert compute_standard_error(np.append(0, shifts)).error ** 2 == pytest.approx(expected)


def test_compute_interval_width_without_item_or_draw_variance():
    def compute_width_ratio(rng):
        tables = [simulate_ranks(rng, 0.3) for _ in range(5)]
        tables = [table.assign(item=table["item"] + 1000 * n) for n, table in enumerate(tables)]
        runs = [("a", table, {"name": str(n), "draw": n}) for n, table in enumerate(tables)]
        by_user = pd.concat(tables).groupby("user")["rank"].agg(lambda rank: (rank > 0).mean())
        return compute_width(build_query_results(*runs).estimate_metric(A)) / (
            2 * 1.96 * by_user.sem()
        )

    rng = np.random.default_rng(1)
    assert 0.95 < np.median([compute_width_ratio(rng) for _ in range(9)]) < 1.25


def test_compute_interval_widens_with_draw_variance():
    rng = np.random.default_rng(1)
    tables = [simulate_ranks(rng, probability) for probability in (0.2, 0.25, 0.3, 0.35, 0.4)]
    pooled, separate = (
        build_query_results(
            *(("a", t, {"name": str(n), "draw": n * step}) for n, t in enumerate(tables))
        )
        for step in (0, 1)
    )
    assert compute_width(separate.estimate_metric(A)) > 3 * compute_width(pooled.estimate_metric(A))


def test_estimate_metric_seeds_add_variance_and_no_hits():
    ranks, rng = simulate_ranks(np.random.default_rng(1), 0.3), np.random.default_rng(2)

    def estimate_over_seeds(*keep_rates):
        tables = [
            ranks.assign(rank=ranks["rank"] * (rng.random(len(ranks)) < k)) for k in keep_rates
        ]
        further = [{"name": str(n), "draw": n, "reseeds": "first" * bool(n)} for n in range(3)]
        return build_query_results(*zip("aaa", tables, further, strict=True)).estimate_metric(A)

    once, identical = (
        build_query_results(("a", ranks)).estimate_metric(A),
        estimate_over_seeds(1, 1, 1),
    )
    assert compute_interval(identical.values) == pytest.approx(compute_interval(once.values))
    assert compute_width(estimate_over_seeds(1, 0.9, 0.8)) > 1.3 * compute_width(once)
    assert estimate_over_seeds(0, 1, 1).hit_count == 0


def test_estimate_metric_counts_repeated_pair_once():
    ranks = simulate_ranks(np.random.default_rng(1), 0.3)
    once = build_query_results(("a", ranks)).estimate_metric(A)
    twice = build_query_results(("a", ranks), ("a", ranks, {"name": "exp2"})).estimate_metric(A)
    assert twice.hit_count == once.hit_count == (ranks["rank"] > 0).sum()
    assert compute_interval(twice.values) == pytest.approx(compute_interval(once.values))


def test_compute_mean_effect_of_four_halves_error():
    rng, generator = np.random.default_rng(1), HitGenerator(200, 300, 1500, 300, 0.3)
    effects = [compute_effect(*generator.simulate_estimates(rng)) for _ in range(4)]
    expected = np.mean([effect.standard_error for effect in effects]) / 2
    assert compute_mean_effect(effects).standard_error == pytest.approx(expected, rel=0.05)


@pytest.mark.parametrize("seed_counts", [(10, 3), (3, 10)])
def test_compute_effect_keeps_seed_variance_with_unequal_seed_counts(seed_counts):
    ranks, rng = simulate_ranks(np.random.default_rng(1), 0.3), np.random.default_rng(2)
    runs = []
    for model, count in zip("ab", seed_counts, strict=True):
        for n, rate in enumerate([1, 0.8, 0.6] if count == 3 else [0.8] * 10):
            table = ranks.assign(rank=ranks["rank"] * (rng.random(len(ranks)) < rate))
            runs.append((model, table, {"name": str(n), "draw": n, "reseeds": "0" * bool(n)}))
    effect = compute_effect(*map(build_query_results(*runs).estimate_metric, (A, B)))
    assert effect.standard_error > 0.2 / 0.8 / np.sqrt(3)
    assert effect.degrees_of_freedom < 3
    assert effect.draw_share > 0.9


@pytest.mark.parametrize(("draw_count", "max_dof"), [(2, 1.5), (3, 9)])
def test_compute_effect_few_draws_limit_degrees_of_freedom(draw_count, max_dof):
    generator, rng = HitGenerator(300, 300, 900, 300, 0.3, draw_count), np.random.default_rng(1)
    effects = [compute_effect(*generator.simulate_estimates(rng)) for _ in range(9)]
    assert np.median([effect.degrees_of_freedom for effect in effects]) < max_dof


def test_estimate_metric_best_or_worst_model():
    rng = np.random.default_rng(1)
    query_results = build_query_results(
        ("a", simulate_ranks(rng, 0.4)), ("b", simulate_ranks(rng, 0.2))
    )
    assert (
        query_results.estimate_metric(MetricSelector(("a", "b"), 5, use_best=True)).value
        == query_results.estimate_metric(A).value
    )
    assert (
        query_results.estimate_metric(MetricSelector(("a", "b"), 5, use_worst=True)).value
        == query_results.estimate_metric(B).value
    )
    assert query_results.estimate_metric(MetricSelector(("a", "absent"), 5)) is None


def test_compute_relative_gain_negative_baseline():
    estimate = build_query_results(
        ("a", simulate_ranks(np.random.default_rng(1), 0.3))
    ).estimate_metric(A)
    first, second = (
        estimate._replace(values=-size * estimate.values, user_scores=-size * estimate.user_scores)
        for size in (1, 2)
    )
    gain, low, high = compute_relative_gain(first, second)
    assert gain == pytest.approx(0.5)
    assert 0 < low < gain < high < 1


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    hit_count=st.sampled_from([1, 3, 10, 40, 200]),
    skew=st.sampled_from([0.3, 1.3, 2.0]),
    draw_count=st.integers(1, 3),
    true_gain=st.sampled_from([0, 0.2, 2.0]),
    seed=st.integers(0, 1000),
)
def test_compare_estimates_reverse_has_reciprocal_interval(
    hit_count, skew, draw_count, true_gain, seed
):
    generator = HitGenerator(60, 80, 800, hit_count, skew, draw_count, fit_noise=0.2)
    first, second = generator.simulate_estimates(np.random.default_rng(seed))
    first = first._replace(values=first.values * (1 + true_gain))
    forward, reverse = compare_estimates(first, second), compare_estimates(second, first)
    actual = np.add([forward[key] for key in ("measured", "low", "high")], 1)
    with np.errstate(divide="ignore"):
        reciprocal = 1 / np.add([reverse[key] for key in ("measured", "high", "low")], 1)
    expected = pytest.approx(reciprocal.clip(1e-6, 1e6), rel=1e-6, nan_ok=True)
    assert actual.clip(1e-6, 1e6) == expected
    assert np.isnan(actual[0]) == (first.value == second.value == 0)
    if first.value and second.value:
        assert forward.get("p") == pytest.approx(reverse.get("p"))


@pytest.mark.parametrize("column", ["user", "item"])
@pytest.mark.parametrize("unit_count", [1, 2, 4, 5])
def test_compute_interval_is_nan_with_too_few_units(column, unit_count):
    rng = np.random.default_rng(1)
    tables = [simulate_ranks(rng, probability) for probability in (0.4, 0.2)]
    tables = [table.assign(**{column: table[column] % unit_count}) for table in tables]
    first, second = map(
        build_query_results(*zip("ab", tables, strict=True)).estimate_metric, (A, B)
    )
    for value, *bounds in compute_interval(first.values), compute_relative_gain(first, second):
        assert value > 0
        assert np.isnan(bounds).tolist() == [unit_count < 5] * 2
    assert unit_count == 5 or "p" not in compare_estimates(first, second)


@settings(max_examples=15, derandomize=True, deadline=None)
@example(miss_count=1, measure="recall")  # its unlimited upper bound exceeds 1
@given(miss_count=st.integers(0, 20), measure=st.sampled_from(list(MEASURES)))
def test_compute_interval_within_unit_range(miss_count, measure):
    ranks = simulate_ranks(np.random.default_rng(1), 0.3, users=20)
    ranks["rank"] = (ranks["tag"] + 1) * (ranks.index >= miss_count)
    estimate = build_query_results(("a", ranks)).estimate_metric(A._replace(measure=measure))
    value, low, high = compute_interval(estimate.values)
    assert 0 <= low <= high <= 1
    assert low - 1e-12 <= value <= high + 1e-12
    assert compute_interval(estimate.values, np.inf)[:2] == (value, low)
    assert compute_interval(3 * estimate.values).high == pytest.approx(
        3 * compute_interval(estimate.values, np.inf).high
    )
