"""Results on parts of the test, by how much training data there was on the user or the item."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from crossfold.evaluation.artifact_store import ArtifactStore
from crossfold.evaluation.claims import Claim
from crossfold.evaluation.leaderboard import ResultKey, compute_metric_interval, estimate_models
from crossfold.evaluation.measures import MEASURES
from crossfold.evaluation.pairs import iter_pair_rows
from crossfold.evaluation.query_results import QueryResults
from crossfold.evaluation.runs import SectionOutline
from crossfold.evaluation.task_description import SliceAxis
from crossfold.evaluation.verdicts import compare_estimates, format_gain, join_notes

COLUMNS = [
    *("task", "dataset", "slice", "model", "metric", "value", "low", "high", "queries"),
    *("protocol", "group", "by"),
]
REVERSAL_PHRASE, WEAK_REVERSAL_PHRASE = "reverses for", "leans the other way for"

type Rows = list[dict[str, Any]]


class ResultSlice(NamedTuple):
    name: str
    column: str  # its axis's column
    dataset: str
    protocol: str
    query_results: QueryResults


def iter_slices(
    results: QueryResults, axes: Sequence[SliceAxis], store: ArtifactStore
) -> Iterator[ResultSlice]:
    """Yield one dataset's slices: on each axis the ids absent from training, then the terciles."""
    for protocol in results.protocols if axes else ():
        runs = [each for each in results.all_runs if each.run.split.protocol == protocol]
        columns = [axis.column for axis in axes]
        train_tables = {
            name: store.load_table(split, "train")[columns].drop_duplicates()
            for name, split in {run.split.name: run.split for run, *_ in runs}.items()
        }
        for axis in axes:
            totals = {
                name: train[axis.column].value_counts() for name, train in train_tables.items()
            }
            counts = [
                scores.ranks[axis.column].map(totals[run.split.name]).fillna(0).to_numpy(np.int64)
                for run, scores, *_ in runs
            ]
            tests = {(r.split.name, r.group): n for (r, *_), n in zip(runs, counts, strict=True)}
            for first, last in compute_count_ranges(np.concatenate(list(tests.values()))):
                masks = [(first <= count) & (count <= last) for count in counts]
                name, dataset = _format_slice_name(axis, first, last), runs[0][0].split.dataset
                subset = results.select_subset(runs, masks)
                yield ResultSlice(name, axis.column, dataset, protocol, subset)


def compute_count_ranges(counts: np.ndarray) -> list[tuple[int, float]]:
    """Return the first and last count of each slice. Ties can make slices unequal, or fewer."""
    positive = counts[counts > 0]
    if not len(positive):
        return [(0, 0)]
    terciles = np.unique(np.quantile(positive, [1 / 3, 2 / 3], method="lower"))
    edges: list[Any] = [0, *terciles[terciles < positive.max()].tolist(), np.inf]
    return [*[(0, 0)] * (len(positive) < len(counts)), *((a + 1, b) for a, b in pairwise(edges))]


def compute_slice_rows(part: ResultSlice, outline: SectionOutline) -> tuple[Rows, Rows]:
    """Return the rows of each model's scores, and of each pair of models on the study's metric."""
    sizes = {(s.run.group, s.run.split.name): len(s.user) for s in part.query_results.reported_runs}
    groups = dict.fromkeys(group for group, _ in sizes)
    rows: Rows = []
    pair_rows: Rows = []
    for group, metric in product(groups, (outline.metric, *outline.metrics)):
        key = ResultKey(part.dataset, part.protocol, group)
        row = {"task": outline.task, **key._asdict(), "slice": part.name, "by": part.column}
        row["queries"] = sum(size for (name, _), size in sizes.items() if name == group)
        estimates = estimate_models(key, part.query_results, metric, outline)
        for model, estimate in estimates.items():
            interval = compute_metric_interval(estimate, metric)
            rows.append(row | interval._asdict() | {"model": model, "metric": str(metric)})
        if metric == outline.metric:
            pair_rows += iter_pair_rows(key, metric, estimates, part.name)
    return rows, pair_rows


def compute_slice_gain(part: ResultSlice, claim: Claim) -> dict[str, Any] | None:
    """Return the gain of `claim` in a slice, or None if the slice has too little of its data."""
    if claim.equals or claim.subject.measure not in MEASURES:
        return None
    subject, baseline = map(part.query_results.estimate_metric, (claim.subject, claim.baseline))
    row = compare_estimates(subject, baseline) if subject and baseline else {}
    return row | {"slice": part.name} if row.get("p") is not None else None


def describe_reversals(
    overall: float, gains: list[dict[str, Any]], is_decided: bool, margin: float = 0
) -> str:
    """Name the `gains` across `margin` from `overall`: significant ones, or all if `is_decided`."""
    sign = np.sign(overall - margin)
    slices: dict[str, list[str]] = {REVERSAL_PHRASE: [], WEAK_REVERSAL_PHRASE: []}
    for gain in (gain for gain in gains if sign * (gain["measured"] - margin) < 0):
        is_significant = max(sign * (gain[bound] - margin) for bound in ("low", "high")) < 0
        if is_significant or is_decided:
            phrase = REVERSAL_PHRASE if is_significant else WEAK_REVERSAL_PHRASE
            slices[phrase].append(f"{gain['slice']} ({format_gain(gain)})")
    return "; ".join(f"{phrase} {' and '.join(names)}" for phrase, names in slices.items() if names)


def evaluate_slices(
    parts: Iterator[ResultSlice],
    claims: Sequence[Claim],
    verdicts: pd.DataFrame,
    outline: SectionOutline,
) -> tuple[pd.DataFrame, Rows, pd.DataFrame]:
    """Return the slices' table and pairs, and `verdicts` with each reversal in its `note`."""
    rows: Rows = []
    pair_rows: Rows = []
    gains, notes = defaultdict(list), []
    tested = set(verdicts.dropna(subset="p")[["claim", "dataset"]].itertuples(index=False))
    for part in parts:
        scores, pairs = compute_slice_rows(part, outline)
        rows += scores
        pair_rows += pairs
        for claim in claims:
            if (claim.name, part.dataset) in tested and (gain := compute_slice_gain(part, claim)):
                gains[claim.name, part.dataset].append(gain)
    for row in verdicts.itertuples():
        key = row.claim, row.dataset
        is_decided = row.verdict not in ("inconclusive", "equivalent")
        reversals = describe_reversals(row.measured, gains[key], is_decided, row.margin)
        notes.append(join_notes(row.note, reversals))
    verdicts = verdicts.assign(note=pd.Series(notes, verdicts.index, "str"))
    return pd.DataFrame(rows, columns=COLUMNS), pair_rows, verdicts


def _format_slice_name(axis: SliceAxis, first: int, last: float) -> str:
    if not last:
        return axis.unseen_label
    count = f"{first}+" if last == np.inf else f"{first}" if first == last else f"{first}-{last}"
    return f"{axis.column}s with {count} {axis.unit}{'s' * (last != 1)}"
