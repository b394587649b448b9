"""The rule that turns estimates into verdicts."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from crossfold.evaluation.claims import (
    EQUIVALENCE_MARGIN,
    SECONDARY,
    USER_CLAIM_SOURCE,
    Claim,
)
from crossfold.evaluation.effects import (
    Effect,
    adjust_p_values,
    compute_effect,
    compute_gain,
    compute_user_p_value,
)
from crossfold.evaluation.jackknife import CONFIDENCE_LEVEL, MIN_UNITS, Estimate
from crossfold.evaluation.pooling import pool_effects
from crossfold.evaluation.query_results import QueryResults
from crossfold.evaluation.runs import POOLED_LABEL, SectionOutline
from crossfold.evaluation.verdict_reasons import explain_verdicts, format_sentence

type Row = dict[str, Any]

MIN_USERS, MIN_HITS, MIN_DIFFERING = 20, 30, 10
USER_TEST_QUESTION = "Would other users agree, given these very items and fitted models?"
CLAIM_COLUMNS = [
    *("paper", "claim", "dataset", "published", "measured", "low", "high", "verdict"),
    *("statement", "data", "margin", "p", "p_holm", "hits", "rival_hits", "users", "note"),
    *("family", "family_size", "equals", "within", "p_equivalent", "p_equivalent_holm", "p_users"),
    *("min_detectable", "data_needed", "reason", "remedy"),
    *("site", "robustness_only", "datasets", "sites", "heterogeneity"),
]
COUNT_COLUMNS = ("hits", "rival_hits", "users")
FLOAT_COLUMNS = [
    *("published", "measured", "low", "high", "margin", "within", "p", "p_equivalent", "p_users"),
    *("heterogeneity", "min_data_factor", *Effect._fields),
]
ROW_DEFAULTS: Row = {
    **dict.fromkeys(["note", "reason", "remedy", "site"], ""),
    **dict.fromkeys(["equals", "robustness_only", "is_testable"], False),
    "verdict": "inconclusive",
    "family": SECONDARY,
}
NO_TEST: Row = {"p": None, "p_equivalent": None, "p_users": None, "is_testable": False}


def compare_estimates(
    subject: Estimate,
    baseline: Estimate,
    margin: float = 0,
    is_hit_based: bool = True,
    within: float = EQUIVALENCE_MARGIN,
    equals: bool = False,
) -> Row:
    """Return the relative gain and its interval, with p-values or a note on why there are none."""
    effect = compute_effect(subject, baseline, is_hit_based)
    measured = compute_gain(subject, baseline) if subject.value or baseline.value else math.nan
    row: Row = {"margin": margin, "within": within, "equals": equals, "on_hits": is_hit_based}
    row |= {"hits": subject.hit_count, "rival_hits": baseline.hit_count}
    row |= {"users": subject.user_count, "p_users": compute_user_p_value(subject, baseline, margin)}
    row = _test_effect(effect, measured, row)
    differences = subject.user_scores - (1 + margin) * baseline.user_scores
    if "p" in row and (abs(differences) > 1e-12).sum() < MIN_DIFFERING:
        del row["p"]  # they can still be equivalent
        row["note"] = f"the two differ for under {MIN_DIFFERING} users"
    return row


def compare_for_claim(claim: Claim, subject: Estimate, baseline: Estimate) -> Row:
    arguments = claim.margin, claim.is_hit_based, claim.within, claim.equals
    return compare_estimates(subject, baseline, *arguments)


def pool_comparisons(rows: Sequence[Row], sites: Sequence[str]) -> Row | None:
    """Pool one claim's `rows` of `compare_estimates`, thin ones too."""
    kept = [
        (row, site)
        for row, site in zip(rows, sites, strict=True)
        if math.isfinite(row.get("standard_error", math.nan))
    ]
    if len(kept) < 2:
        return None
    rows, sites = zip(*kept, strict=True)
    effects = [Effect(*(row[name] for name in Effect._fields)) for row in rows]
    effect, heterogeneity = pool_effects(effects, sites)
    row = {name: rows[0][name] for name in ("margin", "within", "equals", "on_hits")}
    row |= {name: sum(each[name] for each in rows) for name in COUNT_COLUMNS}
    row |= {"dataset": POOLED_LABEL, "datasets": len(rows), "sites": len(set(sites))}
    measured = float(effect.convert_to_gain(effect.effect))
    return _test_effect(effect, measured, row | {"heterogeneity": heterogeneity})


