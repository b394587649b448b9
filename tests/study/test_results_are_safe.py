"""No study replaces another's results or a user's file, and no failure hides the rest."""

import re
import shutil
from pathlib import Path

import pytest

from crossfold.cli.check import iter_check_lines
from crossfold.core import planning_cache
from crossfold.core.files import read_json, write_json, write_text
from crossfold.errors import InputError
from crossfold.study.jobs import JobGraph
from crossfold.study.package_paths import DEFAULT_STUDY
from crossfold.study.plan import Study
from crossfold.study.validation import read_study_file
from support import read_csv, run_jobs, write_study

DATASET = {"format": "simulated", "users": 30, "items": 30, "tags": 30, "posts": 200}
TAGGING = {"datasets": {"d": DATASET}, "models": ["popular_mix"], "repeats": 1}
STUDY = {"tune": False, "tagging": TAGGING | {"protocols": ["random_post"]}}
SIZE_LIMITED_MODEL = """
class Limited:
    def fit(self, training):
        if len(training) > 150:
            raise RuntimeError("too much")
    def recommend(self, queries, k):
        return queries.assign(tag="t1", score=1)
"""


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def start_study(name, study=None):
    """Run a study's first job, and return its results directory."""
    if study:
        write_study(Path(), study, name)
    study_plan = Study(read_study_file(name), [name])
    JobGraph(study_plan).list_jobs("read")[0].run()
    return study_plan.paths.results


def test_resolve_results_gives_each_study_a_default_directory():
    assert start_study("a.yaml", STUDY) == "results"
    assert start_study("b.yaml", STUDY | {"seed": 2}) == "results-b"
    assert start_study(DEFAULT_STUDY) == "results-default"
    assert start_study("a.yaml", STUDY | {"seed": 3}) == "results"
    shutil.rmtree("results")
    assert start_study("b.yaml") == "results-b"


def test_resolve_results_rejects_another_owner_and_follows_a_rename():
    start_study("a.yaml", STUDY | {"results": "out"})
    with pytest.raises(InputError, match=r"^out .*\(a\.yaml\)"):
        start_study("b.yaml", STUDY | {"results": "out", "seed": 2})
    Path("a.yaml").rename("c.yaml")
    assert (
        start_study("c.yaml")
        == start_study("c.yaml", STUDY | {"results": "out", "seed": 4})
        == "out"
    )


def test_read_record_accepts_unknown_and_missing_keys():
    start_study("a.yaml", STUDY)
    job = JobGraph(Study(STUDY, ["a.yaml"])).list_jobs("read")[0]
    for path in "results/record/study.json", job.record_path:
        stored = read_json(path) | {"adopted": 0}
        stored.pop("imports", None)
        write_json(stored, path)
    assert not JobGraph(Study(STUDY, ["a.yaml"])).list_jobs("read")[0].is_stale


@pytest.mark.parametrize("text", ["mine", "[]", "1", '{"mine": 1}'])
def test_read_record_rejects_a_foreign_file(text):
    write_text(text, "results/record/study.json")
    with pytest.raises(InputError, match=r"results/record/study\.json"):
        start_study("a.yaml", STUDY)


def test_lock_results_refuses_an_owner_that_arrived_after_planning():
    study = Study(STUDY, ["a.yaml"])
    assert study.paths.results == start_study("b.yaml", STUDY | {"seed": 2})
    with pytest.raises(InputError, match=r"b\.yaml"):
        study.lock_results()


@pytest.mark.parametrize("file", ["report.html", "tables/tagging.csv", "logs/report/report.log"])
def test_check_rejects_a_foreign_file_at_an_output_path(file):
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_text("mine")
    write_study(Path(), STUDY | {"results": "."})
    with pytest.raises(InputError, match=f"^{file} .*`results`"):
        list(iter_check_lines(Path("study.yaml")))


@pytest.mark.parametrize("results", ["a<b>", "a{1}"])
def test_resolve_results_rejects_placeholder_characters(results):
    with pytest.raises(InputError, match=f"`results` is {re.escape(results)}"):
        start_study("a.yaml", STUDY | {"results": results})


@pytest.mark.parametrize("others", [["popular_mix"], []])
def test_report_omits_only_the_failed_model_and_dataset(others):
    Path("limited.py").write_text(SIZE_LIMITED_MODEL)
    datasets = {"small": DATASET | {"posts": 60}, "large": DATASET}
    tagging = STUDY["tagging"] | {"datasets": datasets, "models": [*others, "limited.py:Limited"]}
    run_jobs(".", STUDY | {"tagging": tagging}, go_on=True)
    table = read_csv("results/tables/tagging.csv")
    expected = {("small", "limited"), *((name, model) for name in datasets for model in others)}
    assert set(zip(table["dataset"], table["model"], strict=True)) == expected
    page = Path("results/report.html").read_text()
    assert "No results for limited on large. It failed: RuntimeError: too much" in page
    assert read_csv("results/tables/skipped.csv")["what"].tolist() == ["limited"]
    assert "fit/tagging/large/random_post-0/limited" in run_jobs(
        ".", STUDY | {"tagging": tagging}, True
    )


def test_report_survives_a_task_whose_models_all_fail():
    Path("broken.py").write_text("class Broken:\n    fit = recommend = int\n")
    networks = {
        "datasets": {"n": {"format": "simulated", "users": 30, "posts": 900, "interactions": 900}},
        "models": ["broken.py:Broken"],
        "experiments": [1],
        "topics": {"settings": {"topics": 2, "sweeps": 1}},
    }
    run_jobs(".", STUDY | {"cross_network": networks}, go_on=True, renders_figures=True)
    assert len(read_csv("results/tables/leaderboard_tagging.csv")) == 1
    assert "No results for broken on n" in Path("results/report.html").read_text()
    assert Path("results/figures/n-figure6.png").read_bytes().startswith(b"\x89PNG")


def test_dataset_config_sizes_a_directory_and_caches_its_checksum(monkeypatch):
    Path("dump/deep").mkdir(parents=True)
    Path("dump/deep/tas").write_bytes(bytes(3_000_000))
    monkeypatch.setattr(planning_cache, "MIN_AGE_SECONDS", 0)
    study = {"tagging": {"datasets": {"d": {"path": "dump", "format": "bibsonomy"}}}}
    (data,) = Study(study).datasets
    assert data.megabytes == 3
    first = data.checksums
    with monkeypatch.context() as patched:
        patched.setattr(planning_cache, "compute_checksum", None)  # it must not be read again
        assert Study(study).datasets[0].checksums == first
    Path("dump/deep/tas").write_bytes(b"x" * 3_000_000)
    assert Study(study).datasets[0].checksums != first
