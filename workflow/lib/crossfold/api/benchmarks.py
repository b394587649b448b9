"""`load_benchmark`: a catalog dataset with its published protocol and figures."""

from typing import NamedTuple

import pandas as pd

from crossfold.data.catalog.loading import fetch_dataset_spec
from crossfold.data.catalog.lookup import get_entry
from crossfold.data.dataset import Dataset
from crossfold.data.loading import read_dataset_files
from crossfold.errors import InputError
from crossfold.splitting.base import Splitter
from crossfold.splitting.experiments import Experiment


class Benchmark(NamedTuple):
    """The arguments of `evaluate_models` for a published protocol, and the published figures."""

    dataset: Dataset
    splitter: Splitter
    metrics: list[str]
    published: pd.DataFrame  # model, metric, published, source


def load_benchmark(name: str) -> Benchmark:
    """Download a catalog dataset that has a published protocol, and read all its tables.

    Args:
        name: One that `crossfold datasets` lists, such as "s3rec-beauty".
    """
    entry = get_entry(name)
    if not entry.experiment:
        raise InputError(
            f"'{name}' has no published protocol. Read it with `load_dataset`, and pass a splitter."
        )
    files = read_dataset_files(fetch_dataset_spec(name))
    splitter = Experiment.from_entry(entry.experiment, None).create_splitter(files.held_out)
    published = pd.DataFrame(
        entry.list_scores(), columns=["model", "metric", "published", "source"]
    )
    return Benchmark(files.create_dataset(), splitter, entry.metrics, published)
