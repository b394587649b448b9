"""Results of every release still open.

`results-N.zip` is a small simulated study, run by the release of format N, with its images emptied.
"""

import zipfile
from pathlib import Path

import pytest

from crossfold import storage
from crossfold.errors import InputError
from crossfold.study.summary import write_summary
from support import read_csv


@pytest.fixture(params=sorted(Path(__file__).parent.glob("results-*.zip")), ids=lambda p: p.stem)
def results(request, tmp_path):
    with zipfile.ZipFile(request.param) as archive:
        archive.extractall(tmp_path / "results")
    return tmp_path / "results"


def test_write_summary_reads_old_results(results, tmp_path):
    write_summary(results, tmp_path / "page.md")
    page = (tmp_path / "page.md").read_text()
    for task in "tagging", "cross_network":
        for score in read_csv(results / f"tables/leaderboard_{task}.csv")["f1"].dropna():
            assert f"{score:.4f} [" in page
    for statement in read_csv(results / "tables/claims.csv")["statement"]:
        assert statement in page


def test_write_summary_replaces_only_its_own_figures(results, tmp_path):
    figure = tmp_path / "figures/leaderboard_tagging.png"
    write_summary(results, tmp_path / "page.md")
    figure.write_text("older")
    with pytest.raises(InputError, match=r"leaderboard_tagging\.png .*other\.md"):
        write_summary(results, tmp_path / "other.md")
    assert figure.read_text() == "older"
    write_summary(results, tmp_path / "page.md")
    assert figure.read_text() == ""


@pytest.mark.parametrize("version", [2, 3])
def test_load_reads_every_stored_artifact(version, tmp_path):
    with zipfile.ZipFile(Path(__file__).with_name(f"results-{version}.zip")) as archive:
        archive.extractall(tmp_path)
    artifacts = {path.name: storage.load(path) for path in tmp_path.glob("work/**/*.zip")}
    assert {"data.zip", "known.zip", "timepop.fits.zip"} <= set(artifacts)
    assert len(artifacts["timepop.fits.zip"]["existing"]["lists"])
