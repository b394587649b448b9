"""The one-thread CPU time that `sasrec` and `lightgcn` take to a validation score, against peers.

A peer gets our width, depth and batch size. The score is 95% of the lower of the two best scores.
"""

import json
import subprocess
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.table import Row, compare_times
from benchmarks.timing import measure_cpu_time
from crossfold import Dataset, TrainingOptions, load_dataset
from crossfold.core.files import read_json
from crossfold.cross_network import LightGCN, SASRec, TorchModel
from crossfold.cross_network.neural.sasrec_network import FEED_FORWARD_MULTIPLE
from crossfold.cross_network.neural.validation import LIST_LENGTH
from crossfold.data.simulate_networks import NetworkSimulator
from crossfold.splitting import LeaveLastOutSplitter

DIRECTORY = Path(__file__).parent
PEER_PYTHON = DIRECTORY.parent / ".conda/neural/bin/python"  # `make bench` creates it
TARGET_FRACTION = 0.95
MAX_PEER_SECONDS = 60
BEAUTY_USER_COUNT = 3000


def run_benchmark(data: Path | None) -> Iterator[Row]:
    if data:
        rows = _read_sequences(data / "s3rec-lastfm/LastFM.txt.xz")
    else:
        rows = NetworkSimulator(users=300, interactions=10_000).generate_tables()[1]
    name = "s3rec-lastfm" if data else "simulated data"
    yield _compare_lightgcn(name, rows)
    yield from _compare_sasrec(name, rows, max_length=50)
    if data:
        rows = _read_sequences(data / "s3rec-beauty/Beauty.txt.xz")
        users = rows["user"].drop_duplicates().sample(BEAUTY_USER_COUNT, random_state=0)
        name = f"{BEAUTY_USER_COUNT:,} users of s3rec-beauty"
        yield from _compare_sasrec(name, rows[rows["user"].isin(users)], max_length=20)


def _read_sequences(path: Path) -> pd.DataFrame:
    return load_dataset(path, format="sequences").interactions


def _compare_sasrec(name: str, rows: pd.DataFrame, max_length: int) -> Iterator[Row]:
    model = SASRec(max_length=max_length, device="cpu")
    comparison = Comparison(f"`sasrec` on {name}", model, rows)
    user_length = comparison.train.groupby("user").size().sub(1).clip(upper=max_length).mean()
    rectools = {
        "n_factors": model.factors,
        "n_blocks": model.layers,
        "n_heads": model.heads,
        "session_max_len": max_length,
        "batch_size": round(model.batch_size / user_length),
        # On s3rec-lastfm an epoch of its full softmax takes three times as long.
        "loss": "sampled_softmax",
        "n_negatives": 32,
        "dropout_rate": 0.3,
        "lr": 0.005,
    }
    recbole = {
        "model": "SASRec",
        "hidden_size": model.factors,
        "inner_size": FEED_FORWARD_MULTIPLE * model.factors,
        "n_layers": model.layers,
        "n_heads": model.heads,
        "MAX_ITEM_LIST_LENGTH": max_length,
        "train_batch_size": model.batch_size,
        "learning_rate": model.learning_rate,
        "train_neg_sample_args": None,
    }
    yield comparison.compare_peer("RecTools", rectools)
    yield comparison.compare_peer("RecBole", recbole)


def _compare_lightgcn(name: str, rows: pd.DataFrame) -> Row:
    comparison = Comparison(f"`lightgcn` on {name}", model := LightGCN(device="cpu"), rows)
    recbole = {
        "model": "LightGCN",
        "embedding_size": model.factors,
        "n_layers": model.layers,
        "reg_weight": model.penalty,
        "require_pow": True,
        "learning_rate": model.learning_rate,
        "train_batch_size": len(comparison.train) // model.batch_count + 1,
    }
    return comparison.compare_peer("RecBole", recbole)


class Comparison:
    """Our learning curve on a leave-last-out split, whose test rows are not used."""

    def __init__(self, case: str, model: TorchModel, rows: pd.DataFrame) -> None:
        rows = Dataset(rows).sort_interactions()[["user", "item"]]
        [split] = LeaveLastOutSplitter().split(Dataset(rows.apply(lambda c: c.factorize()[0])))
        self.case, self.model, self.train = case, model, split.train.interactions
        known = split.validation[split.validation["item"].isin(self.train["item"])]
        self.validation, results = known.merge(self.train, how="left_anti"), []
        options = {"validation_split": self.validation, "epoch_callback": results.append}
        model.fit(self.train, TrainingOptions(show_progress=False, **options))
        self.scores = np.array([result.validation_score for result in results])

    def compare_peer(self, peer: str, settings: dict[str, Any]) -> Row:
        """Time a whole `fit` of ours, and only the epochs of the peer."""
        target = TARGET_FRACTION * self.scores.max()
        peer_seconds, peer_scores = self._train_peer(peer, settings, target)
        if peer_scores.max() < target:
            target = TARGET_FRACTION * peer_scores.max()
        epoch_count = int(np.argmax(self.scores >= target)) + 1
        model = replace(self.model, epochs=epoch_count, early_stopping_epochs=None)
        options = TrainingOptions(show_progress=False)
        seconds = measure_cpu_time(lambda: model.fit(self.train, options))
        case = f"{self.case}, to NDCG@{LIST_LENGTH} {target:.4f}"
        return compare_times(case, seconds, peer, peer_seconds[np.argmax(peer_scores >= target)])

    def _train_peer(self, peer: str, settings: dict[str, Any], target: float) -> np.ndarray:
        """Return the peer's cumulative seconds and its scores, by epoch."""
        arguments = {"peer": peer, "settings": settings, "seed": self.model.seed, "k": LIST_LENGTH}
        arguments |= {"target": target, "max_seconds": MAX_PEER_SECONDS}
        arguments |= {"stop_after": self.model.early_stopping_epochs}
        command = [PEER_PYTHON, "-P", DIRECTORY / "neural_peer.py", json.dumps(arguments)]
        with TemporaryDirectory() as directory:
            self.train.to_csv(f"{directory}/train.csv", index=False)
            self.validation.to_csv(f"{directory}/validation.csv", index=False)
            subprocess.run(command, cwd=directory, check=True, stdout=subprocess.DEVNULL)
            return np.transpose(read_json(f"{directory}/curve.json"))
