"""Table 1: a description of each experiment that ran on a dataset."""

import pandas as pd

from crossfold.core.files import read_json
from crossfold.cross_network.experiments import EXPERIMENTS
from crossfold.evaluation.artifact_store import ArtifactStore
from crossfold.evaluation.runs import Split

GRANULARITY_UNITS = {"biweekly": (2, "weeks"), "monthly": (1, "months")}


def describe_experiments(splits: list[Split], store: ArtifactStore) -> pd.DataFrame:
    rows = []
    for name in dict.fromkeys(split.columns["experiment"] for split in splits):
        parts = [split for split in splits if split.columns["experiment"] == name]
        rows.append((str(name), *_describe_experiment(parts, store)))
    return pd.DataFrame(rows, columns=["experiment", "granularity", "training", "test"])


def _describe_experiment(splits: list[Split], store: ArtifactStore) -> tuple[str, str, str]:
    """Describe the granularity, the training data and the test of one experiment's `splits`."""
    first, last = splits[0], splits[-1]
    if first.columns["experiment"] in EXPERIMENTS:
        granularity, training, test = EXPERIMENTS[first.columns["experiment"]]
        (length, unit), share = GRANULARITY_UNITS[granularity], training / (training + test)
        period = f"last {test * length} {unit} ({1 - share:.0%})".replace("1 months", "month")
        return granularity, f"first {training * length} {unit} ({share:.0%})", period
    if "first_day" in first.columns:  # rolling cut-offs
        splitter = first.settings["experiment"].create_splitter()
        days = f"{first.columns['first_day']} to {last.columns['last_day']}"
        period = f"{len(splits)} × {splitter.format_duration(splitter.test)}, {days}"
        return splitter.format_duration(1), "all before each cut-off", period
    counts = read_json(store.paths.get_split_metadata_path(first.path))["counts"]
    return (
        "14 days" if "time" in store.load_table(first, "train") else "no times",
        f"{counts['training interactions']:,} interactions",
        f"{counts['test pairs']:,} pairs",
    )
