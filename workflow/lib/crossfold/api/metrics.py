"""`compute_metrics`: the accuracy of any lists against any test."""

from collections.abc import Sequence

import pandas as pd

from crossfold.api.tasks import get_task
from crossfold.core.ids import compute_membership_mask
from crossfold.core.tables import normalise_table
from crossfold.data.dataset import Dataset
from crossfold.data.feedback import filter_feedback
from crossfold.data.id_overlap import describe_id_mismatch
from crossfold.errors import InputError
from crossfold.evaluation.list_matching import ListMatcher
from crossfold.evaluation.measures import MEASURES
from crossfold.evaluation.metric_names import parse_metric
from crossfold.evaluation.model_adapter import normalise_list_columns, rank_lists


def compute_metrics(
    lists: pd.DataFrame, test: pd.DataFrame | Dataset, metrics: str | Sequence[str]
) -> dict[str, float]:
    """Return each metric's mean over the queries of `test`. A query with no list is a miss.

    Args:
        lists: `user`, `item`, and `score` or `rank`. Tag lists have `tag` too.
        test: The true `user` and `item` pairs, or taggings.
        metrics: Names such as "ndcg@10": `precision`, `recall`, `f1`, `ndcg`, `map`, `mrr` or
            `hit_rate`, and a list length.

    >>> lists = pd.DataFrame({"user": "ann", "item": ["a", "b"], "rank": [1, 2]})
    >>> compute_metrics(lists, pd.DataFrame({"user": ["ann"], "item": ["b"]}), ["mrr@2"])
    {'mrr@2': 0.5}
    """
    rows = test.sort_interactions() if isinstance(test, Dataset) else test
    task = get_task(has_tags="tag" in getattr(rows, "columns", ()))
    names = [metrics] if isinstance(metrics, str) else metrics
    parsed = {name: parse_metric(name, task) for name in names}
    keys, ids = list(task.keys), [*task.keys, task.answer]
    truth = normalise_table(rows, "test", ids)
    if truth.empty:
        raise InputError("`test` has no rows, so no metric is defined.")
    if not isinstance(test, Dataset) and task.answer == "item":
        filter_feedback(rows, name="test")  # refuses rows that may be negative feedback
    lists = normalise_list_columns(lists, ids, "The lists")
    for column in ids:
        is_disjoint = not compute_membership_mask(lists[column], truth[column]).any()
        problem = describe_id_mismatch(lists[column], truth[column], "`test`")
        # Lists may miss every answer, but they cannot be for other users.
        if is_disjoint and problem and (column in keys or "otherwise" in problem):
            raise InputError(f"`lists` {problem}")
    lists = rank_lists(lists, keys, task.answer, max((m.k for m in parsed.values()), default=1))
    matches = ListMatcher(lists, truth, keys, task.answer)
    return {
        name: MEASURES[metric.measure].compute_value(
            matches.compute_top(matches.find_top_rows(metric.k))
        )
        for name, metric in parsed.items()
    }
