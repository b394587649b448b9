"""The sampler's budget and order of trials."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossfold.evaluation.search import TrialSampler
from tuning_examples import BUILT_IN


def sample_all(space, initial, budget, seed=1):
    sampler = TrialSampler(space, initial, budget, seed)
    while indices := sampler.ask():
        sampler.tell([index % 3 for index in indices])
    return sampler.trials


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from([[1], [3, 1, 2], [0.1, 1, 10, 100], ["a", None, [1]]]), max_size=3),
    st.integers(1, 14),
    st.integers(0, 2**40),
)
def test_sampler_spends_exactly_the_budget_on_distinct_listed_points(lists, budget, seed):
    space = {f"setting{index}": values for index, values in enumerate(lists)}
    first = {name: values[0] for name, values in space.items()}
    trials = sample_all(space, [first, first], budget, seed)
    expected_count = min(budget, np.prod([len(values) for values in lists]))
    assert len(trials) == len(set(map(repr, trials))) == expected_count
    assert trials[0] == first
    assert all(trial[name] in space[name] for trial in trials for name in space)
    assert trials == sample_all(space, [first], budget, seed)


@pytest.mark.parametrize(
    "name", [name for name, model_config in BUILT_IN.items() if model_config.get_search_space()]
)
def test_built_in_search_has_the_whole_budget_with_defaults_and_paper_values(name):
    model_config = BUILT_IN[name]
    space = model_config.get_search_space()
    trials = sample_all(space, model_config.get_initial_settings(space), 24)
    assert len(set(map(repr, trials))) == len(trials) == 24
    assert trials[0] == {setting: getattr(model_config.model_class(), setting) for setting in space}
    assert any(trial | model_config.model_class.paper_settings == trial for trial in trials[:2])
    replace(model_config, search=space).build_checked_model()


def test_importing_the_engine_does_not_import_optuna():
    code = "import sys, crossfold.api.stages.tune; print('optuna' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
