"""A fit and every user's list against implicit's, to equal accuracy, in CPU time on one thread.

Accuracy is measured on a random fifth of the training rows. No test row is read.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from implicit.cpu.als import AlternatingLeastSquares
from implicit.cpu.bpr import BayesianPersonalizedRanking
from implicit.nearest_neighbours import CosineRecommender
from scipy import sparse

from benchmarks.table import Row, format_seconds
from benchmarks.timing import measure_cpu_time
from crossfold import Dataset, load_dataset
from crossfold.cross_network import BPR, IALS, CrossNetworkModel, ItemKNN, whole_history
from crossfold.data.simulate_networks import NetworkSimulator
from crossfold.splitting import RandomHoldoutSplitter

FILES = {"lightgcn-gowalla": "train.txt.xz", "s3rec-lastfm": "LastFM.txt.xz"}
K, FACTORS, NEIGHBOURS = 20, 64, 100
SCORED_USER_COUNT = 3000
TARGET_FRACTION = 0.98  # of the lower of the two sides' best recalls
PEER_BPR = {"learning_rate": 0.05, "regularization": 0.01}


class Fit(NamedTuple):
    model: Any
    seconds: float
    recall: float


def run_benchmark(data: Path | None) -> Iterator[Row]:
    warm_up = Comparison("", simulate_rows(users=200, items=3000, interactions=30_000))
    for model in IALS(), BPR(epochs=1), ItemKNN(neighbours=NEIGHBOURS):
        warm_up.fit_model(model)  # loads the kernels
    if not data:
        yield from compare_models(Comparison("simulated data", simulate_rows(interactions=100_000)))
        return
    for name, file in FILES.items():
        rows = load_dataset(data / name / file, format="sequences").interactions
        if name.startswith("s3rec"):
            rows = rows[rows.groupby("user").cumcount(ascending=False) > 0]  # the last is the test
        yield from compare_models(Comparison(name, rows))


def simulate_rows(users: int = 3000, items: int = 6000, interactions: int = 0) -> pd.DataFrame:
    size = {"users": users, "items": items, "interactions": interactions}
    return NetworkSimulator(**size, posts=10).generate_tables()[1]


def compare_models(comparison: Comparison) -> Iterator[Row]:
    """Both sides have the same number of factors or neighbours, and ALS has the same loss."""
    confidence, penalty = IALS().choose_loss_parameters(comparison.history.matrix())
    options = {"num_threads": 1, "random_state": 1}
    als = partial(AlternatingLeastSquares, FACTORS, penalty, confidence + 1, **options)
    bpr = partial(BayesianPersonalizedRanking, FACTORS, **PEER_BPR, **options)
    yield comparison.compare_sides(
        "ials",
        [IALS(factors=FACTORS, passes=count) for count in (1, 2, 3, 4)],
        [als(iterations=count) for count in (1, 2, 3, 4, 6)],
    )
    yield comparison.compare_sides(
        "bpr",
        [BPR(factors=FACTORS, epochs=count) for count in (3, 6, 12, 25)],
        [bpr(iterations=count) for count in (12, 25, 50, 100)],
    )
    peer = CosineRecommender(NEIGHBOURS, num_threads=1)
    yield comparison.compare_sides("itemknn", [ItemKNN()], [peer])


class Comparison:
    """One split, in each side's own data structure."""

    def __init__(self, name: str, rows: pd.DataFrame) -> None:
        rows = rows[["user", "item"]].drop_duplicates()
        known, held_out, _ = RandomHoldoutSplitter(seed=1).hold_out_test(Dataset(rows), 0)
        self.name, self.history = name, whole_history(None, known.interactions)[0]
        self.matrix = sparse.csr_matrix(self.history.matrix())
        users = held_out["user"].drop_duplicates()
        self.users = users.sample(min(SCORED_USER_COUNT, len(users)), random_state=0)
        self.held_out = held_out[held_out["user"].isin(self.users)][["user", "item"]]

    def compare_sides(self, name: str, ours: Sequence[Any], peers: Sequence[Any]) -> Row:
        """Time the first model of each side that reaches the target. Later ones train longer."""
        sides = [list(map(self.fit_model, models)) for models in (ours, peers)]
        target = TARGET_FRACTION * min(max(fit.recall for fit in side) for side in sides)
        cells, totals = [], []
        for fit in (next(fit for fit in side if fit.recall >= target) for side in sides):
            seconds = measure_cpu_time(self.bind_recommend(fit.model, self.history.users.ids))
            times = " + ".join(map(format_seconds, (fit.seconds, seconds)))
            cells.append(f"{times}, recall {fit.recall:.3f}")
            totals.append(fit.seconds + seconds)
        return Row(
            f"`{name}`, {self.name}", cells[0], f"implicit {cells[1]}", totals[1] / totals[0]
        )

    def fit_model(self, model: Any) -> Fit:
        start = time.process_time()
        if is_ours := isinstance(model, CrossNetworkModel):
            model.fit(self.history)
        else:
            dtype = np.float64 if isinstance(model, CosineRecommender) else np.float32
            model.fit(self.matrix.astype(dtype), show_progress=False)
        seconds, lists = time.process_time() - start, self.bind_recommend(model, self.users)()
        if not is_ours:
            row, rank = np.nonzero(lists[0] >= 0)
            items = self.history.items.decode(lists[0][row, rank])
            lists = pd.DataFrame({"user": self.users.to_numpy()[row], "item": items})
        hits = self.held_out.merge(lists[["user", "item"]].assign(hit=1), how="left").fillna(0)
        return Fit(model, seconds, hits.groupby("user")["hit"].mean().mean())

    def bind_recommend(self, model: Any, users: Any) -> Callable[[], Any]:
        if isinstance(model, CrossNetworkModel):
            return partial(model.recommend, users, K)
        codes = self.history.users.encode(users)
        return partial(model.recommend, codes, self.matrix[codes], K)
