"""Formatting the names of datasets and metrics, and numbers, for tables and figures."""

import math
from collections.abc import Iterable, Iterator

import pandas as pd

from crossfold.evaluation.findings import Findings
from crossfold.evaluation.measures import MEASURES
from crossfold.evaluation.runs import ALL_USERS_GROUP, SectionOutline, is_kind_in_name
from crossfold.evaluation.task import Metric
from crossfold.splitting.experiments import SAMPLED_LABEL

MISSING_VALUE = "–"


def format_dataset_label(name: str, outline: SectionOutline) -> str:
    """Append the kind of a simulated or stand-in dataset, unless `name` has it."""
    kind = outline.kinds.get(name, "real")
    return name if kind == "real" or is_kind_in_name(name, kind) else f"{name} ({kind})"


def join_key_parts(dataset: str, *parts: str) -> str:
    """Join `parts` with commas, without an unnamed protocol and the group of all users."""
    return ", ".join([dataset, *(part for part in parts if part not in ("", ALL_USERS_GROUP))])


def format_result_labels(rows: pd.DataFrame, findings: Findings) -> pd.Series:
    """Return each row's dataset, with its protocol and group unless they go without saying."""
    board = findings.leaderboard
    is_sampled = any(SAMPLED_LABEL in protocol.lower() for protocol in board["protocol"])
    varied = ["protocol"] * (is_sampled or board["protocol"].nunique() > 1)
    varied += ["group"] * (board["group"].nunique() > 1)
    labels = [
        join_key_parts(format_dataset_label(dataset, findings.outline), *parts)
        for dataset, *parts in rows[["dataset", *varied]].to_numpy()
    ]
    return pd.Series(labels, rows.index, "str")


def select_primary_metric(rows: pd.DataFrame, findings: Findings) -> pd.DataFrame:
    """Return the `rows` of the study's metric, with their result labels in the column `cell`."""
    rows = rows[rows["metric"] == str(findings.outline.metric)]
    return rows.assign(cell=format_result_labels(rows, findings))


def describe_leaders(
    rows: pd.DataFrame,
    keys: list[str],
    value: str = "value",
    name: str = "model",
    form: str = ".3g",
) -> Iterator[str]:
    """Yield a sentence on the highest and the lowest `value` for each combination of `keys`."""
    ranked = rows.dropna(subset=value)
    for key, part in ranked.groupby(keys, sort=False):
        best, worst = (part.iloc[index] for index in (part[value].argmax(), part[value].argmin()))
        lowest = f", and {worst[name]} lowest with {worst[value]:{form}}" * (len(part) > 1)
        subject = join_key_parts(*map(str, key))
        yield f"{subject}: {best[name]} is highest with {best[value]:{form}}{lowest}."


def list_paper_models(outline: SectionOutline) -> list[str]:
    """Return the paper's models and the user's, or all models if there are none of those."""
    roles = outline.roles
    return [model for model, role in roles.items() if role != "peer"] or list(roles)


def format_metric_label(metric: Metric) -> str:
    return f"{MEASURES[metric.measure].label}@{metric.k}"


def format_metric_name(name: str) -> str:
    """Return the label of a metric as tables name it: F1@10 for f1@10."""
    measure, _, k = name.partition("@")
    return format_metric_label(Metric(measure, int(k)))


def format_primary_metric(outline: SectionOutline) -> str:
    return format_metric_label(outline.metric)


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def join_words(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def format_number(value: float, form: str = ".4f") -> str:
    if pd.isna(value):
        return MISSING_VALUE
    return "inf" if math.isinf(value) else format(value, form)


def format_bounds(low: float, high: float, form: str = ".4f") -> str:
    return "" if pd.isna(low) else f"[{format_number(low, form)}, {format_number(high, form)}]"


def format_interval(value: float, low: float, high: float, form: str = ".4f") -> str:
    return f"{format_number(value, form)} {format_bounds(low, high, form)}".strip()
