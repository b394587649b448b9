"""The default study, from a package installed in a clean environment outside the checkout."""

import os
import re
import shutil
import sys

import pandas as pd
import pytest

from support import ROOT, contents, read_csv, run

pytestmark = pytest.mark.xdist_group("installed")
PACKAGED = ["workflow", "config", "envs", "profiles"]
PYTHON = os.environ.get("INSTALL_TEST_PYTHON", sys.executable)


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    directory = tmp_path_factory.mktemp("installed")
    source, python = directory / "source", str(directory / "env/bin/python")
    for name in PACKAGED:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in "Snakefile", "pyproject.toml", "README.md", ".gitignore":
        shutil.copy(ROOT / name, source)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in ["init"], ["add", "."], [*identity, "commit", "--message", "Test"]:
        run(["git", *command], source)
    run([sys.executable, "-m", "hatchling", "build", "--target", "wheel"], source)
    run([PYTHON, "-m", "venv", "env"], directory)

    def install_package(*arguments):
        constraints = ROOT / "envs/requirements.txt"
        run([python, "-m", "pip", "install", "--constraint", constraints, *arguments], directory)
        files = contents(next(directory.glob("env/lib/*/site-packages/crossfold")))
        return {name: content for name, content in files.items() if "__pycache__" not in name}

    from_wheel = install_package(*source.glob("dist/*.whl"))
    # A wheel, a clone and a git URL install the same bytes, so one run of the study tests all.
    assert install_package("--force-reinstall", "--no-deps", source) == from_wheel
    assert install_package("--force-reinstall", "--no-deps", f"git+{source.as_uri()}") == from_wheel
    shutil.rmtree(source)
    (directory / "work").mkdir()
    output = run([directory / "env/bin/crossfold", "run"], directory / "work").stdout
    assert len(output.splitlines()) <= 40
    return directory / "work/results"


def test_default_study_has_the_papers_result_sets(results):
    networks = read_csv(results / "tables/cross_network.csv")
    sets = networks.drop_duplicates(["experiment", "group", "model"])["model"].value_counts()
    assert sets[["timepop", "tbknn", "timemf", "unified", "acnrs", "proposed"]].sum() == 40
    assert sets["proposed_as_printed"] == 8
    assert (networks["f1"].isna() == (networks["status"] == "diverged")).all()
    tagging = read_csv(results / "tables/tagging.csv")
    assert tagging["dataset"].nunique() == 5
    first = tagging[tagging["k"] == 1].groupby(["dataset", "model"])["f1"]
    assert (first.nunique() == 1).all()  # FoldCons keeps the first tag


def test_precision_matches_the_exported_lists(results):
    split_path = "tagging/simulated-plain/random_post-0"
    lists = pd.read_parquet(results / f"lists/{split_path}/pitf.parquet")
    test = pd.read_parquet(results / f"splits/{split_path}/test.parquet")
    precision = len(lists[lists["rank"] <= 5].merge(test)) / 5 / test["user"].nunique()
    table = read_csv(results / "tables/tagging.csv").set_index(["dataset", "model", "rerank", "k"])
    assert table["precision"].to_dict()["simulated-plain", "pitf", "none", 5] == pytest.approx(
        precision
    )


def test_simulated_data_is_labelled_and_inconclusive(results):
    claims = read_csv(results / "tables/claims.csv")
    assert claims["dataset"].str.contains("simulated").all()
    assert set(claims["verdict"]) == {"inconclusive", "not comparable"}
    page = (results / "report.html").read_text()
    assert "no evidence on a paper" in page
    figures = [png for png in results.glob("figures/*.png") if "robustness" not in png.name]
    assert page.count("<img") == len(figures) == 24  # simulated data has no readings to show
    assert "The simulator planted 7 patterns, and the models found" in page
    assert 'src="http' not in page


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_tables_compile(results):
    tables = [rf"\input{{{path}}}\clearpage" for path in results.glob("tables/*.tex")]
    document = rf"\documentclass{{article}}\begin{{document}}{''.join(tables)}\end{{document}}"
    (results / "all.tex").write_text(document)
    output = run(["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"], results)
    assert int(re.search(r"\((\d+) pages", output.stdout)[1]) >= len(tables)  # a long one has two
