"""Exposure, equivalence, families, pooling over sites, and what each row says of itself."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from benchmarks.power_envelope import compute_power_envelope
from benchmarks.power_generators import ListGenerator
from crossfold.cross_network.task import TASK
from crossfold.evaluation.claims import CONTROL, PRIMARY, Claim, RobustnessCheck
from crossfold.evaluation.effects import Effect, compute_effect
from crossfold.evaluation.exposure import compute_refill_shares, count_exposures, hash_to_buckets
from crossfold.evaluation.pooling import estimate_between_variance, pool_effects
from crossfold.evaluation.query_results import MetricSelector, QueryResults
from crossfold.evaluation.records import FitResult, Known, RunScores
from crossfold.evaluation.robustness import evaluate_robustness
from crossfold.evaluation.runs import Run, SkipRecord, Split
from crossfold.evaluation.scores import score_lists
from crossfold.evaluation.verdicts import assign_verdicts, compare_estimates, evaluate_claims
from support import outline

A, B = MetricSelector("a", 5, "recall"), MetricSelector("b", 5, "recall")
CLAIM, SPLIT = Claim("c", "", A, B), Split(task="t", dataset="d", name="s")


def build_results(first_hits, second_hits, status="ok", items=None):
    """Each user has one true answer, by default an item of their own."""
    ids = np.arange(len(first_hits))
    truth = pd.DataFrame({"user": ids, "item": ids if items is None else items, "query": ids})
    scored = [
        (Run(SPLIT, "all", model), RunScores(truth.assign(rank=np.multiply(hits, 1)), status=state))
        for model, hits, state in (("a", first_hits, status), ("b", second_hits, "ok"))
    ]
    return QueryResults(scored, ("user", "item"), 1)


def simulate_results(rates, user_count=1000, seed=1, **keys):
    hits = np.random.default_rng(seed).random((2, user_count)) < np.array(rates)[:, None]
    return build_results(*hits, **keys)


def judge_claims(results, claims=(CLAIM,), kinds=(), **keys):
    study = replace(outline(dict.fromkeys(results, "real") | dict(kinds)), **keys)
    return assign_verdicts(evaluate_claims("paper", list(claims), results, study))


def test_compute_refill_shares_known_values():
    items = pd.Series(["x", "y", "z"])
    exposures = count_exposures(items, np.array([[0, 1, 2], [0, 2, 1], [1, 0, -1], [0, -1, -1]]))
    # Ranks 2 and 3 have 5 slots and 1 hit, and the top 2 have 7 slots and 4 hits.
    (shares,) = compute_refill_shares([exposures], np.array([1, 1, 1, 2, 0]), k=2)
    assert shares[hash_to_buckets(items)] == pytest.approx(np.array([4, 2, 1]) / 5 / 4)


@pytest.mark.parametrize(("k", "rank", "expected"), [(4, 2, 0), (4, 3, 1), (4, 6, 1), (4, 7, 0)])
def test_compute_refill_shares_uses_ranks_around_k(k, rank, expected):
    exposures = count_exposures(pd.Series(range(8)), np.arange(8)[None])
    assert compute_refill_shares([exposures], np.array([1, rank]), k).any() == expected


def test_exposures_remove_excess_variance_and_keep_the_effect(monkeypatch):
    def simulate_effects():
        rng, generator = np.random.default_rng(1), ListGenerator(users=100, seeds=1, seed_noise=0)
        return np.array([compute_effect(*generator.simulate_estimates(rng)) for _ in range(80)]).T

    effects, errors, *_ = simulate_effects()
    monkeypatch.setattr(
        "benchmarks.power_generators.count_exposures", lambda *_: np.ones((3, 0), int)
    )
    plain_effects, plain_errors, *_ = simulate_effects()
    assert plain_effects == pytest.approx(effects)
    assert 0.9 * effects.std() < errors.mean() < 0.8 * plain_errors.mean()


def test_score_lists_exposures_narrow_the_interval_of_disjoint_lists():
    """Two models each list five items of their own for everyone, and all items are as popular."""
    rng, task = np.random.default_rng(1), replace(TASK, lengths=(5,), depth=10)
    pairs = pd.DataFrame(list(np.ndindex(300, 20)), columns=["user", "item"])
    test, scored = pairs.sample(frac=0.3, random_state=rng).astype("str"), []
    for model, first in ("a", 0), ("b", 10):
        lists = pairs.assign(rank=pairs["item"] - first + 1).query("1 <= rank <= 10")
        fit = FitResult(lists.astype({"user": "str", "item": "str"}))
        known = Known(None, test, pd.Index(test["item"].unique()))
        scored.append((Run(SPLIT, "all", model), score_lists(task, fit, known, test)))
    plain = [(run, scores._replace(exposures=None)) for run, scores in scored]
    adjusted, unadjusted = (
        compute_effect(*map(QueryResults(runs, ("user", "item"), 1).estimate_metric, (A, B)))
        for runs in (scored, plain)
    )
    assert adjusted.effect == unadjusted.effect
    assert 0.04 < adjusted.standard_error < 0.15 < 0.5 < unadjusted.standard_error


@pytest.mark.parametrize(("hit_count", "expected"), [(8, "inconclusive"), (60, "equivalent")])
def test_identical_lists_are_equivalent_unless_thin(hit_count, expected):
    hits = np.arange(300) < hit_count
    (row,) = judge_claims({"d": build_results(hits, hits)}).itertuples()
    assert row.verdict == expected
    assert row.low < 0 == row.measured < row.high
    assert bool(row.remedy) == (expected == "inconclusive")


def test_identical_lists_bound_follows_rule_of_three():
    hits = np.arange(300) < 60
    results = {"d": build_results(hits, hits)}
    table = judge_claims(results, [CLAIM._replace(within=w, family=str(w)) for w in (0.04, 0.06)])
    assert table["verdict"].tolist() == ["inconclusive", "equivalent"]  # 3 in 60 is 0.05


@pytest.mark.parametrize(("first_hit", "expected"), [(0, "supported"), (220, "inconclusive")])
def test_rival_whose_hits_are_on_one_item(first_hit, expected):
    ids = np.arange(300)
    results = build_results(ids >= first_hit, ids < 41, items=ids.clip(39))
    assert judge_claims({"d": results})["verdict"].tolist() == [expected]


def test_user_p_value_matches_scipy():
    first, second = map(simulate_results((0.3, 0.27)).estimate_metric, (A, B))
    expected = stats.ttest_rel(first.user_scores, second.user_scores).pvalue
    assert compare_estimates(first, second)["p_users"] == pytest.approx(expected)


def test_min_detectable_and_data_needed_follow_the_sample_size():
    hits = np.random.default_rng(2).random((2, 200)) < [[0.36], [0.3]]
    (row,) = judge_claims({"d": build_results(*hits)}).itertuples()
    assert row.verdict == "inconclusive"
    assert np.log1p(row.min_detectable) == pytest.approx(2.8 * row.standard_error, rel=0.03)
    assert f"{row.data_needed:g} times" in row.remedy
    (larger,) = judge_claims(
        {"d": build_results(*np.tile(hits, int(row.data_needed)))}
    ).itertuples()
    assert larger.verdict != "inconclusive"
    assert np.isnan(larger.data_needed)


def test_families_are_corrected_apart():
    results = {name: simulate_results((0.4, 0.3), seed=n) for n, name in enumerate("wxyz")}
    claims = [CLAIM._replace(family=family) for family in (PRIMARY, PRIMARY, CONTROL)]
    table = judge_claims(results, claims, {"z": "simulated"}, robustness_only=("y",))
    assert table["dataset"].tolist() == [*"wxyz", "pooled"] * 3
    assert table["family_size"].tolist() == [4, 4, 2, 0, 2] * 2 + [2, 2, 1, 0, 1]
    assert table["datasets"].dropna().tolist() == [2] * 3
    assert table.query("robustness_only")["dataset"].tolist() == ["y"] * 3


def test_three_sites_decide_a_large_effect():
    results = {name: simulate_results((0.6, 0.2), seed=n) for n, name in enumerate("wxyz")}
    claims = [CLAIM._replace(name=name) for name in "abcd"]
    row = judge_claims(results, claims, sites={"w": "x"}).iloc[-1]
    assert row[["verdict", "datasets", "sites", "family_size"]].tolist() == ["supported", 4, 3, 4]
    assert row["measured"] == pytest.approx(2, abs=0.4)
    assert "3 sites" in row["reason"]


def test_pool_includes_thin_datasets_and_divergence_decides():
    results = {"x": simulate_results((0.4, 0.3)), "thin": simulate_results((0.1, 0), 50)}
    assert judge_claims(results)["datasets"].iloc[-1] == 2
    results["y"] = simulate_results((0.4, 0.3), status="diverged")
    row = judge_claims(results).iloc[-1]
    assert row[["verdict", "note"]].tolist() == ["contradicted", "diverged on y"]


def test_paper_claim_has_no_row_where_its_model_was_skipped():
    results = {name: simulate_results((0.3, 0.2)) for name in "xyz"}
    rows = judge_claims(results, skipped=[SkipRecord("y", "b", "")])
    assert list(rows["dataset"]) == ["x", "z", "pooled"]


def test_two_models_without_a_hit_have_no_gain():
    rows = judge_claims({"x": simulate_results((0, 0))})
    assert rows[["measured", "low", "high"]].isna().all(axis=None)
    assert list(rows["verdict"]) == ["inconclusive"]


def test_pooled_verdict_depends_on_a_pooled_reading():
    results = {name: simulate_results((0.6, 0.2), seed=n) for n, name in enumerate("wxyz")}
    claims = [CLAIM._replace(robustness_checks=(RobustnessCheck("swapped", B, A),))]
    study = outline(dict.fromkeys(results, "real"))
    _, table = evaluate_robustness(judge_claims(results, claims), claims, results, study, 5)
    assert table[["dataset", "verdict"]].iloc[-1].tolist() == ["pooled", "depends"]
    assert "swapped" in table["reason"].iloc[-1]


def test_pooled_verdict_depends_if_most_datasets_do():
    results = {name: simulate_results((0.6, 0.2), seed=n) for n, name in enumerate("xyz")}
    for (name, each), rate in zip(results.items(), (0.1, 0.4, 0.9), strict=True):
        for run, scores, *_ in simulate_results((rate, 0.6), seed=ord(name)).all_runs:
            each.add_run(replace(run, split=replace(SPLIT, protocol="other")), scores)
        each.protocols.append("other")
    study = outline(dict.fromkeys(results, "real"))
    _, table = evaluate_robustness(judge_claims(results), [CLAIM], results, study, 5)
    assert table["verdict"].tolist() == ["depends", "depends", "supported", "depends"]
    assert "2 of 3 datasets" in table["reason"].iloc[-1]


def test_pool_effects_equals_t_test_for_equal_errors():
    values = [0.1, 0.5, 0.3, 0.9]
    effect, heterogeneity = pool_effects([Effect(value, 0.1, 50) for value in values], [*"wxyz"])
    assert effect[:3] == pytest.approx((np.mean(values), stats.sem(values), 3))
    assert heterogeneity**2 == pytest.approx(np.var(values, ddof=1) - 0.1**2, rel=1e-4)
    assert estimate_between_variance(np.array(values), np.ones(4)) == 0


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.floats(-2, 2), st.floats(0, 2)), min_size=2, max_size=7))
def test_pool_effects_is_symmetric_and_counts_a_site_once(pairs):
    sites = ["x", *"y" * (len(pairs) - 1)]
    forward, reverse = (
        pool_effects([Effect(sign * value, error, 20) for value, error in pairs], sites).effect
        for sign in (1, -1)
    )
    assert forward[:3] == pytest.approx((-reverse.effect, reverse.standard_error, 1))


@pytest.mark.parametrize("distance", [-0.1, 0.05, 0.2])
def test_pool_effects_of_identical_sites_equals_z_test(distance):
    effect, _ = pool_effects([Effect(0.3, 0.1, 50)] * 4, [*"wxyz"])
    expected = stats.norm.sf(distance, scale=0.05) if distance > 0 else 1
    assert effect.compute_tail_probability(distance) == pytest.approx(expected)
    bounds = np.log1p(effect.compute_gain_interval(np.expm1(0.3))[1:])
    assert bounds == pytest.approx(stats.norm.interval(0.95, 0.3, 0.05))


@pytest.mark.parametrize("site_count", [3, 6, 20])
def test_compute_power_envelope_lies_between_t_test_and_z_test(site_count):
    dof, noncentrality = site_count - 1, np.sqrt(site_count)
    t_power = stats.nct.sf(stats.t.isf(0.005, dof), dof, noncentrality)
    z_power = stats.norm.sf(stats.norm.isf(0.005) - noncentrality)
    assert t_power < compute_power_envelope(site_count, 1, 0.005) < min(t_power + 0.05, z_power)


def test_pool_effects_error_rate_with_one_precise_site():
    rng, errors, count = np.random.default_rng(1), np.array([0.03, 0.2, 0.2, 0.2, 0.2]), 0
    for values in rng.normal(0, np.hypot(errors, 0.1), (1000, 5)):
        effect, _ = pool_effects(
            list(map(Effect, values, errors, [50] * 5, strict=True)), [*"vwxyz"]
        )
        count += effect.compute_tail_probability(abs(effect.effect)) < 0.025
    assert count <= 55
