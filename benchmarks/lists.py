"""Top-10 lists on simulated data: the item ranker's, and their growth with the number of users."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.table import Row, format_seconds
from benchmarks.timing import measure_cpu_time
from crossfold.cross_network import GFCF, TBKNN, History, ItemKNN, Ranker, TextKNN, whole_history
from crossfold.data.simulate_networks import NetworkSimulator
from crossfold.topics import NoTopics, TwitterLDA

K = 10
RANKER_SIZE = {"users": 30_000, "items": 59_000, "interactions": 1_000_000, "posts": 100_000}
USER_COUNTS, TIMED_USER_COUNT = (10_000, 100_000), 1000
GROWTH_MODELS = {
    "`text_knn`": TextKNN,
    "`text_knn`, `effort: null`": partial(TextKNN, effort=None),
    "`tbknn`": TBKNN,
    "`tbknn`, `effort: null`": partial(TBKNN, effort=None),
    "`gfcf`": GFCF,
    "`itemknn`": ItemKNN,
    "`itemknn`, `neighbours: null`": partial(ItemKNN, neighbours=None),
}


def run_benchmark(data: Path | None) -> Iterator[Row]:
    yield from time_ranker()
    yield from time_growth()


def time_ranker() -> Iterator[Row]:
    source, target, items = NetworkSimulator(**RANKER_SIZE).generate_tables()
    target = target[target.groupby("item")["user"].transform("nunique") > 1]
    cases = {"with texts and posts": (source, target, items), "from ids and times": (None, target)}
    for name, tables in cases.items():
        history, _ = whole_history(*tables, topics=TwitterLDA(sweeps=10))
        model, users = Ranker(cutoffs=1).fit(history), history.users.ids
        seconds = measure_cpu_time(partial(model.recommend, users, K))
        case = f"`ranker`, {len(users):,} users × {len(history.items):,} items, {name}"
        yield Row(case, format_seconds(seconds))


def time_growth() -> Iterator[Row]:
    histories = list(map(simulate_history, USER_COUNTS))
    for name, create_model in GROWTH_MODELS.items():
        times = []
        for history in histories:
            model, users = create_model().fit(history), history.users.ids[:TIMED_USER_COUNT]
            model.recommend(users, K)  # builds the indices
            times.append(1e3 * measure_cpu_time(partial(model.recommend, users, K)) / len(users))
        case, peer = f"{name}, a list among {USER_COUNTS[1]:,} users", f"among {USER_COUNTS[0]:,}"
        yield Row(case, f"{times[1]:.2f} ms", f"{peer} {times[0]:.2f} ms", times[1] / times[0])


def simulate_history(users: int) -> History:
    simulator = NetworkSimulator(users=users, items=2000, interactions=15 * users, posts=2 * users)
    return whole_history(*simulator.generate_tables()[:2], topics=NoTopics())[0]
