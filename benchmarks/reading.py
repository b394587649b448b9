"""Reading a clean CSV with all checks, against `pandas.read_csv` with text ids, on one core."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from benchmarks.table import Row, compare_times
from benchmarks.timing import measure_cpu_time
from crossfold.data.datasets import read_table

ROW_COUNTS = (1_000_000, 10_000_000)
REPEATS = 2
TIME_TYPES = {"Unix": "int64", "ISO": "datetime64[s]"}


def run_benchmark(data: Path | None) -> Iterator[Row]:
    with TemporaryDirectory() as directory:
        path = Path(directory, "interactions.csv")
        read_with_pandas = partial(pd.read_csv, path, dtype={"user": str, "item": str})
        for row_count in ROW_COUNTS:
            for style, time_type in TIME_TYPES.items():
                _write_interactions(path, row_count, time_type)
                ours = measure_cpu_time(partial(read_table, path, "target"), REPEATS)
                peer = measure_cpu_time(read_with_pandas, REPEATS)
                case = f"`read_table`, {row_count:,} rows with {style} times, simulated"
                yield compare_times(case, ours, "pandas", peer)


def _write_interactions(path: Path, row_count: int, time_type: str) -> None:
    """Write rows in random order, with a user per 50 rows and a skewed item per 100."""
    rng = np.random.default_rng(0)
    columns = {
        "user": rng.integers(row_count // 50, size=row_count),
        "item": (row_count // 100 * rng.random(row_count) ** 3).astype(int),
        "time": rng.integers(1_400_000_000, 1_600_000_000, row_count).astype(time_type),
    }
    csv.write_csv(pa.table(columns), path, csv.WriteOptions(quoting_style="none"))
