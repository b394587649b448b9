"""Settings that are left out of a search, as the data gives them no effect."""

import json
from types import SimpleNamespace

import pandas as pd
import pytest

from crossfold.core.model_config import ModelConfig
from crossfold.cross_network import Unified, whole_history
from crossfold.cross_network.task import TASK as ITEM_TASK
from crossfold.errors import InputError
from crossfold.evaluation.records import Fold
from crossfold.evaluation.tuning import tune_settings
from crossfold.reporting.tuning_curves import plot_tuning_curves
from crossfold.topics import TwitterLDA
from support import small_networks, small_taggings
from tuning_examples import BUILT_IN, Peak, tune_on_synthetic_fold


def test_tune_settings_omits_setting_with_unmet_need():
    class Timed(Peak):
        setting_needs = {"width": "time"}

    assert [list(row.settings) for row in tune_on_synthetic_fold(Timed)] == [["height"]] * 10
    Timed.setting_needs = {"width": "times"}
    with pytest.raises(InputError, match=r"'times'.*`width`"):
        tune_on_synthetic_fold(Timed)


def build_history(need):
    """Return a history with new users that lacks `need`, if that is an input."""
    source, target, items = small_networks()
    target = target[target["user"].str[1:].astype(int) % 5 > 0]
    if need in ("time", "period"):
        target = target.drop(columns="time").drop_duplicates()
    topic_model = TwitterLDA(topics=4, sweeps=3)
    return whole_history(None if need == "source" else source, target, items, topics=topic_model)[0]


@pytest.mark.parametrize(
    ("name", "setting", "need"),
    [
        (name, setting, need)
        for name, model_config in BUILT_IN.items()
        for setting, needs in model_config.model_class.setting_needs.items()
        for need in ([needs] if isinstance(needs, str) else needs)
        if need != "topics"  # without variants, only a `topic_ratio` of 1 is valid
        and setting != "encoder"  # it needs an extra
    ],
)
def test_omitted_setting_does_not_change_the_lists(name, setting, need):
    model_config, group = BUILT_IN[name], "new" if need == "existing" else "existing"
    if name.startswith("tagging"):
        training = small_taggings()
        queries = training.head(30)
    else:
        training = build_history(need)
        queries = training.get_group_users(group)
    values = model_config.get_search_space().get(setting, [1, 5])
    first, last = (
        model_config.build_model(1, {setting: value})
        .fit(training)
        .recommend(queries, 10)
        .drop(columns="score")
        for value in (values[0], values[-1])
    )
    assert len(first) and first.equals(last)


def test_tune_settings_shares_fits_despite_omitted_setting():
    fits = []

    class Counted(Unified):
        search = {"shrink": [0.05, 0.1], "pull": [2.0, 5.0]}

        def learn(self, history):
            fits.append(self.shrink)
            super().learn(history)

    history, folds = build_history(None), []
    for group in "new", "existing":
        users = pd.DataFrame({"user": history.get_group_users(group)})
        folds.append(Fold(history, users, users.assign(item=history.items.ids[0]), group))
    rows = tune_settings(ITEM_TASK, ModelConfig.from_model(Counted), folds, budget=24, seed=1)
    assert [row.settings["pull"] for row in rows if row.group == "new"] == [2.0, 2.0]
    assert (len(rows), len(fits)) == (6, 4)


def test_plot_tuning_curves_skips_omitted_setting(monkeypatch):
    monkeypatch.setattr("crossfold.reporting.tuning_curves.format_primary_metric", str)
    rows = [("untimed", {"penalty": n}) for n in range(24)]
    rows += [("timed", {"penalty": 1, "half_life": n}) for n in (7, 14)]
    trials = pd.DataFrame(
        [(name, json.dumps(tried)) for name, tried in rows], columns=["dataset", "settings"]
    )
    findings = SimpleNamespace(trials=trials.assign(model="m", group="all", score=0.5), outline="")
    penalty, half_life = plot_tuning_curves(findings, "m").axes[:2]
    assert len(penalty.get_xticks()) == 6
    assert [label.get_text() for label in half_life.get_xticklabels()] == ["7", "14"]
    assert len(penalty.lines) == 2 * len(half_life.lines)
