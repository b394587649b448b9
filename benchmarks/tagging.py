"""The tag models: against the textbook training of PITF, their exact forms, and larger data."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.table import Row, compare_times
from benchmarks.timing import measure_cpu_time
from crossfold.core.importing import import_reference
from crossfold.data.datasets import read_taggings
from crossfold.data.simulate_tags import TagSimulator
from crossfold.evaluation import measures
from crossfold.evaluation.list_matching import ListMatcher
from crossfold.tagging import PITF, FoldCons, FolkRank, Ranker, STRec, TextbookPITF
from crossfold.tagging.folksonomy import POST_COLUMNS
from crossfold.tagging.splits import hold_out_posts
from crossfold.tagging.task import TASK

SIMULATED, LASTFM = "simulated tags", "Last.fm"
HETREC = {LASTFM: "hetrec2011-lastfm-2k", "MovieLens": "hetrec2011-movielens-2k"}
HETREC["Delicious subset"] = "delicious-subset"
BIBSON, DC09 = "Bibson5 stand-in", "dc09 stand-in"
PITF_DATASETS = (SIMULATED, LASTFM, "Delicious subset", DC09)  # on which PITF is timed too
ORIGINAL, TENFOLD, POPULAR_ITEM = "as it is", "ten times the users", "one item with 20,000 taggers"
MODELS = [name for name, model in TASK.models.items() if not model.control]
Split = tuple[pd.DataFrame, pd.DataFrame]


def run_benchmark(data: Path | None) -> Iterator[Row]:
    """Every figure is CPU time on one core, from one split. Two processes run at once."""
    datasets = [SIMULATED] if data is None else [*HETREC, BIBSON, DC09]
    with ProcessPoolExecutor(2, get_context("spawn"), initializer=_warm_up) as pool:
        sizes = {
            size: pool.submit(_time_models, data, datasets[0], size)
            for size in (TENFOLD, POPULAR_ITEM, ORIGINAL)
        }
        comparisons = [pool.submit(_compare_models, data, name) for name in datasets]
        for job in comparisons:
            yield from job.result()
        seconds = {size: job.result() for size, job in sizes.items()}
        for size in (TENFOLD, POPULAR_ITEM):
            for model, ours in seconds[size].items():
                baseline, case = seconds[ORIGINAL][model], f"`{model}` with {size}"
                cells = f"{ours:.1f} s", f"itself on {datasets[0]} {baseline:.2f} s"
                yield Row(case, *cells, ours / baseline)


def _compare_models(data: Path | None, name: str) -> list[Row]:
    train, test = _load_split(data, name)

    def compare_f1(case: str, ours: Any, label: str, peer: Any) -> Row:
        f1, other = (compute_f1(model.recommend(test, k=5), test, 5) for model in (ours, peer))
        cells = f"{f1:.4f}", f"{label} {other:.4f}"
        return Row(f"{case} F1@5, {name}", *cells, f1 / other)

    folkranks = (FolkRank(exact_edges=edges).fit(train) for edges in (1, None))
    bounded = [
        compare_f1("Bounded STRec", STRec().fit(train), "exact", STRec(effort=None).fit(train)),
        compare_f1("Local FolkRank", next(folkranks), "exact", next(folkranks)),
    ]
    if name not in PITF_DATASETS:
        return bounded
    pitf, textbook, strec = PITF(), TextbookPITF(), STRec()
    pitf_seconds, textbook_seconds = (
        measure_cpu_time(partial(model.fit, train)) for model in (pitf, textbook)
    )
    rerank_seconds = measure_cpu_time(
        lambda: FoldCons(adapt="user").fit(train).rerank(strec.fit(train).recommend(test))
    )
    return [
        compare_times(f"PITF training, {name}", pitf_seconds, "`pitf_textbook`", textbook_seconds),
        compare_f1("PITF", pitf, "`pitf_textbook`", textbook),
        compare_times(
            f"STRec + FoldCons, all test posts, {name}",
            rerank_seconds,
            "PITF training",
            pitf_seconds,
        ),
        *bounded,
    ]


def _time_models(data: Path | None, name: str, size: str) -> dict[str, float]:
    """Return each model's CPU time to fit and recommend. Only text models get texts."""
    train, test = _load_split(data, name, size)
    if data is None:
        items = TagSimulator().generate_item_texts(_load_split(data, name)[0])
    else:
        items = pd.read_parquet(data / "hetrec-item-texts" / "lastfm.parquet")

    def fit_and_recommend(model: Any) -> None:
        model.fit(train, items if model.needs_text else None).recommend(test, k=10)

    return {
        name: measure_cpu_time(
            partial(fit_and_recommend, import_reference(TASK.models[name].reference)())
        )
        for name in MODELS
    }


