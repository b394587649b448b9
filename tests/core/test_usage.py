import sys
from types import SimpleNamespace

from numba.core.compiler_lock import global_compiler_lock

from crossfold.core import resource_usage
from support import run


def test_measure_cpu_time_includes_children_and_excludes_compilation(monkeypatch):
    clock, children = SimpleNamespace(seconds=1000), SimpleNamespace(ru_utime=500, ru_stime=0)
    monkeypatch.setattr(resource_usage, "time", SimpleNamespace(process_time=lambda: clock.seconds))
    monkeypatch.setattr(resource_usage.resource, "getrusage", lambda _: children)
    costs = {}
    with resource_usage.measure_cpu_time(costs, "fit"):
        clock.seconds += 1
        with global_compiler_lock:
            clock.seconds += 20
            with global_compiler_lock:  # a kernel that calls another
                clock.seconds += 40
        children.ru_utime += 2
        children.ru_stime += 4
    assert costs == {"fit": 7}


def test_get_peak_megabytes_includes_freed_memory_and_excludes_parent(tmp_path):
    script = (
        "from crossfold.core.resource_usage import get_peak_megabytes;"
        "before = get_peak_megabytes(); len(b'x' * (200 << 20));"
        " print(before, get_peak_megabytes())"
    )
    assert len(b"x" * (100 << 20))  # raises this process's peak above the child's start
    before, after = map(float, run([sys.executable, "-c", script], tmp_path).stdout.split())
    assert before < 100
    assert 190 < after - before < 210
