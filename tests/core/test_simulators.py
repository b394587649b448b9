import pandas as pd
import pytest

from crossfold.data.simulate_networks import NetworkSimulator
from crossfold.data.simulate_tags import TagSimulator


def test_simulators_are_deterministic_given_seed():
    taggings, same, other = (TagSimulator(seed=seed).generate_taggings() for seed in (3, 3, 4))
    pd.testing.assert_frame_equal(taggings, same)
    assert not taggings.equals(other)
    for first, second in zip(*(NetworkSimulator().generate_tables() for _ in "12"), strict=True):
        pd.testing.assert_frame_equal(first, second)


def test_generate_tables_tail_skews_activity():
    def compute_max_user_share(tail):
        source = NetworkSimulator(tail=tail).generate_tables()[0]
        return source["user"].value_counts(normalize=True).max()

    assert compute_max_user_share(2) > 5 * compute_max_user_share(0)


def test_generate_tables_drift_changes_themes():
    def compute_theme_overlap(drift):
        target = NetworkSimulator(drift=drift, overlap=1, users=50).generate_tables()[1]
        target["theme"] = target["item"].str[1:].astype(int) % 20
        quarter = pd.qcut(target["time"], 4, labels=False)
        early, late = (target[quarter == q][["user", "theme"]] for q in (0, 3))
        shares = pd.concat([part.value_counts(normalize=True) for part in (early, late)], axis=1)
        return shares.fillna(0).min(axis=1).sum()

    assert compute_theme_overlap(1) < compute_theme_overlap(0) - 0.1


@pytest.mark.parametrize("size", [1, 3])
def test_simulators_accept_minimal_sizes(size):
    assert len(TagSimulator(users=size, items=size, tags=size, posts=size).generate_taggings())
    tables = NetworkSimulator(
        users=size, items=size, posts=size, interactions=size
    ).generate_tables()
    assert [len(table) for table in tables] == [size] * 3
