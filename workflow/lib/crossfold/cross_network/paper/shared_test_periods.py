"""Scoring one experiment's lists on another's test period.

Each experiment has a test period of its own, so their F1s cannot show which set-up is better.
"""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from crossfold.evaluation.artifact_store import ArtifactStore
from crossfold.evaluation.exposure import count_exposures
from crossfold.evaluation.list_matching import ListMatcher
from crossfold.evaluation.records import RunScores
from crossfold.evaluation.runs import ALL_USERS_GROUP, Run

# Pairs of the experiment that gives the lists and the one that gives the later test period.
SETUPS = {
    "biweekly": [("exp2", "exp2")],
    "monthly": [("exp3", "exp2")],
    "longer training": [("exp2", "exp2"), ("exp4", "exp4")],
    "shorter training": [("exp1", "exp2"), ("exp3", "exp4")],
}


def score_on_test_period(lists: pd.DataFrame, train: pd.DataFrame, test: pd.DataFrame) -> RunScores:
    """Return the ranks of the `test` items in `lists`, made by the end of `train`.

    A user's items in `train` are first removed from their list, as they would be in production.
    """
    seen = train[["user", "item"]].drop_duplicates()
    unseen = lists.merge(seen, how="left_anti").sort_values(["user", "rank"])
    unseen["rank"] = unseen.groupby("user").cumcount() + 1
    matcher = ListMatcher(unseen, test, ["user"], "item")
    rows = matcher.find_top_rows(50)
    ranks = matcher.truth.assign(rank=matcher.compute_ranks(rows))
    return RunScores(ranks, exposures=count_exposures(unseen["item"], rows))


def score_shared_test_periods(
    runs: list[Run], store: ArtifactStore
) -> Iterator[tuple[Run, RunScores]]:
    """Score one model's `runs` under each set-up whose experiments ran, as a protocol."""
    splits = {run.split.name: run.split for run in runs}
    for protocol, pairs in SETUPS.items():
        for fitted, tested in pairs if set(sum(pairs, ())) <= set(splits) else []:
            tables = [store.load_table(splits[tested], name) for name in ("train", "test")]
            for split in (s for s in splits.values() if fitted in (s.name, s.reseeds)):
                lists = pd.concat(store.load_fit(run).lists for run in runs if run.split == split)
                run = Run(replace(split, protocol=protocol), ALL_USERS_GROUP, runs[0].model)
                yield run, score_on_test_period(lists, *tables)
