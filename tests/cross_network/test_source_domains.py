"""Models of text on attributes, and on a source made of interactions."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from crossfold import Dataset
from crossfold.cross_network.content import learn_content
from crossfold.cross_network.full_history import build_full_history, convert_to_history
from crossfold.cross_network.paper_splits import build_experiment_history
from crossfold.cross_network.user_selection import select_cohort
from crossfold.splitting import ColdStartUserSplitter, RandomHoldoutSplitter
from crossfold.topics import TwitterLDA
from crossfold.topics.no_topics import NoTopics
from item_splits import FEW_TOPICS, build_cut, compute_recall
from support import generate_domain, small_networks

pytestmark = pytest.mark.filterwarnings("ignore::crossfold.errors.DataWarning")


@pytest.mark.parametrize(("timed_target", "timed_source"), [(0, 0), (1, 0), (1, 1), (0, 1)])
def test_source_models_find_the_taste_of_cold_start_users(timed_target, timed_source):
    domains = {"books": generate_domain(1, timed_source)}
    dataset = Dataset(generate_domain(0, timed_target), source_domains=domains)
    cut = build_cut(dataset, ColdStartUserSplitter(), FEW_TOPICS)
    for name in "proposed", "acnrs", "unified", "text_knn":
        assert compute_recall(cut, name, "new") > 1.5 * compute_recall(cut, "timepop", "new")


def test_content_model_reads_attributes():
    attributes = {item: [item // 15] for item in range(60)}
    cut = build_cut(Dataset(generate_domain(0), attributes=attributes), RandomHoldoutSplitter())
    assert compute_recall(cut, "content") > 2 * compute_recall(cut, "timepop")


def test_history_has_the_attributes_of_its_own_items_only():
    rows = pd.DataFrame({"user": "u", "item": ["b", "a", "c"]})
    attributes = {"a": ["y", "x"], "b": "y", "unseen": "z"}
    history = convert_to_history(Dataset(rows, attributes=attributes), False, 0, 1)
    assert history.item_attributes.toarray().tolist() == [[1, 1], [0, 1], [0, 0]]
    assert history.words.items.sum(axis=1).tolist() == [2, 1, 0]
    assert history.filter_events(np.arange(3) == 0).item_attributes.toarray().tolist() == [[1]]


def test_item_topics_come_from_visible_rows_only():
    dataset = Dataset(generate_domain(0), source_domains={"books": generate_domain(1)})
    history, _ = build_full_history(dataset, TwitterLDA(topics=4, sweeps=20))
    is_kept = np.arange(len(history.events)) % 3 > 0
    items = history.events["item"]
    changed = replace(history, events=history.events.assign(item=items.where(is_kept, 0)))
    expected, actual = (each.withhold_events(is_kept, None) for each in (history, changed))
    np.testing.assert_array_equal(expected.catalogue_topics, actual.catalogue_topics)
    assert not np.allclose(expected.catalogue_topics, history.catalogue_topics)


@pytest.mark.parametrize("timed", [(False, False), (True, False), (True, True)])
def test_a_cutoff_drops_later_source_rows_and_keeps_untimed_ones(timed):
    domains = {name: generate_domain(1, flag) for name, flag in zip("ab", timed, strict=True)}
    history = convert_to_history(Dataset(generate_domain(0, True), None, domains), False, 0, 1)
    past = history.truncate_at_time(history.edges[-3])
    counts = [len(table) for table in past.source_domains.values()]
    assert past.source_counts.sum(axis=(0, 1)).tolist() == counts
    assert [count < len(domains["a"]) for count in counts] == [*timed]


def test_paper_experiments_see_source_domains_up_to_their_cutoff():
    posts, rows, items = small_networks()
    cohort, posts, _ = select_cohort(Dataset(rows, items, {"books": rows}, posts))
    history = build_experiment_history(cohort, learn_content(cohort, posts, NoTopics()), 1)
    expected = rows[(rows["time"] < history.edges[-1]) & rows["user"].isin(history.users.ids)]
    assert len(history.source_domains["books"]) == len(expected.drop_duplicates())
