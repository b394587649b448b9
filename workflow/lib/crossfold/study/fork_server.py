"""The process from which a run's local jobs are forked, which saves each its start-up time.

It runs no job and no user code. It only imports crossfold's modules and libraries, and loads the
kernels that earlier jobs used, so a job's result cannot depend on the jobs before it.
Only short scoring jobs share a process, since a fork would double their time.
"""

import atexit
import gc
import importlib
import multiprocessing
import os
import pickle
import runpy
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.reduction import recvfds, sendfds
from types import SimpleNamespace
from typing import IO, Any

import psutil

from crossfold.study.job import Job
from crossfold.study.job_process import JobRequest, redirect_output

THREAD_VARIABLES = [
    *(f"{library}_NUM_THREADS" for library in ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")),
    "VECLIB_MAXIMUM_THREADS",
]
# glibc then reuses freed memory, where each large array would get new pages from the system.
MALLOC = {"mmap_threshold": 2**25, "trim_threshold": 2**28, "top_pad": 2**24, "hugetlb": 1}
TUNABLES = ":".join(f"glibc.malloc.{name}={value}" for name, value in MALLOC.items())
MAX_SHARED_SECONDS = 0.5  # after a longer job the worker exits, which frees its memory
READY = "ready"  # sent by a worker that accepts another job, instead of an exit status
KERNELS = "crossfold.core.compiled"


class ForkServer:
    """The client. The server process starts with the first job, and exits with the run."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.requests: socket.socket | None = None
        self.idle_workers: list[tuple[Connection, int]] = []
        self.is_stopped = False

    def run_script(
        self,
        script: str,
        job: Job,
        threads: int,
        temporary_directory: str | None,
        monitor: Callable[[int], AbstractContextManager[Any]],
    ) -> int:
        """Return the exit status of `script`. `monitor` receives the worker's process id."""
        worker = self._pop_idle_worker() if _can_share_worker(job) else None
        connection, pid = worker or self._fork_worker(job)
        with monitor(pid):  # the worker waits for its job, so it cannot have exited
            connection.send((script, job, threads, temporary_directory))
            status = connection.recv()
        if status == READY:
            self.idle_workers.append((connection, pid))
            return 0
        connection.close()
        return status

    def _pop_idle_worker(self) -> tuple[Connection, int] | None:
        with suppress(IndexError):
            while (worker := self.idle_workers.pop())[0].poll():  # it has exited
                pass
            return worker
        return None

    def _fork_worker(self, job: Job) -> tuple[Connection, int]:
        client_end, server_end = multiprocessing.Pipe()
        with self.lock, server_end:
            if self.is_stopped:
                raise EOFError
            self.requests = self.requests or self._start_server()
            try:
                sendfds(self.requests, [server_end.fileno()])  # waits for the acknowledgement
            except RuntimeError as error:
                raise EOFError from error
        client_end.send(job.references)
        return client_end, client_end.recv()

    def _start_server(self) -> socket.socket:
        client_end, server_end = socket.socketpair()
        command = [sys.executable, "-P", "-m", __name__, str(server_end.fileno())]
        env = {"GLIBC_TUNABLES": TUNABLES, **os.environ} | dict.fromkeys(THREAD_VARIABLES, "1")
        with server_end:
            process = subprocess.Popen(command, pass_fds=[server_end.fileno()], env=env)
        atexit.register(process.wait)
        atexit.register(client_end.close)
        return client_end


def kill_descendants(parent: psutil.Process | None = None) -> None:
    """Each process is suspended first, so that it cannot replace a killed child."""
    for child in (parent or psutil.Process()).children():
        with suppress(psutil.Error):
            child.suspend()
            kill_descendants(child)
            child.kill()


def serve_requests(requests: socket.socket) -> None:
    """Fork a worker for each request, until EOFError."""
    workers: dict[Any, tuple[Connection, IO[bytes]]] = {}
    while True:
        # A crashed job's own children can keep its sentinel open, hence the timeout.
        ready = wait([requests, *(worker.sentinel for worker in workers)], timeout=1)
        for worker in [w for w in workers if w.sentinel in ready or not w.is_alive()]:
            worker.join()
            client, manifest = workers.pop(worker)
            with client, manifest:
                client.send(worker.exitcode)
                manifest.seek(0)
                with suppress(EOFError, pickle.UnpicklingError):  # it died before writing
                    _preload_modules(*pickle.load(manifest))
        if requests in ready:
            client = Connection(recvfds(requests, 1)[0])
            manifest = tempfile.TemporaryFile()  # noqa: SIM115
            _preload_modules(reference.rpartition(":")[0] for reference in client.recv())
            gc.freeze()  # or each job's collector would copy the pages that it shares
            inherited = [requests, *(connection for connection, _ in workers.values())]
            context = multiprocessing.get_context("fork")
            worker = context.Process(target=_run_worker, args=(client, manifest, inherited))
            worker.start()
            workers[worker] = client, manifest
            client.send(worker.pid)


def _preload_modules(modules: Iterable[str], kernels: Iterable[Any] = ()) -> None:
    """Import only submodules of packages that are loaded already, which excludes user code."""
    for name in modules:
        if name not in sys.modules and name.partition(".")[0] in sys.modules:
            with suppress(Exception):  # the job that needs it reports the error
                importlib.import_module(name)
    if KERNELS in sys.modules:
        sys.modules[KERNELS].load_kernels(kernels)


def _run_worker(client: Connection, manifest: IO[bytes], inherited: list[Any]) -> None:
    """Run jobs as a new process would, and write the loaded modules and kernels to `manifest`."""
    for connection in inherited:  # or the client would not notice the server's death
        connection.close()
    atexit._clear()
    multiprocessing.set_start_method(None, force=True)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # on Ctrl-C, the server kills the process tree
    preloaded = set(sys.modules)
    with suppress(EOFError, ConnectionError):  # the run has ended
        while _run_job(*client.recv()):
            client.send(READY)
    atexit._run_exitfuncs()
    kernels = sys.modules[KERNELS].list_loaded_kernels() if KERNELS in sys.modules else []
    pickle.dump(([name for name in sys.modules if name not in preloaded], kernels), manifest)
    manifest.flush()


def _run_job(script: str, job: Job, threads: int, temporary_directory: str | None) -> bool:
    """Return whether the worker can accept another job."""
    if temporary_directory:
        os.environ.update(dict.fromkeys(("TMPDIR", "TMP", "TEMPDIR", "TEMP"), temporary_directory))
        tempfile.tempdir = None
    if threads > 1:
        from threadpoolctl import threadpool_limits

        os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(threads)))  # for unloaded libraries
        threadpool_limits(threads)
    if random := sys.modules.get("numpy.random"):
        random.seed()  # or all unseeded models would draw the same numbers
    start_time = time.process_time()
    redirect_output(job.log)
    params = SimpleNamespace(request=JobRequest(job, is_forked=True))
    snakemake = SimpleNamespace(params=params, threads=threads)
    with warnings.catch_warnings():  # resets the registry, so that each job logs its own
        runpy.run_path(script, {"snakemake": snakemake}, "__main__")
    sys.stdout.flush()
    is_short = time.process_time() - start_time < MAX_SHARED_SECONDS
    return _can_share_worker(job) and threads == 1 and is_short


def _can_share_worker(job: Job) -> bool:
    return job.rule == "score" and all(name.startswith("crossfold.") for name in job.references)


if __name__ == "__main__":
    gc.set_threshold(100_000)
    try:
        with suppress(KeyboardInterrupt, EOFError, ConnectionError):  # the run has ended
            serve_requests(socket.socket(fileno=int(sys.argv[1])))
    finally:
        kill_descendants()
    os._exit(0)  # nothing is left to write, and unloading the libraries is slow
