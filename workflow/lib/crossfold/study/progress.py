"""The progress display of a run, updated from the events of Snakemake's logger."""

import sys
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any, TextIO

from tqdm import tqdm

PIPED_LINE_COUNT = 8
LONG_JOB_SECONDS = 60


def format_duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"


@dataclass
class RunningJob:
    rule: str
    name: str
    start_time: float
    logged_seconds: float = 0  # its duration when it was last named in a piped line

    def describe(self, now: float) -> str:
        return f"{self.rule} {self.name}".strip() + f" ({format_duration(now - self.start_time)})"


class Progress:
    """A bar on a terminal or in a notebook, and otherwise a few lines."""

    def __init__(self, stream: TextIO) -> None:
        self.stream, self.start_time = stream, time.monotonic()
        self.is_interactive = stream.isatty() or "ipykernel" in sys.modules
        self.bar: tqdm | None = None
        self.planned: Counter[str] = Counter()  # jobs, by rule
        self.finished: Counter[str] = Counter()
        self.seconds_by_rule: dict[str, float] = defaultdict(float)
        self.running: dict[int, RunningJob] = {}
        self.done_count = self.total_count = self.line_count = 0

    def handle_event(self, event: dict[str, Any]) -> None:
        now = time.monotonic()
        match event:
            case {"event": "run_info", "stats": counts}:
                self.planned, self.start_time = Counter(counts), now
                self._set_counts(0, self.planned.pop("total"))
            case {"event": "job_info", "jobid": job_id, "rule_name": rule, "wildcards": wildcards}:
                self.running[job_id] = RunningJob(rule, wildcards.get("name", ""), now)
            case {"event": "job_finished", "job_id": job_id} if job_id in self.running:
                job = self.running.pop(job_id)
                self.finished[job.rule] += 1
                self.seconds_by_rule[job.rule] += now - job.start_time
            case {"event": "job_error", "jobid": job_id}:
                self.running.pop(job_id, None)
            case {"event": "progress", "done": done_count, "total": total_count}:
                self._set_counts(done_count, total_count)

    def refresh(self) -> None:
        """A piped display names a long job again each time that its duration doubles."""
        if not self.total_count:
            return
        now, done, total = time.monotonic(), self.done_count, self.total_count
        long_jobs = [j for j in self.running.values() if now - j.start_time >= LONG_JOB_SECONDS]
        status = ""
        if 0 < done < total:
            status = f", about {format_duration(self.estimate_seconds_left())} left"
        if long_jobs:
            status += "; running: " + ", ".join(job.describe(now) for job in long_jobs[:3])
        if self.is_interactive:
            bar_format = "{bar:20} {n} of {total} jobs{desc}"
            self.bar = self.bar or tqdm(total=total, file=self.stream, bar_format=bar_format)
            self.bar.n, self.bar.total = done, total
            self.bar.set_description_str(status)
            return
        is_due = any(now - job.start_time >= 2 * job.logged_seconds for job in long_jobs[:3])
        if is_due or (done < total and self.line_count <= PIPED_LINE_COUNT * done / total):
            self.line_count = int(PIPED_LINE_COUNT * done / total) + 1
            for job in long_jobs:
                job.logged_seconds = now - job.start_time
            print(f"{done} of {total} jobs{status}", file=self.stream, flush=True)

    def estimate_seconds_left(self) -> float:
        """Assume the mean duration of each job's rule, or of all jobs for an unseen rule."""
        now, seconds = time.monotonic(), defaultdict(float, self.seconds_by_rule)
        for job in self.running.values():
            seconds[job.rule] += now - job.start_time
        busy_seconds, pending = sum(seconds.values()), self.planned - self.finished
        mean = busy_seconds / max(self.finished.total(), 1)
        unplanned_count = self.total_count - self.done_count - pending.total()  # after a download
        remaining = max(unplanned_count, 0) * mean
        for rule, count in pending.items():
            rule_mean = seconds[rule] / self.finished[rule] if self.finished[rule] else mean
            remaining += count * rule_mean
        return remaining * (now - self.start_time) / busy_seconds if busy_seconds else 0

    def close(self) -> None:
        if self.bar:
            self.bar.close()

    def _set_counts(self, done_count: int, total_count: int) -> None:
        self.total_count = total_count - self.planned["all"]  # a target, which does no work
        self.done_count = min(done_count, self.total_count)
        self.refresh()
