"""Example lists before and after FoldCons."""

import pandas as pd

from crossfold.evaluation.records import FitResult
from crossfold.tagging.foldcons import FoldCons
from crossfold.tagging.folksonomy import POST_COLUMNS, TRIPLE_COLUMNS
from crossfold.tagging.task_description import join_tag_labels

EXAMPLE_COUNT, LIST_LENGTH = 3, 5


def find_reranking_examples(
    fit: FitResult, train: pd.DataFrame, test: pd.DataFrame, labels: dict[str, str]
) -> pd.DataFrame:
    """Find the first posts whose top tags FoldCons changes, for better or for worse."""
    after = FoldCons(scale=fit.scale).fit(train).rerank(fit.lists, LIST_LENGTH)
    before = fit.lists[fit.lists["rank"] <= LIST_LENGTH]
    added = after[TRIPLE_COLUMNS].merge(before[TRIPLE_COLUMNS], how="left_anti")
    posts = added[POST_COLUMNS].drop_duplicates().head(EXAMPLE_COUNT)
    tables = {"before": before, "after": after, "true tags": test}
    columns = {name: join_tag_labels(posts.merge(rows), labels) for name, rows in tables.items()}
    return pd.DataFrame(columns).reset_index()
