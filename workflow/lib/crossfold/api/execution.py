"""Running a pipeline in this process, in a temporary directory and with a progress bar."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from types import CodeType
from typing import Any

from tqdm import tqdm

from crossfold.api.pipeline import Pipeline, StageCall
from crossfold.api.planning import DATASET_NAME
from crossfold.core.checksum import compute_checksum
from crossfold.core.code_digest import compute_code_digest
from crossfold.core.importing import import_reference
from crossfold.core.planning_cache import compute_digest, disable_planning_cache
from crossfold.core.training_options import override_training_options
from crossfold.evaluation.paths import ResultPaths


@contextmanager
def create_pipeline() -> Iterator[Pipeline[StageCall]]:
    """Yield an empty pipeline, whose files last until the block ends."""
    with TemporaryDirectory(prefix="crossfold-") as directory, disable_planning_cache():
        yield Pipeline(ResultPaths(directory))


def run_pipeline(
    pipeline: Pipeline[StageCall],
    threads: int,
    show_progress: bool,
    checkpoint_directory: str | Path | None,
) -> Any:
    """Run every job in order, and return the result of the last."""
    total = sum(job.arguments.get("budget", 1) for job in pipeline.values())
    with tqdm(total=total, disable=not show_progress, unit="step") as bar:
        for job in pipeline.values():
            bar.set_description_str(f"{job.rule} {job.name.partition(f'{DATASET_NAME}/')[2]}")
            options: dict[str, Any] = {}
            if job.rule in ("fit_topics", "tune", "fit"):
                options["threads"] = threads
            steps, position = job.arguments.get("budget", 1), bar.n
            path = None
            if checkpoint_directory and job.arguments.get("model_config"):
                path = Path(checkpoint_directory, _compute_search_key(pipeline, job))
            if job.rule == "tune":
                options["callback"] = lambda _, count, steps=steps: bar.update(steps / count)
                options["checkpoint"] = path and path.with_suffix(".json")
            stage = import_reference(job.stage)
            with override_training_options(checkpoint_directory=path, show_progress=show_progress):
                result = stage(paths=job.paths, **job.arguments, **options)
            bar.n = position + steps
        bar.set_description_str("done")
    return result


def _compute_search_key(pipeline: Pipeline[StageCall], job: StageCall) -> str:
    """Digest all that a search depends on: its split's data, its settings and its model's code."""
    split, config = job.arguments["runs"][0].split, job.arguments["model_config"]
    files = [pipeline.paths.get_known_path(split.path), pipeline.paths.get_words_path(split.path)]
    functions = (value for cls in config.model_class.__mro__ for value in vars(cls).values())
    code = [_describe_code(value.__code__) for value in functions if hasattr(value, "__code__")]
    return compute_digest(
        [job.arguments, code, compute_code_digest("crossfold:"), *map(compute_checksum, files)]
    )


def _describe_code(code: CodeType) -> list[Any]:
    """A class in a notebook has no file, so its bytecode stands for its source."""
    constants = [_describe_code(c) if isinstance(c, CodeType) else c for c in code.co_consts]
    return [code.co_code, code.co_names, constants]
