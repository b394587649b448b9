from functools import cache

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from crossfold import Dataset, InputError, compute_metrics, evaluate_models, tune_model
from crossfold.cross_network import ItemKNN
from crossfold.splitting import (
    ColdStartUserSplitter,
    GivenSplitter,
    GlobalTimeSplitter,
    LeaveLastOutSplitter,
    RandomHoldoutSplitter,
    RollingSplitter,
)
from support import read_csv, run_jobs, small_networks, small_taggings

pytestmark = pytest.mark.filterwarnings("ignore::crossfold.errors.DataWarning")
METRICS = ["ndcg@10", "recall@60"]


class Recent:
    """The items that the latest rows hold most often."""

    search = {"row_count": [30, 100, 300, 1000]}
    inputs = []

    def __init__(self, row_count=100):
        self.row_count = row_count

    def fit(self, train):
        self.inputs.append(train)
        self.seen, self.counts = train, train["item"].tail(self.row_count).value_counts()

    def recommend(self, users, k):
        scores = self.counts.reset_index(name="score")
        return pd.DataFrame({"user": users}).merge(scores, how="cross")


@cache
def get_rows():
    return small_networks()[1].drop_duplicates(["user", "item"])


@cache
def evaluate_example():
    models = ["timepop", ItemKNN(neighbours=5), ItemKNN, Recent]
    return evaluate_models(Dataset(get_rows()), LeaveLastOutSplitter(), models, METRICS, 3)


def test_evaluate_models_gives_a_sorted_leaderboard_with_intervals():
    result = evaluate_example()
    board = result.leaderboard
    assert list(board) == ["model", "metric", "value", "low", "high"]
    assert sorted(board["model"][:4]) == ["itemknn", "itemknn-2", "recent", "timepop"]
    assert board["metric"].tolist() == [metric for metric in METRICS for _ in range(4)]
    assert board["value"][:4].is_monotonic_decreasing
    assert board.eval("low < value < high").all()
    assert result.trials.groupby("model").size().to_dict() == dict.fromkeys(
        ["itemknn", "itemknn-2", "recent"], 3
    )


def test_compute_metrics_on_the_lists_equals_the_leaderboard():
    result, [split] = evaluate_example(), LeaveLastOutSplitter().split(Dataset(get_rows()))
    for model, rows in result.leaderboard.groupby("model"):
        lists = result.lists[result.lists["model"] == model]
        expected = dict(zip(rows["metric"], rows["value"], strict=True))
        assert compute_metrics(lists, split.test, METRICS) == pytest.approx(expected)


def test_compare_models_is_reciprocal():
    result = evaluate_example()
    forward, reverse = (
        result.compare_models(*p) for p in (("itemknn", "recent"), ("recent", "itemknn"))
    )
    assert (1 + forward["gain"]).tolist() == pytest.approx(
        forward["value"] / forward["rival_value"]
    )
    assert ((1 + forward["low"]) * (1 + reverse["high"])).tolist() == pytest.approx([1, 1])
    with pytest.raises(InputError, match=r"'itemkn'.*'itemknn'"):
        result.compare_models("itemkn", "recent")


def test_write_report_and_html_show_the_scores(tmp_path):
    result = evaluate_example()
    result.write_report(tmp_path / "report.html")
    score = f"{result.leaderboard['value'][0]:.4f}"
    assert score in (tmp_path / "report.html").read_text() and score in result._repr_html_()


@pytest.mark.parametrize(
    ("splitter", "experiment"),
    [
        (LeaveLastOutSplitter(), "leave_last_out"),
        (
            RandomHoldoutSplitter(test_fraction=0.3),
            {"splitter": "random_holdout", "test_fraction": 0.3},
        ),
        (GlobalTimeSplitter(), "global_time"),
        (RollingSplitter(cutoffs=2), {"cutoffs": 2}),
        (ColdStartUserSplitter(), "cold_start_users"),
        (2, 2),
    ],
    ids=str,
)
def test_a_study_gives_the_same_numbers(splitter, experiment, tmp_path):
    posts, rows, _ = small_networks()
    posts.to_csv(tmp_path / "posts.csv", index=False)
    rows.to_csv(tmp_path / "rows.csv", index=False)
    section = {"datasets": {"mine": {"target": "rows.csv", "source": "posts.csv"}}}
    section |= {"models": ["timepop", "text_knn"], "experiments": [experiment], "metric": "ndcg@10"}
    run_jobs(tmp_path, {"seed": 5, "trials": 2, "seeds": 1, "cross_network": section})
    arguments = section["models"], "ndcg@10", 2, 5
    result = evaluate_models(Dataset(rows, posts=posts), splitter, *arguments, seed_count=1)
    expected = read_csv(tmp_path / "results/tables/leaderboard_cross_network.csv").dropna(
        subset="ndcg"
    )
    actual = result.leaderboard[["value", "low", "high"]]
    np.testing.assert_allclose(actual, expected[["ndcg", "ndcg_low", "ndcg_high"]], rtol=1e-5)


