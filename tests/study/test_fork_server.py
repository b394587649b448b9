from contextlib import chdir, contextmanager
from pathlib import Path

import psutil
import pytest

from crossfold.study.fork_server import ForkServer
from crossfold.study.jobs import JobGraph
from crossfold.study.plan import Study
from support import ROOT, is_alive, run_jobs, wait_until

DATASETS = {"tags": {"format": "simulated", "users": 30, "items": 40, "tags": 20, "posts": 200}}
SECTION = {"datasets": DATASETS, "models": ["popular_user"], "repeats": 1}
STUDY = {"tune": False, "tagging": SECTION | {"protocols": ["random_post"]}}


@pytest.fixture
def run_rule(tmp_path):
    """Return a function that runs a rule's job on one fork server, and returns its worker."""
    run_jobs(tmp_path, STUDY)
    server, processes = ForkServer(), []

    @contextmanager
    def monitor(pid):
        processes.append(psutil.Process(pid))
        yield

    def run_rule(rule):
        job = JobGraph(Study(STUDY)).list_jobs(rule)[0]
        (script,) = (ROOT / "workflow/scripts").glob(f"{rule}-[ml]*.py")
        Path(job.log).parent.mkdir(parents=True, exist_ok=True)
        assert server.run_script(str(script), job, 1, None, monitor) == 0
        return processes[-1]

    with chdir(tmp_path):
        yield run_rule
    server.requests.close()


def get_idle_worker(run_rule):
    """Run scoring jobs until two share a worker, and return it."""
    previous = None
    for _ in range(20):
        if (process := run_rule("score")) == previous:
            return process
        previous = process
    pytest.fail("No two scoring jobs shared a process.")


def kill_process(process):
    process.kill()
    wait_until(lambda: not is_alive(process))


def test_run_script_shares_a_worker_only_between_scoring_jobs(run_rule):
    assert len({get_idle_worker(run_rule), run_rule("fit"), run_rule("fit")}) == 3


def test_run_script_replaces_a_dead_idle_worker(run_rule):
    kill_process(dead := get_idle_worker(run_rule))
    run_rule("fit")  # by its end, the server has seen the death
    assert run_rule("score") != dead


def test_run_script_raises_after_the_server_dies(run_rule):
    kill_process(get_idle_worker(run_rule).parent())
    with pytest.raises((EOFError, ConnectionError)):
        run_rule("fit")
