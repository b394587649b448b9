"""A seeded simulator of tagging."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from crossfold.data import simulate
from crossfold.data.simulate import format_ids, sample_preferred, sample_zipf, to_unix_seconds

TAGS_PER_THEME = 25
FILLER_WORD_COUNT = 200  # words that are independent of the item


@dataclass(kw_only=True)
class TagSimulator:
    """Users tag items of their preferred themes, with the item's tags or with their own."""

    users: int = 200
    items: int = 400
    tags: int = 300
    posts: int = 4000
    personal: float = 0.4  # the share of tags drawn from the user's own vocabulary
    drift: float = 0.5  # how far that vocabulary has changed by the year's end
    tail: float = 1.0  # how heavy-tailed activity is
    seed: int = 1

    def generate_taggings(self) -> pd.DataFrame:
        rng = np.random.default_rng(self.seed)
        themes = max(1, min(self.tags // TAGS_PER_THEME, self.items))
        user = simulate.sample_users(rng, self.users, self.tail, self.posts)
        user_themes = rng.integers(themes, size=(self.users, 6), dtype=np.int32)
        theme = sample_preferred(rng, user_themes, user)
        item = theme + themes * sample_zipf(rng, self.items // themes, self.posts)
        _, first = np.unique(user * self.items + item, return_index=True)
        time = rng.random(self.posts)
        post = np.repeat(first, 1 + rng.poisson(2, len(first)))
        user, item, theme, time = user[post], item[post], theme[post], time[post]

        item_tags = rng.integers(self.tags // themes, size=(self.items, 6), dtype=np.int32)
        tag = theme + themes * sample_preferred(rng, item_tags, item)
        has_drifted = rng.random(len(post)) < self.drift * time
        user_tags = sample_zipf(rng, self.tags, 2 * self.users * 8).reshape(-1, 8)
        user_tag = sample_preferred(rng, user_tags, user + self.users * has_drifted)
        tag = np.where(rng.random(len(post)) < self.personal, user_tag, tag)
        ids = {"user": format_ids("u", user), "item": format_ids("i", item)}
        columns = ids | {"tag": format_ids("t", tag), "time": to_unix_seconds(time)}
        return pd.DataFrame(columns).drop_duplicates(ignore_index=True)

    def generate_item_texts(self, taggings: pd.DataFrame) -> pd.DataFrame:
        """Return `item` and `text`: for some of an item's tags, the tag or an associated word."""
        rng = np.random.default_rng(self.seed)
        pairs = taggings[["item", "tag"]].drop_duplicates().sample(frac=0.7, random_state=rng)
        words = pairs["tag"].where(rng.random(len(pairs)) < 0.5, "like" + pairs["tag"])
        words += " " + format_ids("w", sample_zipf(rng, FILLER_WORD_COUNT, len(pairs)))
        return words.groupby(pairs["item"]).agg(" ".join).reset_index(name="text")
