"""The contract of every built-in model, in both tasks."""

from functools import cache
from typing import NamedTuple

import pandas as pd
import pytest

from crossfold import storage
from crossfold.core.model_config import ModelConfig
from crossfold.cross_network import whole_history
from crossfold.errors import InputError
from crossfold.storage.state import get_state
from crossfold.topics import TwitterLDA
from support import MODELS, TORCH_MODELS, small_networks, small_taggings, small_texts

K = 7
CONVERGENT_SETTINGS = {"proposed_as_printed": {"rate": 1e-5, "beta": 0.01}}  # the defaults diverge


class Case(NamedTuple):
    task: str
    name: str
    variant: str = ""  # "text" for a tag model that is given `items`

    @property
    def keys(self):
        return ["user", "item"] if self.task == "tagging" else ["user"]

    @property
    def answer(self):
        return "tag" if self.task == "tagging" else "item"

    def build_queries(self):
        taggings = small_taggings()
        if self.task == "tagging":
            users, items = (taggings[column].unique()[:30] for column in self.keys)
            return pd.DataFrame({"user": users, "item": items[::-1]})
        return pd.DataFrame({"user": small_networks()[1]["user"].unique()[:30]})

    def build_model(self, **settings):
        settings |= CONVERGENT_SETTINGS.get(self.name, {})
        settings |= {"epochs": 2} if self.name in TORCH_MODELS else {}
        return ModelConfig(MODELS[self.task][self.name].reference, settings).build_model(seed=1)

    def fit_model(self, shuffled=False, **settings):
        items = [small_texts().iloc[:: -1 if shuffled else 1]] if self.variant else []
        return self.build_model(**settings).fit(build_training_data(self.task, shuffled), *items)


@cache
def build_training_data(task, shuffled=False):
    tables = [small_taggings()] if task == "tagging" else small_networks()
    tables = [table.sample(frac=1, random_state=0) if shuffled else table for table in tables]
    if task == "tagging":
        return tables[0]
    topics = TwitterLDA(topics=6, sweeps=10)
    return whole_history(*tables, start="2015-10-01", topics=topics, granularity="monthly")[0]


@cache
def get_fitted_model(case):
    return case.fit_model()


@cache
def get_lists(case):
    return get_fitted_model(case).recommend(case.build_queries(), k=K)


def iter_cases():
    for task in MODELS:
        for name in MODELS[task]:
            model = Case(task, name).build_model()
            needs_items = task == "tagging" and model.needs_text
            if not needs_items:
                yield Case(task, name)
            if needs_items or getattr(model, "reads_text", False):
                yield Case(task, name, "text")


@pytest.fixture(params=list(iter_cases()), ids=lambda case: "-".join(filter(None, case)))
def case(request):
    return request.param


def test_recommend_ranks_by_score_then_tag_frequency_then_id(case):
    lists = get_lists(case)
    posts = small_taggings().drop_duplicates(["user", "item", "tag"])["tag"].value_counts()
    assert list(lists) == [*case.keys, "rank", case.answer, "score"]
    assert len(lists) > K
    for _, rows in lists.groupby(case.keys):
        assert rows["rank"].tolist() == list(range(1, len(rows) + 1))
        assert len(rows) <= K
        assert rows[case.answer].is_unique
        tag_counts = rows[case.answer].map(posts).fillna(0)
        order = list(zip(-rows["score"], -tag_counts, rows[case.answer], strict=True))
        assert order == sorted(order)


def test_recommend_independent_of_row_order_and_threads(case):
    model = case.fit_model(shuffled=True, threads=2)
    lists = model.recommend(case.build_queries().iloc[::-1], k=K)
    pd.testing.assert_frame_equal(lists, get_lists(case), check_exact=True)


def test_recommend_independent_of_batch_and_k(case):
    lists = get_lists(case)
    query = lists[case.keys].tail(1)
    alone = get_fitted_model(case).recommend(pd.concat([query, query]), k=3)
    pd.testing.assert_frame_equal(alone, query.merge(lists).head(3))


def test_recommend_same_list_for_all_unknown_ids(case):
    known = case.build_queries().head(1)
    for column in case.keys:
        first, second = (
            get_fitted_model(case).recommend(known.assign(**{column: unknown_id}), k=K)
            for unknown_id in ("007", "NA")
        )
        assert set(first[column]) <= {"007"}
        pd.testing.assert_frame_equal(first.drop(columns=column), second.drop(columns=column))


def test_recommend_without_queries_returns_empty_table(case):
    lists = get_fitted_model(case).recommend(case.build_queries().head(0), k=K)
    assert lists.empty
    assert list(lists) == list(get_lists(case))


def test_load_preserves_lists(case, tmp_path):
    storage.save(get_fitted_model(case), tmp_path / "model")
    lists = storage.load(tmp_path / "model").recommend(case.build_queries(), k=K)
    pd.testing.assert_frame_equal(lists, get_lists(case), check_exact=True)


def test_get_state_covers_all_attributes(case):
    assert set(get_state(get_fitted_model(case))) == set(vars(get_fitted_model(case)))


def test_recommend_rejects_unfitted_model_and_invalid_k(case):
    with pytest.raises(InputError, match="`fit`"):
        case.build_model().recommend(case.build_queries())
    with pytest.raises(InputError, match=r"`k`.*not 0"):
        get_fitted_model(case).recommend(case.build_queries(), k=0)
