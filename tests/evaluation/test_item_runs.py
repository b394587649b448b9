"""A broken or unusual model never passes for a sound one with an F1 of 0."""

import numpy as np
import pandas as pd
import pytest

from crossfold.core.model_config import ModelConfig
from crossfold.cross_network import whole_history
from crossfold.cross_network.scores import score_items
from crossfold.cross_network.task import TASK
from crossfold.errors import InputError
from crossfold.evaluation.fitting import fit_groups
from crossfold.evaluation.records import Known
from crossfold.topics import TwitterLDA
from support import small_networks

MODELS = """
import numpy as np, pandas as pd
from crossfold.cross_network import CrossNetworkModel

class Diverges(CrossNetworkModel):
    def learn(self, history): self.diverged = True

class NotANumber(CrossNetworkModel):
    def learn(self, history): pass
    def score(self, users): return self.trending * np.nan

class Fixed:
    def __init__(self, items): self.items = items
    def fit(self, history): pass
    def recommend(self, users, k):
        lists = pd.DataFrame({"item": self.items, "rank": range(len(self.items))})
        return pd.DataFrame({"user": users}).merge(lists, how="cross")
"""


@pytest.fixture(scope="module")
def history():
    source, target, _ = small_networks()
    return whole_history(source, target, topics=TwitterLDA(topics=4, sweeps=2))[0]


@pytest.fixture
def known(history):
    users = pd.DataFrame({"user": history.users.ids, "group": "existing"})
    return Known(history, users, history.items.ids)


@pytest.fixture
def lists_of(known, tmp_path):
    (tmp_path / "models.py").write_text(MODELS)

    def run(name, **settings):
        model_config = ModelConfig(f"{tmp_path}/models.py:{name}", settings)
        return fit_groups(TASK, model_config, known, ["existing"], [], 1)["existing"]

    return run


def test_divergence_is_reported(lists_of):
    fit = lists_of("Diverges")
    assert fit.status == "diverged"
    assert fit.lists.empty


def test_nan_scores_and_codes_for_ids_are_refused(lists_of):
    with pytest.raises(InputError, match="gave NaN"):
        lists_of("NotANumber")
    with pytest.raises(InputError, match="internal indices in `item`"):
        lists_of("Fixed", items=[0, 1])


def test_lists_lose_seen_items_and_without_item_text_have_no_diversity(lists_of, history, known):
    fit = lists_of("Fixed", items=[*history.items.ids[-30:], "no candidate"])
    lists = fit.lists
    assert lists.merge(history.interactions()).empty
    assert lists["item"].isin(history.items.ids).all()
    means = score_items(TASK, fit, known, lists.head(1)).means
    assert means["recall"].eq(1).all()
    assert np.isnan(means["diversity"]).all()