def _test_effect(effect: Effect, measured: float, row: Row) -> Row:
    """Add the interval and the uncorrected tests to `row`, which has the margins and the counts."""
    _, low, high = effect.compute_gain_interval(measured)
    row = row | effect._asdict() | {"measured": measured, "low": low, "high": high}
    user_factor = MIN_USERS / max(row["users"], 1)
    hit_factor = MIN_HITS / max(row["hits"] + row["rival_hits"], 1) * row["on_hits"]
    row |= {"min_data_factor": max(user_factor, hit_factor), "is_testable": True}
    obstacles = {
        f"thin data: under {MIN_USERS} users": user_factor > 1,
        f"thin data: under {MIN_HITS} hits": hit_factor > 1,
        "the rival scored nothing, and an infinite ratio is no evidence": not math.isfinite(
            measured
        )
        or math.isinf(effect.standard_error),
        f"thin data: under {MIN_UNITS} items": math.isnan(effect.standard_error),
    }
    if note := next((note for note, applies in obstacles.items() if applies), None):
        return row | {"note": note, "reason": format_sentence(note)}
    inside = effect.compute_distance_inside(row["within"])
    distance = max(-inside, 0) if row["equals"] else effect.compute_distance(row["margin"])
    row["p"] = 2 * effect.compute_tail_probability(distance)
    return row | {"p_equivalent": effect.compute_tail_probability(inside)}


def evaluate_claim(claim: Claim, results: QueryResults, kind: str, models: list[str]) -> Row | None:
    """Return the uncorrected row of `claim` on a dataset, or None if `models` lacks its models."""
    row: Row = {}
    subject, baseline = map(results.estimate_metric, (claim.subject, claim.baseline))
    if diverged := results.describe_divergence(claim.subject):
        row = {"verdict": "contradicted", "note": f"diverged in {diverged}"}
    elif subject and baseline:
        row = compare_for_claim(claim, subject, baseline)
    elif {*claim.subject.models, *claim.baseline.models} <= set(models):
        diverged = results.describe_divergence(claim.baseline)
        row["note"] = "the study has no results to compare"
        if diverged:
            row["note"] = f"the rival diverged in {diverged}"
    else:
        return None
    if claim.is_comparable and claim.is_from_paper and kind == "simulated":
        note = "simulated data is no evidence"
        row |= NO_TEST | {"verdict": "inconclusive", "note": join_notes(note, row.get("note"))}
        row |= {"reason": format_sentence(note), "remedy": "Run it on real data."}
    return _add_claim_columns(claim, row)


def evaluate_claims(
    paper: str, claims: list[Claim], results: dict[str, QueryResults], outline: SectionOutline
) -> list[Row]:
    """Return a row for each of `claims`, the paper's or the study's, on each dataset and pooled."""
    all_rows, models = [], [*outline.labels, *outline.controls]
    for claim in claims:
        rows = [
            row
            | {"dataset": name, "data": outline.kinds[name], "site": outline.sites.get(name, name)}
            | {"robustness_only": name in outline.robustness_only}
            for name in results
            if not (claim.is_from_paper and _is_skipped(claim, name, outline))
            if (row := evaluate_claim(claim, results[name], outline.kinds[name], models))
        ]
        if pooled := _pool_claim_rows([row for row in rows if is_poolable(row)]):
            rows.append(_add_claim_columns(claim, pooled))
        source = paper if claim.is_from_paper else USER_CLAIM_SOURCE
        all_rows += [row | {"paper": source} for row in rows]
    return all_rows


