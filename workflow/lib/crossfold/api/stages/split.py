"""Build one split, and export it for other tools."""

from crossfold import storage
from crossfold.core.files import write_json, write_parquet
from crossfold.core.importing import import_reference
from crossfold.errors import prefix_errors
from crossfold.evaluation.artifact_store import ArtifactStore
from crossfold.evaluation.paths import ResultPaths
from crossfold.evaluation.runs import Split
from crossfold.evaluation.task import Task


def run_split_stage(*, paths: ResultPaths, task: Task, split: Split) -> None:
    store = ArtifactStore(paths)
    with prefix_errors(f"The dataset '{split.dataset}'"):
        cut = import_reference(task.cut)(store.load_data(split), split, store.load_topics(split))
    storage.save(cut.known._asdict(), paths.get_known_path(split.path))
    storage.save(cut.words, paths.get_words_path(split.path))
    tables = {"train": cut.known.training, "queries": cut.known.queries, "test": cut.test}
    for name in task.exports:
        write_parquet({**tables, **cut.tables}[name], paths.get_export_path(split.path, name))
    metadata = {"dataset": split.dataset, **split.columns, **cut.facts}
    metadata |= {"counts": cut.counts, "warnings": cut.warnings}
    write_json(metadata, paths.get_split_metadata_path(split.path))
