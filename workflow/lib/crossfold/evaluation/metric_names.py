"""Parsing of metric names such as ndcg@10, and checks that a metric is defined."""

from collections.abc import Iterable

from crossfold.errors import InputError, suggest_choice
from crossfold.evaluation.task import Metric, Task

MAX_LIST_LENGTH = 1000


def parse_metric(text: str, task: Task) -> Metric:
    from crossfold.evaluation.measures import MEASURES

    measure, _, k = text.lower().replace(" ", "").partition("@")
    if measure not in MEASURES:
        raise InputError(f"There is no measure '{measure}'. {suggest_choice(measure, MEASURES)}")
    if not (k.isdecimal() and 1 <= int(k) <= MAX_LIST_LENGTH):
        raise InputError(
            f"The measure '{text}' needs a list length from 1 to {MAX_LIST_LENGTH}: "
            f"write it as {measure}@{task.metric.k}."
        )
    return Metric(measure, int(k))


def check_metric_lengths(max_k: int | None, metrics: Iterable[Metric | None], origin: str) -> None:
    """Raise InputError if one of `metrics` needs longer lists than a tool's top `max_k`."""
    for metric in filter(None, metrics):
        if max_k is not None and max_k < metric.k:
            raise InputError(
                f"{origin} are truncated at length {max_k}, but the study asks for {metric}. "
                f"Export the top {metric.k} (under `sampled_negatives`, several hundred items "
                f"or all), or use at most {metric.measure}@{max_k} in `metric`, "
                "`metrics` and `claims`."
            )


def check_test_size(dataset: str, row_count: int) -> None:
    if not row_count:
        raise InputError(
            f"The dataset '{dataset}' has 0 test rows for the users that the models serve, so "
            "no metric is defined. Give more users, or a `test` file."
        )
