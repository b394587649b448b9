"""The paper's equations on small inputs with known results."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from crossfold import Dataset
from crossfold.cross_network import (
    TBKNN,
    TimePop,
    compute_section3_tables,
    learn_content,
    select_cohort,
)
from crossfold.cross_network.content import aggregate_posts
from crossfold.cross_network.models.as_printed import run_sgd_epoch
from crossfold.cross_network.paper import analysis
from crossfold.cross_network.paper.dataset_statistics import (
    compute_biased_topic_shares,
    compute_dataset_statistics,
)
from crossfold.cross_network.profiles import (
    compute_preferences,
    compute_relative_distribution,
    compute_target_topics,
    compute_target_weights,
)
from crossfold.data.simulate_networks import NetworkSimulator
from crossfold.topics import TwitterLDA


def test_aggregate_posts_counts_by_user_interval_network_and_topic():
    rows = [(0, 0, 0, 1), (0, 9, 0, 1), (0, 10, 0, 0), (1, 19, 1, 0), (1, 19, 1, -1)]
    posts = pd.DataFrame(rows, columns=["user", "time", "network", "topic"])
    counted = aggregate_posts(
        posts, None, np.array([0, 10, 20]), user_count=2, network_count=2, topic_count=2
    )
    assert counted.topics[:, :, 0].tolist() == [[[0, 2], [1, 0]], [[0, 0], [0, 0]]]
    assert counted.topics[1, 1, 1].tolist() == [1, 0]
    assert counted.counts[1, 1, 1] == 2  # a post with no topic is still a post


def test_compute_relative_distribution_with_unused_topic(by_hand):
    expected = [[[0.75, 0], [0.5, 0.25]], [[0.25, 0], [0, 0]], [[0, 0], [0.5, 0.75]]]
    assert_allclose(compute_relative_distribution(by_hand.source_topics)[:, :, 0], expected)


def test_compute_target_topics_includes_non_candidates(by_hand):
    absolute, counts = compute_target_topics(by_hand)
    assert_allclose(absolute[:2], [[[1.5, 0.5], [1, 0]], [[0, 0], [1.5, 1.5]]])
    assert counts.tolist() == [[2, 1], [0, 3], [0, 0]]


def test_compute_preferences_sums_decayed_interactions(by_hand):
    assert list(by_hand.items.ids) == ["x", "y"]
    assert_allclose(compute_preferences(by_hand, np.log(2)).toarray(), [[1.5, 0.5], [1, 1], [0, 0]])


def test_compute_target_weights_is_gamma_times_interactions_over_posts(by_hand):
    weights = compute_target_weights(0.3, compute_target_topics(by_hand)[1], by_hand.source_counts)
    assert_allclose(weights, [[0.2, 0.15], [0, 0.9], [0, 0]], rtol=1e-6)


def test_compute_overlap_skips_inactive_target_intervals():
    source = np.array([[[3.0, 1], [1, 0], [0, 0]], [[1, 1], [1, 1], [1, 1]]])
    target = np.array([[[1.0, 1], [0, 0], [2, 0]], [[0, 0], [0, 0], [0, 0]]])
    assert_allclose(analysis.compute_overlap(source, target), [(0.75 + 0) / 2, np.nan])


def test_compute_consecutive_overlap_needs_both_intervals():
    target = np.array([[[1.0, 1], [4, 0], [0, 0], [0, 1]], [[1, 0], [0, 0], [1, 0], [0, 0]]])
    assert_allclose(analysis.compute_consecutive_overlap(target), [0.5, np.nan])


def test_compute_topic_bias_compares_normalised_totals():
    table = analysis.compute_topic_bias(np.array([[[30.0, 10, 0]]]), np.array([[[1.0, 3, 0]]]))
    assert_allclose(table["bias"], [0.75, 0.75, np.nan])


def test_compute_section3_tables_includes_new_users(study):
    tables = compute_section3_tables(study.cohort, study.content, study.held)
    assert list(tables["overlap"]["user"]) == list(study.cohort.users.ids)
    assert tables["overlap"]["overlap"].between(0, 1).all()
    assert_allclose(
        tables["monthly"].groupby(["network", "month"])["share"].sum(), np.ones(24), 1e-5
    )
    assert_allclose(tables["example"][["source", "target"]].sum(), 1, 1e-5)


@pytest.mark.parametrize("blank_fraction", [0, 0.3])
def test_compute_dataset_statistics_excludes_empty_topics(blank_fraction):
    source, target, items = NetworkSimulator(users=100, posts=6000, themes=5).generate_tables()
    items.loc[items.sample(frac=blank_fraction, random_state=0).index, "text"] = ""
    cohort, posts, held = select_cohort(Dataset(target, items, posts=source))
    content = learn_content(cohort, posts, TwitterLDA(topics=30))
    description = compute_dataset_statistics({"cohort": cohort, "held": held}, content)
    is_used = description["bias"]["bias"].notna()
    assert is_used.sum() == 5
    assert is_used.equals(description["topics"]["words"] != "")
    assert compute_biased_topic_shares(description["bias"]) == {
        "topics_80_biased": 0,
        "topics_70_biased": 0,
    }


def test_timepop_counts_the_last_interval(by_hand):
    lists = TimePop().fit(by_hand).recommend(["a", "c", "stranger"])
    assert lists[["user", "item"]].to_numpy().tolist() == [
        [user, item] for user in ("c", "stranger") for item in "xy"
    ]
    assert lists["score"].astype(int).tolist() == [2, 1, 2, 1]


def test_tbknn_score_sums_neighbours_in_last_interval(study):
    history = study.history
    seen = history.matrix().toarray()
    latest = history.matrix(history.get_event_intervals() == 21).toarray() > 0
    user = int(np.argmax(seen.sum(axis=1)))
    cosines = seen @ seen[user] / np.sqrt(seen.sum(axis=1).clip(1) * seen[user].sum())
    cosines[user] = 0
    best = np.argsort(-cosines, kind="stable")[:5]
    scores = TBKNN(neighbours=5).fit(history).score(np.array([user]))[0]
    assert_allclose(scores.clip(0), cosines[best] @ latest[best], rtol=1e-5)


@pytest.mark.parametrize("name", ["times", "transfer", "items"])
def test_run_sgd_epoch_follows_gradient_of_eq_4(name):
    rng, rating, rate, penalty = np.random.default_rng(0), 2.5, 0.01, 0.5
    profiles = rng.random((1, 3, 4)).astype(np.float32)  # Sr beside D Tr
    shapes = {"times": (1, 3), "transfer": (4, 2), "items": (1, 2)}
    before = {key: rng.normal(size=shape) for key, shape in shapes.items()}

    def compute_loss(times, transfer, items):
        source, target = profiles[0, :, :2] @ transfer[:2], profiles[0, :, 2:] @ transfer[2:]
        error = rating - times[0] @ (source + target) @ items[0]
        return error**2 + penalty * sum((part**2).sum() for part in (times, transfer, items))

    after, zero = {key: part.copy() for key, part in before.items()}, np.zeros(1, np.int64)
    assert run_sgd_epoch(zero, zero, np.array([rating]), profiles, *after.values(), rate, penalty)
    for cell in np.ndindex(shapes[name]):
        delta = np.zeros(shapes[name])
        delta[cell] = 1e-6
        up, down = (
            compute_loss(**before | {name: before[name] + sign * delta}) for sign in (1, -1)
        )
        assert (before[name] - after[name])[cell] / rate == pytest.approx((up - down) / 2e-6, 1e-5)
