"""Robustness checks: each claim under alternative tests, none of which is chosen by its result."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from crossfold.evaluation.claims import Claim, RobustnessCheck
from crossfold.evaluation.measures import MEASURES
from crossfold.evaluation.query_results import MetricSelector, QueryResults
from crossfold.evaluation.runs import PAPER_SETTINGS_TEMPLATE, POOLED_LABEL, SectionOutline
from crossfold.evaluation.verdict_reasons import format_sentence
from crossfold.evaluation.verdicts import (
    Row,
    assign_verdicts,
    compare_for_claim,
    format_gain,
    is_poolable,
    join_notes,
    pool_comparisons,
)

PRIMARY_CHECK_LABEL = "as judged"
COLUMNS = ["paper", "claim", "dataset", "reading", "measured", "low", "high", "margin", "reverses"]
ALTERNATIVE_MEASURES = ("f1", "recall", "ndcg")  # a claim gets the first two that are not its own
REMEDY = "More data would not settle it: the claim must say which reading it means."


def evaluate_robustness(
    verdicts: pd.DataFrame,
    claims: Sequence[Claim],
    query_results: dict[str, QueryResults],
    outline: SectionOutline,
    depth: int,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the table of checks, and `verdicts` with `depends` where a check reverses one.

    The checks of one claim on one dataset, or pooled, are a Holm family.
    """
    claims_by_name = {claim.name: claim for claim in claims if claim.is_comparable}
    verdicts, rows = verdicts.copy(), []
    # By claim, reading and dataset. A claim's pooled row follows its other rows.
    poolable: dict[str, dict[str, dict[str, Row]]] = defaultdict(lambda: defaultdict(dict))
    for index, row in zip(verdicts.index, verdicts.to_dict("records"), strict=True):
        claim, dataset = claims_by_name.get(row["claim"]), row["dataset"]
        if not claim or (claim.is_from_paper and row["data"] == "simulated"):
            continue
        if dataset == POOLED_LABEL:
            comparisons = list(_iter_pooled_checks(poolable[claim.name], outline))
        else:
            comparisons = list(_iter_comparisons(claim, query_results[dataset], outline, depth))
            for comparison in comparisons if is_poolable(row) else ():
                poolable[claim.name][comparison["reading"]][dataset] = comparison
        outcomes = "equivalent" if claim.equals else "supported", "contradicted"
        opposite = dict([outcomes, outcomes[::-1]]).get(row["verdict"])
        checks = assign_verdicts(comparisons)
        keys = {name: row[name] for name in ("paper", "claim", "dataset")}
        records = checks.assign(reverses=checks["verdict"] == opposite, **keys).to_dict("records")
        if pd.notna(row["measured"]):
            rows.append(row | {"reading": PRIMARY_CHECK_LABEL, "reverses": False})
        rows += records
        reversals = [f"{r['reading']} ({format_gain(r)})" for r in records if r["reverses"]]
        if dataset == POOLED_LABEL and opposite and not reversals:
            reversals = _describe_dataset_reversals(verdicts[verdicts["claim"] == claim.name])
        if reversals:
            note = f"{row['verdict']} as judged, but {opposite} with {' and '.join(reversals)}"
            changes = ["depends", join_notes(note, row["note"]), format_sentence(note), REMEDY]
            verdicts.loc[index, ["verdict", "note", "reason", "remedy"]] = changes
    return pd.DataFrame(rows, columns=COLUMNS), verdicts


def _describe_dataset_reversals(rows: pd.DataFrame) -> list[str]:
    """A reading that is too uncertain when pooled still counts if it reverses most datasets."""
    pooled_verdict = rows["verdict"].iloc[-1]
    notes = [row["note"] for row in rows.iloc[:-1].to_dict("records") if is_poolable(row)]
    count = sum(note.startswith(f"{pooled_verdict} as judged") for note in notes)
    return [f"a reading on {count} of {len(notes)} datasets"] * (2 * count > len(notes))


def _iter_comparisons(
    claim: Claim, results: QueryResults, outline: SectionOutline, depth: int
) -> Iterator[Row]:
    for name, *selectors in iter_robustness_checks(claim, outline, results.protocols, depth):
        subject, baseline = map(results.estimate_metric, selectors)
        if subject and baseline and subject.user_count and baseline.user_count:
            yield {"reading": name} | compare_for_claim(claim, subject, baseline)


def _iter_pooled_checks(
    by_reading: dict[str, dict[str, Row]], outline: SectionOutline
) -> Iterator[Row]:
    for name, by_dataset in by_reading.items():
        sites = [outline.sites.get(dataset, dataset) for dataset in by_dataset]
        if pooled := pool_comparisons(list(by_dataset.values()), sites):
            yield {"reading": name} | pooled


def iter_robustness_checks(
    claim: Claim, outline: SectionOutline, protocols: Sequence[str], depth: int
) -> Iterator[RobustnessCheck]:
    """Yield the checks of `claim`, given the dataset's `protocols` and the list length `depth`."""
    subject, baseline = claim.subject, claim.baseline

    def build_check(name: str, **change: Any) -> RobustnessCheck:
        return RobustnessCheck(name, subject._replace(**change), baseline._replace(**change))

    yield from claim.robustness_checks
    k, measure = subject.k, subject.measure
    if measure in MEASURES and isinstance(k, int) and k == baseline.k:
        for length in sorted({(k + 1) // 2, min(2 * k, depth)} - {k}):
            yield build_check(f"{MEASURES[measure].label}@{length}", k=length)
        for other in [other for other in ALTERNATIVE_MEASURES if other != measure][:2]:
            yield build_check(f"{MEASURES[other].label}@{k}", measure=other)
    if subject.protocol is None:
        yield from (build_check(f"protocol {name}", protocol=name) for name in protocols[1:])
    refits = _select_paper_settings(subject, outline), _select_paper_settings(baseline, outline)
    has_control = outline.controls.keys() & {*subject.models, *baseline.models}
    if claim.is_from_paper and not has_control and refits != (subject, baseline):
        yield RobustnessCheck("the paper's settings", *refits)


def _select_paper_settings(selector: MetricSelector, outline: SectionOutline) -> MetricSelector:
    refits = {model: PAPER_SETTINGS_TEMPLATE.format(model) for model in selector.models}
    models = tuple(refits[m] if refits[m] in outline.controls else m for m in selector.models)
    return selector if models == selector.models else selector._replace(model=models)
