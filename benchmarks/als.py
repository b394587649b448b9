"""TimeMF's alternating least squares against implicit's, on the same matrix and loss."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from implicit.cpu.als import AlternatingLeastSquares
from scipy import sparse
from threadpoolctl import threadpool_limits

from benchmarks.table import Row
from benchmarks.timing import measure_wall_time
from crossfold.cross_network.models.als import ImplicitFeedback, factorise_feedback
from crossfold.data.simulate_networks import NetworkSimulator

FACTORS = 60
PASSES = 10
PENALTY = 5.0
WEIGHT = 10.0
REPEATS = 3


def run_benchmark(data: Path | None) -> Iterator[Row]:
    simulator = NetworkSimulator(users=3134, items=13_238, posts=10, interactions=135_000)
    cases = {"the paper's scale, simulated": simulator.generate_tables()[1]}
    if data is not None:
        cases["congress"] = pd.read_csv(data / "congress" / "target.csv.gz", dtype=str)
    for name, target in cases.items():
        coordinates = target["user"].factorize()[0], target["item"].factorize()[0]
        matrix = sparse.csr_matrix((np.ones(len(target), np.float32), coordinates)).sign()
        for threads in 1, 2:
            with threadpool_limits(1, "blas"):
                (ours, our_loss), (peer, peer_loss) = (
                    measure_fit(partial(fit, matrix, threads), matrix)
                    for fit in (fit_ours, fit_implicit)
                )
            yield Row(
                case=f"ALS, {name}: {FACTORS} factors, {PASSES} passes, {threads} thread(s)",
                ours=f"{ours:.2f} s, loss {our_loss:.0f}",
                peer=f"implicit {peer:.2f} s, loss {peer_loss:.0f}",
                ratio=peer / ours,
            )


Factors = tuple[np.ndarray, np.ndarray]


def fit_ours(matrix: sparse.csr_matrix, threads: int) -> Factors:
    feedback = ImplicitFeedback(sparse.csr_array(matrix), np.full(matrix.nnz, WEIGHT))
    return factorise_feedback(feedback, FACTORS, PENALTY, PASSES, seed=1, threads=threads)


def fit_implicit(matrix: sparse.csr_matrix, threads: int) -> Factors:
    model = AlternatingLeastSquares(
        FACTORS, PENALTY, WEIGHT, iterations=PASSES, num_threads=threads, random_state=1
    )
    model.fit(matrix, show_progress=False)
    return model.user_factors, model.item_factors


def measure_fit(fit: Callable[[], Factors], matrix: sparse.csr_matrix) -> tuple[float, float]:
    """Return the lowest wall time after a run that compiles, and the loss that both minimise."""
    users, items = (part.astype(np.float64) for part in fit())
    seconds = min(measure_wall_time(fit) for _ in range(REPEATS))
    rows, columns = matrix.nonzero()
    scores = np.einsum("ij,ij->i", users[rows], items[columns])
    unobserved = np.vdot(users.T @ users, items.T @ items) - scores @ scores
    norm = np.vdot(users, users) + np.vdot(items, items)
    return seconds, float(WEIGHT * np.sum((1 - scores) ** 2) + unobserved + PENALTY * norm)
