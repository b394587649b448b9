"""A study that names `lda`, from an environment without gensim."""

import copy
import re
import sys

import pytest

from crossfold.topics.optional import has_gensim
from support import SMALL_STUDY, run, snakemake, tables_in, write_small_study, write_study

CROSSFOLD = [sys.executable, "-m", "crossfold"]
pytestmark = pytest.mark.skipif(has_gensim(), reason="needs an environment without gensim")


def write_lda_study(directory):
    study = copy.deepcopy(SMALL_STUDY)
    study["cross_network"]["topics"] = {"model": "lda", "settings": {"topics": 8}}
    write_study(write_small_study(directory), study)
    return directory


@pytest.mark.parametrize("command", ["run", "check"])
def test_lda_without_gensim_is_rejected_before_any_job(command, tmp_path):
    process = run([*CROSSFOLD, command, "study.yaml"], write_lda_study(tmp_path), check=False)
    assert process.returncode == 1
    assert re.fullmatch(r"crossfold: .*`lda`.*`conda create .* gensim .*\n", process.stdout)
    assert not (tmp_path / "out").exists()


def test_ablations_without_gensim_omit_only_lda(tmp_path):
    output = snakemake(write_small_study(tmp_path), "--dry-run", "--", "ablations").stdout
    assert output.count("leaving out the `lda` ablation") == 1
    assert "/no_decay" in output and "/lda" not in output


@pytest.mark.conda
def test_conda_create_and_conda_deployment_give_equal_tables(tmp_path):
    installed, deployed = (write_lda_study(tmp_path / name) for name in ("installed", "deployed"))
    message = run([*CROSSFOLD, "run", "study.yaml"], installed, check=False).stdout
    command, option = re.findall(r"`(conda .*?|--.*?)`", message)

    run(["sh", "-c", command], installed)
    run(["crossfold-lda/bin/crossfold", "run", "study.yaml"], installed)
    output = run([*CROSSFOLD, "run", "--verbose", "study.yaml", *option.split()], deployed).stdout

    assert "Activating conda environment" in output
    assert tables_in(deployed / "out") == tables_in(installed / "out")
    for directory in installed, deployed:
        assert "gensim" in (directory / "out/report.html").read_text()
