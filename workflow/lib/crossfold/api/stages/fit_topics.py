"""Fit the topic model that a dataset's splits share."""

from crossfold import storage
from crossfold.core.importing import import_reference
from crossfold.evaluation.paths import ResultPaths
from crossfold.evaluation.runs import TopicModelConfig
from crossfold.evaluation.task import Task


def run_fit_topics_stage(
    *,
    paths: ResultPaths,
    task: Task,
    data: str,
    topics: TopicModelConfig,
    seed: int,
    threads: int = 1,
) -> None:
    assert task.topics
    model = topics.model_config.build_model(seed, threads=threads)
    content = import_reference(task.topics)(storage.load(paths.get_data_path(data)), model)
    model.threads = 1  # for the later jobs that load it
    storage.save(content, paths.get_topics_path(f"{data}/{topics.name}"))
