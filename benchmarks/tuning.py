"""Whether a finished study's tuned settings beat the defaults on periods that chose neither.

python -m benchmarks.tuning config/studies/more-data.yaml

These are the three periods before the validation periods of each rolling experiment.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from crossfold.cross_network.model_adapter import ItemModelAdapter
from crossfold.cross_network.stages import iter_folds
from crossfold.data.intervals import add_intervals
from crossfold.evaluation.artifact_store import ArtifactStore
from crossfold.evaluation.effects import compute_relative_gain
from crossfold.evaluation.fitting import get_chosen_settings
from crossfold.evaluation.list_matching import ListMatcher
from crossfold.evaluation.query_results import MetricSelector, QueryResults
from crossfold.evaluation.records import RunScores
from crossfold.evaluation.runs import Run
from crossfold.splitting.by_time import VALIDATION_CUTOFF_COUNT
from crossfold.study.job import Job
from crossfold.study.jobs import JobGraph
from crossfold.study.plan import Study
from crossfold.study.validation import read_study


def iter_gains(search: Job) -> Iterator[dict[str, Any]]:
    task, runs, model_config = (search.arguments[name] for name in ("task", "runs", "model_config"))
    store, split, adapter, k = (
        ArtifactStore(search.paths),
        runs[0].split,
        ItemModelAdapter(task),
        task.metric.k,
    )
    history = store.load_known(split, with_words=True).training
    splitter = split.settings["experiment"].create_splitter()
    offset = -VALIDATION_CUTOFF_COUNT * splitter.test
    (end,) = add_intervals(history.edges[-1], splitter.interval, [offset])
    earlier_folds = list(iter_folds(history.truncate_at_time(end), split))
    for run in runs:
        best, scores = get_chosen_settings(store.load_trials(search.name), run.group), []
        for draw, fold in enumerate(fold for fold in earlier_folds if fold.group == run.group):
            for name, settings in ("tuned", best), ("defaults", {}):
                model = model_config.build_model(split.model_seed, settings).fit(fold.training)
                matcher = ListMatcher(
                    adapter.request_lists(model, fold.queries, k), fold.truth, ["user"], "item"
                )
                ranks = matcher.truth.assign(rank=matcher.compute_ranks(matcher.find_top_rows(k)))
                period = replace(split, name=str(draw), draw=draw)
                scores.append((Run(period, run.group, name), RunScores(ranks)))
        if scores:
            results = QueryResults(scores, ["user", "item"], seed=1)
            tuned, defaults = (
                results.estimate_metric(MetricSelector(name, k)) for name in ("tuned", "defaults")
            )
            assert tuned and defaults
            interval = dict(
                zip(("gain", "low", "high"), compute_relative_gain(tuned, defaults), strict=True)
            )
            labels = {"dataset": split.dataset, "group": run.group, "model": run.model}
            yield labels | interval | {"hits": tuned.hit_count, "default_hits": defaults.hit_count}


if __name__ == "__main__":
    searches = JobGraph(Study(read_study(sys.argv[1:]), sys.argv[1:])).list_jobs("tune")
    rolling = [job for job in searches if job.arguments["runs"][0].split.protocol == "rolling"]
    table = pd.DataFrame(row for job in rolling for row in iter_gains(job))
    print(table.round(3).to_string(index=False))
    for group, rows in table[(table["hits"] > 0) & (table["default_hits"] > 0)].groupby("group"):
        print(
            f"{group} users, {len(rows)} searches: {np.exp(np.log1p(rows['gain']).mean()):.3f} "
            f"times the defaults' F1, clearly better in {(rows['low'] > 0).sum()}, "
            f"and clearly worse in {(rows['high'] < 0).sum()}"
        )
