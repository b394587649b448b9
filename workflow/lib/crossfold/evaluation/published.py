"""The citations of catalog datasets, and their published figures beside the measured ones."""

from typing import Any

import pandas as pd

from crossfold.data.catalog.entry import CatalogEntry
from crossfold.evaluation.findings import CatalogMetadata
from crossfold.evaluation.leaderboard import MetricEstimates, ResultKey
from crossfold.evaluation.report_metadata import ReportMetadata
from crossfold.evaluation.runs import Run
from crossfold.splitting.experiments import Experiment

COLUMNS = ["dataset", "model", "metric", "published", "measured", "source", "protocol", "group"]


def describe_entry(entry: CatalogEntry) -> CatalogMetadata:
    citations = [(citation.text, citation.bibtex) for citation in entry.citations]
    return CatalogMetadata(entry.name, entry.title, entry.terms, citations, entry.has_checksums)


def compare_with_published(
    metadata: ReportMetadata, runs: list[Run], estimates: MetricEstimates
) -> pd.DataFrame:
    """Return a row for each published score and each of the study's models of that class.

    A score whose model the study lacks has one row, without `measured`.
    """
    by_metric, rows = {str(metric): by_key for metric, by_key in estimates.items()}, []
    splits = {ResultKey(r.split.dataset, r.split.protocol, r.group): r.split for r in runs}
    for key, split in splits.items():
        entry = metadata.catalog_entries.get(key.dataset)
        if not (entry and is_same_experiment(split.settings.get("experiment"), entry.experiment)):
            continue
        for model, metric, score, source in entry.list_scores():
            by_model = by_metric[metric][key]
            names = [m for m in by_model if metadata.model_origins[m].builtin_name == model]
            for name in names or [model]:
                measured = by_model[name].value if names else None
                rows.append((key.dataset, name, metric, score, measured, source, *key[1:]))
    return pd.DataFrame(rows, columns=COLUMNS).astype({"published": float, "measured": float})


def is_same_experiment(experiment: Experiment | None, published: dict[str, Any] | None) -> bool:
    """Whether `experiment` splits and ranks as `published` does, whatever its name and seed."""
    if not (experiment and published):
        return False
    other = Experiment.from_entry(published, experiment.settings["seed"])
    first, second = experiment.create_splitter(), other.create_splitter()
    return type(first) is type(second) and vars(first) == vars(second)
