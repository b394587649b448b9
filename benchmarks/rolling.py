"""A whole rolling evaluation, from a file to the table of results, against RecTools's.

Both sides get the same four models, settings and splits, and two cores. Only popularity uses
the times, since RecTools's other models have no time decay.
"""

import json
import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from benchmarks.studies import run_study
from benchmarks.table import Row, compare_times
from crossfold.data.simulate_networks import NetworkSimulator

DIRECTORY = Path(__file__).parent
RECTOOLS_PYTHON = DIRECTORY.parent / ".conda/rectools/bin/python"  # `make bench` creates it
INTERACTIONS, USERS, ITEMS = 1_000_000, 20_000, 6000
DAYS, CUTOFFS, K = 14, 6, 10
SHARED_SETTINGS = {"neighbours": 100, "ridge": 500.0, "factors": 64, "penalty": 50.0, "passes": 10}
WEIGHT = 11.0  # of an interaction in ALS, against 1 for any other pair
NAMES = {"timepop": "popularity", "itemknn": "ItemKNN", "ease": "EASE", "timemf": "ALS"}
NO_DECAY = {"half_life": 1e30, "memory": 1.0}
SETTINGS = {
    "timepop": {},
    "itemknn": NO_DECAY
    | {"neighbours": SHARED_SETTINGS["neighbours"], "discount": 1.0, "weighting": "none"},
    "ease": NO_DECAY | {"ridge": SHARED_SETTINGS["ridge"]},
    "timemf": {name: SHARED_SETTINGS[name] for name in ("factors", "penalty", "passes")}
    | {"beta": 0.0, "shrink": 0.0, "confidence": WEIGHT - 1},
}


def run_benchmark(data: Path | None) -> Iterator[Row]:
    with TemporaryDirectory() as warm_up_directory, TemporaryDirectory() as name:
        write_events(Path(warm_up_directory), 100)
        run_study(Path(warm_up_directory), create_study(1))  # compiles the kernels
        directory = Path(name)
        write_events(directory)
        ours = run_study(directory, create_study(CUTOFFS)).seconds
        peer = time_rectools(directory, CUTOFFS)
        our_results = pd.read_csv(directory / "results/tables/cross_network.csv").query(f"n == {K}")
        peer_results = pd.read_csv(directory / "rectools.csv")
    if set(our_results["users"]) != set(peer_results["test_users"]):
        raise RuntimeError("The two sides tested different users.")
    case = f"Rolling evaluation, {INTERACTIONS:,} simulated interactions, file to table, 2 cores"
    yield compare_times(case, ours, "RecTools", peer)
    for model, label in NAMES.items():
        first, second = (
            table["recall"][table["model"] == model].mean() for table in (our_results, peer_results)
        )
        cells, ratio = (f"{first:.4f}", f"RecTools {second:.4f}"), first / second
        yield Row(f"… Recall@{K} of {label}", *cells, ratio)


def write_events(directory: Path, divisor: int = 1) -> None:
    """Write each pair once, since the two sides would weigh a repeat differently."""
    count = INTERACTIONS // divisor
    size = {"users": USERS // divisor, "items": ITEMS // min(divisor, 5), "interactions": 2 * count}
    events = NetworkSimulator(**size, posts=10, themes=60).generate_tables()[1]
    events = events.drop_duplicates(["user", "item"]).sample(count, random_state=1)
    events.sort_values("time").to_csv(directory / "events.csv", index=False)


def create_study(cutoffs: int) -> dict[str, Any]:
    section = {
        "datasets": {"events": {"target": "events.csv"}},
        "experiments": [{"interval": DAYS, "cutoffs": cutoffs}],
        "models": [{"name": name, "settings": settings} for name, settings in SETTINGS.items()],
    }
    return {"cross_network": section}


def time_rectools(directory: Path, cutoffs: int) -> float:
    settings = SHARED_SETTINGS | {"weight": WEIGHT, "days": DAYS, "cutoffs": cutoffs, "k": K}
    threads = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "2")
    command = [str(RECTOOLS_PYTHON), "-P", f"{DIRECTORY}/rectools_peer.py", json.dumps(settings)]
    start = time.perf_counter()
    subprocess.run(command, cwd=directory, env=os.environ | threads, check=True)
    return time.perf_counter() - start
