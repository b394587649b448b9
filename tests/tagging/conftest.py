import pytest

from crossfold.data.simulate_tags import TagSimulator


@pytest.fixture(scope="session")
def simulated():
    return TagSimulator(users=80, items=150, tags=100, posts=1500, seed=3).generate_taggings()
