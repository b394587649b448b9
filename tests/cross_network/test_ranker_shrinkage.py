from functools import partial

import numpy as np
import pandas as pd
import pytest

from crossfold.core.listwise import ListNet
from crossfold.cross_network import Popular, Ranker, whole_history
from crossfold.cross_network.ranker.period.shrinkage import (
    NETWORKS,
    PRIOR_WEIGHTS,
    fit_new_user_weights,
)
from crossfold.cross_network.ranker.period.training_data import TrainingLists
from crossfold.data.simulate import START_SECONDS
from crossfold.data.times import DAY_SECONDS
from crossfold.topics import NoTopics

NAMES = [*list(PRIOR_WEIGHTS)[:-1], "other"]


def fit_weights(cause, list_count):
    """Fit on two cut-offs of simulated lists, whose chosen item follows the feature `cause`."""
    rng, parts = np.random.default_rng(0), []
    for cutoff in 1, 2:
        table = rng.normal(size=(list_count, 20, len(NAMES))).astype(np.float32)
        utility = 1.5 * table[..., NAMES.index(cause)] + rng.gumbel(size=(list_count, 20))
        gains, lengths = np.eye(20)[utility.argmax(axis=1)].ravel(), np.full(list_count, 20)
        parts.append(TrainingLists("new", NAMES, np.vstack(table), gains, lengths, cutoff))
    train = partial(ListNet.fit, noise=0.35, penalty=50, steps=60, seed=[0])
    return fit_new_user_weights(parts, False, train)


@pytest.mark.parametrize("cause", ["item: all", "item: votes 7", "item: first 30"])
def test_fit_new_user_weights_finds_best_popularity(cause):
    weights = fit_weights(cause, list_count=12)
    assert max(weights, key=weights.get) == cause
    assert weights[NETWORKS] == 0


def test_fit_new_user_weights_trusts_networks_by_evidence():
    assert 0 <= fit_weights("other", 20)[NETWORKS] < fit_weights("other", 300)[NETWORKS]
    assert fit_weights("other", 300)[NETWORKS] > 0.8


@pytest.mark.parametrize("user_count", [40, 600])
def test_recommend_matches_popularity_with_placebo_posts(user_count):
    """Simulated users choose five items by fixed shares on one day, and post random item texts."""
    rng, shares = np.random.default_rng(0), 1 / np.arange(1, 61)
    users, days = np.arange(user_count + 50), rng.integers(1, 200, user_count)
    items = pd.DataFrame(
        {"item": range(60), "text": [f"theme{chr(97 + n % 15)}" for n in range(60)]}
    )
    source = pd.DataFrame(
        {"user": users, "text": rng.choice(items["text"], len(users)), "time": START_SECONDS}
    )
    target = pd.DataFrame(
        {
            "user": users[:user_count].repeat(5),
            "item": rng.choice(60, 5 * user_count, p=shares / shares.sum()),
            "time": START_SECONDS + days.repeat(5) * DAY_SECONDS,
        }
    )
    history, _ = whole_history(source, target, items, topics=NoTopics())

    def sum_shares(model):
        return shares[
            model.fit(history).recommend(users[user_count:], 10)["item"].astype(int)
        ].sum()

    assert sum_shares(Ranker(cutoffs=6, updates=60)) > 0.95 * sum_shares(Popular())
