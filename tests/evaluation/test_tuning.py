"""Scoring trials, sharing fits, and what a search may change."""

import numpy as np
import pandas as pd
import pytest

from crossfold.core.model_config import ModelConfig
from crossfold.cross_network import ItemKNN
from crossfold.data.simulate_tags import TagSimulator
from crossfold.errors import DivergenceError, InputError
from crossfold.evaluation.fitting import get_chosen_settings
from crossfold.evaluation.model_adapter import ModelAdapter
from crossfold.evaluation.records import Fold
from crossfold.evaluation.tuning import tune_settings
from crossfold.tagging.task import TASK
from tuning_examples import BUILT_IN, QUERIES, Peak, tune_on_synthetic_fold

ECHO_MODEL = """
class Echo:
    search = {"at_fit": [1, 2], "at_inference": [0, 1, 2]}
    inference_settings = ("at_inference",)
    fits = 0

    def __init__(self, at_fit=1, at_inference=0):
        self.at_fit, self.at_inference = at_fit, at_inference

    def fit(self, training):
        type(self).fits += 1
        training.clear()

    def recommend(self, queries, k):
        return queries.assign(tag=f"{self.at_fit} {self.at_inference}", score=1)
"""


@pytest.fixture
def echo_reference(tmp_path):
    (tmp_path / "echo.py").write_text(ECHO_MODEL)
    return f"{tmp_path}/echo.py:Echo"


def test_tune_settings_per_group_with_shared_fits(echo_reference):
    def build_fold(group, best):
        training = {"taggings": ["data"], "items": None}
        return Fold(training, QUERIES, QUERIES.assign(tag=best), group)

    folds = [build_fold("new", "2 1"), build_fold("existing", "1 2"), build_fold("other", "none")]
    rows = tune_settings(TASK, ModelConfig(echo_reference), folds, budget=7, seed=1)
    assert get_chosen_settings(rows, "new") == {"at_fit": 2, "at_inference": 1}
    assert get_chosen_settings(rows, "existing") == {"at_fit": 1, "at_inference": 2}
    assert get_chosen_settings(rows, "other") == {"at_fit": 1, "at_inference": 0}
    assert ModelConfig(echo_reference).model_class.fits == 2 * len(folds)
    assert folds[0].training["taggings"] == ["data"]


def test_tune_settings_converges_silently_and_calls_callback(capfd):
    reported = []
    rows = tune_on_synthetic_fold(Peak, callback=lambda *arguments: reported.append(arguments))
    assert reported == [(row._replace(chosen=False), 24) for row in rows]
    scores = [row.score for row in rows]
    assert len(rows) == 24 and np.mean(scores[12:]) > np.mean(scores[:12])
    assert abs(get_chosen_settings(rows, "all")["width"] - 30) <= 3
    assert capfd.readouterr() == ("", "")


def test_tune_settings_tries_only_user_search_values():
    class Narrow(Peak):
        search = {"width": [8, 16, 8]}
        paper_settings = {"width": 9}

    def get_widths(*arguments):
        return [row.settings["width"] for row in tune_on_synthetic_fold(*arguments)]

    assert get_widths(Narrow) == get_widths(Peak, {"width": [8, 16]}) == [8, 16]
    assert get_widths(Peak, {"width": [8, 0]}) == [0, 8]
    assert get_widths(Peak, {"width": [8]}) == []
    with pytest.raises(InputError, match=r"`search`.*`width`"):
        get_widths(Peak, {"width": []})


def test_tune_settings_continues_after_diverged_trial():
    taggings = TagSimulator(users=40, items=60, tags=30, posts=400).generate_taggings()
    fold = Fold({"taggings": taggings, "items": None}, taggings[["user", "item"]], taggings)
    model_config = ModelConfig(TASK.models["pitf"].reference, search={"rate": [1000.0, 0.1]})
    rows = tune_settings(TASK, model_config, [fold], budget=2, seed=1)
    assert {row.settings["rate"]: row.score > 0 for row in rows} == {1000: False, 0.1: True}
    assert get_chosen_settings(rows, "all") == {"rate": 0.1}


def test_tune_settings_scores_only_divergence_as_zero():
    class Failing(Peak):
        def fit(self, taggings):
            if self.width == 1:
                raise DivergenceError("`width` 1")
            super().fit(taggings)

    rows = tune_on_synthetic_fold(Failing, {"width": [0, 1]})
    assert [row.score > 0 for row in rows] == [True, False]
    with pytest.raises(InputError, match="`items`"):
        tune_on_synthetic_fold(BUILT_IN["tagging.text_knn"].model_class)


def test_from_model_fixes_non_default_arguments():
    rows = tune_on_synthetic_fold(Peak(width=30))
    assert sorted(row.settings["height"] for row in rows) == list(range(10))
    assert get_chosen_settings(rows, "all") == {"height": 7}
    model_config = ModelConfig.from_model(ItemKNN(discount=0.5))
    assert model_config.is_builtin and model_config.settings == {"discount": 0.5}


@pytest.mark.parametrize("attribute", ["rate", "_rate"])
def test_from_model_copies_instance_with_unrecoverable_arguments(attribute):
    class Opaque:
        def __init__(self, rate=1):
            setattr(self, attribute, [rate])

    model = Opaque(5)
    copy = ModelConfig.from_model(model).build_model(seed=1)
    assert vars(copy) == vars(model) and getattr(copy, attribute) is not getattr(model, attribute)
    with pytest.raises(InputError, match="Opaque"):
        tune_on_synthetic_fold(model, {"rate": [1, 2]})


@pytest.mark.parametrize(
    ("user_count", "width", "lengths"), [(100, 1, "5 10 20"), (10_000, 0, "5")]
)
def test_tune_settings_uses_longer_lists_only_with_few_hits(user_count, width, lengths):
    class Noisy(Peak):
        """`width` 0 has one more hit in its top five, and `width` 1 has all in its top ten."""

        def recommend(self, queries, k):
            if self.width == 0:
                return self.truth.head(len(queries) // 10 + 1).assign(rank=1, score=1.0)
            others = queries.iloc[len(queries) // 10 :].merge(
                pd.Series(list("abcdefg"), name="tag"), "cross"
            )
            return pd.concat([others.assign(score=2.0), self.truth.assign(score=1.0)])

    rows = tune_on_synthetic_fold(Noisy, {"width": [0, 1]}, user_count=user_count)
    assert (get_chosen_settings(rows, "all"), rows[0].lengths) == ({"width": width}, lengths)


def normalise_lists(lists, queries, origin):
    return ModelAdapter(TASK).normalise_lists(lists, None, queries, origin, 100)


def test_normalise_lists_order_and_validation():
    lists = pd.DataFrame(
        {"user": 7, "item": "i", "tag": list("bacbd"), "score": [1, 1, 3, 0, -np.inf]}
    )
    assert normalise_lists(lists, QUERIES, "lists").values.tolist() == [
        ["7", "i", 1, "c", 3],
        ["7", "i", 2, "a", 1],
        ["7", "i", 3, "b", 1],
    ]
    assert normalise_lists(lists.assign(rank=[2, 3, 1, 4, 5]), QUERIES, "lists")[
        "tag"
    ].tolist() == list("cba")
    with pytest.raises(InputError, match=r"user, item, tag .* user, item, score"):
        normalise_lists(lists.drop(columns="tag"), QUERIES, "lists")
    with pytest.raises(InputError, match="`score` nan"):
        normalise_lists(lists.assign(score=np.nan), QUERIES, "lists")
    with pytest.raises(InputError, match="user '0'"):
        normalise_lists(lists.assign(user=0), QUERIES, "lists")
