"""A study's `metric` and `metrics`, from the study file to the tables."""

import pandas as pd
import pytest

from crossfold.errors import InputError
from crossfold.study.plan import Study
from support import read_csv, run_jobs, small_taggings

SECTION = {
    "datasets": {"tags": "tags.csv"},
    "models": ["popular_item", "popular_mix"],
    "protocols": ["random_post"],
    "repeats": 1,
}


def build_config(**settings):
    return {"trials": 3, "tagging": SECTION | settings}


@pytest.fixture
def directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small_taggings().to_csv("tags.csv", index=False)
    return tmp_path


def test_metric_is_used_in_tuning_claims_and_leaderboard(directory):
    claim = {"model": "popular_mix", "beats": "popular_item"}
    settings = {
        "metrics": ["mrr@3", "recall@100"],
        "claims": [claim, claim | {"metric": "hit_rate@1"}],
    }
    run_jobs(directory, build_config(metric="nDCG@20", **settings) | {"title": "Does mixing help?"})
    tables = directory / "results/tables"
    means = read_csv(tables / "tagging.csv").query("rerank == 'none'").set_index(["k", "model"])
    leaderboard = read_csv(tables / "leaderboard_tagging.csv").head(2).set_index("model")
    for column, measure, k in ("ndcg", "ndcg", 20), ("mrr@3", "mrr", 3):
        assert leaderboard[column].to_dict() == pytest.approx(means.loc[k, measure].to_dict())
    assert (leaderboard["recall@100_low"] < leaderboard["recall@100"]).all()

    gains = read_csv(tables / "claims.csv").set_index("claim")["measured"]
    for name, measure, k in ("", "ndcg", 20), ("_hit_rate@1", "hit_rate", 1):
        score, baseline = means.loc[k, measure][["popular_mix", "popular_item"]]
        assert gains[f"popular_mix_beats_popular_item{name}"] == pytest.approx(score / baseline - 1)

    trials = read_csv(tables / "tuning.csv")
    assert set(trials["metric"]) == {"ndcg@20"}
    assert trials["f1"].isna().all()
    assert trials["chosen"][trials["score"].idxmax()]
    assert "<h1>Does mixing help?</h1>" in (directory / "results/report.html").read_text()

    rerun = run_jobs(directory, build_config(metric="f1@5", **settings))
    assert not [job for job in rerun if job.startswith(("read", "split"))]
    retuned = read_csv(tables / "tuning.csv")
    pd.testing.assert_series_equal(retuned["f1"], retuned["score"], check_names=False)
    assert (retuned["score"] != trials["score"]).all()


@pytest.mark.parametrize(
    ("settings", "pattern"),
    [
        ({"metric": "ndgc@10"}, "'ndgc'.*'ndcg'"),
        ({"metric": "recall"}, "'recall'.*recall@5"),
        ({"metrics": ["map@1001"]}, "'map@1001'.* 1 to 1000"),
        ({"claims": [{"model": "a", "beats": "b", "metric": "f1@0"}]}, "'f1@0'.* 1 to 1000"),
    ],
)
def test_study_rejects_an_invalid_metric(directory, settings, pattern):
    with pytest.raises(InputError, match=pattern):
        Study(build_config(**settings))
