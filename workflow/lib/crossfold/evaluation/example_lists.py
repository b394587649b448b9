"""Every model's lists for a few queries, to show side by side."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from crossfold.evaluation.leaderboard import ResultKey
from crossfold.evaluation.records import OK, RunScores
from crossfold.evaluation.runs import Run, SectionOutline
from crossfold.evaluation.task import Task
from crossfold.evaluation.task_description import TaskDescription

EXAMPLE_COUNT, LIST_LENGTH = 3, 5
HIT_MARK = " ✓"
COLUMNS = [*ResultKey._fields, "example", "query", "truth", "model", "answers"]


def sample_example_lists(
    scored: Iterable[tuple[Run, RunScores]],
    task: Task,
    outline: SectionOutline,
    description: TaskDescription,
) -> pd.DataFrame:
    """Return a row for each example and model. `truth` and `answers` have a line for each answer.

    The queries are a random sample of those with a hit, from the first split that has any.
    """
    by_split = defaultdict(list)
    for run, scores in scored:
        if run.model in outline.labels and scores.status == OK:
            key = ResultKey(run.split.dataset, run.split.protocol, run.group)
            by_split[key, run.split.name].append((run, scores.ranks))
    rows: dict[ResultKey, list[tuple[Any, ...]]] = {}
    for (key, _), runs in by_split.items():
        if len(runs) > 1 and not rows.get(key):
            rows[key] = [(*key, *row) for row in _iter_example_rows(runs, task, description)]
    return pd.DataFrame([row for part in rows.values() for row in part], columns=COLUMNS)


def _iter_example_rows(
    runs: list[tuple[Run, pd.DataFrame]], task: Task, description: TaskDescription
) -> Iterator[tuple[Any, ...]]:
    keys, columns = list(task.keys), [*task.keys, task.answer]
    hits = pd.concat(ranks.loc[ranks["rank"].between(1, LIST_LENGTH), keys] for _, ranks in runs)
    queries = hits.drop_duplicates().sort_values(keys)
    if queries.empty:
        return
    queries = queries.sample(min(EXAMPLE_COUNT, len(queries)), random_state=0)
    queries = queries.assign(example=range(len(queries)))
    truth = queries.merge(runs[0][1][columns])
    fits = ((run.model, description.store.load_fit(run).lists) for run, _ in runs)
    lists = pd.concat(queries.merge(table).assign(model=model) for model, table in fits)
    lists = lists.loc[lists["rank"] <= LIST_LENGTH, [*columns, "example", "model", "rank"]]
    lists = lists.merge(truth.assign(mark=HIT_MARK), how="left").sort_values("rank", kind="stable")
    # The true answers are the rows with no model. One call loads the titles once.
    rows = description.replace_ids(runs[0][0].split, pd.concat([truth, lists], ignore_index=True))
    lines = rows[task.answer].astype("str").str.split().str.join(" ") + rows["mark"].fillna("")
    for example, part in rows.assign(line=lines).groupby("example"):
        query = ", ".join(f"{key} {part[key].iloc[0]}" for key in keys)
        answers = list(part.loc[part["model"].isna(), "line"])
        if len(answers) > LIST_LENGTH:
            answers[LIST_LENGTH - 1 :] = [f"and {len(answers) - LIST_LENGTH + 1} more"]
        for model, listed in part.groupby("model", sort=False)["line"]:
            yield example, query, "\n".join(answers), model, "\n".join(listed)
