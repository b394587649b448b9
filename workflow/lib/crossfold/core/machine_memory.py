"""The memory of this machine, in MB."""

import os
from pathlib import Path

# A container's limit, under cgroups 2 and 1.
CGROUP_LIMIT_FILES = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
BUDGET_FRACTION = 0.9  # the rest is for Snakemake, and for errors of the estimates


def get_physical_megabytes() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 10**6


def get_memory_budget() -> int:
    """Return what the jobs of a local run may use together: most of what is available now."""
    import psutil  # Snakemake's dependency, which a job's environment may lack

    limits = (path.read_text().strip() for path in map(Path, CGROUP_LIMIT_FILES) if path.exists())
    available = min([psutil.virtual_memory().available, *map(int, filter(str.isdigit, limits))])
    return round(BUDGET_FRACTION * available / 10**6)
