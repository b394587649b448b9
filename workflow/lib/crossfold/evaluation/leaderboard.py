"""Every model against its best rival, on each dataset and over all of them."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from crossfold.evaluation.effects import Effect, compute_effect, compute_gain, compute_mean_effect
from crossfold.evaluation.jackknife import Estimate, Interval, compute_interval
from crossfold.evaluation.measures import MEASURES
from crossfold.evaluation.query_results import MetricSelector, QueryResults
from crossfold.evaluation.runs import Run, SectionOutline
from crossfold.evaluation.task import Metric

OVERALL_LABEL = "geometric mean"


class ResultKey(NamedTuple):
    dataset: str
    protocol: str
    group: str


MetricEstimates = dict[Metric, dict[ResultKey, dict[str, Estimate]]]  # innermost, by model


def estimate_models(
    key: ResultKey, results: QueryResults, metric: Metric, outline: SectionOutline
) -> dict[str, Estimate]:
    """Return the estimate of each model that has results for `key`."""
    fields = metric.k, metric.measure, key.protocol, key.group
    estimates = {m: results.estimate_metric(MetricSelector(m, *fields)) for m in outline.labels}
    return {model: estimate for model, estimate in estimates.items() if estimate}


def estimate_metrics(
    runs: list[Run], results: dict[str, QueryResults], outline: SectionOutline
) -> MetricEstimates:
    keys = dict.fromkeys(
        ResultKey(run.split.dataset, run.split.protocol, group)
        for run in runs
        for group in run.split.groups
    )
    return {
        metric: {key: estimate_models(key, results[key.dataset], metric, outline) for key in keys}
        for metric in (outline.metric, *outline.metrics)
    }


def compute_metric_interval(estimate: Estimate, metric: Metric) -> Interval:
    return compute_interval(estimate.values, MEASURES[metric.measure].maximum)


def compute_scores(
    estimates: MetricEstimates, results: dict[str, QueryResults], outline: SectionOutline
) -> pd.DataFrame:
    """Return the study's metrics, and then every other measure at the length of its `metric`."""
    metrics = dict.fromkeys([*estimates, *(Metric(name, outline.metric.k) for name in MEASURES)])
    rows = []
    for key, metric in product(estimates[outline.metric], metrics):
        by_model = estimates.get(metric, {}).get(key)
        by_model = by_model or estimate_models(key, results[key.dataset], metric, outline)
        for model, estimate in by_model.items():
            rows.append((*key, model, str(metric), *compute_metric_interval(estimate, metric)))
    return pd.DataFrame(rows, columns=[*ResultKey._fields, "model", "metric", *Interval._fields])


def rank_models(estimates: dict[str, Estimate]) -> list[str]:
    return sorted(estimates, key=lambda model: -estimates[model].value)


def find_best_runs(by_key: dict[ResultKey, dict[str, Estimate]], runs: list[Run]) -> dict[str, Run]:
    """Return for each dataset a run of the best model, under the key with the most models."""
    first_runs = {(r.split.dataset, r.split.protocol, r.group, r.model): r for r in reversed(runs)}
    best_runs: dict[str, Run] = {}
    for key, estimates in sorted(by_key.items(), key=lambda pair: -len(pair[1])):
        if estimates and key.dataset not in best_runs:
            best_runs[key.dataset] = first_runs[*key, rank_models(estimates)[0]]
    return best_runs


def compute_leaderboard(estimates: MetricEstimates, outline: SectionOutline) -> pd.DataFrame:
    """Return each model's score, and its ratios to the best other model and the paper's best.

    Geometric means follow for each protocol and group. They omit simulated data if there is other.
    """
    kinds, measure = outline.kinds, outline.metric.measure
    metrics = {measure: outline.metric} | {str(metric): metric for metric in outline.metrics}
    is_simulated = all(kinds[key.dataset] == "simulated" for key in estimates[outline.metric])
    rows: list[dict[str, Any]] = []
    ratios: dict[tuple[str, str, str], dict[str, list]] = defaultdict(lambda: defaultdict(list))
    for key, by_model in estimates[outline.metric].items():
        for model in (ranking := rank_models(by_model)):
            row = key._asdict() | {"data": kinds[key.dataset], "model": model}
            row |= {"hits": by_model[model].hit_count, "users": by_model[model].user_count}
            for name, metric in metrics.items():
                interval = compute_metric_interval(estimates[metric][key][model], metric)
                row |= _map_interval_columns(name, interval)
            others = [m for m in ranking if m != model and outline.roles[m] != "control"]
            paper_models = [m for m in others if outline.roles[m] == "paper"]
            for name, baselines in ("best_other", others), ("best_of_paper", paper_models):
                if baselines:
                    pair = by_model[model], by_model[baselines[0]]
                    ratio = compute_effect(*pair), 1 + compute_gain(*pair)
                    row[name] = baselines[0]
                    row |= _map_ratio_columns(f"vs_{name}", *ratio)
                    if is_simulated or kinds[key.dataset] != "simulated":
                        ratios[key.protocol, key.group, model][name].append(ratio)
            rows.append(row)

    for (protocol, group, model), by_baseline in ratios.items():
        row = ResultKey(OVERALL_LABEL, protocol, group)._asdict() | {"model": model}
        row |= {"data": "simulated" * is_simulated, "datasets": len(by_baseline["best_other"])}
        for name, pairs in by_baseline.items():
            effects, values = zip(*pairs, strict=True)
            with np.errstate(divide="ignore", invalid="ignore"):
                mean = float(np.exp(np.log(values).mean()))
            row |= _map_ratio_columns(f"vs_{name}", compute_mean_effect(effects), mean)
        rows.append(row)
    counts = dict.fromkeys(["hits", "users", "datasets"], "Int64")
    columns = ["dataset", "data", "protocol", "group", "model"]
    columns += [*get_interval_columns(measure), *counts]
    for name in "best_other", "best_of_paper":
        columns += [name, *get_interval_columns(f"vs_{name}")]
    columns += [name for metric in outline.metrics for name in get_interval_columns(str(metric))]
    return pd.DataFrame(rows, columns=columns).astype(counts)


def get_interval_columns(name: str) -> tuple[str, str, str]:
    return name, f"{name}_low", f"{name}_high"


def _map_ratio_columns(name: str, effect: Effect, ratio: float) -> dict[str, Any]:
    return _map_interval_columns(
        name, [1 + gain for gain in effect.compute_gain_interval(ratio - 1)]
    )


def _map_interval_columns(name: str, values: Sequence[float]) -> dict[str, Any]:
    return dict(zip(get_interval_columns(name), values, strict=True))
