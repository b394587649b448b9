import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crossfold.core.floats import compute_asinh


@given(st.floats(-(2.0**50), 2.0**50, width=32))
def test_compute_asinh_matches_numpy(value):
    expected = pytest.approx(np.arcsinh(value), rel=1e-6, abs=3e-7)
    assert compute_asinh(np.float32([value]))[0] == expected
