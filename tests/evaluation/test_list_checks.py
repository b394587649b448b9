"""Lists with ranks only, contradictory scores, internal indices or too few entries."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossfold.cli.check import iter_check_lines
from crossfold.core.list_scores import check_score_column
from crossfold.errors import InputError
from crossfold.evaluation.fitting import read_external_lists
from crossfold.evaluation.internal_indices import check_not_indices
from crossfold.evaluation.model_adapter import normalise_list_columns, rank_lists
from crossfold.evaluation.records import Known
from crossfold.tagging import FoldCons
from crossfold.tagging.task import TASK
from support import read_csv, run_jobs, small_taggings, write_study

COLUMNS = ["user", "item"]


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(order=st.permutations(range(6)), base=st.integers(0, 1))
def test_normalise_list_columns_rank_order_and_contradicting_score(order, base):
    lists = pd.DataFrame({"user": "u", "item": list("abcdef"), "rank": np.add(order, base)})
    expected = lists.sort_values("rank")["item"].tolist()
    for valid in lists, lists.assign(score=0), lists.assign(score=-lists["rank"]):
        actual = rank_lists(normalise_list_columns(valid, COLUMNS, "lists"), ["user"], "item", 6)
        assert actual["item"].tolist() == expected
    with pytest.raises(InputError, match=r"`score`.*`rank`.* 1 of 1"):
        normalise_list_columns(lists.assign(score=lists["rank"] == base + 5), COLUMNS, "lists")


@pytest.mark.parametrize("rank", [-1, np.nan, np.inf])
def test_normalise_list_columns_rejects_invalid_rank(rank):
    with pytest.raises(InputError, match=f"`rank` {rank}"):
        normalise_list_columns(
            pd.DataFrame({"user": ["u"], "item": "a", "rank": rank}), COLUMNS, "lists"
        )


def test_rerank_accepts_rank_without_score():
    post = pd.DataFrame({"user": "u", "item": "i", "tag": ["a", "c"]})
    lists = pd.DataFrame({"user": "v", "item": "j", "tag": list("cba"), "rank": [3, 2, 1]})
    assert FoldCons().fit(post).rerank(lists)["tag"].tolist() == list("acb")


@pytest.mark.parametrize(
    ("header", "scores"), [("rank", [1, 4, 9]), ("pos", [2, 0, 1]), (2, [1, 2, 3])]
)
def test_check_score_column_rejects_ranks(header, scores):
    lists = pd.DataFrame({"user": "u", "item": list("abc"), "score": scores})
    with pytest.raises(InputError, match=f"columns: {{rank: {header}}}"):
        check_score_column(lists, ["user"], {"path": "x.csv", "columns": {"score": header}})
    check_score_column(lists, ["user"], {"path": "x.csv"})
    check_score_column(lists.assign(score=[0.1, 3, 2]), ["user"], {"columns": {"score": "p"}})


def sample_listed_indices(seed, ids, power):
    """Return each id's training count, and indices of `ids` drawn by count ** `power`."""
    rng = np.random.default_rng(seed)
    counts = pd.Series(rng.permutation(2000 // np.arange(1, len(ids) + 1)), ids.astype(str))
    weights = counts.to_numpy(float) ** power
    return counts, rng.choice(len(ids), 2000, p=weights / weights.sum())


def check_values(values, counts, is_answer=True):
    check_not_indices(
        pd.Series(values, name="item").astype(str), lambda: counts, "lists", is_answer
    )


ID_SETS = [np.arange(1, 301), np.arange(1, 601, 2), np.arange(1000, 1300)]


@pytest.mark.parametrize("ids", ID_SETS, ids=["dense", "sparse", "offset"])
@pytest.mark.parametrize("seed", range(3))
def test_check_not_indices_rejects_indices(ids, seed):
    counts, indices = sample_listed_indices(seed, ids, power=1)
    for values in indices, indices[indices > 0]:
        with pytest.raises(InputError, match=r"indices.*`item`"):
            check_values(values, counts)


def test_check_not_indices_rejects_user_indices():
    with pytest.raises(InputError, match=r"`item`.* 0 to 29 .* 30 ids"):
        check_values(np.arange(30), pd.Series(1, np.arange(1, 31).astype(str)), is_answer=False)


@pytest.mark.parametrize("ids", [*ID_SETS, np.arange(300)], ids=range(4))
@pytest.mark.parametrize("power", [-2, 0, 1], ids=["unpopular", "random", "popular"])
def test_check_not_indices_accepts_weak_lists_of_ids(ids, power):
    for seed in range(5):
        counts, indices = sample_listed_indices(seed, ids, power)
        assert check_values(ids[indices], counts) is None
        assert check_values(ids[:10], counts) is None
        assert check_values(ids[indices], counts.iloc[::2]) is None  # half are cold-start ids


def test_check_not_indices_accepts_padding_id_in_lists_of_ids():
    counts, indices = sample_listed_indices(0, ID_SETS[0], power=1)
    assert check_values([0, *ID_SETS[0][indices[indices < 299]]], counts) is None


@pytest.mark.parametrize(
    ("lengths", "expected"),
    [([4] * 20, 4), ([1, 2] * 8 + [4] * 4, 4), ([1, 2] * 10 + [4], None), ([8] * 20, None)],
    ids=["top 4", "top 4 with few candidates", "few candidates", "every candidate"],
)
def test_read_external_lists_detects_truncation(lengths, expected):
    rows = [(f"u{n}", "i", f"t{r}", r) for n, length in enumerate(lengths) for r in range(length)]
    lists = pd.DataFrame(rows, columns=["user", "item", "tag", "rank"])
    lists.to_csv("x.csv", index=False)
    candidates = pd.Index([f"t{n}" for n in range(8)])
    known = Known({"taggings": lists}, lists[COLUMNS].drop_duplicates(), candidates)
    assert read_external_lists(TASK, {"path": "x.csv"}, known, "all").max_k == expected


def write_item_section():
    """Write top-10 lists without scores, in which each user's test item has rank 1."""
    rng = np.random.default_rng(0)
    rows = [(f"u{u}", f"i{i}", n) for u in range(40) for n, i in enumerate(rng.permutation(70))]
    table = pd.DataFrame(rows, columns=["user", "item", "rank"])
    table.query("rank >= 55")[COLUMNS].to_csv("train.csv", index=False)
    table.query("rank == 0")[COLUMNS].to_csv("test.csv", index=False)
    table.query("rank < 10").to_csv("x.csv", index=False)
    datasets = {"d": {"target": "train.csv", "test": "test.csv"}}
    return {"datasets": datasets, "models": ["timepop", {"name": "tool", "lists": "x.csv"}]}


def test_study_has_no_item_metric_beyond_list_length():
    section = write_item_section() | {"claims": [{"model": "tool", "beats": "timepop"}]}
    run_jobs(".", {"tune": False, "cross_network": section})
    table = read_csv("results/tables/cross_network.csv").query("group == 'existing'")
    is_undefined = (table["model"] == "tool") & (table["n"] > 10)
    for column in "f1", "mrr", "hits", "coverage", "self_information":
        assert table[column].isna().tolist() == is_undefined.tolist()
    assert table.query("model == 'tool' and n <= 10")["mrr"].tolist() == [1, 1]
    readings = set(read_csv("results/tables/robustness.csv")["reading"])
    assert readings & {"F1@5", "F1@20"} == {"F1@5"}

    claim = {"model": "timepop", "beats": "tool", "metric": "ndcg@50"}
    for change in {"metric": "ndcg@50"}, {"claims": [claim]}, {"metrics": ["ndcg@50"]}:
        study = {"tune": False, "cross_network": section | change}
        with pytest.raises(InputError, match=r"length 10, .* ndcg@50"):
            run_jobs(".", study)
    write_study(Path(), study)
    with pytest.raises(InputError, match=r"length 10, .* ndcg@50"):
        list(iter_check_lines(Path("study.yaml")))


def test_study_has_no_tag_metric_beyond_list_length():
    taggings = small_taggings().drop(columns="time")
    is_test = taggings["item"] == taggings.groupby("user")["item"].transform("last")
    taggings[~is_test].to_csv("train.csv", index=False)
    taggings[is_test].to_csv("test.csv", index=False)
    top = pd.DataFrame({"tag": taggings["tag"].value_counts().index[:3], "rank": [1, 2, 3]})
    taggings[is_test][COLUMNS].drop_duplicates().merge(top, how="cross").to_csv("x.csv")
    section = {
        "datasets": {"d": {"path": "train.csv", "test": "test.csv"}},
        "models": ["strec", {"name": "tool", "lists": "x.csv", "scale": "linear"}],
        "metric": "f1@3",
        "repeats": 1,
    }
    run_jobs(".", {"tune": False, "tagging": section})
    table = read_csv("results/tables/tagging.csv")
    assert table["f1"].isna().tolist() == ((table["model"] == "tool") & (table["k"] > 3)).tolist()


def test_study_rejects_dataset_without_test_rows():
    times = pd.date_range("2021-01-01", periods=60, freq="W")
    pd.DataFrame({"user": "u", "item": np.arange(60) % 25, "time": times}).to_csv("target.csv")
    section = {"datasets": {"d": {"target": "target.csv"}}, "models": ["timepop"]}
    with pytest.raises(InputError, match="dataset 'd'"):
        run_jobs(".", {"tune": False, "cross_network": section})


def test_study_of_one_user_has_no_interval():
    items, tags = np.arange(60) // 2, np.arange(60) % 7
    pd.DataFrame({"user": "u", "item": items, "tag": tags}).to_csv("tags.csv")
    section = {"datasets": {"d": "tags.csv"}, "models": ["strec", "popular_user"], "repeats": 1}
    run_jobs(".", {"tune": False, "tagging": section})
    leaderboard = read_csv("results/tables/leaderboard_tagging.csv").query("dataset == 'd'")
    assert leaderboard["f1"].max() > 0
    assert leaderboard.filter(regex="_(low|high)$").isna().all(axis=None)