def test_a_tag_study_gives_the_same_numbers(tmp_path):
    small_taggings().to_csv(tmp_path / "tags.csv", index=False)
    section = {"datasets": {"mine": "tags.csv"}, "models": ["bll_mp"], "protocols": ["latest_post"]}
    run_jobs(tmp_path, {"seed": 0, "trials": 2, "tagging": section})
    result = evaluate_models(small_taggings(), LeaveLastOutSplitter(), "bll_mp", "f1@5", 2)
    expected = read_csv(tmp_path / "results/tables/leaderboard_tagging.csv")[:1]
    actual = result.leaderboard[["value", "low", "high"]]
    np.testing.assert_allclose(actual, expected[["f1", "f1_low", "f1_high"]], rtol=1e-5)


@pytest.mark.parametrize("protocol", ["leave_last_out", "global_time", "given", "cold_start_users"])
def test_test_rows_change_no_trial_and_no_list(protocol):
    rows = get_rows().reset_index(drop=True)
    splitters = [LeaveLastOutSplitter(), GlobalTimeSplitter(), ColdStartUserSplitter()]
    splitter = next((each for each in splitters if each.protocol == protocol), splitters[0])
    domains = {"books": rows[["user"]].assign(item="book")}
    is_test = rows.index.isin(next(splitter.split(Dataset(rows, None, domains))).test.index)
    results = []
    for table in rows, rows.assign(item=rows["item"].mask(is_test, rows["item"][::-1].values)):
        if protocol == "given":
            table, splitter = table[~is_test], GivenSplitter(table[is_test])
        results.append(
            evaluate_models(Dataset(table, None, domains), splitter, Recent, trial_count=3)
        )
    assert_frame_equal(results[0].trials, results[1].trials)
    assert_frame_equal(results[0].lists, results[1].lists)
    assert not results[0].leaderboard.equals(results[1].leaderboard)


def test_plain_class_gets_a_dataframe_with_extra_columns(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    model = Recent(row_count=7)
    evaluate_models(get_rows().assign(rating=4), "leave_last_out", {"mine": model, "ease": "ease"})
    assert list(Recent.inputs[-1]) == ["user", "item", "time", "rating"]
    assert not hasattr(model, "counts") and not list(tmp_path.iterdir())
    assert "100%" in capsys.readouterr().err


def test_tune_model_chooses_as_evaluate_models_does():
    result = tune_model(get_rows(), LeaveLastOutSplitter(), Recent, trial_count=3)
    trials = evaluate_example().trials.query("model == 'recent' and chosen")
    assert [result.best_settings, result.best_score] == [*trials["settings"], *trials["score"]]
    assert result.model.row_count == result.best_settings["row_count"]
    assert result.trials["ndcg@10"].max() == result.best_score


def test_tune_model_resumes_from_its_checkpoint(tmp_path):
    class Interrupted(Recent):
        def fit(self, train):
            if len(self.inputs) == 2:
                self.inputs.append(None)
                raise KeyboardInterrupt
            super().fit(train)

    def tune(rows):
        options = {"trial_count": 4, "checkpoint_directory": tmp_path}
        return tune_model(rows, "leave_last_out", Interrupted, **options).trials

    Recent.inputs.clear()
    with pytest.raises(KeyboardInterrupt):
        tune(get_rows())
    trials = tune(get_rows())
    assert len(Recent.inputs) == 4 + 1
    assert_frame_equal(trials, tune_model(get_rows(), "leave_last_out", Recent).trials)
    assert not tune(get_rows()[::2]).equals(trials)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"models": ["eas"]}, "'eas'.*'ease'"),
        ({"models": ["proposed"]}, "proposed.*source"),
        ({"models": [object()]}, "`fit`"),
        ({"metrics": ["ndcg"]}, "'ndcg'.*ndcg@10"),
        ({"splitter": "leave_one_out"}, "'leave_one_out'.*'leave_last_out'"),
        ({"splitter": LeaveLastOutSplitter}, r"LeaveLastOutSplitter\(\)"),
        ({"trial_count": -1}, "`trial_count`.*-1"),
    ],
)
def test_evaluate_models_names_a_bad_argument(arguments, message):
    with pytest.raises(InputError, match=message):
        evaluate_models(get_rows(), **{"splitter": "rolling", "models": "ease"} | arguments)


def test_compute_metrics_counts_a_missing_list_as_a_miss_and_refuses_other_ids():
    lists = pd.DataFrame({"user": 1, "item": [10, 20], "score": [0.1, 0.9]})
    test = pd.DataFrame({"user": ["1", "2"], "item": "10"})
    assert compute_metrics(lists, test, ["recall@2", "mrr@2", "hit_rate@1"]) == {
        "recall@2": 0.5, "mrr@2": 0.25, "hit_rate@1": 0
    }  # fmt: skip
    with pytest.raises(InputError, match="no user with `test`"):
        compute_metrics(lists.assign(user="ann"), test, "recall@2")
    with pytest.raises(InputError, match="`min_rating`"):
        compute_metrics(lists, test.assign(label=[1, 0]), "recall@2")
