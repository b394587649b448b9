"""CPU time and peak memory measurement."""

import resource
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def measure_cpu_time(costs: dict[str, float], name: str) -> Iterator[None]:
    """Store the block's CPU seconds in `costs[name]`, excluding kernel compilation and loading."""
    from numba.core import event

    class CompileListener(event.Listener):
        depth, seconds = 0, 0.0

        def on_start(self, _: object) -> None:
            self.seconds -= 0 if self.depth else time.process_time()
            self.depth += 1

        def on_end(self, _: object) -> None:
            self.depth -= 1
            self.seconds += 0 if self.depth else time.process_time()

    with event.install_listener("numba:compiler_lock", compilation := CompileListener()):
        start = get_cpu_seconds()
        yield
    costs[name] = max(0, get_cpu_seconds() - start - compilation.seconds)


def get_cpu_seconds() -> float:
    """Return the CPU time of all threads and of terminated child processes."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def get_peak_megabytes() -> float:
    if sys.platform == "linux":  # there, getrusage includes the parent process's peak
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2
