"""Timing of function calls."""

import time
import timeit
from collections.abc import Callable


def measure_cpu_time(function: Callable[[], object], repeats: int = 1) -> float:
    """Return the lowest CPU time of `repeats` calls, in seconds."""
    return min(timeit.repeat(function, "gc.enable()", time.process_time, repeats, number=1))


def measure_wall_time(function: Callable[[], object], calls: int = 1) -> float:
    """Return the mean wall time of `calls` consecutive calls, in seconds."""
    return timeit.timeit(function, "gc.enable()", number=calls) / calls
