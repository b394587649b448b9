"""Every model on data that lacks a source, times, text or shared items."""

import numpy as np
import pytest

from crossfold.core.importing import import_reference
from crossfold.cross_network import (
    whole_history,
)
from crossfold.data.simulate import START_SECONDS
from crossfold.data.times import DAY_SECONDS
from crossfold.errors import InputError
from crossfold.splitting import RollingSplitter
from support import MODELS, open_networks
from timelines import build_rolling_split, create_dataset, few_topics

MODEL_CLASSES = [import_reference(model.reference) for model in MODELS["cross_network"].values()]


@pytest.fixture(scope="module")
def histories():
    source, target, items = open_networks()
    cutoff, plan = START_SECONDS + 200 * DAY_SECONDS, RollingSplitter(interval=7, cutoffs=60)
    shapes = {
        "whole": (source, target, items),
        "no source": (None, target, items),
        "no text": (None, target),
        "no times": (source, target.drop(columns="time"), items),
        "no posts yet": (source[source["time"] > cutoff], target),
        "no shared item": (source, target.assign(item=range(len(target)))),
    }
    records = {name: create_dataset(*tables) for name, tables in shapes.items()}
    return {
        name: build_rolling_split(data, plan, 20, few_topics()).history
        if data.has_times
        else whole_history(*shapes[name], topics=few_topics())[0]
        for name, data in records.items()
    } | {"one week": build_rolling_split(records["whole"], plan, 0, few_topics()).history}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("cls", MODEL_CLASSES)
def test_every_model_copes_or_refuses_plainly(cls, histories):
    assert {0, 1} <= set(histories["whole"].item_users)
    for name, history in histories.items():
        lacks = (
            cls.needs_source > history.has_source
            or cls.needs_time > history.timed
            or cls.needs_text > history.has_text
        )
        if lacks:
            with pytest.raises(InputError, match="which this data lacks"):
                cls().fit(history)
            continue
        model = cls(**{"epochs": 2} if hasattr(cls, "needs_torch") else {}).fit(history)
        lists = model.recommend(history.users.ids, k=3)
        assert model.diverged or len(lists) == 3 * len(history.users), name
        assert np.isfinite(lists["score"]).all(), name
