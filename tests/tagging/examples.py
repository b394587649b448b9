"""Small tables for the tagging tests."""

import pandas as pd
from hypothesis import strategies as st


def make_taggings(*posts):
    """Build taggings from `posts`, each a string of user, item and tags."""
    rows = [(user, item, tag) for user, item, *tags in map(str.split, posts) for tag in tags]
    return pd.DataFrame(rows, columns=["user", "item", "tag"])


def get_tag_scores(model, user, item, **columns):
    """Return one query's scores by tag, in descending order."""
    lists = model.recommend(pd.DataFrame([{"user": user, "item": item, **columns}]), k=1000)
    return dict(zip(lists["tag"], lists["score"], strict=True))


def id_strategy(prefix, max_index):
    return st.integers(0, max_index).map(lambda number: f"{prefix}{number}")


TAGGINGS = st.lists(
    st.tuples(id_strategy("u", 5), id_strategy("i", 6), id_strategy("t", 7), st.integers(0, 4)),
    min_size=1,
    max_size=60,
).map(lambda rows: pd.DataFrame(rows, columns=["user", "item", "tag", "time"]))
