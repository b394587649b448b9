import numpy as np
import pandas as pd
import pytest

from crossfold import Dataset
from crossfold.core.ids import Vocabulary
from crossfold.cross_network import History, build_experiment_history, learn_content, select_cohort
from crossfold.cross_network.paper_splits import build_paper_split
from crossfold.data.simulate_networks import NetworkSimulator
from crossfold.data.times import DAY_SECONDS
from crossfold.topics import TwitterLDA


class Study:
    """The steps of a study, on tables in memory."""

    def __init__(self, source, target, items, number=2, topics=8):
        dataset = Dataset(target, items, posts=source, start="2015-03-01")
        self.cohort, self.posts, self.held = select_cohort(dataset)
        self.content = learn_content(self.cohort, self.posts, TwitterLDA(topics=topics, sweeps=20))
        self.history = build_experiment_history(self.cohort, self.content, number)

    def get_test(self, number):
        return build_paper_split(self.cohort, self.held, self.content, number).test


@pytest.fixture(scope="session")
def study_of():
    return Study


@pytest.fixture(scope="session")
def tables():
    return NetworkSimulator(
        users=80, items=150, posts=3000, interactions=2500, themes=6
    ).generate_tables()


@pytest.fixture(scope="session")
def study(tables):
    return Study(*tables)


@pytest.fixture
def by_hand():
    """Three users over two intervals. Item x has topic 0, y has both, and z has one user only."""
    events = [(0, 0, 1), (0, 0, 15), (0, 1, 2), (1, 0, 16), (1, 1, 20), (1, 2, 21)]
    events = pd.DataFrame(events, columns=["user", "item", "time"])
    topics = np.array([[[3, 0], [1, 1]], [[1, 0], [0, 0]], [[0, 0], [1, 3]]], np.float32)
    return History(
        users=Vocabulary.from_ids(["a", "b", "c"]),
        is_new=np.array([False, False, True]),
        edges=np.array([0, 14, 28]) * DAY_SECONDS,
        catalogue=Vocabulary.from_ids(["x", "y", "z"]),
        catalogue_topics=np.array([[1, 0], [0.5, 0.5], [0, 1]], np.float32),
        events=events.assign(time=events["time"] * DAY_SECONDS),
        source_topics=topics[:, :, None],
        source_counts=topics.sum(axis=2, keepdims=True).astype(np.int32),
        words=None,
    )
