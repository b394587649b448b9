"""The effect of each component and setting of `proposed`."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import pandas as pd

from crossfold import storage
from crossfold.core.checksum import compute_checksum
from crossfold.cross_network.paper.dataset_statistics import (
    compute_biased_topic_shares,
    compute_dataset_statistics,
)
from crossfold.evaluation.artifact_store import ArtifactStore
from crossfold.evaluation.findings import allow_dataframe_fields, save_record
from crossfold.evaluation.jackknife import compute_interval
from crossfold.evaluation.paths import ResultPaths
from crossfold.evaluation.query_results import MetricSelector, QueryResults
from crossfold.evaluation.records import RunScores
from crossfold.evaluation.runs import Run, SectionOutline, Split
from crossfold.evaluation.verdicts import assign_verdicts, compare_estimates
from crossfold.study.ablations.plan import AblationVariant, get_variant_path

RUN_COLUMNS = ["dataset", "data", "question", "variant", "group", "f1", "f1_low", "f1_high", "hits"]
CHANGE_COLUMNS = ["gain", "low", "high", "p_holm", "effect"]
EFFECTS = {"supported": "better", "contradicted": "worse", "inconclusive": "unclear"}


@allow_dataframe_fields
@dataclass(frozen=True)
class AblationFindings:
    outline: SectionOutline
    ablations: pd.DataFrame
    sensitivity: pd.DataFrame
    topics: pd.DataFrame
    main: str  # the checksum of the main study's findings


def evaluate_ablations(
    *,
    paths: ResultPaths,
    outline: SectionOutline,
    splits: list[Split],
    variants: dict[str, AblationVariant],
    seed_count: int,
) -> None:
    """Estimate each variant's F1@10, with the experiments pooled, and save the findings."""
    store, rows, topic_rows = ArtifactStore(paths), [], []
    for dataset in dict.fromkeys(split.dataset for split in splits):
        keys = {"dataset": dataset, "data": outline.kinds[dataset]}
        experiments = [split for split in splits if split.dataset == dataset]
        scored, first = [], experiments[0]
        for experiment, (name, variant) in product(experiments, variants.items()):
            saved = storage.load(paths.get_scores_path(get_variant_path(experiment, name)))
            for split in variant.list_splits(experiment, seed_count):
                for group in split.groups:
                    scored.append((Run(split, group, name), RunScores(**saved[split.name][group])))
        results = QueryResults(scored, ("user", "item"), outline.seed)
        rows += [keys | row for row in _iter_effect_rows(results, variants, sorted(first.groups))]
        data = store.load_data(first)
        for name, variant in variants.items():
            if variant.question == "topics" or name in ("full", "lda", "twitter_lda"):
                content = store.load_topics(replace(first, topics=variant.topics))
                tables = compute_dataset_statistics(data, content)
                row = keys | {"question": variant.question, "variant": variant.label}
                coherence = {"coherence": tables["topics"]["coherence"][0]}
                topic_rows.append(row | compute_biased_topic_shares(tables["bias"]) | coherence)

    table = assign_verdicts(rows).rename(columns={"measured": "gain"})
    table["effect"] = table["verdict"].replace(EFFECTS).where(table["gain"].notna(), "")
    is_ablation, is_matched = table["question"] == "ablation", table["question"] == "matched"
    ablations = table.loc[is_ablation, [*RUN_COLUMNS, *CHANGE_COLUMNS]]
    if is_matched.any():  # the study is tuned
        ablations = _join_matched_effects(ablations, table[is_matched])
    sensitivity = table.loc[~is_ablation & ~is_matched, RUN_COLUMNS]
    checksum = compute_checksum(paths.get_findings_path(outline.task))
    findings = AblationFindings(outline, ablations, sensitivity, pd.DataFrame(topic_rows), checksum)
    save_record(findings, paths.get_findings_path("ablations"))


def _join_matched_effects(retuned: pd.DataFrame, matched: pd.DataFrame) -> pd.DataFrame:
    """Add the effects at the full model's settings. Opposite effects become "depends"."""
    keys = ["dataset", "variant", "group"]
    table = retuned.join(matched.set_index(keys)[CHANGE_COLUMNS].add_prefix("matched_"), on=keys)
    effects = table[["effect", "matched_effect"]]
    is_opposite = effects.eq("better").any(axis=1) & effects.eq("worse").any(axis=1)
    return table.assign(effect=table["effect"].mask(is_opposite, "depends"))


def _iter_effect_rows(
    results: QueryResults, variants: dict[str, AblationVariant], groups: list[str]
) -> Iterator[dict[str, Any]]:
    for group in groups:
        full = results.estimate_metric(MetricSelector("full", 10, group=group))
        for name, variant in variants.items():
            estimate = results.estimate_metric(MetricSelector(name, 10, group=group))
            assert full and estimate
            f1, low, high = compute_interval(estimate.values)
            row = {"question": variant.question, "variant": variant.label, "group": group}
            scores = {"f1": f1, "f1_low": low, "f1_high": high, "hits": estimate.hit_count}
            is_compared = variant.is_tested and name != "full"
            yield row | scores | (compare_estimates(estimate, full) if is_compared else {})
