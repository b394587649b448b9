"""Tagging new items from their text: the tag ranker against Omikuji and the two text peers."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import chain
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.omikuji_peer import Omikuji
from benchmarks.table import Row, compare_times
from benchmarks.tagging import compute_f1
from crossfold.core.seeds import derive_seed
from crossfold.core.sentence_encoder import SentenceEncoder
from crossfold.data.simulate_tags import TagSimulator
from crossfold.tagging import Ranker, TextKNN, TextMatch
from crossfold.tagging.splits import extract_queries, hold_out_posts

REPEATS = 2
ENCODER = "Xenova/all-MiniLM-L6-v2"
PEERS: dict[str, Callable[[], Any]] = {
    "Omikuji": Omikuji,
    "Omikuji as Bonsai": partial(Omikuji, bonsai=True),
    "text_knn": TextKNN,
    "text_match": TextMatch,
}
OURS: dict[str, Callable[[], Any]] = {
    "Tag ranker": Ranker,
    "Tag ranker without new words": partial(Ranker, new_words=0),
    "Tag ranker with the encoder": partial(Ranker, encoder=ENCODER),
}


def run_benchmark(data: Path | None) -> Iterator[Row]:
    """Every model has its defaults and one thread, on the first splits of a study with seed 1."""
    name = "Shadertoy" if data else "simulated tags"
    with ProcessPoolExecutor(REPEATS, get_context("spawn")) as pool:
        rows = list(chain(*pool.map(partial(_run_repeat, data), range(REPEATS))))
    f1, seconds = (pd.DataFrame(rows).groupby("model")[key].mean() for key in ("f1", "seconds"))

    def compare_f1(ours: str, peer: str) -> Row:
        ratio, cells = f1[ours] / f1[peer], (f"{f1[ours]:.4f}", f"{peer} {f1[peer]:.4f}")
        return Row(f"{ours} F1@5, {name}", *cells, ratio)

    ranker, closed_vocabulary, encoded = OURS
    yield from (compare_f1(ranker, peer) for peer in PEERS)
    yield compare_f1(closed_vocabulary, "Omikuji")
    yield compare_f1(encoded, "Omikuji")
    for ours, peer in (ranker, "Omikuji"), (ranker, "Omikuji as Bonsai"), (encoded, "Omikuji"):
        case = f"{ours} CPU time to fit and answer, {name}"
        yield compare_times(case, seconds[ours], peer, seconds[peer])


def _run_repeat(data: Path | None, repeat: int) -> list[dict[str, Any]]:
    taggings, items = load_text_dataset(data)
    # This compiles the kernels, and fills the cache of vectors.
    Ranker(encoder=ENCODER).fit(taggings.head(2000), items).recommend(taggings.head(1))
    SentenceEncoder.from_name(ENCODER).encode_texts([*items["text"], *taggings["tag"]])
    return [
        {"model": model, **measure_model(build(), taggings, items, repeat)}
        for model, build in (OURS | PEERS).items()
    ]


def load_text_dataset(data: Path | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    if data is None:
        simulator = TagSimulator(users=1000, items=20_000, tags=4000, posts=10_000)
        taggings = simulator.generate_taggings()
        return taggings, simulator.generate_item_texts(taggings)
    tables = (
        pd.read_parquet(data / "shadertoy" / f"{name}.parquet") for name in ("taggings", "items")
    )
    return next(tables), next(tables)


def measure_model(
    model: Any, taggings: pd.DataFrame, items: pd.DataFrame, repeat: int
) -> dict[str, float]:
    train, test = hold_out_posts(taggings, "random_post", derive_seed(1, f"random_post-{repeat}"))
    if "label" in taggings:
        train = train.merge(taggings[["tag", "label"]].drop_duplicates())
    queries = extract_queries(test).merge(items, how="left").fillna({"text": ""})
    training_items = items[items["item"].isin(train["item"])]
    start = time.process_time()
    lists = model.fit(train, training_items).recommend(queries, k=5)
    seconds = time.process_time() - start
    return {"f1": compute_f1(lists, test, 5), "seconds": seconds}
