"""The cross-network paper's scale, simulated: raw text to figures against tomotopy's sweeps."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.studies import PAPER_MODELS, PAPER_SIZE, run_study, write_networks
from benchmarks.table import Row
from benchmarks.topics import measure_tomotopy_sweep
from crossfold.topics.text import tokenise

SWEEPS = 100
SAMPLING_STEP = 10  # tomotopy is timed on one tweet in this many, and scaled up


def run_benchmark(data: Path | None) -> Iterator[Row]:
    with TemporaryDirectory() as temporary:
        directory = Path(temporary)
        datasets = write_networks(directory, PAPER_SIZE)
        tokens = tokenise(pd.read_parquet(directory / "source.parquet")["text"][::SAMPLING_STEP])
        peer = measure_tomotopy_sweep(tokens) * SAMPLING_STEP * SWEEPS
        ours = run_study(
            directory, {"cross_network": {"datasets": datasets, "models": PAPER_MODELS}}
        )
        with_ranker = {"datasets": datasets, "models": ["ranker"], "experiments": [2]}
        jobs = run_study(directory, {"cross_network": with_ranker}).jobs

    ratio = peer / ours.seconds
    case = "The paper's scale (simulated): raw text to figures, 2 cores"
    yield Row(case, f"{ours.seconds:.0f} s", f"tomotopy's 100 sweeps {peer:.0f} s", ratio)
    yield Row("… its largest job", f"{ours.megabytes:.0f} MB")
    ranker, topics = (
        jobs["fit/cross_network/simulated/exp2/ranker"],
        jobs["fit_topics/cross_network/simulated/main"],
    )
    ratio = topics[0] / ranker[0]
    yield Row(
        "… the cross-network ranker's fit, 1 core",
        f"{ranker[0]:.1f} s, {ranker[1]:.0f} MB",
        f"the topic model, 2 cores, {topics[0]:.1f} s",
        ratio,
    )
