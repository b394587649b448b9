"""Generators of test results for `benchmarks.power`. Each yields two models' estimates."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from crossfold.api.section import CHEAP_SEED_COUNT
from crossfold.evaluation.exposure import compute_refill_shares, count_exposures, hash_to_buckets
from crossfold.evaluation.jackknife import Estimate, ResamplingUnits, compute_means
from crossfold.evaluation.runs import MAX_TOPIC_SEEDS

K = 10  # every score is the share of true answers in the top K
USER_NOISE = 0.3  # the log-normal sigma of the hit rate across users


class HitGenerator(NamedTuple):
    """Hits without lists, as in tagging. Each draw tests `pairs`, of which about `hits` are hit."""

    users: int
    items: int
    pairs: int
    hits: int
    skew: float  # hits fall on the n-th item in proportion to n^-skew
    draws: int = 1
    item_noise: float = 0.3  # the sigma of a fit's hit rate across items
    fit_noise: float = 0.0  # the sigma of the hit rate across draws
    one_test: bool = False  # whether the draws are seeds, which all test the same pairs
    overlap: float = 0.7  # the share of pairs whose luck the two models share

    def simulate_estimates(self, rng: np.random.Generator) -> list[Estimate]:
        """Return two models that are equal in expectation."""
        size = 1 if self.one_test else self.draws, self.pairs
        popularity = np.arange(1, self.items + 1) ** -self.skew
        item = rng.choice(self.items, size, p=popularity / popularity.sum())
        user, item, draw = np.broadcast_arrays(
            rng.integers(self.users, size=size), item, np.arange(self.draws)[:, None]
        )
        units = ResamplingUnits.from_parts(
            ResamplingUnits.from_codes(users, items, index, users * self.items + items)
            for index, (users, items) in enumerate(zip(user, item, strict=True))
        )
        shared_uniform, estimates = rng.random(size), []
        for _ in range(2):
            probability = sample_noise(rng, USER_NOISE, self.users)[user] * self.hits / self.pairs
            probability *= sample_noise(rng, self.item_noise, self.items)[item]
            probability *= sample_noise(rng, self.fit_noise, self.draws)[draw]
            uniform = np.where(rng.random(size) < self.overlap, shared_uniform, rng.random(size))
            estimates.append(
                _estimate_hit_rate(units, user.ravel(), (uniform < probability).ravel())
            )
        return estimates


class Lists(NamedTuple):
    items: np.ndarray  # [queries, 2 K]: item codes, padded with -1
    is_hit: np.ndarray


class ListGenerator(NamedTuple):
    """Two models rank items by their noisy views of each item's appeal and each user's taste."""

    users: int = 250
    items: int = 100
    rate: float = 0.05  # the chance that a user takes an item of appeal 1
    skew: float = 0.9  # the sigma of the items' appeal
    shock: float = 0.5  # the sigma of the part of it that no model foresees
    seeds: int = CHEAP_SEED_COUNT
    item_noise: float = 0.7  # the sigma of a model's error about an item, on every seed
    seed_noise: float = 0.5  # the same, on one seed
    taste_weights: tuple[float, float] = (0.5, 0.5)  # 0 gives everyone the same list

    def simulate_estimates(self, rng: np.random.Generator) -> list[Estimate]:
        appeal = rng.normal(0, self.skew, self.items)
        taste = rng.normal(0, 0.5, (self.users, self.items))
        rates = np.exp(appeal + taste) * sample_noise(rng, self.shock, self.items) * self.rate
        is_taken = rng.poisson(rates * sample_noise(rng, 0.7, self.users)[:, None]) > 0
        models = []
        for weight in self.taste_weights:
            scores = appeal + rng.normal(0, self.item_noise, self.items)
            scores = scores + weight * (taste + rng.normal(0, 0.7, taste.shape))
            errors = rng.normal(0, self.seed_noise, (self.seeds, 1, self.items))
            tops = np.argsort(-(scores + errors))[..., : 2 * K]
            models.append([Lists(top, np.take_along_axis(is_taken, top, 1)) for top in tops])
        return estimate_lists(models, np.arange(self.users), self.items)


class ResultResampler:
    """The lists of a finished study of the paper's experiments, as a population.

    A sample draws users, items and seeds with replacement. An item that is not drawn leaves the
    lists, one that is drawn twice takes two ranks, and the top K are taken afresh.
    """

    def __init__(self, results: Path, dataset: str, models: Sequence[str], group: str) -> None:
        directories = sorted(results.glob(f"lists/cross_network/{dataset}/exp?"))
        truth = pd.concat(
            pd.read_parquet(results / f"splits/cross_network/{dataset}/{path.name}/test.parquet")
            .query("group == @group", local_dict={"group": group})
            .assign(split=path.name, is_hit=True)[["split", "user", "item", "is_hit"]]
            for path in directories
        ).drop_duplicates()
        queries = truth[["split", "user"]].drop_duplicates(ignore_index=True)
        self.user = pd.factorize(queries["user"])[0]
        tables = [
            [
                table.merge(queries.reset_index(names="query")).merge(truth, how="left")
                for table in _read_lists(directories, f"{group}/{model}.parquet")
            ]
            for model in models
        ]
        self.items = pd.Index(pd.concat(t["item"] for seeds in tables for t in seeds).unique())
        self.models = [[self._encode_lists(table) for table in seeds] for seeds in tables]

    def simulate_estimates(self, rng: np.random.Generator) -> list[Estimate]:
        user_copies = rng.poisson(1, self.user.max() + 1)
        item_copies = np.append(rng.poisson(1, len(self.items)), 0)  # the padding is never drawn
        query, user = _expand_copies(self.user, user_copies)
        models = []
        for seeds in self.models:
            resampled = [_resample_items(lists, query, item_copies) for lists in seeds]
            models.append([resampled[i] for i in rng.integers(len(seeds), size=CHEAP_SEED_COUNT)])
        return estimate_lists(models, user, item_copies.sum())

    def _encode_lists(self, table: pd.DataFrame) -> Lists:
        shape, cells = (len(self.user), table["rank"].max()), (table["query"], table["rank"] - 1)
        lists = Lists(np.full(shape, -1), np.zeros(shape, bool))
        lists.items[cells] = self.items.get_indexer(pd.Index(table["item"]))
        lists.is_hit[cells] = table["is_hit"].notna()
        return lists


def estimate_lists(models: list[list[Lists]], user: np.ndarray, item_count: int) -> list[Estimate]:
    """Estimate each model from its lists on each seed. `user` holds each query's user code."""

    def encode_hits(lists: Lists) -> tuple[np.ndarray, np.ndarray]:
        query, index = np.nonzero(lists.is_hit)
        return query * item_count + lists.items[query, index], index + 1

    ids, runs = pd.Series(range(item_count)), {id(run): run for seeds in models for run in seeds}
    hits = {key: encode_hits(lists) for key, lists in runs.items()}
    exposures = {key: count_exposures(ids, lists.items) for key, lists in runs.items()}
    # A true answer that no model lists changes no ratio, so it is left out.
    answers = np.unique(np.concatenate([answers for answers, _ in hits.values()]))
    users, items = user[answers // item_count], hash_to_buckets(ids)[answers % item_count]
    draws = np.arange(len(models[0])) % MAX_TOPIC_SEEDS
    units = ResamplingUnits.from_parts(
        ResamplingUnits.from_codes(users, items, draw, answers) for draw in draws
    )
    estimates = []
    for seeds in models:
        ranks = np.zeros((len(seeds), len(answers)), int)
        for row, (hit_answers, hit_ranks) in zip(ranks, (hits[id(s)] for s in seeds), strict=True):
            row[np.searchsorted(answers, hit_answers)] = hit_ranks
        shares = compute_refill_shares([exposures[id(s)] for s in seeds], ranks.ravel(), K)
        is_hit, refills = (
            ((ranks > 0) & (ranks <= K)).ravel(),
            list(zip(draws, shares, strict=True)),
        )
        estimates.append(_estimate_hit_rate(units, np.tile(users, len(seeds)), is_hit, refills))
    return estimates


def sample_noise(rng: np.random.Generator, sigma: float, size: int) -> np.ndarray:
    return rng.lognormal(-(sigma**2) / 2, sigma, size)


def _estimate_hit_rate(
    units: ResamplingUnits, user: np.ndarray, is_hit: np.ndarray, refills: Sequence = ()
) -> Estimate:
    (values,) = compute_means(units, is_hit[None] * 1.0, np.ones(len(is_hit)), refills)
    first_run = len(is_hit) // max(len(refills), 1)
    hit_count = len(np.unique(units.answer_ids[:first_run][is_hit[:first_run]]))
    return Estimate(values, np.bincount(user, is_hit), hit_count, units.compute_leverage(is_hit))


def _read_lists(directories: list[Path], name: str) -> Iterator[pd.DataFrame]:
    """Yield the lists of all the experiments in `directories`, for each seed."""
    for path in directories[0].glob(f"**/{name}"):
        file = path.relative_to(directories[0])
        yield pd.concat(pd.read_parquet(d / file).assign(split=d.name) for d in directories)


def _expand_copies(codes: np.ndarray, copies: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Repeat each of `codes` `copies[code]` times. Return each copy's index and its new code."""
    counts = copies[codes]
    index = np.repeat(np.arange(len(codes)), counts)
    copy = np.arange(len(index)) - (counts.cumsum() - counts)[index]
    return index, (copies.cumsum() - copies)[codes[index]] + copy


def _resample_items(lists: Lists, queries: np.ndarray, copies: np.ndarray) -> Lists:
    items, is_hit = lists.items[queries, : 3 * K], lists.is_hit[queries, : 3 * K]
    index, item = _expand_copies(items.ravel(), copies)
    query = index // items.shape[1]
    rank = np.arange(len(index)) - np.searchsorted(query, np.arange(len(queries)))[query]
    is_kept, shape = rank < 2 * K, (len(queries), 2 * K)
    resampled, cells = (
        Lists(np.full(shape, -1), np.zeros(shape, bool)),
        (query[is_kept], rank[is_kept]),
    )
    resampled.items[cells], resampled.is_hit[cells] = item[is_kept], is_hit.ravel()[index[is_kept]]
    return resampled
