import re
import runpy

import pytest

from support import ROOT


@pytest.mark.filterwarnings("ignore::crossfold.errors.DataWarning")
def test_tutorial_runs_and_its_three_routes_agree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, names = (ROOT / "docs/tutorial.md").read_text(), {"__name__": "notebook"}
    for cell in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(cell, names)
    board = names["result"].leaderboard.set_index(["model", "metric"])
    expected = pytest.approx(board["value"]["itemknn", "ndcg@10"], rel=1e-5)
    by_hand = names["compute_metrics"](names["lists"], names["split"].test, "ndcg@10")
    assert by_hand["ndcg@10"] == expected
    by_study = names["study"].leaderboards["cross_network"].query("dataset == 'mine'")
    assert by_study.set_index("model")["ndcg"]["itemknn"] == expected
    assert (tmp_path / "report.html").exists()


def test_api_reference_matches_the_docstrings():
    script = runpy.run_path(str(ROOT / "docs/write_reference.py"))
    assert script["render_reference"]() == script["PAGE"].read_text(encoding="utf-8")
