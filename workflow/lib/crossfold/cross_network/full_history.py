"""All of a dataset as one History, in which no user or item is dropped or hidden."""

import numpy as np
import pandas as pd

from crossfold.core.ids import Vocabulary, compute_membership_mask
from crossfold.cross_network.content import learn_content
from crossfold.cross_network.history import History
from crossfold.cross_network.id_words import convert_domains_to_posts
from crossfold.cross_network.intervals import compute_edges_between
from crossfold.cross_network.item_texts import collect_item_texts
from crossfold.cross_network.paper_splits import build_history
from crossfold.cross_network.user_selection import Cohort, get_target_rows
from crossfold.data.dataset import Dataset, Sources
from crossfold.data.feedback import Events, MinRating
from crossfold.data.intervals import Interval
from crossfold.data.languages import ALL_LANGUAGES, Languages
from crossfold.data.normalisation import normalise_posts
from crossfold.topics.base import TopicModel
from crossfold.topics.no_topics import NoTopics
from crossfold.topics.twitter_lda import TwitterLDA

UNTIMED_EDGES = np.array([0, 1])


def whole_history(
    source: Sources,
    target: pd.DataFrame,
    items: pd.DataFrame | None = None,
    start: str | None = None,
    topics: TopicModel | None = None,
    granularity: Interval = "biweekly",
    languages: Languages = ALL_LANGUAGES,
    min_rating: MinRating = None,
    events: Events = None,
) -> tuple[History, TopicModel]:
    """Return every row from `start` on as a History, and the topic model fitted on it.

    `source` may be None, and `target` may have no times. Intervals of `granularity` are counted
    back from the last interaction, and later posts count in the last one. The other parameters
    are those of `Dataset`.
    """
    target = target.drop(columns="tag", errors="ignore") if hasattr(target, "columns") else target
    filters = {"min_rating": min_rating, "events": events, "start": start, "languages": languages}
    dataset = Dataset(target, items, posts=source, **filters)  # type: ignore[arg-type]
    return build_full_history(dataset, topics or TwitterLDA(), granularity)


def convert_to_history(
    data: Dataset | pd.DataFrame, needs_topics: bool, seed: int, threads: int, ratio: float = 1
) -> History:
    dataset = data if isinstance(data, Dataset) else Dataset(data)
    topics = TwitterLDA(ratios=list({ratio} - {1}), seed=seed, threads=threads)
    return build_full_history(dataset, topics if needs_topics else NoTopics())[0]


def build_full_history(
    dataset: Dataset,
    topics: TopicModel,
    interval: Interval = 14,
    cutoff: int | None = None,
    end: int | None = None,
) -> tuple[History, TopicModel]:
    """Return all of `dataset`, with the items dated before `cutoff`, and the fitted topic model.

    Intervals are counted back from `end`. Both times default to the end of the data.
    """
    rows = get_target_rows(dataset)
    end = int(rows["time"].max()) + 1 if end is None else end
    posts = normalise_posts([])[0] if dataset.posts is None else dataset.posts
    if posts_from_domains := dataset.posts is None and bool(dataset.source_domains):
        posts = convert_domains_to_posts(dataset.source_domains, rows["time"].min(), end)
    posts, items = posts.reset_index(drop=True), dataset.items
    if cutoff is None:
        latest = max([end, *posts["time"].nlargest(1) + 1])
        cutoff = latest if dataset.has_times else np.iinfo(np.int64).max
    release_times = pd.Series(dtype=np.float64)
    if items is not None:
        items = items[~(items["time"] >= cutoff)]
        release_times = items.groupby("item")["time"].min().dropna().clip(upper=end - 1)
    users = Vocabulary.from_ids(dataset.source_users.append(pd.Index(rows["user"].unique())))
    start = min([rows["time"].min(), *posts["time"].nsmallest(1)])
    cohort = Cohort(
        users=users,
        is_new=~compute_membership_mask(users.ids, rows["user"]),
        network_count=len(dataset.source_domains) if posts_from_domains else dataset.network_count,
        start=int(start),
        cutoff=max(end, cutoff),
        visible_interactions=rows.drop(columns="text"),
        item_texts=collect_item_texts(rows, items, end, release_times.index),
        counts={},
        has_text=dataset.has_item_text,
        release_times=release_times,
        timed=dataset.has_times,
        attributes=dataset.attributes,
        source_domains=dataset.source_domains,
        posts_from_domains=posts_from_domains,
    )
    edges = compute_edges_between(start, end, interval) if dataset.has_times else UNTIMED_EDGES
    content = learn_content(cohort, posts, topics)
    return build_history(cohort, content, edges, np.ones(len(posts), bool)), content.topic_model
