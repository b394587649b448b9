import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from crossfold.evaluation.slices import compute_count_ranges, describe_reversals


@given(st.lists(st.integers(0, 30), min_size=1))
def test_compute_count_ranges_partitions_counts(counts):
    counts = np.array(counts)
    masks = np.array(
        [(first <= counts) & (counts <= last) for first, last in compute_count_ranges(counts)]
    )
    assert (masks.sum(axis=0) == 1).all()
    assert masks.any(axis=1).all()


def test_describe_reversals_weak_only_if_decided():
    def build_gain(name, measured, low, high):
        return {"slice": name, "measured": measured, "low": low, "high": high}

    gains = [
        build_gain("a", -0.1, -0.2, -0.05),
        build_gain("b", -0.01, -0.1, 0.1),
        build_gain("c", 0.3, 0.2, 0.4),
    ]
    significant = "reverses for a (-10.0% [-20.0%, -5.0%])"
    assert describe_reversals(0.1, gains, False) == significant
    assert describe_reversals(0.1, gains, True).startswith(
        f"{significant}; leans the other way for b ("
    )
    assert describe_reversals(-0.1, gains, True) == "reverses for c (+30.0% [+20.0%, +40.0%])"
    assert describe_reversals(-0.001, gains[1:], True, margin=-0.02) == ""
    assert (
        describe_reversals(0.5, gains[2:], True, margin=0.45)
        == "reverses for c (+30.0% [+20.0%, +40.0%])"
    )
