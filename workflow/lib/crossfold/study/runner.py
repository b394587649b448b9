"""`run_study`: the workflow, run from Python."""

import io
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from itertools import pairwise
from multiprocessing import Pipe
from pathlib import Path
from typing import IO, Any

from crossfold.core.files import read_json
from crossfold.errors import InputError
from crossfold.evaluation.paths import ResultPaths
from crossfold.study.package_paths import WORKFLOW_ROOT
from crossfold.study.progress import Progress
from crossfold.study.result import StudyResult

MESSAGE_PREFIX = "crossfold: "
STOPPED = "The run was stopped. Run the same study again to resume it."
CORES_OPTION = re.compile(r"--(cores|jobs|profile|executor)|-[cj]")
STOP_TIMEOUT = 30  # seconds in which Snakemake may cancel cluster jobs
MAX_OUTPUT_LINES = 20

type StudyPath = str | os.PathLike[str]


class StudyError(InputError):
    """A failed run. If only models failed, `result` holds the results of the others."""

    def __init__(self, messages: list[str], result: StudyResult | None = None) -> None:
        super().__init__("\n".join(messages))
        self.messages, self.result = messages, result


def run_study(
    path: StudyPath | Sequence[StudyPath] = (),
    cores: int | None = None,
    *,
    snakemake_options: Sequence[str] = (),
    show_progress: bool = True,
    verbose: bool = False,
) -> StudyResult:
    """Run the stale jobs of a study, as `crossfold run` does, and return its results.

    Snakemake runs in a child process, so this also works in a notebook or a thread.

    Args:
        path: A study file, or several that are merged in order. By default, the simulated study.
        cores: The number of cores to use. By default, all.
        snakemake_options: Further options and targets, such as `["--profile", "slurm"]`.
        show_progress: Whether to show the progress on standard error.
        verbose: Whether to show Snakemake's output instead of the progress.

    Raises:
        StudyError: If the study is invalid, or a job fails.
    """
    files = [path] if isinstance(path, str | os.PathLike) else path
    arguments = build_snakemake_arguments(files, snakemake_options, cores)
    progress = Progress(sys.stderr if show_progress and not verbose else io.StringIO())
    events: dict[str, Any] = {}  # the latest of each type
    directory = None
    with tempfile.TemporaryFile("a+", errors="replace") as log:
        stream = _stream_events(arguments, None if verbose else log)
        with closing(progress), closing(stream):
            for event in stream:
                directory = event.get("results", directory)
                events[event.get("event", "")] = event
                progress.handle_event(event) if event else progress.refresh()
        log.seek(0)
        output = log.read().splitlines()
    messages = [m.removeprefix(MESSAGE_PREFIX) for m in output if m.startswith(MESSAGE_PREFIX)]
    has_run = "run_info" in events or "up_to_date" in events
    is_up_to_date = "up_to_date" in events and not events["up_to_date"]["has_targets"]
    has_report = is_up_to_date or progress.finished["write_report"] > 0
    if directory and has_report:
        warnings = read_json(ResultPaths(directory).get_warnings_path())
        messages = [*(message for message in messages if message not in warnings), *warnings]
    messages = list(dict.fromkeys(messages))
    result = StudyResult(Path(directory or "."), messages, has_run, has_report)
    if status := events["exit"]["status"]:
        if any(line.startswith("Terminating processes on user request") for line in output):
            raise StudyError([STOPPED])
        fallback = "\n".join(output[-MAX_OUTPUT_LINES:]) or f"Snakemake's exit status is {status}."
        raise StudyError(messages or [fallback], result if has_report else None)
    if not has_run:  # a dry run, or another request for Snakemake's own output
        sys.stderr.writelines(f"{line}\n" for line in output)
    return result


def build_snakemake_arguments(
    files: Sequence[StudyPath], options: Sequence[str], cores: int | None = None
) -> list[str]:
    """The defaults come first, so that `options` override them."""
    defaults = ["--scheduler", "greedy", "--rerun-incomplete", "--nolock"]  # as in profiles/default
    if files:
        defaults += ["--configfile", *(os.fspath(file) for file in files)]
    if cores is not None or not any(map(CORES_OPTION.match, options)):
        defaults += ["--cores", "all" if cores is None else str(cores)]
    pairs = pairwise(["", *options])
    options = [_find_slurm_profile() if p == ("--profile", "slurm") else p[1] for p in pairs]
    return [*defaults, "--snakefile", str(WORKFLOW_ROOT / "Snakefile"), *options]


def _stream_events(arguments: list[str], log: IO[str] | None) -> Generator[dict[str, Any]]:
    """Run Snakemake, and yield its events, `{}` each idle second, and finally its exit status."""
    connection, child_end = Pipe()
    with child_end:
        module = "crossfold.study.snakemake_process"
        command = [sys.executable, "-P", "-m", module, str(child_end.fileno()), *arguments]
        process = subprocess.Popen(command, pass_fds=[child_end.fileno()], stderr=log)
    try:
        with suppress(EOFError):
            while (is_ready := connection.poll(1)) or process.poll() is None:
                yield connection.recv() if is_ready else {}
        yield {"event": "exit", "status": process.wait()}
    finally:
        connection.close()
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(STOP_TIMEOUT)
        process.kill()


def _find_slurm_profile() -> str:
    """Return the user's profile named `slurm` if Snakemake finds one, or else the bundled one."""
    from snakemake.cli import get_profile_dir

    return "slurm" if get_profile_dir("slurm") else str(WORKFLOW_ROOT / "workflow/profiles/slurm")
