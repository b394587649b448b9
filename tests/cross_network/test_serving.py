"""Allow-lists, exclusions, similar items, and saving a study's best model."""

import io
import json
from contextlib import chdir
from functools import cache

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from crossfold import InputError, storage
from crossfold.cli.main import app
from crossfold.core.importing import import_reference
from crossfold.cross_network import EASE, ItemKNN, TimePop, whole_history
from crossfold.cross_network.task import TASK
from crossfold.errors import DataWarning
from crossfold.topics import TwitterLDA
from support import MODELS, TORCH_MODELS, open_networks, read_csv, run_jobs, write_study

NAMES = [name for name, m in MODELS[TASK.name].items() if not m.control and "printed" not in name]
ROWS = pd.DataFrame({"user": list("aabbccd"), "item": list("xyxyxzw")})


@cache
def fit_model(name):
    history, _ = whole_history(*open_networks(), topics=TwitterLDA(topics=4, sweeps=3))
    quick = {"updates": 5, "cutoffs": 2} if name == "ranker" else {}
    quick |= {"epochs": 2} if name in TORCH_MODELS else {}
    return import_reference(TASK.models[name].reference)(**quick).fit(history)


def run_command(*arguments):
    result = CliRunner().invoke(app, list(arguments), catch_exceptions=False)
    return result.stdout and pd.read_csv(io.StringIO(result.stdout), dtype="str")


@pytest.mark.parametrize("name", NAMES)
def test_filters_equal_filtering_the_whole_ranking(name):
    model = fit_model(name)
    users, candidates = [*model.users.ids[::7], "unknown"], model.items.ids[::2]
    whole = model.recommend(users, k=len(model.items))
    exclude = whole[whole["rank"] % 3 == 1]
    expected = whole[(whole["rank"] % 3 != 1) & whole["item"].isin(candidates)]
    expected = expected.groupby("user").head(5).reset_index(drop=True)
    actual = model.recommend(users, 5, candidates, exclude)
    pd.testing.assert_frame_equal(
        actual.drop(columns="rank"), expected.drop(columns="rank"), rtol=1e-5
    )


@pytest.mark.parametrize("name", NAMES)
def test_similar_items_are_other_items_in_descending_order(name):
    model = fit_model(name)
    items = model.items.ids[np.argsort(-model.seen.sum(axis=0))[:3]]
    lists = model.find_similar_items(items, 4)
    assert list(lists) == ["item", "rank", "similar_item", "score"]
    assert lists["item"].value_counts().to_dict() == dict.fromkeys(items, 4)
    assert (lists["item"] != lists["similar_item"]).all()
    assert (lists.groupby("item")["score"].diff().dropna() <= 0).all()


@pytest.mark.parametrize("model", [TimePop(), ItemKNN(), ItemKNN(neighbours=5), EASE()])
def test_similar_items_are_those_chosen_together(model):
    lists = model.fit(ROWS).find_similar_items(["x", "w"])
    assert lists[["item", "similar_item"]].values.tolist() == [["x", "y"], ["x", "z"]]


def test_unknown_ids_in_filters_are_reported():
    model = TimePop().fit(ROWS)
    with pytest.warns(DataWarning, match="1 of 2 ids in `candidates`.*'q'"):
        assert model.recommend("a", candidates=["q", "z"])["item"].tolist() == ["z"]
    with pytest.raises(InputError, match=r"`items`.*'X'"):
        model.find_similar_items("X")
    with pytest.raises(InputError, match="`exclude`"):
        model.recommend("a", exclude=["z"])
    assert model.recommend("a", candidates=[]).empty


def test_commands_save_the_best_model_and_filter_its_lists(tmp_path):
    rows = open_networks()[1][["user", "item"]]
    rows.to_csv(tmp_path / "rows.csv", index=False)
    section = {
        "datasets": {"d": {"target": "rows.csv"}},
        "experiments": ["random_holdout"],
        "models": ["itemknn", "ease"],
    }
    study = {"results": "out", "trials": 4, "cross_network": section}
    write_study(tmp_path, study)
    with chdir(tmp_path):
        with pytest.raises(InputError, match="`--model best` needs current results"):
            run_command("fit", "study.yaml", "-m", "best", "-o", "model")
        run_jobs(tmp_path, study)
        run_command("fit", "study.yaml", "-m", "best", "-o", "model")
        model = storage.load("model")["model"]
        best = read_csv("out/tables/leaderboard_cross_network.csv")["model"][0]
        chosen = read_csv("out/tables/tuning.csv").query("chosen and model == @best")
        assert type(model).__name__.lower() == best
        assert all(getattr(model, k) == v for k, v in json.loads(chosen["settings"].item()).items())

        user = rows["user"].iloc[0]
        top = run_command("recommend", "model", "--user", user, "-k", "4")
        top[["item"]].to_csv("allowed.csv", index=False)
        top[:1].to_csv("exclude.csv", index=False)
        filters = "--candidates", "allowed.csv", "--exclude", "exclude.csv"
        filtered = run_command("recommend", "model", "--user", user, *filters)
        assert filtered["item"].tolist() == top["item"][1:].tolist()
        similar = run_command("similar", "model", "--queries", "allowed.csv", "-k", "2")
        expected = model.find_similar_items(top["item"], 2)
        assert similar["similar_item"].tolist() == expected["similar_item"].tolist()

        rows[1:].to_csv("rows.csv", index=False)
        with pytest.raises(InputError, match="needs current results"):
            run_command("fit", "study.yaml", "-m", "best", "-o", "model", "--force")


@pytest.mark.parametrize("repeat_items", [False, True])
def test_fit_follows_repeat_items_in_tuning_and_in_the_saved_model(repeat_items, tmp_path):
    rows = pd.concat([ROWS.assign(time=f"2024-01-0{day}") for day in range(1, 6)])
    rows.to_csv(tmp_path / "rows.csv", index=False)
    ROWS[:1].to_csv(tmp_path / "exclude.csv", index=False)
    section = {
        "datasets": {"d": {"target": "rows.csv"}},
        "experiments": [{"splitter": "global_time", "repeat_items": repeat_items}, "rolling"],
    }
    write_study(tmp_path, {"trials": 2, "cross_network": section})
    with chdir(tmp_path):
        arguments = ["fit", "study.yaml", "-m", "itemknn", "-o", "model"]
        progress = CliRunner().invoke(app, arguments, catch_exceptions=False).stderr
        assert ("No trial ran" not in progress) == repeat_items  # each validation row is a repeat
        listed = set(run_command("recommend", "model", "--user", "a")["item"])
        filtered = run_command("recommend", "model", "--user", "a", "--exclude", "exclude.csv")
        assert listed & {"x", "y"} == ({"x", "y"} if repeat_items else set())
        assert set(filtered["item"]) == listed - {"x"}
        assert set(storage.load("model")["model"].recommend("a")["item"]) == listed
