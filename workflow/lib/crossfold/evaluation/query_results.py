"""One dataset's per-query results, from which any model's metrics are estimated."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from crossfold.core.ids import Vocabulary
from crossfold.core.seeds import derive_seed
from crossfold.evaluation.exposure import compute_refill_shares, hash_to_buckets
from crossfold.evaluation.jackknife import (
    Estimate,
    ResamplingUnits,
    compute_mean_estimate,
    compute_means,
)
from crossfold.evaluation.measures import MEASURES
from crossfold.evaluation.records import DIVERGED, OK, RunScores, is_truncated
from crossfold.evaluation.runs import Run
from crossfold.evaluation.top_k_hits import Top

CACHE_SIZE = 128  # estimates of one dataset, of about 0.1 MB each


class MetricSelector(NamedTuple):
    """Selects a metric of a model. The splits of a protocol, and the groups, are pooled."""

    model: str | tuple[str, ...]
    k: int | tuple[int, ...]
    measure: str = "f1"  # one of MEASURES, or a column of the queries' results
    protocol: str | None = None  # by default the dataset's first
    group: str | None = None
    split: str | None = None
    rerank: str | None = None
    # Several models or lengths stand for their mean, or else for the best or worst of them.
    use_best: bool = False
    use_worst: bool = False

    @property
    def models(self) -> tuple[str, ...]:
        return self.model if isinstance(self.model, tuple) else (self.model,)

    @property
    def lengths(self) -> tuple[int, ...]:
        return self.k if isinstance(self.k, tuple) else (self.k,)


class ScoredRun(NamedTuple):
    run: Run
    scores: RunScores
    user: np.ndarray  # each query's, as a code
    units: ResamplingUnits


class QueryResults:
    def __init__(
        self,
        scored: Iterable[tuple[Run, RunScores]],
        columns: Sequence[str],
        seed: int,
        hidden_models: Collection[str] = (),
    ) -> None:
        """`columns` name a true answer, and the first two are resampled: the user and the item.

        The `hidden_models` have estimates, but are not in `reported_runs`.
        """
        scored = list(scored)
        tests = {(run.split.name, run.group): scores.ranks for run, scores in scored}
        users, items = (pd.concat(test[c] for test in tests.values()) for c in columns[:2])
        # For a paper's own resampling: it differs between datasets, whatever their names.
        seed = derive_seed(seed, "bootstrap", users.nunique(), items.nunique())
        self.users = Vocabulary.from_ids(users)
        self.protocols = list(dict.fromkeys(run.split.protocol for run, _ in scored))
        self.columns, self.seed, self.hidden_models = list(columns), seed, hidden_models
        scored += list(_repeat_deterministic_runs(scored))
        self.all_runs = [self.encode_run(run, scores) for run, scores in scored]
        self._cache: dict[MetricSelector, Estimate | None] = {}

    @property
    def reported_runs(self) -> list[ScoredRun]:
        """The runs of the study's own models, on their first seed."""
        listed = (each for each in self.all_runs if each.run.model not in self.hidden_models)
        return [each for each in listed if not each.run.split.reseeds]

    def add_run(self, run: Run, scores: RunScores) -> None:
        self.all_runs.append(self.encode_run(run, scores))
        self._cache.clear()

    def encode_run(self, run: Run, scores: RunScores) -> ScoredRun:
        ranks = scores.ranks
        user = self.users.encode(ranks[self.columns[0]])
        item = hash_to_buckets(ranks[self.columns[1]])
        answer_ids = pd.util.hash_pandas_object(ranks[self.columns], index=False).to_numpy()
        first = np.unique(ranks["query"], return_index=True)[1]
        units = ResamplingUnits.from_codes(user, item, run.split.draw, answer_ids)
        return ScoredRun(run, scores, user[first], units)

    def select_subset(self, scored: Sequence[ScoredRun], masks: Sequence[np.ndarray]) -> Self:
        """Return the results on the true answers that `masks` select, without exposures."""
        subset = copy(self)
        subset.all_runs, subset._cache = [], {}
        for (run, scores, user, units), rows in zip(scored, masks, strict=True):
            ranks = scores.ranks[rows]
            queries, query = np.unique(ranks["query"], return_inverse=True)
            scores = scores._replace(ranks=ranks.assign(query=query), exposures=None)
            subset.all_runs.append(ScoredRun(run, scores, user[queries], units.take_rows(rows)))
        return subset

    def estimate_metric(self, selector: MetricSelector) -> Estimate | None:
        """Return the estimate for `selector`, or None if the study has no such results."""
        if selector not in self._cache:
            if len(self._cache) == CACHE_SIZE:
                self._cache.clear()
            self._cache[selector] = self._compute_estimate(selector)
        return self._cache[selector]

    def _compute_estimate(self, selector: MetricSelector) -> Estimate | None:
        estimates = []
        for model in selector.models:
            runs = self._select_runs(selector._replace(model=model))
            columns = {_get_rank_column(k, selector.rerank) for k in selector.lengths}
            if not any(len(scored.user) for scored in runs) or any(
                each.scores.status != OK
                or is_truncated(each.scores.max_k, max(selector.lengths))
                or any(c not in each.scores.ranks for c in columns)
                for each in runs
            ):
                return None
            estimates += [self._estimate_at_k(k, runs, selector) for k in selector.lengths]
        if selector.use_best or selector.use_worst:
            return (max if selector.use_best else min)(estimates, key=lambda each: each.value)
        return compute_mean_estimate(estimates)

    def describe_divergence(self, selector: MetricSelector) -> str:
        """Return the labels of the splits in which the model diverged, such as "Exp. 1, 2"."""
        runs = self._select_runs(selector._replace(group=None))
        splits = [run.split for run, scores, *_ in runs if scores.status == DIVERGED]
        first, *others = dict.fromkeys(split.label or split.name for split in splits) or [""]
        return ", ".join([first, *(o.removeprefix(first.split()[0] + " ") for o in others)])

    def _select_runs(self, selector: MetricSelector) -> list[ScoredRun]:
        protocol = self.protocols[0] if selector.protocol is None else selector.protocol
        return [
            scored
            for scored in self.all_runs
            if scored.run.model in selector.models
            and scored.run.split.protocol == protocol
            and selector.group in (None, scored.run.group)
            and selector.split in (None, scored.run.split.reseeds or scored.run.split.name)
        ]

    def _estimate_at_k(self, k: int, runs: list[ScoredRun], selector: MetricSelector) -> Estimate:
        """Divide a query's accuracy among its hits, and any other measure among its answers."""
        user = np.concatenate([scored.user for scored in runs])
        offsets = np.cumsum([0, *(len(scored.user) for scored in runs[:-1])])
        tables = [scored.scores.ranks for scored in runs]
        sizes = list(map(len, tables))
        query = np.concatenate([table["query"] for table in tables]) + offsets.repeat(sizes)
        rank = np.concatenate([table[_get_rank_column(k, selector.rerank)] for table in tables])
        hit, top = (rank > 0) & (rank <= k), Top.from_ranks(query, rank, k)
        is_counted = hit & np.repeat([scored.run.split.is_first for scored in runs], sizes)
        units = ResamplingUnits.from_parts(scored.units for scored in runs)
        count = 1 / top.relevant[query]

        if measure := MEASURES.get(selector.measure):
            by_query = np.array([part(top) for part in measure.parts])
            parts = (by_query / top.hits.clip(1))[:, query] * hit
            means = compute_means(units, parts, count, _list_refills(runs, rank, k))
            values, scores = measure.combine_means(*means), measure.combine_means(*by_query)
        else:
            results = [scored.scores.queries for scored in runs]
            scores = np.concatenate([t[selector.measure][t["k"] == k] for t in results], dtype="f8")
            is_defined = ~np.isnan(scores)
            count, is_counted = count * is_defined[query], is_counted & is_defined[query]
            (values,) = compute_means(units, np.nan_to_num(scores)[None, query] * count, count)
            user, scores = user[is_defined], scores[is_defined]
        totals, sizes_by_user = (np.bincount(user, w, len(self.users)) for w in (scores, None))
        user_scores = totals / np.where(sizes_by_user > 0, sizes_by_user, np.nan)
        hit_count = len(np.unique(units.answer_ids[is_counted]))
        return Estimate(values, user_scores, hit_count, units.compute_leverage(hit))


def _list_refills(runs: list[ScoredRun], rank: np.ndarray, k: int) -> list[tuple[int, np.ndarray]]:
    exposures = [each.scores.exposures for each in runs if each.scores.exposures is not None]
    if len(exposures) < len(runs):
        return []
    draws = [each.run.split.draw for each in runs]
    return list(zip(draws, compute_refill_shares(exposures, rank, k), strict=True))


def _repeat_deterministic_runs(
    scored: list[tuple[Run, RunScores]],
) -> Iterator[tuple[Run, RunScores]]:
    """Yield the result of a model that ran on one seed only, for each further seed."""
    reseeded = {(run.split.reseeds, run.model) for run, _ in scored}
    for split in {run.split.name: run.split for run, _ in scored if run.split.reseeds}.values():
        for run, scores in scored:
            if run.split.name == split.reseeds and (split.reseeds, run.model) not in reseeded:
                yield replace(run, split=split), scores


def _get_rank_column(k: int, rerank: str | None) -> str:
    return f"{rerank}@{k}" if rerank else "rank"
