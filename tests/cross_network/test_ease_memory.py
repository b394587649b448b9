import tracemalloc

import numpy as np
import pandas as pd
import pytest

from crossfold.core import matrices
from crossfold.cross_network import EASE, whole_history
from crossfold.cross_network.models import ease
from crossfold.errors import exit_on_input_error


@pytest.fixture(scope="module")
def history():
    rng = np.random.default_rng(0)
    weights = 1 / np.arange(1, 4001)
    item = rng.choice(4000, 20_000, p=weights / weights.sum())
    target = pd.DataFrame({"user": rng.integers(2000, size=len(item)), "item": item})
    return whole_history(None, target, pd.DataFrame({"item": range(4000), "text": "tea"}))[0]


@pytest.mark.parametrize(("penalty", "dtype"), [(3, np.float32), (0.001, np.float64)])
def test_fit_stays_within_max_bytes(history, penalty, dtype, monkeypatch):
    monkeypatch.setattr(ease, "MAX_BYTES", 4 * 1500**2)
    monkeypatch.setattr(matrices, "BLOCK_ROWS", 24)  # the same share of the matrix as at full size
    EASE(penalty=penalty).fit(history)  # imports and compiles outside the trace
    tracemalloc.start()
    model = EASE(penalty=penalty).fit(history)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    matrix = max(model.inverse, model.weights, key=len)
    assert matrix.dtype == dtype
    assert 0.9 * ease.MAX_BYTES < matrix.nbytes <= ease.MAX_BYTES
    assert peak_bytes < 1.4 * ease.MAX_BYTES


def test_fit_out_of_memory_names_anchors(history, monkeypatch):
    def fail_allocation(*arguments):
        raise MemoryError

    monkeypatch.setattr(ease, "invert_regularised_gram", fail_allocation)
    with pytest.raises(SystemExit, match=r"out of memory.*`anchors: 50`"), exit_on_input_error():
        EASE(anchors=100).fit(history)
