"""Measure one run's lists."""

from crossfold import storage
from crossfold.core.files import write_parquet
from crossfold.core.importing import import_reference
from crossfold.errors import prefix_errors
from crossfold.evaluation.artifact_store import ArtifactStore
from crossfold.evaluation.paths import ResultPaths
from crossfold.evaluation.records import select_group
from crossfold.evaluation.runs import Run
from crossfold.evaluation.task import Task


def run_score_stage(*, paths: ResultPaths, task: Task, run: Run) -> None:
    store = ArtifactStore(paths)
    fit, test = store.load_fit(run), select_group(store.load_table(run.split, "test"), run.group)
    with prefix_errors(f"The model '{run.model}'"):
        scores = import_reference(task.score)(task, fit, store.load_known(run.split), test)
    queries = scores.queries.rename(columns={"k": task.length}).assign(**run.columns)
    write_parquet(fit.lists, paths.get_lists_path(run.path))
    write_parquet(queries, paths.get_query_scores_path(run.path))
    scores = scores._replace(max_k=fit.max_k, status=fit.status, cost=fit.cost)
    scores = scores._replace(notes=[*fit.notes, *scores.notes], row_counts=fit.row_counts)
    storage.save(scores._asdict(), paths.get_scores_path(run.path))
