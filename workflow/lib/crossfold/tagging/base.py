"""The base class of tag recommenders, which encodes ids and ranks the scores."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

import numpy as np
import pandas as pd

from crossfold.core.matrices import limit_blas_threads
from crossfold.core.model import Model, map_in_threads
from crossfold.core.ranking import ScoreMatrix, select_top_k_in_blocks
from crossfold.core.settings import check_list_length
from crossfold.core.tables import check_columns
from crossfold.data.dataset import Dataset
from crossfold.errors import InputError
from crossfold.tagging.folksonomy import (
    POST_COLUMNS,
    Folksonomy,
    Queries,
    collect_texts,
    prune_below_kth,
)
from crossfold.tagging.splits import extract_queries

QUERY_BATCH_SIZE = 1024  # queries per task of a thread
# Returns rank, tag and score of up to k tags per query, indexed by the query's position.
TagSelector = Callable[[Queries, int], pd.DataFrame]


@dataclass(kw_only=True, eq=False)
class TagModel(Model):
    """A tag recommender. A subclass declares its settings and implements `learn` and `score`.

    Args:
        seed: The seed of all random numbers.
        threads: The number of threads, which never changes a result.

    >>> from crossfold.tagging import PopularUser
    >>> posts = pd.DataFrame({"user": "ann", "item": [1, 2, 2, 3], "tag": ["a", "a", "b", "a"]})
    >>> PopularUser().fit(posts).recommend(pd.DataFrame({"user": ["ann"], "item": [4]}))
      user item  rank tag  score
    0  ann    4     1   a   0.75
    1  ann    4     2   b   0.25
    """

    # How FoldCons reads the scores: "linear" ones are positive, "log" ones have any offset.
    scale: ClassVar[Literal["linear", "log"]] = "linear"
    needs_time: ClassVar[bool] = False
    needs_text: ClassVar[bool] = False
    reads_text: ClassVar[bool] = False  # uses item texts if they are given

    def learn(self, data: Folksonomy) -> None:
        """Store what `score` needs from `data` as attributes."""
        raise NotImplementedError(f"{type(self).__name__} must define learn(self, data).")

    def score(self, queries: Queries) -> ScoreMatrix:
        """Return queries × tags scores, dense or sparse. -inf and unstored cells are not listed."""
        raise NotImplementedError(f"{type(self).__name__} must define score(self, queries).")

    def fit(self, taggings: pd.DataFrame | Dataset, items: pd.DataFrame | None = None) -> Self:
        """Fit the model, and return it.

        Args:
            taggings: Columns user, item, tag and optionally time and label; or a `Dataset` of them.
            items: Columns item and text.
        """
        if isinstance(taggings, Dataset):
            has_text = taggings.items is not None and "text" in taggings.items
            taggings, items = taggings.interactions, taggings.items if has_text else items
        return self.fit_codes(Folksonomy.from_taggings(taggings, items))

    def fit_codes(self, data: Folksonomy) -> Self:
        self.check_settings()  # settings may have been assigned since
        if self.needs_time and not data.timed:
            raise InputError(f"{type(self).__name__} needs times: add a `time` column.")
        if self.needs_text and data.texts is None:
            raise InputError(f"{type(self).__name__} needs text: give `items`, with item and text.")
        self.enable_shared_cache(False)
        self.users, self.items, self.tags = data.users, data.items, data.tags
        self.end_of_training = int(data.time.max())
        # Ties in score go to the tag of more training posts, and then to the first id.
        self.precedence = np.argsort(np.argsort(-data.post_tags.sum(axis=0), kind="stable"))
        self.learn(data)
        return self

    def recommend(self, queries: pd.DataFrame, k: int = 50) -> pd.DataFrame:
        """Return up to `k` tags per (user, item), as columns user, item, rank, tag and score.

        Args:
            queries: Columns user, item and optionally time and text. The default time is the end
                of training, and the default text is the item's.
            k: The maximum list length.
        """
        return self._build_lists(queries, k, self._select_top_tags)

    def _build_lists(self, queries: pd.DataFrame, k: int, select: TagSelector) -> pd.DataFrame:
        self.check_settings()
        check_list_length(k)
        if not hasattr(self, "end_of_training"):
            raise InputError(f"This {type(self).__name__} is not trained: call `fit` first.")
        posts = self.__normalise_queries(queries)
        encoded = Queries(
            self.users.encode(posts["user"]),
            self.items.encode(posts["item"]),
            posts["time"].to_numpy(np.int64),
            pd.Index(posts["text"].fillna(""), dtype="str") if "text" in posts else None,
        )

        def build_batch(start: int) -> pd.DataFrame:
            lists = select(encoded.take_rows(slice(start, start + QUERY_BATCH_SIZE)), k)
            return lists.set_axis(lists.index + start)

        starts = range(0, max(len(posts), 1), QUERY_BATCH_SIZE)
        with limit_blas_threads():
            lists = pd.concat(map_in_threads(build_batch, starts, self.threads))
        keys = posts[POST_COLUMNS].take(lists.index).reset_index(drop=True)
        return keys.join(lists.reset_index(drop=True))

    def _select_top_tags(self, queries: Queries, k: int) -> pd.DataFrame:
        def score_block(rows: slice) -> ScoreMatrix:
            scores = self.score(queries.take_rows(rows))
            return scores if isinstance(scores, np.ndarray) else prune_below_kth(scores, k)

        row, rank, tag, score = select_top_k_in_blocks(
            score_block, len(queries.user), len(self.tags), k, self.precedence
        )
        return pd.DataFrame({"rank": rank, "tag": self.tags.decode(tag), "score": score}, row)

    def __normalise_queries(self, queries: pd.DataFrame) -> pd.DataFrame:
        """Return the distinct `queries`, sorted and each with a time."""
        check_columns(queries, "queries", POST_COLUMNS)
        timed = queries["time"].notna() if "time" in queries else np.zeros(len(queries), bool)
        untimed = extract_queries(queries[~timed]).assign(time=self.end_of_training)
        posts = pd.concat([extract_queries(queries[timed]), untimed]).drop_duplicates(POST_COLUMNS)
        if "text" in queries:
            posts = posts.join(collect_texts(queries, "queries", POST_COLUMNS), on=POST_COLUMNS)
        return posts.sort_values(POST_COLUMNS, ignore_index=True)
