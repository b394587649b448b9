"""External lists whose ids do not match the training data."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from crossfold.cli.check import iter_check_lines
from crossfold.errors import InputError
from crossfold.evaluation.fitting import read_external_lists
from crossfold.evaluation.records import FitResult, Known
from crossfold.evaluation.scores import score_lists
from crossfold.tagging.task import TASK
from support import run_jobs, small_networks, write_study

TRAIN = pd.DataFrame({"user": list("aabb"), "item": list("xyxz"), "tag": ["3", "4", "3", "jazz"]})
TEST = pd.DataFrame({"user": list("ab"), "item": list("zy"), "tag": ["3", "4"]})
KNOWN = Known({"taggings": TRAIN}, TEST[["user", "item"]], pd.Index(TRAIN["tag"].unique()))


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tag": ["3.0", "4.0"]}, r"'3\.0'.*'3'"),
        ({"tag": ["jazz", "04"]}, "'04'.*'4'"),
        ({"tag": ["JAZZ", "JAZZ"]}, "'JAZZ'.*'jazz'"),
        ({"tag": ["p", "q"]}, "2 tags.*'p'.*'3'"),
        ({"user": ["A", "B"]}, "'A'.*'a'"),
    ],
)
def test_check_rejects_mismatched_ids_and_shows_both(change, message):
    for name, table in {"train": TRAIN, "test": TEST, "x": TEST.assign(score=1, **change)}.items():
        table.to_csv(f"{name}.csv", index=False)
    tagging = {
        "datasets": {"d": {"path": "train.csv", "test": "test.csv"}},
        "models": [{"name": "other", "lists": "x.csv", "scale": "linear"}],
    }
    write_study(Path(), {"tagging": tagging})
    with pytest.raises(InputError, match=message):
        list(iter_check_lines(Path("study.yaml")))


def test_read_external_lists_counts_unknown_tags():
    tags = pd.DataFrame({"tag": ["3", "p", "q", "r", "s"], "score": np.arange(5, 0, -1)})
    KNOWN.queries.merge(tags, how="cross").to_csv("x.csv", index=False)
    fit: FitResult = read_external_lists(TASK, {"path": "x.csv"}, KNOWN, "all")
    assert fit.row_counts == {"listed": 10, "are tags that training does not have": 8}
    assert score_lists(TASK, fit, KNOWN, TEST).means["coverage"].max() == 1 / 3


def test_report_counts_non_candidate_items():
    source, target, _ = small_networks()
    top_user = target["user"].value_counts().index[0]
    rare_row = target.head(1).assign(user=top_user, item="lone", time=target["time"].min())
    pd.concat([target, rare_row]).to_csv("target.csv", index=False)
    source.to_csv("source.csv", index=False)
    users = pd.DataFrame({"user": target["user"].unique()})
    users.merge(pd.DataFrame({"item": ["lone"], "score": 1}), how="cross").to_csv("x.csv")
    section = {
        "datasets": {"d": {"source": "source.csv", "target": "target.csv"}},
        "models": [{"name": "other", "lists": "x.csv"}],
        "experiments": [1],
        "metric": "f1@1",
        "topics": {"settings": {"topics": 2, "sweeps": 1}},
    }
    run_jobs(".", {"cross_network": section})
    query_count = len(pd.read_parquet("results/splits/cross_network/d/exp1/users.parquet"))
    expected = (
        f"of {query_count} listed answers, {query_count} are no candidates, as too few users show"
    )
    assert expected in Path("results/report.html").read_text()
