"""Execution of a job in a child process, so that a model's crash is recorded like any failure."""

import gc
import os
import signal
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from crossfold.errors import InputError, exit_on_input_error
from crossfold.study.job import Job


@dataclass(frozen=True)
class JobRequest:
    """The parameter `request` of a rule."""

    job: Job
    tolerates_failure: bool = False  # a failed model gets empty outputs, and the run continues
    is_retried: bool = False  # Snakemake retries a job that was killed or ran out of memory
    is_forked: bool = False  # the script already runs in a child of the fork server


def run_stage(stage: Callable[..., object], request: JobRequest, **options: Any) -> None:
    """The entry point of a rule's script. `options` are further arguments of `stage`."""

    def run_job() -> None:
        try:
            request.job.run(stage, **options)
        except InputError as error:
            print(error)
        except Exception, SystemExit:
            traceback.print_exc()

    def run_in_child() -> int:
        if not (pid := os.fork()):
            redirect_output(request.job.log)
            gc.set_threshold(100_000)  # or collection takes a quarter of the import time
            run_job()
            gc.freeze()  # skips the collection at exit
            raise SystemExit
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])

    if request.is_forked:
        return run_job()
    with exit_on_input_error():
        supervise_job(request, run_in_child)


def supervise_job(request: JobRequest, run_in_child: Callable[[], int]) -> None:
    """Call `run_in_child`, which returns an exit status. Raise InputError if the job failed."""
    job = request.job
    job.write_record()
    status = run_in_child()
    if (record := job.record).stamp:
        return None
    if not record.error:
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        hint = ", perhaps for lack of memory" * (status == -signal.SIGKILL)
        job.write_record(error=f"Its process ended ({cause}){hint}. See {job.log}.")
    lacks_resources = not record.error or record.error.startswith("MemoryError")
    if job.model and request.tolerates_failure and not (lacks_resources and request.is_retried):
        return job.write_empty_outputs()
    raise InputError(job.record.error)


def redirect_output(path: str) -> None:
    with open(path, "w") as file:
        for stream in sys.stdout, sys.stderr:
            os.dup2(file.fileno(), stream.fileno())
