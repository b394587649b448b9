"""A whole tuned leave-last-out study of the classical models, against RecBole's.

Both sides start from a file, try the same grids on the same split, and test the best of each
model. Times are CPU seconds on one thread, with start-up.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import yaml

from benchmarks.table import Row, compare_times
from crossfold import load_dataset
from crossfold.core.files import read_json
from crossfold.core.resource_usage import get_cpu_seconds
from crossfold.data.simulate_networks import NetworkSimulator

DIRECTORY = Path(__file__).parent
PEER_PYTHON = DIRECTORY.parent / ".conda/neural/bin/python"  # `make bench` creates it
EPOCHS, NEIGHBOURS, SHRINKS, FACTORS = 30, [50, 100, 250, 500], [0.0, 10.0], [32, 64, 128, 256]
RIDGES = [10.0, 30.0, 100.0, 200.0, 300.0, 500.0, 1000.0, 3000.0]
# By our name: the settings that make it the textbook model, our grid, and RecBole's name and grid.
MODELS: dict[str, tuple[dict[str, Any], dict[str, list], str, dict[str, list]]] = {
    "popular": ({}, {}, "Pop", {}),
    "itemknn": (
        {"discount": 1.0, "weighting": "none"},
        {"neighbours": NEIGHBOURS, "shrink": SHRINKS},
        "ItemKNN",
        {"k": NEIGHBOURS, "shrink": SHRINKS},
    ),
    "ease": ({}, {"ridge": RIDGES}, "EASE", {"reg_weight": RIDGES}),
    "bpr": (
        {"epochs": EPOCHS, "negatives": 1},
        {"factors": FACTORS, "penalty": [0.01, 0.03]},
        "BPR",
        {"embedding_size": FACTORS, "weight_decay": [1e-5, 5e-5]},
    ),
}
EVALUATE = """
import crossfold, yaml
from crossfold.splitting import LeaveLastOutSplitter
models = yaml.safe_load(open("study.yaml"))["cross_network"]["models"]
dataset, splitter = crossfold.load_dataset("rows.csv"), LeaveLastOutSplitter(refit=False)
models = [{"class": model["name"]} | model for model in models]
crossfold.evaluate_models(dataset, splitter, models, "ndcg@10", trial_count=8, seed_count=1)
"""


def run_benchmark(data: Path | None) -> Iterator[Row]:
    if data:
        rows = load_dataset(data / "s3rec-lastfm/LastFM.txt.xz", format="sequences").interactions
    else:
        rows = NetworkSimulator(posts=10).generate_tables()[1].sort_values("time")
    rows = rows[["user", "item"]].drop_duplicates()
    grids = {name: grid for _, _, name, grid in MODELS.values()}
    with TemporaryDirectory() as name:
        directory = Path(name)
        (directory / "study.yaml").write_text(yaml.safe_dump(create_study()))
        rows.head(500).to_csv(directory / "rows.csv", index=False)
        time_command(directory, sys.executable, "-c", EVALUATE)  # compiles the kernels
        rows.to_csv(directory / "rows.csv", index=False)
        study = time_command(directory, sys.executable, "-m", "crossfold", "run", "study.yaml")
        in_process = time_command(directory, sys.executable, "-c", EVALUATE)
        script, arguments = DIRECTORY / "recbole_peer.py", {"grids": grids, "epochs": EPOCHS}
        peer = time_command(directory, PEER_PYTHON, "-P", script, json.dumps(arguments))
        table = pd.read_csv(directory / "results/tables/cross_network.csv").query("n == 10")
        peer_scores = read_json(directory / "recbole.json")
    case = f"A tuned study on {'s3rec-lastfm' if data else 'simulated data'}, with its report"
    yield compare_times(case, study, "RecBole", peer)
    yield compare_times("… by `evaluate_models`, with no report", in_process, "RecBole", peer)
    for model, score in table.set_index("model")["ndcg"].items():
        peer_score = peer_scores[MODELS[str(model)][2]]
        cells = f"{score:.4f}", f"RecBole {peer_score:.4f}"
        yield Row(f"… NDCG@10 of `{model}`", *cells, score / peer_score)


def create_study() -> dict[str, Any]:
    section = {
        "datasets": {"rows": {"target": "rows.csv"}},
        "experiments": [{"splitter": "leave_last_out", "refit": False}],
        "metric": "ndcg@10",
        "models": [
            {"name": name, "settings": settings, "search": grid}
            for name, (settings, grid, _, _) in MODELS.items()
        ],
    }
    return {"seeds": 1, "trials": 8, "cross_network": section}


def time_command(directory: Path, *command: str | Path) -> float:
    start = get_cpu_seconds()
    subprocess.run(command, cwd=directory, check=True, stdout=subprocess.DEVNULL)
    return get_cpu_seconds() - start
