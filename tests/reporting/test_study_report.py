"""The tables and report of a study whose results are known by construction."""

import re
import shutil
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
import yaml

from crossfold.cli.compare import iter_differences
from crossfold.core.checksum import compute_checksum
from crossfold.errors import InputError
from support import read_csv, run_jobs, tables_in

pytestmark = pytest.mark.xdist_group("study_report")

MODELS = '''
import pandas as pd
from answers import RIGHT


class Either:
    """Correct for unknown or for known users, and for every tenth of the others."""

    def __init__(self, unknown_users=True, rank=1):
        self.unknown_users, self.rank = unknown_users, rank

    def fit(self, taggings):
        self.users = set(taggings["user"])

    def recommend(self, queries, k):
        right = queries["user"].isin(self.users) != self.unknown_users
        right |= queries["user"].str.endswith("0")
        others = [queries.assign(tag=f"other {n}", score=2) for n in range(1, self.rank)]
        return pd.concat([queries[right].assign(tag=RIGHT, score=1), *others])
'''
UNKNOWN_COUNT, KNOWN_COUNT = 200, 90
STUDY = {
    "title": "Who is served?",
    "trials": 3,
    "tagging": {
        "metric": "mrr@3",
        "metrics": ["hit_rate@1"],
        "datasets": {"tags": {"path": "train.csv", "test": "test.csv"}},
        "models": [
            {"name": "cold", "class": "../models/either.py:Either", "search": {"rank": [3, 1, 2]}},
            {
                "name": "warm",
                "class": "../models/either.py:Either",
                "settings": {"unknown_users": False},
            },
        ],
        "repeats": 1,
        "claims": [{"model": "cold", "beats": "warm"}],
    },
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Known users have 2, 4 or 6 training posts. Only their test items are in training."""
    root = tmp_path_factory.mktemp("designed")
    directory = root / "study"
    for name in "study", "models":
        (root / name).mkdir()
    (root / "models/either.py").write_text(MODELS)
    (root / "models/answers.py").write_text('RIGHT = "t"\n')
    train = [(f"r{n}", f"i{n}-{j}") for n in range(KNOWN_COUNT) for j in range(2 + n % 3 * 2)]
    test = [(f"r{n}", f"i{(n + 1) % KNOWN_COUNT}-0") for n in range(KNOWN_COUNT)]
    test += [(f"s{n}", f"new{n}") for n in range(UNKNOWN_COUNT)]
    for name, rows in ("train", train), ("test", test):
        table = pd.DataFrame(rows, columns=["user", "item"]).assign(tag="t")
        table.to_csv(directory / f"{name}.csv", index=False)
    run_jobs(directory, STUDY, renders_figures=True)
    return directory / "results"


def test_slices_partition_users_and_items(results):
    slices = read_csv(results / "tables/slices.csv").query("metric == 'mrr@3'")
    cold = slices[slices["model"] == "cold"].set_index("slice")
    assert cold["queries"].to_dict() == {
        "unknown users": UNKNOWN_COUNT,
        **{f"users with {posts} posts": KNOWN_COUNT // 3 for posts in ("1-2", "3-4", "5+")},
        "new items": UNKNOWN_COUNT,
        "items with 1+ posts": KNOWN_COUNT,
    }
    assert cold.loc[["unknown users", "items with 1+ posts"], "value"].tolist() == [1, 0.1]
    assert cold.loc["items with 1+ posts", "low"] < 0.1 < cold.loc["items with 1+ posts", "high"]
    overall = (
        read_csv(results / "tables/leaderboard_tagging.csv").set_index("model")["mrr"].dropna()
    )
    for _, rows in cold.groupby("by"):
        assert np.average(rows["value"], weights=rows["queries"]) == pytest.approx(overall["cold"])


def test_claims_note_slice_reversal(results):
    (claim,) = read_csv(results / "tables/claims.csv").itertuples()
    assert claim.verdict == "supported"
    assert re.search(r"reverses for .*users with 5\+ posts \(-90\.0% \[", claim.note)
    assert "unknown users" not in claim.note
    page = (results / "report.html").read_text()
    assert "<b>supported</b> <small>on tags, but reverses in a slice</small>" in page


def test_comparison_table_marks_and_methods_text(results):
    latex = (results / "tables/comparison_tagging.tex").read_text()
    assert r"Model & MRR@3 & Hit rate@1 \\" in latex
    assert r"cold & \textbf{0.721}\rlap{$^*$}" in latex
    assert r"warm & 0.379\rlap{$^\dagger$}" in latex
    assert r"\label{tab:comparison_tagging}" in latex
    rows = read_csv(results / "tables/comparison_tagging.csv")
    assert rows["p_holm"].to_numpy() == pytest.approx(2 * rows["p"].to_numpy())
    methods = (results / "tables/methods_tagging.txt").read_text()
    for expected in (
        "the given test set",
        "3 settings of cold",
        "not tune warm",
        "for 2 comparisons",
        f"pandas {pd.__version__}",
        "from the seed 1",
        compute_checksum(str(results.parent / "test.csv"))[:12],
    ):
        assert expected in methods


def test_report_overview_without_paper_models(results):
    page = (results / "report.html").read_text()
    first = page[page.index("<h1>") : page.index("</section>")]
    for expected in "Who is served?", "clear: +90% over warm", "cold beats warm":
        assert expected in first
    assert "warm is clearly ahead of cold for items with 1+ posts" in page
    assert "Correct for unknown or for known users" in page
    assert "FoldCons" not in page
    assert "Figure tuning_tagging-cold" in page
    assert not (results / "figures/tuning_tagging-warm.pdf").exists()
    costs = read_csv(results / "tables/cost.csv").set_index("model")
    assert (costs.loc[["cold", "warm"], ["recommend_seconds", "peak_mb"]] > 0).all(axis=None)


def test_iter_differences_after_rerun_from_archive(results, tmp_path):
    copy = shutil.copytree(results / "study", tmp_path / "copy")
    assert re.search(r"^pandas==\d", (copy / "requirements.txt").read_text(), re.MULTILINE)
    for line in (copy / "data.sha256").read_text().splitlines():
        shutil.copy(results.parent / line.split()[1], copy)
    study = yaml.safe_load((copy / "study.yaml").read_text())
    run_jobs(copy, study)
    assert tables_in(copy / "results") == tables_in(results)
    assert "Scores: the same" in iter_differences(results, copy / "results")

    with chdir(copy):
        pd.read_csv("test.csv").head(KNOWN_COUNT).to_csv("test.csv", index=False)
    run_jobs(copy, study | {"seed": 2})
    actual = "\n".join(iter_differences(results, copy / "results"))
    assert "  seed: 1 -> 2" in actual
    assert "  tags, checksums: " in actual
    assert "given, warm, mrr@3: 0.3793 -> 1.0000 (+163.64%, and the intervals do not" in actual
    assert "tags, cold_beats_warm: supported -> contradicted" in actual
    with pytest.raises(InputError, match=f"{re.escape(str(tmp_path))} .*`results`"):
        list(iter_differences(results, tmp_path))


def test_report_overview_counts_simulated_patterns(tmp_path):
    small = {"format": "simulated", "users": 80, "items": 80, "posts": 1500}
    datasets = {"habits": small | {"personal": 0.6}, "none": small | {"personal": 0}}
    section = {"datasets": datasets, "protocols": ["random_post"], "repeats": 1}
    for model, actual in ("popular_mix", 1), ("popular_item", 0):
        run_jobs(tmp_path, {"tune": False, "tagging": section | {"models": [model]}})
        page = (tmp_path / "results/report.html").read_text()
        assert f"planted 1 pattern, and the models found {actual}." in page
        assert "inconclusive" not in page[page.index("<h1>") : page.index("</section>")]
