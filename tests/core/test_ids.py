import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from crossfold.core.ids import compute_membership_mask, find_row_indices

IDS = st.sampled_from(["7", "007", "", "é", "a b"])
PAIRS = st.lists(st.tuples(IDS, IDS), max_size=12)
FAST_SETTINGS = settings(max_examples=50, derandomize=True, deadline=None)


@FAST_SETTINGS
@given(st.lists(IDS), st.lists(IDS), st.sampled_from(["str", "object", "category"]))
def test_compute_membership_mask_matches_in_operator(ids, known, dtype):
    mask = compute_membership_mask(pd.Series(ids, dtype="str"), pd.Index(known, dtype=dtype))
    assert mask.tolist() == [each in known for each in ids]


@FAST_SETTINGS
@given(PAIRS, PAIRS)
def test_find_row_indices_matches_list_index(rows, others):
    distinct = list(dict.fromkeys(others))
    tables = (pd.DataFrame(each, columns=["a", "b"], dtype="str") for each in (rows, distinct))
    expected = [distinct.index(row) if row in distinct else -1 for row in rows]
    assert find_row_indices(*tables).tolist() == expected
