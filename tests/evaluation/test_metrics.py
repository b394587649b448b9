from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st

from crossfold.core.ids import Vocabulary
from crossfold.core.importing import import_reference
from crossfold.cross_network.history import History
from crossfold.cross_network.paper.shared_test_periods import score_on_test_period
from crossfold.cross_network.scores import compute_diversity, score_items
from crossfold.cross_network.task import TASK as ITEMS
from crossfold.evaluation.list_matching import ListMatcher
from crossfold.evaluation.measures import MEASURES
from crossfold.evaluation.records import FitResult, Known
from crossfold.evaluation.task import Metric
from crossfold.tagging.scores import score_tags
from crossfold.tagging.task import TASK as TAGS


def build_lists(**answers):
    rows = [
        (user, n, item, 1 / n) for user, items in answers.items() for n, item in enumerate(items, 1)
    ]
    return pd.DataFrame(rows, columns=["user", "rank", "item", "score"])


def build_pairs(**items):
    return build_lists(**items)[["user", "item"]]


def test_score_tags_f1_of_means_with_missing_list():
    def convert_to_tags(table):
        return table.rename(columns={"item": "tag"}).assign(item="i")

    lists, test = (
        convert_to_tags(build_lists(u="axb", v="c")),
        convert_to_tags(build_pairs(u="ab", v="cdez", w="a")),
    )
    known = Known(
        {"taggings": convert_to_tags(build_pairs(t="abcdex"))}, None, pd.Index(list("abcdex"))
    )
    _, means, posts, *_ = score_tags(TAGS, FitResult(lists), known, test)
    row = means.set_index(["rerank", "k"]).loc["none", 2]
    assert row["precision"] == pytest.approx((1 / 2 + 1 / 2 + 0) / 3)
    assert row["recall"] == pytest.approx((1 / 2 + 1 / 4 + 0) / 3)
    assert row["f1"] == pytest.approx(2 / 7)
    assert row["ceiling"] == pytest.approx((1 + 3 / 4 + 1) / 3)
    assert (row["queries"], row["coverage"]) == (3, 3 / 6)
    assert posts["none@3"].tolist() == [2, 1, 0]


def test_score_items_known_values():
    events = pd.DataFrame({"user": [0, 1, 2, 3, 0, 1, 2, 3], "item": [0, 0, 0, 0, 1, 1, 2, 2]})
    topics = np.array([[1, 0], [0.5, 0.5], [0, 1]])
    unused = dict.fromkeys(["is_new", "edges", "source_topics", "source_counts", "words"])
    users, items = Vocabulary.from_ids(list("pqrsu")), Vocabulary.from_ids(list("abc"))
    history = History(users, catalogue=items, catalogue_topics=topics, events=events, **unused)
    known = Known(history, None, items.ids)
    means = score_items(ITEMS, FitResult(build_lists(u="ab")), known, build_pairs(u="bz")).means
    row = means.set_index("k").loc[5]
    assert (row["precision"], row["recall"], row["novelty"], row["ceiling"]) == (0.2, 0.5, 0.5, 0.5)
    assert row["diversity"] == 1 - 0.5 / 2
    assert row["self_information"] == (0 + 1) / 2
    assert row["coverage"] == 2 / 3
    empty_fit = FitResult(build_lists().astype({"user": "str"}), status="diverged")
    diverged = score_items(ITEMS, empty_fit, known, build_pairs(u="b")).means
    assert diverged["f1"].isna().all()
    assert set(diverged["status"]) == {"diverged"}


@given(st.integers(0, 1000), st.integers(2, 9))
def test_compute_diversity_matches_equations_12_and_13(seed, items):
    topics = np.random.default_rng(seed).dirichlet(np.full(5, 0.3), items)
    distances = [1 - np.minimum(a, b).sum() / (a + b).sum() for a, b in combinations(topics, 2)]
    padded_lists = np.array([[*range(items), -1, -1], [0] + [-1] * (items + 1)])
    assert compute_diversity(topics, padded_lists) == pytest.approx(
        [np.mean(distances), np.nan], nan_ok=True
    )


ANSWERS = st.lists(st.sampled_from("abcdefghij"), min_size=1, unique=True)


@given(st.lists(st.tuples(ANSWERS, ANSWERS), min_size=1, max_size=5), st.integers(1, 12))
def test_measures_match_trec_eval(queries, k):
    listed = {f"q{n}": query[0] for n, query in enumerate(queries)}
    truth = {f"q{n}": query[1] for n, query in enumerate(queries)}
    answers = ListMatcher(build_lists(**listed), build_pairs(**truth), ["user"], "item")
    top = answers.compute_top(answers.find_top_rows(k))
    names = {"precision": "P", "recall": "recall", "ndcg": "ndcg_cut", "map": "map_cut"}
    names = {measure: f"{name}_{k}" for measure, name in names.items()}
    names |= {"hit_rate": f"success_{k}", "mrr": "recip_rank"}
    expected = pytrec_eval.RelevanceEvaluator(
        {query: dict.fromkeys(items, 1) for query, items in truth.items()}, set(names.values())
    ).evaluate(
        {q: {item: -float(n) for n, item in enumerate(items[:k])} for q, items in listed.items()}
    )
    for measure, name in names.items():
        assert MEASURES[measure].parts[0](top) == pytest.approx(
            [expected[query][name] for query in truth]
        )


def test_score_on_test_period_drops_consumed_items():
    lists = build_lists(u="abcdefghijk")
    assert score_on_test_period(lists, build_pairs(u="a"), build_pairs(u="k")).ranks[
        "rank"
    ].tolist() == [10]
    assert score_on_test_period(lists, build_pairs(v="a"), build_pairs(u="k")).ranks[
        "rank"
    ].tolist() == [11]


def test_metric_reference_resolves_stable_keys():
    assert list(MEASURES) == ["precision", "recall", "f1", "ndcg", "map", "mrr", "hit_rate"]
    for key, expected in MEASURES.items():
        assert import_reference(Metric(key, 5).reference) is expected
