"""A change reruns what depends on it, and nothing else."""

import os
import re
import shutil
from copy import deepcopy

import pytest

from support import SMALL_STUDY, snakemake, write_study

pytestmark = pytest.mark.xdist_group("finished")


def list_planned_jobs(project):
    """Return `rule/name` of each job of a dry run."""
    plan = snakemake(project, "--dry-run", home=project).stdout
    return set(re.findall(r"log: out/logs/(\S+)\.log", plan))


def select_fits(jobs):
    return {job for job in jobs if job.startswith(("fit/", "fit_topics/"))}


def edit_file(path):
    path.write_text(path.read_text() + "\n# edited\n")


def test_move_and_touch_rerun_nothing(project):
    for name in "tags.csv", "habits.py", "study.yaml", "workflow/lib/crossfold/core/ranking.py":
        (project / name).touch()
    assert list_planned_jobs(project) == set()


def test_plotting_edit_refits_nothing(project):
    edit_file(project / "workflow/lib/crossfold/reporting/templates/page.html")
    assert "report/report" in list_planned_jobs(project)
    edit_file(project / "workflow/lib/crossfold/reporting/style.py")
    assert list_planned_jobs(project) == {
        "publish/tagging",
        "publish/cross_network",
        "report/report",
    }


@pytest.mark.parametrize(
    ("file", "fit"),
    [
        ("habits.py", "fit/tagging/tags/random_post-0/habits"),
        ("workflow/lib/crossfold/tagging/models/strec.py", "fit/tagging/tags/random_post-0/strec"),
        (
            "workflow/lib/crossfold/cross_network/models/als.py",
            "fit/cross_network/nets/exp2/proposed",
        ),
    ],
)
def test_model_edit_refits_only_that_model(project, file, fit):
    edit_file(project / file)
    edit_file(
        project / "workflow/lib/crossfold/tagging/models/pitf.py"
    )  # which the study does not use
    assert select_fits(list_planned_jobs(project)) == {fit}


def test_data_edit_with_an_old_mtime_refits(project):
    data = project / "tags.csv"
    before = data.stat()
    data.write_text(data.read_text().replace(",t1,", ",t2,"))
    os.utime(data, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert select_fits(list_planned_jobs(project)) == {
        f"fit/tagging/tags/random_post-0/{m}" for m in ("strec", "habits")
    }


def test_study_edit_refits_only_affected_models(project):
    study = deepcopy(SMALL_STUDY)
    study["tagging"]["datasets"]["more"] = {"format": "simulated"}
    study["tagging"]["models"][0] = {"name": "strec", "settings": {"alpha": 0.5}}
    study["cross_network"]["models"].append("timepop")
    write_study(project, study)
    assert select_fits(list_planned_jobs(project)) == {
        "fit/cross_network/nets/exp2/timepop",
        "fit/tagging/tags/random_post-0/strec",
        "fit/tagging/more/random_post-0/strec",
        "fit/tagging/more/random_post-0/habits",
    }


def test_job_records_work_without_snakemake_metadata(project):
    shutil.rmtree(project / ".snakemake")
    assert list_planned_jobs(project) == set()
    write_study(project, SMALL_STUDY | {"seed": 2})
    assert "split/tagging/tags/random_post-0" in list_planned_jobs(project)


def test_measure_edit_refits_only_if_tuned_on(project):
    measures = project / "workflow/lib/crossfold/evaluation/measures.py"
    new = '@measure("Any hit")\ndef any_hit(top):\n    return top.hits > 0\n\n\nMEASURES ='
    measures.write_text(measures.read_text().replace("MEASURES =", new).replace("log2(", "log("))
    assert {job.split("/")[0] for job in list_planned_jobs(project)} == {
        "score",
        "judge",
        "publish",
        "report",
    }
    measures.write_text(measures.read_text().replace("top.hits / top.relevant", "top.hits / 9"))
    assert "tune/tagging/tags/random_post-0/strec" in list_planned_jobs(project)
