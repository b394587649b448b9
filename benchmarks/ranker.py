"""The untuned item ranker beside published figures and tuned baselines, with its controls.

`python -m benchmarks.ranker PART...` prints the tables of docs/cross-network-ranker.md. It
downloads the catalog's datasets.
"""

import re
import sys
import time
import warnings
from collections.abc import Iterator
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.table import HEADER, Row
from crossfold import Dataset, evaluate_models, load_benchmark, load_dataset
from crossfold.cross_network.ranker.holdout.signals import Signals
from crossfold.splitting import GivenSplitter, LeaveLastOutSplitter

SEQUENTIAL = ["s3rec-lastfm", "s3rec-beauty", "s3rec-sports"]
METRICS = dict.fromkeys(SEQUENTIAL, "ndcg@10") | {"lightgcn-gowalla": "recall@20"}
COLD_START = ["steam-2017", "amazon-kitchen-food-2013", "bitcoin-2020", "lean-2021", "qemu-2024"]
COLD_START += ["cdrib-game-video", "cdrib-video-game"]
BASELINE_TRIAL_COUNT = 8
ABLATIONS = {  # the features that the networks lose; the candidates stay the same
    "Nothing": "^$",
    "Order": "^order",
    "Counts of pairs": "^together| items$",
    "Vectors": "^similar|^order: (?!.* items$|.*precedence)",
    "All but the candidates' own score": "^(?!prior)",
}


def run_published() -> Iterator[Row]:
    for name in METRICS:
        yield compare_to_published(name, f"`{name}`", *load_benchmark(name)[:2])


def run_shuffled() -> Iterator[Row]:
    """Permute the ids of users and items, and take another seed."""
    for name in METRICS:
        (dataset, splitter), rng = load_benchmark(name)[:2], np.random.default_rng(0)
        tables = [dataset.interactions]
        if isinstance(splitter, GivenSplitter):
            tables.append(getattr(splitter.test, "interactions", splitter.test))
        for column in "user", "item":
            ids = pd.concat(tables)[column].unique()
            renamed = dict(zip(ids, rng.permutation(ids), strict=True))
            tables = [table.assign(**{column: table[column].map(renamed)}) for table in tables]
        splitter = GivenSplitter(tables[1]) if tables[1:] else splitter
        yield compare_to_published(name, f"`{name}`, shuffled ids", Dataset(tables[0]), splitter, 1)


def run_attributes() -> Iterator[Row]:
    for name in SEQUENTIAL:
        dataset, splitter = load_benchmark(f"{name}-attributes")[:2]
        yield compare_to_published(name, f"`{name}`, with attributes", dataset, splitter)


def run_placebo() -> Iterator[Row]:
    """Give each item the attributes of another."""
    dataset, splitter = load_benchmark("s3rec-beauty-attributes")[:2]
    ids = dataset.attributes["item"].unique()
    renamed = dict(zip(ids, np.random.default_rng(0).permutation(ids), strict=True))
    attributes = dataset.attributes.assign(item=dataset.attributes["item"].map(renamed))
    placebo = Dataset(dataset.interactions, attributes=attributes)
    yield compare_to_published("s3rec-beauty", "`s3rec-beauty`, placebo", placebo, splitter)


def run_cold_start() -> Iterator[Row]:
    for name in COLD_START:
        if name.startswith("cdrib"):
            dataset, splitter = load_benchmark(name)[:2]
        else:
            dataset, splitter = load_dataset(name), "cold_start_users"
        models = ["ranker", "popular", "cmf", "emcdr"]
        scores = measure_scores(dataset, splitter, models, "ndcg@10", BASELINE_TRIAL_COUNT)
        ours, best = scores.pop("ranker"), scores.idxmax()
        peers = ", ".join(f"`{model}` {score:.4f}" for model, score in scores.items())
        yield Row(f"`{name}`", f"{ours:.4f}", peers, ours / scores[best])


def run_ablations() -> Iterator[Row]:
    """Score the validation items of `s3rec-beauty`: its test is never read."""
    [split] = LeaveLastOutSplitter().split(load_benchmark("s3rec-beauty").dataset)
    compute_features, full_score = Signals.compute_features, None
    for label, pattern in ABLATIONS.items():

        def drop_features(*arguments: object, pattern: str = pattern) -> dict[str, np.ndarray]:
            features = compute_features(*arguments)
            return {name: part for name, part in features.items() if not re.search(pattern, name)}

        with patch.object(Signals, "compute_features", drop_features):
            [score] = measure_scores(split.known, "leave_last_out", ["ranker"], "ndcg@10")
        full_score = full_score or score
        yield Row(label, f"{score:.4f}", ratio=score / full_score)


def compare_to_published(
    name: str, label: str, dataset: Dataset, splitter: object, seed: int = 0
) -> Row:
    metric, start = METRICS[name], time.process_time()
    [score] = measure_scores(dataset, splitter, ["ranker"], metric, seed=seed)
    ours = f"{score:.4f}, in {time.process_time() - start:.0f} s"
    published = load_benchmark(name).published.query("metric == @metric")
    best = published.loc[published["published"].idxmax()]
    return Row(label, ours, f"{best['model']} {best['published']:.4f}", score / best["published"])


def measure_scores(
    dataset: Dataset,
    splitter: object,
    models: list[str],
    metric: str,
    trial_count: int = 0,
    seed: int = 0,
) -> pd.Series:
    """Return each model's score. Under these protocols the ranker has no setting to tune."""
    options = {"seed_count": 1, "show_progress": False}
    result = evaluate_models(dataset, splitter, models, metric, trial_count, seed, **options)
    return result.leaderboard.set_index("model")["value"]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in sys.argv[1:]:
        print(HEADER)
        for row in globals()[f"run_{part}"]():
            print(row, flush=True)