def _is_skipped(claim: Claim, dataset: str, outline: SectionOutline) -> bool:
    """Return whether one side of `claim` has only models that were not run on `dataset`."""
    skipped = {skip.what for skip in outline.skipped if skip.dataset == dataset}
    return any({*side.models} <= skipped for side in (claim.subject, claim.baseline))


def is_poolable(row: Mapping[Any, Any]) -> bool:
    return row["data"] != "simulated" and not row["robustness_only"]


def _pool_claim_rows(rows: list[Row]) -> Row | None:
    """Leaving out a dataset on which the model diverged would flatter it, so that decides."""
    sites = [row["site"] for row in rows]
    diverged = [row["dataset"] for row in rows if row.get("verdict") == "contradicted"]
    if diverged and len(rows) > 1:
        pooled: Row = {"dataset": POOLED_LABEL, "datasets": len(rows), "sites": len(set(sites))}
        pooled |= {"verdict": "contradicted", "note": f"diverged on {', '.join(diverged)}"}
    elif not (pooled := pool_comparisons(rows, sites) or {}):
        return None
    elif absent := [r["dataset"] for r in rows if not np.isfinite(r.get("standard_error", np.nan))]:
        pooled["note"] = join_notes(pooled.get("note"), f"no estimate on {', '.join(absent)}")
    is_real = all(row["data"] == "real" for row in rows)
    return pooled | {"data": "real" if is_real else "stand-in"}


def _add_claim_columns(claim: Claim, row: Row) -> Row:
    row = row | {"claim": claim.name, "statement": claim.statement, "family": claim.family}
    row |= {"published": claim.published, "on_hits": claim.is_hit_based, "equals": claim.equals}
    row["note"] = join_notes(row.get("note"), claim.caveat)
    if not claim.is_comparable:
        row |= NO_TEST | {"verdict": "not comparable", "reason": ""}
    return row


def assign_verdicts(rows: Sequence[Row]) -> pd.DataFrame:
    """Return `rows` with verdicts and their reasons.

    Holm's correction covers one `family` of one `paper`: its pooled rows, or its rows on all the
    datasets that are pooled, or those on the other datasets.
    """
    columns = dict.fromkeys([*CLAIM_COLUMNS, *FLOAT_COLUMNS, *ROW_DEFAULTS])
    columns |= dict.fromkeys(key for row in rows for key in row)
    dtypes: Row = dict.fromkeys(FLOAT_COLUMNS, "f8")
    dtypes |= dict.fromkeys([*COUNT_COLUMNS, "datasets", "sites"], "Int64")
    dtypes |= {name: bool if value is False else "str" for name, value in ROW_DEFAULTS.items()}
    table = pd.DataFrame([ROW_DEFAULTS | row for row in rows], columns=[*columns]).astype(dtypes)

    scopes = [table["dataset"] == POOLED_LABEL, table["data"] == "simulated", "robustness_only"]
    families = table.groupby(["paper", "family", *scopes], dropna=False)
    p, p_equivalent = table[["p", "p_equivalent"]].to_numpy(copy=True).T
    for indices in families.indices.values():
        p[indices], p_equivalent[indices] = map(
            adjust_p_values, (p[indices], p_equivalent[indices])
        )
    table = table.assign(p_holm=p, p_equivalent_holm=p_equivalent)
    table["family_size"] = families["p_equivalent"].transform("count")

    level = 1 - CONFIDENCE_LEVEL
    is_higher = (table["measured"] > table["margin"]) & ~table["equals"]
    table.loc[p_equivalent < level, "verdict"] = "equivalent"
    table.loc[(p < level) & is_higher, "verdict"] = "supported"
    table.loc[(p < level) & ~is_higher, "verdict"] = "contradicted"
    return explain_verdicts(table)


def format_gain(row: Mapping[Any, Any]) -> str:
    return "{measured:+.1%} [{low:+.1%}, {high:+.1%}]".format_map(row)


def join_notes(*notes: str | None) -> str:
    return "; ".join(filter(None, notes))
