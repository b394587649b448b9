"""`run_study` and `crossfold run`: results, signals, the lock, threads and process pools."""

import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, contextmanager
from pathlib import Path

import pandas as pd
import psutil
import pytest

from crossfold.study.runner import STOPPED, StudyError, run_study
from support import ROOT, is_alive, run, wait_until, write_study

CROSSFOLD = [sys.executable, "-m", "crossfold"]
DATASET = {"format": "simulated", "users": 30, "items": 30, "tags": 30, "posts": 200}
TAGGING = {"datasets": {"1.10": DATASET}, "protocols": ["random_post"], "repeats": 1}
FIT_TARGET = "out/work/tagging/1.10/random_post-0/model.fits.zip"
ABLATION_STAGES = {
    "run_variant": "run_variant",
    "judge_ablations": "evaluate_ablations",
    "publish_ablations": "publish_ablations",
}
HANGING_MODEL = """
import pathlib, subprocess, sys, time
class Model:
    def fit(self, taggings):
        subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"])
        pathlib.Path("started").touch()
        time.sleep(600)
    def recommend(self, queries, k): pass
"""
POOL_MODEL = """
import multiprocessing, runpy
from concurrent.futures import ProcessPoolExecutor

def load_tag(method):
    return runpy.run_path(f"helper_{method}.py")["TAG"]

class Model:
    def fit(self, taggings):
        assert multiprocessing.get_start_method(allow_none=True) is None
        for method in "fork", "forkserver", "spawn":
            context = multiprocessing.get_context(method)
            with context.Pool(1) as pool, ProcessPoolExecutor(1, context) as executor:
                self.tag = executor.submit(load_tag, method).result()
                assert pool.apply_async(self.get_tag).get(120) == self.tag
    def get_tag(self):
        return self.tag
    def recommend(self, queries, k):
        return queries.assign(tag=self.tag, score=1)
"""
THREADED_MODEL = """
import threadpoolctl
class Model:
    search = {"x": [1, 2]}
    def __init__(self, x=1, threads=1):
        self.threads = threads
    def fit(self, taggings):
        pools = [pool for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"]
        with open("threads.txt", "a") as file:
            print(self.threads, *(p["num_threads"] for p in pools), file=file)
    def recommend(self, queries, k):
        return queries.assign(tag="t1", score=1)
"""


@pytest.fixture(autouse=True)
def working_directory(tmp_path):
    with chdir(tmp_path):
        yield


def write_model_study(source, others=(), **settings):
    Path("model.py").write_text(source)
    tagging = TAGGING | {"models": [*others, "model.py:Model"]}
    write_study(Path(), {"results": "out", "tune": False, "tagging": tagging} | settings)


@contextmanager
def start_hanging_run():
    """Yield the run's process, and check afterwards that its descendants exit."""
    write_model_study(HANGING_MODEL)
    Path("started").unlink(missing_ok=True)
    command = [*CROSSFOLD, "run", "study.yaml"]
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with psutil.Popen(command, **options) as process:
        try:
            wait_until(lambda: Path("started").exists() or process.poll() is not None)
            assert process.poll() is None, process.stderr.read()
            descendants = process.children(recursive=True)
            yield process, descendants
            wait_until(lambda: not any(map(is_alive, descendants)), timeout=60)
        finally:
            if process.poll() is None:
                process.kill()


def test_run_study_returns_tables_in_a_thread_and_raises_on_failure(tmp_path, capsys):
    write_model_study("class Model:\n    fit = recommend = int\n", ["popular_mix"])
    with pytest.raises(StudyError, match="model failed") as error:
        run_study("study.yaml", cores=2)
    assert set(error.value.result.leaderboards["tagging"]["model"]) == {"popular_mix"}
    assert re.search(r"0 of \d+ jobs", capsys.readouterr().err)

    write_model_study(THREADED_MODEL, ["popular_mix"])
    with ThreadPoolExecutor() as executor:
        result = executor.submit(run_study, Path("study.yaml"), show_progress=False).result()
    assert capsys.readouterr().err == ""
    assert result.report_path == tmp_path / "out/report.html"
    leaderboard = result.leaderboards["tagging"]
    assert set(leaderboard["model"]) == {"popular_mix", "model"}
    assert leaderboard["dataset"][0] == "1.10"
    assert isinstance(result.claims, pd.DataFrame)
    assert "<td>popular_mix</td>" in result._repr_html_()
    with pytest.raises(StudyError, match=r"absent\.yaml"):
        run_study("absent.yaml")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_run_stops_on_a_signal_with_one_message(number):
    with start_hanging_run() as (process, descendants):
        for target in [process, *descendants[:2]] if number == signal.SIGINT else [process]:
            target.send_signal(number)  # a terminal sends SIGINT to the children too
        assert process.wait(timeout=60) == 128 + number
        lines = [line for line in process.stderr if " jobs" not in line]
        assert lines == [f"crossfold: {STOPPED}\n"]


def test_run_is_locked_out_until_the_first_is_killed(tmp_path):
    with start_hanging_run() as (process, descendants):
        (tmp_path / "other").mkdir()
        (tmp_path / "other/out").symlink_to(tmp_path / "out")
        with chdir("other"):
            write_model_study(HANGING_MODEL)
            with pytest.raises(StudyError, match=r" out\. .*`results`"):
                run_study("study.yaml")
        for target in process, descendants[0]:  # crossfold and Snakemake
            target.kill()
    with start_hanging_run() as (process, _):
        process.kill()


def test_process_pools_work_in_run_and_fit():
    helpers = {f"helper_{method}.py" for method in ("fork", "forkserver", "spawn")}
    for name in helpers:
        Path(name).write_text("TAG = 't1'")
    write_model_study(POOL_MODEL)
    run_study("study.yaml")
    assert {path.name for path in Path("out/study").rglob("*.py")} == {"model.py", *helpers}
    run([*CROSSFOLD, "fit", "study.yaml", "-m", "model", "-o", "saved"], ".")
    assert Path("saved").exists()


def test_set_threads_reaches_the_model_and_blas():
    write_model_study(THREADED_MODEL, tune=True, trials=2, seeds=1)
    run_study("study.yaml", 2, snakemake_options=[FIT_TARGET, "--set-threads", "fit=2", "tune=2"])
    rows = [line.split() for line in Path("threads.txt").read_text().splitlines()]
    assert len(rows) >= 3
    assert all(len(row) > 1 and set(row) == {"2"} for row in rows)


def test_every_rule_declares_resources_and_imports_its_stage():
    rules = "".join(path.read_text() for path in (ROOT / "workflow/rules").glob("*.smk"))
    pattern = r"mem_mb=.*\s+(?:gpu=.*\s+)?runtime=(?:.*\n){1,2} +params:\s+"
    pattern += r"request=get_request\(.(\w+).*\s+script:\s+.(.*)."
    scripts = dict(re.findall(pattern, rules))
    assert len(scripts) == rules.count("request=get_request(")
    for rule, script in scripts.items():
        stage = ABLATION_STAGES.get(rule, f"run_{rule}_stage")
        assert f"run_stage({stage}, " in (ROOT / "workflow/rules" / script).read_text()