def _load_split(data: Path | None, name: str, size: str = ORIGINAL) -> Split:
    if data is None:
        taggings = TagSimulator(users=1000, items=6000, tags=4000, posts=30_000).generate_taggings()
    elif name in HETREC:
        taggings = read_taggings({"format": "hetrec", "path": str(data / HETREC[name])})[0]
    elif name == BIBSON:
        taggings = read_taggings({"path": str(data / "bibsonomy-core5-standin/taggings.tsv")})[0]
    else:
        train, test = (
            read_taggings({"path": str(data / "dc09-standin" / file)})[0]
            for file in ("train.tsv", "test.tsv")
        )
        return train, test
    scaled = {
        ORIGINAL: lambda same: same,
        TENFOLD: _replicate_users,
        POPULAR_ITEM: _add_popular_item_posts,
    }[size](taggings)
    return hold_out_posts(scaled, "random_post", 0)


def _replicate_users(taggings: pd.DataFrame) -> pd.DataFrame:
    """Copy each user ten times. In each copy, half of the posts are replaced by random posts."""
    rng, posts = np.random.default_rng(0), taggings[POST_COLUMNS].drop_duplicates()
    indices = np.tile(np.arange(len(posts)), 10)
    copied = np.where(rng.random(len(indices)) < 0.5, indices, rng.permutation(indices))
    users = np.concatenate([posts["user"] + f"/{copy}" for copy in range(10)])
    return _reassign_posts(users, posts.take(copied), taggings)


def _add_popular_item_posts(taggings: pd.DataFrame) -> pd.DataFrame:
    """Add 30,000 users who copy two random posts, and one of the most tagged item.

    One of the three is held out, so that item has about 20,000 taggers in training.
    """
    posts, users = (
        taggings[POST_COLUMNS].drop_duplicates(),
        [f"new {index}" for index in range(30_000)],
    )
    popular_posts = posts[posts["item"] == posts["item"].mode()[0]]
    copied = [
        source.sample(len(users), replace=True, random_state=seed)
        for seed, source in enumerate((posts, posts, popular_posts))
    ]
    return pd.concat([taggings, _reassign_posts(np.tile(users, 3), pd.concat(copied), taggings)])


def _reassign_posts(users: np.ndarray, posts: pd.DataFrame, taggings: pd.DataFrame) -> pd.DataFrame:
    copies = posts.assign(owner=users).drop_duplicates(["owner", "item"]).merge(taggings)
    return copies.assign(user=copies.pop("owner"))


def _warm_up() -> None:
    """Limit the threads to one, and compile every kernel."""
    threadpool_limits(1)
    simulator = TagSimulator(posts=300)
    taggings = simulator.generate_taggings()
    for model in (TextbookPITF(epochs=1), Ranker(), STRec(), FolkRank(exact_edges=1)):
        model.fit(taggings, simulator.generate_item_texts(taggings)).recommend(taggings)


def compute_f1(lists: pd.DataFrame, test: pd.DataFrame, k: int) -> float:
    matcher = ListMatcher(lists, test, ["user", "item"], "tag")
    return measures.f1.compute_value(matcher.compute_top(matcher.find_top_rows(k)))
