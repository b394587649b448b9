"""Scoring of one model's tag lists on one split, before and after each FoldCons variant."""

import numpy as np
import pandas as pd

from crossfold.evaluation.records import FitResult, Known, RunScores, is_truncated
from crossfold.evaluation.scores import Scorer, move_columns_first
from crossfold.evaluation.task import Task
from crossfold.tagging.foldcons import ListEntries
from crossfold.tagging.folksonomy import POST_COLUMNS, TRIPLE_COLUMNS
from crossfold.tagging.paper import variants

COLUMNS = [
    *("rerank", "k", "precision", "recall", "f1", "queries", "ndcg", "map", "coverage"),
    *("ceiling", "inexact"),
]


def score_tags(task: Task, fit: FitResult, known: Known, test: pd.DataFrame) -> RunScores:
    """Compute the metric means and each post's hit count, for each (rerank, k)."""
    lists = fit.lists.merge(test[POST_COLUMNS].drop_duplicates())
    lists = lists.sort_values([*POST_COLUMNS, "rank"], ignore_index=True)
    scorer = Scorer(task, lists, known, test)
    listed = np.unique(scorer.query_of_row)
    entries = ListEntries.from_lists(lists, fit.scale)
    depth, train = fit.max_k or task.depth, known.training["taggings"][TRIPLE_COLUMNS]
    inexact = {k: variants.count_inexact_lists(entries, k, depth) for k in task.lengths}
    rankings = [("none", k, scorer.find_top_rows(k)[listed]) for k in task.lengths]
    rankings += variants.iter_variant_rankings(train, lists, fit.scale, task.lengths)
    means, ranks = [], {}
    hits: dict[str, np.ndarray] = {}
    for rerank, k, chosen in rankings:
        rows = np.full((len(scorer.queries), k), -1)
        rows[listed] = chosen
        ranks[f"{rerank}@{k}"] = scorer.compute_ranks(rows)
        if rerank in variants.UNREPORTED_VARIANTS:
            continue
        hits[f"{rerank}@{k}"] = scorer.compute_top(rows).hits.astype(np.int8)
        mean = scorer.compute_means(rows)
        mean["inexact"] = 0 if rerank in ("none", "raw") else inexact[k]
        if is_truncated(fit.max_k, k):
            mean, hits[f"{rerank}@{k}"] = dict.fromkeys(mean, np.nan), np.full(len(rows), np.nan)
        means.append({"rerank": rerank, "k": k, **mean, **scorer.constant_columns})
    return RunScores(
        scorer.ranked_truth.join(pd.DataFrame(ranks)),
        move_columns_first(pd.DataFrame(means), COLUMNS),
        scorer.queries.assign(relevant=scorer.relevant_counts).join(pd.DataFrame(hits)),
    )
