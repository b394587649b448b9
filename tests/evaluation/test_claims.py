"""The verdict of a claim on one dataset, and its robustness checks."""

from dataclasses import replace

import numpy as np
import pytest

from crossfold.evaluation.claims import Claim, RobustnessCheck, build_user_claim
from crossfold.evaluation.effects import (
    adjust_p_values,
)
from crossfold.evaluation.query_results import MetricSelector, QueryResults
from crossfold.evaluation.records import RunScores
from crossfold.evaluation.robustness import evaluate_robustness, iter_robustness_checks
from crossfold.evaluation.runs import Run, UserClaim
from crossfold.evaluation.verdicts import assign_verdicts, evaluate_claims
from simulated_ranks import SPLIT, USERS, A, B, build_query_results, simulate_ranks
from support import outline


def test_adjust_p_values_known_values():
    assert adjust_p_values(np.array([0.04, 0.01, 0.03, 0.9])) == pytest.approx(
        [0.09, 0.04, 0.09, 0.9]
    )


def compute_verdict(probabilities, kind="real", users=USERS, status="ok", **claim):
    rng = np.random.default_rng(3)
    scored = [
        (Run(SPLIT, "all", model), RunScores(simulate_ranks(rng, probability, users), status=state))
        for model, probability, state in zip("ab", probabilities, (status, "ok"), strict=True)
    ]
    claim = Claim("c", "", MetricSelector("a", 5), MetricSelector("b", 5), **claim)
    query_results = {"d": QueryResults(scored, ("user", "item"), 1)}
    table = assign_verdicts(evaluate_claims("paper", [claim], query_results, outline({"d": kind})))
    return f"{table.loc[0, 'verdict']} {table.loc[0, 'note']}".strip()


def test_assign_verdicts_basic_cases():
    assert compute_verdict((0.4, 0.2)) == "supported"
    assert compute_verdict((0.2, 0.4)) == "contradicted"
    assert compute_verdict((0.3, 0.3), within=0.05) == "inconclusive"
    assert compute_verdict((0.3, 0.3), within=0.3) == "equivalent"
    assert compute_verdict((0.3, 0.3), within=0.3, equals=True) == "equivalent"
    assert compute_verdict((0.4, 0.2), equals=True) == "contradicted"
    assert compute_verdict((0.2, 0.4), equals=True) == "contradicted"
    assert compute_verdict((0.4, 0.2), margin=3) == "contradicted"
    assert compute_verdict((0.4, 0.2), status="diverged") == "contradicted diverged in Exp. 1"


def test_assign_verdicts_too_few_users_or_hits():
    assert compute_verdict((0.5, 0.01), users=15) == "inconclusive thin data: under 20 users"
    assert compute_verdict((0.006, 0)) == "inconclusive thin data: under 30 hits"


def test_assign_verdicts_infinite_ratio():
    assert compute_verdict((0.4, 0)).startswith("inconclusive the rival scored nothing")


def test_evaluate_claims_simulated_data_decides_user_claims_only():
    assert compute_verdict((0.4, 0.2), "simulated") == "inconclusive simulated data is no evidence"
    assert compute_verdict((0.4, 0.2), "simulated", is_from_paper=False) == "supported"


def test_build_user_claim_margin_and_group():
    claim = build_user_claim(UserClaim("a", "b", 0.1, "new"), outline({}))
    assert (claim.statement, claim.margin) == ("a beats b, by 10.0%, new", 0.1)
    assert claim.baseline == MetricSelector("b", 5, group="new")


def test_evaluate_claims_not_comparable():
    assert compute_verdict((0.2, 0.4), is_comparable=False, caveat="why") == "not comparable why"


def test_assign_verdicts_separate_family_for_user_claims():
    rng = np.random.default_rng(1)
    query_results = {
        "d": build_query_results(("a", simulate_ranks(rng, 0.33)), ("b", simulate_ranks(rng, 0.3)))
    }
    claims = [Claim(name, "", A, B, is_from_paper=name != "own") for name in ("x", "y", "own")]
    table = assign_verdicts(evaluate_claims("paper", claims, query_results, outline({"d": "real"})))
    assert table["paper"].tolist() == ["paper", "paper", "study"]
    assert table["p_holm"].tolist() == pytest.approx(
        (table["p"] * [2, 2, 1]).clip(upper=1).tolist()
    )


def test_iter_robustness_checks_lengths_measures_and_protocols():
    claim = Claim("c", "", A, B, robustness_checks=(RobustnessCheck("its own", A, B),))
    tuned = replace(outline({}), controls={"a_paper_settings": ""})
    checks = {
        name: sides for name, *sides in iter_robustness_checks(claim, tuned, ["", "rolling"], 50)
    }
    assert list(checks) == [
        *("its own", "F1@3", "F1@10", "Recall@5", "nDCG@5", "protocol rolling"),
        "the paper's settings",
    ]
    assert [side.models for side in checks["the paper's settings"]] == [
        ("a_paper_settings",),
        ("b",),
    ]


@pytest.mark.parametrize(
    ("rolling_probability", "expected"), [(0.4, "supported"), (0.2, "supported"), (0.1, "depends")]
)
def test_evaluate_robustness_depends_only_on_significant_reversal(rolling_probability, expected):
    rng, rolling = np.random.default_rng(3), {"protocol": "rolling", "name": "rolling-0"}
    runs = [("a", simulate_ranks(rng, 0.4)), ("b", simulate_ranks(rng, 0.2))]
    runs += [
        ("a", simulate_ranks(rng, rolling_probability), rolling),
        ("b", simulate_ranks(rng, 0.2), rolling),
    ]
    claims, query_results = [Claim("c", "", A, B)], {"d": build_query_results(*runs)}
    study = outline({"d": "real"})
    initial = assign_verdicts(evaluate_claims("paper", claims, query_results, study))
    table, verdicts = evaluate_robustness(initial, claims, query_results, study, depth=10)
    assert verdicts.loc[0, "verdict"] == expected
    assert table.loc[0, ["reading", "measured"]].tolist() == [
        "as judged",
        initial.loc[0, "measured"],
    ]
    reversing = table["reading"][table["reverses"]].tolist()
    assert reversing == ["protocol rolling"] * (expected == "depends")
    assert ("contradicted with protocol rolling" in verdicts.loc[0, "note"]) == bool(reversing)
