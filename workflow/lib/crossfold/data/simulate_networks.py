"""A seeded simulator of users who post on one network and like items on another."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.random import Generator

from crossfold.data import simulate
from crossfold.data.simulate import format_ids, sample_preferred, sample_zipf, to_unix_seconds

SYLLABLES = ["".join(pair) for pair in product("bdfgklmnprstvz", "aeiou")]
WORDS_PER_THEME = 300
BACKGROUND_SHARE = 0.3
THEMES_PER_USER = 4
MEAN_ITEM_AGE = 0.25  # an item's mean age when it is liked, in years


@dataclass(kw_only=True)
class NetworkSimulator:
    """Each user has a few preferred themes on each network, and drifts to others in a year."""

    users: int = 300
    items: int = 600
    posts: int = 20_000
    interactions: int = 12_000
    themes: int = 20
    overlap: float = 0.7  # the share of likes that follow the source interests; 0 is independent
    drift: float = 0.5  # how far interests have changed by the year's end
    tail: float = 0.7  # how heavy-tailed activity is
    seed: int = 1

    def generate_tables(self) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
        """Return the source, target and items tables, over the year from 2015-03-01."""
        rng = np.random.default_rng(self.seed)
        shape = 2 * self.users, THEMES_PER_USER  # each user's early and late preferences
        shared, separate = (rng.integers(self.themes, size=shape, dtype=np.int32) for _ in range(2))

        user, time, row = self._sample_events(rng, self.posts)
        text = self._generate_texts(rng, sample_preferred(rng, shared, row), mean_length=14)
        source = {"user": format_ids("u", user), "time": to_unix_seconds(time), "text": text}

        user, time, row = self._sample_events(rng, self.interactions)
        is_shared = rng.random(self.interactions) < self.overlap
        themes = [sample_preferred(rng, preferences, row) for preferences in (shared, separate)]
        liked = format_ids("v", self._sample_items(rng, np.where(is_shared, *themes), time))
        target = {"user": format_ids("u", user), "item": liked, "time": to_unix_seconds(time)}

        item = np.arange(self.items)
        text = self._generate_texts(rng, item % self.themes, mean_length=20)
        items = {"item": format_ids("v", item), "text": text}
        return pd.DataFrame(source), pd.DataFrame(target), pd.DataFrame(items)

    def _sample_events(self, rng: Generator, count: int) -> tuple[np.ndarray, ...]:
        """Return each event's user, time in years, and row of early or late preferences."""
        user = simulate.sample_users(rng, self.users, self.tail, count)
        time = rng.random(count)
        return user, time, user + self.users * (rng.random(count) < self.drift * time)

    def _sample_items(self, rng: Generator, theme: np.ndarray, time: np.ndarray) -> np.ndarray:
        """A theme's items are released in sequence. Sample recent ones, by their popularity."""
        items_per_theme = max(1, self.items // self.themes)
        popularity = simulate.sample_activity_shares(rng, self.themes * items_per_theme, self.tail)
        release = (time + 1 - rng.exponential(MEAN_ITEM_AGE, (4, len(theme)))) / 2
        candidates = theme + self.themes * (release.clip(0) * items_per_theme).astype(np.int64)
        best = np.argmax(np.log(popularity[candidates]) + rng.gumbel(size=release.shape), axis=0)
        return candidates[best, np.arange(len(theme))] % self.items

    def _generate_texts(self, rng: Generator, theme: np.ndarray, mean_length: int) -> pd.Series:
        """Return texts of synthetic words, each from the text's theme or the background."""
        lengths = 4 + rng.poisson(mean_length - 4, len(theme))
        word_theme = np.repeat(theme.astype(np.int32), lengths)
        word_theme[rng.random(len(word_theme)) < BACKGROUND_SHARE] = self.themes
        word = word_theme * WORDS_PER_THEME + sample_zipf(rng, WORDS_PER_THEME, len(word_theme))
        codes = np.arange((self.themes + 1) * WORDS_PER_THEME) * 7919 % len(SYLLABLES) ** 3
        syllables = np.array(SYLLABLES)[np.array(np.unravel_index(codes, (len(SYLLABLES),) * 3))]
        spellings = pa.array(map("".join, syllables.T))
        texts = pa.LargeListArray.from_arrays(np.r_[0, lengths.cumsum()], spellings.take(word))
        return pc.binary_join(texts, " ").to_pandas()
