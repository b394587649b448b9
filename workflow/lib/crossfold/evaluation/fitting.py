"""Fitting a model on a split and requesting its lists."""

from collections.abc import Iterable, Sequence
from typing import Any

from crossfold.core.model_config import ModelConfig
from crossfold.core.resource_usage import get_peak_megabytes, measure_cpu_time
from crossfold.evaluation.model_adapter import create_adapter, describe_origin
from crossfold.evaluation.records import DIVERGED, OK, FitResult, Known, Trial, select_group
from crossfold.evaluation.task import Task


def get_chosen_settings(trials: Iterable[Trial], group: str) -> dict[str, Any]:
    """Return the settings that tuning chose for `group`, or {} if it has no trials."""
    return next((row.settings for row in trials if row.group == group and row.chosen), {})


def set_inference_settings(model: Any, settings: dict[str, Any]) -> None:
    for name in set(settings) & set(getattr(type(model), "inference_settings", ())):
        setattr(model, name, settings[name])


def fit_groups(
    task: Task,
    model_config: ModelConfig,
    known: Known,
    groups: Iterable[str],
    trials: Sequence[Trial],
    seed: int,
    threads: int = 1,
) -> dict[str, FitResult]:
    """Return each group's lists. Groups that differ only in inference settings share a fit."""
    adapter, fits, fitted_key = create_adapter(task, known.options), {}, None
    inference_names = getattr(model_config.model_class, "inference_settings", ())
    for group in groups:
        queries = select_group(known.queries, group)
        if queries.empty:
            lists = adapter.normalise_lists(queries, known.training, queries, "", task.depth)
            fits[group] = FitResult(lists)
            continue
        settings, cost = get_chosen_settings(trials, group), {"fit_seconds": 0.0}
        fit_settings = sorted(pair for pair in settings.items() if pair[0] not in inference_names)
        # A group without trials must not inherit another group's inference settings.
        if (fit_key := (repr(fit_settings), bool(settings))) != fitted_key:
            model, fitted_key = model_config.build_model(seed, settings, threads), fit_key
            training = model_config.isolate_training_data(known.training)
            with measure_cpu_time(cost, "fit_seconds"):
                adapter.fit(model, training)
        set_inference_settings(model, settings)
        with measure_cpu_time(cost, "recommend_seconds"):
            lists = adapter.request_lists(model, queries, task.depth)
        cost |= {"peak_mb": get_peak_megabytes()} | getattr(model, "training_cost", {})
        fit = adapter.validate_lists(lists, known, group, describe_origin(model), task.depth)
        fits[group] = fit._replace(
            scale=getattr(model, "scale", "linear") if task.reranked else "linear",
            status=DIVERGED if getattr(model, "diverged", False) else OK,
            notes=[model.caveat] if getattr(model, "caveat", "") else [],
            extra_lists=adapter.request_extra_lists(model, queries, task.depth),
            cost=cost,
        )
    return fits


def read_external_lists(task: Task, table: dict[str, Any], known: Known, group: str) -> FitResult:
    """Read and validate another tool's lists from the file that `table` describes."""
    return create_adapter(task, known.options).read_lists(table, known, group, task.depth)
