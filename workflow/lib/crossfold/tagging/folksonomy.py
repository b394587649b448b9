"""Taggings and queries as integer codes, and sparse operations on them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from crossfold.core.ids import UNKNOWN, Vocabulary
from crossfold.core.matrices import get_row_indices, scale_matrix
from crossfold.core.tables import get_unix_times, normalise_table
from crossfold.errors import InputError

TRIPLE_COLUMNS = ["user", "item", "tag"]
POST_COLUMNS = ["user", "item"]


class Queries(NamedTuple):
    """Encoded posts to tag. An id unseen in training is UNKNOWN; times are Unix seconds."""

    user: np.ndarray
    item: np.ndarray
    time: np.ndarray
    text: pd.Index | None = None  # empty for a query without text

    def take_rows(self, rows: slice | np.ndarray) -> Queries:
        return Queries(*(None if column is None else column[rows] for column in self))  # type: ignore[arg-type]

    def texts(self, item_texts: pd.Index) -> pd.Index:
        """Return each query's own text, or else its item's from `item_texts`."""
        default = item_texts.take(self.item).where(self.item != UNKNOWN, "")
        return default if self.text is None else self.text.where(self.text != "", default)


@dataclass
class Folksonomy:
    """Encoded training posts, sorted by user and item.

    Args:
        users: The user ids, as `items` and `tags` hold those of items and tags.
        user: Each post's user code, as `item` holds its item code.
        time: Each post's Unix time, or 0 unless `timed`.
        post_tags: Posts × tags, with 1 where a post has a tag.
        labels: Each tag's spelling, if it differs from the id.
        texts: Each item's text, if any item has one.
    """

    users: Vocabulary
    items: Vocabulary
    tags: Vocabulary
    user: np.ndarray
    item: np.ndarray
    time: np.ndarray
    post_tags: sparse.csr_array
    timed: bool
    labels: pd.Index | None = None
    texts: pd.Index | None = None

    @classmethod
    def from_taggings(cls, taggings: pd.DataFrame, item_table: pd.DataFrame | None = None) -> Self:
        """Encode `taggings` (user, item, tag, optional time and label) and the items' texts."""
        triples = normalise_table(taggings, "taggings", TRIPLE_COLUMNS)
        times = get_unix_times(taggings, "taggings")
        if triples.empty:
            raise InputError("`taggings` is empty: give at least one user, item and tag.")
        user, users = _encode_ids(triples["user"])
        item, items = _encode_ids(triples["item"])
        tag, tags = _encode_ids(triples["tag"])
        pairs, post = np.unique(user.astype(np.int64) * len(items) + item, return_inverse=True)
        user, item = (codes.astype(np.int32) for codes in np.divmod(pairs, len(items)))
        earliest = np.full(len(pairs), np.iinfo(np.int64).max)
        np.minimum.at(earliest, post, 0 if times is None else times)
        post_tags = count_pairs(post, tag, (len(pairs), len(tags))).sign()
        labels, texts = _align_labels(taggings, tag, tags), _align_item_texts(item_table, items)
        timed = times is not None
        return cls(users, items, tags, user, item, earliest, post_tags, timed, labels, texts)

    def __len__(self) -> int:
        return len(self.user)

    def compute_cached[Result](self, compute: Callable[[Folksonomy], Result]) -> Result:
        """Return `compute(self)`, cached for other fits. Callers must not modify the result."""
        cache = vars(self).setdefault("_cache", {})
        if compute not in cache:
            cache[compute] = compute(self)
        return cache[compute]

    def take_posts(self, posts: np.ndarray) -> Self:
        """Return the subset `posts`, with the same vocabularies."""
        user, item, time, _ = self.get_queries(posts)
        return replace(self, user=user, item=item, time=time, post_tags=self.post_tags[posts])

    def get_queries(self, posts: np.ndarray) -> Queries:
        return Queries(self.user, self.item, self.time).take_rows(posts)

    def spellings(self) -> pd.Index:
        """Return each tag's label, or its id if there are no labels."""
        return self.tags.ids if self.labels is None else self.labels

    def item_texts(self) -> pd.Index:
        """Return each item's text, which is empty if it has none."""
        return pd.Index([""] * len(self.items)) if self.texts is None else self.texts

    def build_user_posts(self) -> sparse.csr_array:
        return count_pairs(self.user, np.arange(len(self)), (len(self.users), len(self)))

    def build_item_posts(self) -> sparse.csr_array:
        return count_pairs(self.item, np.arange(len(self)), (len(self.items), len(self)))

    def build_user_items(self) -> sparse.csr_array:
        return count_pairs(self.user, self.item, (len(self.users), len(self.items)))

    def user_tags(self) -> sparse.csr_array:
        """Count how often each user has used each tag, as users × tags."""
        return (self.build_user_posts() @ self.post_tags).sorted_indices()

    def item_tags(self) -> sparse.csr_array:
        """Count how often each item was given each tag, as items × tags."""
        return (self.build_item_posts() @ self.post_tags).sorted_indices()

    def compute_item_shares(self) -> sparse.csr_array:
        """Compute the fraction of each item's posts that have each tag."""
        return normalise_row_sums(self.build_item_posts()).astype(np.float32) @ self.post_tags


def collect_texts(table: pd.DataFrame, name: str, keys: list[str]) -> pd.Series:
    """Return the non-blank text of each of `keys`, with several texts joined by newlines."""
    rows = normalise_table(table, name, [*keys, "text"]).drop_duplicates().sort_values("text")
    rows = rows[rows["text"].str.strip() != ""].set_index(keys)["text"]
    is_repeated = rows.index.duplicated(keep=False)
    return pd.concat([rows[~is_repeated], rows[is_repeated].groupby(keys).agg("\n".join)])


def _encode_ids(ids: pd.Series) -> tuple[np.ndarray, Vocabulary]:
    codes, distinct = ids.factorize(sort=True)
    return codes, Vocabulary(distinct.rename(None))


def _align_item_texts(item_table: pd.DataFrame | None, items: Vocabulary) -> pd.Index | None:
    if item_table is None:
        return None
    texts = collect_texts(item_table, "items", ["item"]).reindex(items.ids)
    if texts.isna().all():
        raise InputError(
            f"`items` has no text for any tagged item, such as {items.ids[0]!r}: "
            "give it the taggings' item ids, or leave it out."
        )
    return pd.Index(texts.fillna(""), dtype="str").rename(None)


def _align_labels(taggings: pd.DataFrame, tag: np.ndarray, tags: Vocabulary) -> pd.Index | None:
    """Return each tag's lexically first label, or else its id; None if all equal the ids."""
    if "label" not in taggings:
        return None
    has_label = taggings["label"].notna().to_numpy()
    rows = normalise_table(taggings.loc[has_label, ["label"]], "taggings", ["label"])
    label, vocabulary = _encode_ids(rows["label"])
    first = len(vocabulary) + np.arange(len(tags))
    np.minimum.at(first, tag[has_label], label)
    labels = vocabulary.ids.append(tags.ids).take(first)
    return None if labels.equals(tags.ids) else labels


def count_pairs(
    row: np.ndarray, column: np.ndarray, shape: tuple[int, int], weight: np.ndarray | float = 1
) -> sparse.csr_array:
    """Sum `weight` for each (`row`, `column`) pair."""
    cells = row.astype(np.int32), column.astype(np.int32)
    return sparse.csr_array((np.full(len(row), weight, np.float32), cells), shape=shape)


def encode_one_hot(codes: np.ndarray, width: int) -> sparse.csr_array:
    """Return a row per code with a 1 in its column, or an empty row for UNKNOWN."""
    is_known = np.flatnonzero(codes >= 0)
    return count_pairs(is_known, codes[is_known], (len(codes), width))


def rows_of(matrix: sparse.csr_array, codes: np.ndarray) -> sparse.csr_array:
    """Return the row of `matrix` for each of `codes`, or an empty row for UNKNOWN."""
    is_known = codes != UNKNOWN
    selected = matrix[codes[is_known]]
    starts = selected.indptr[np.append(0, np.cumsum(is_known))]
    shape = len(codes), matrix.shape[1]
    return sparse.csr_array((selected.data, selected.indices, starts), shape=shape)


def prune_below_kth(scores: sparse.sparray, k: int) -> sparse.csr_array:
    """Drop most entries below their row's `k`-th largest, which shortens the later sort."""
    kept = sparse.csr_array(scores)
    starts, is_kept = kept.indptr, np.ones(kept.nnz, bool)
    for row in np.flatnonzero(np.diff(starts) > k + 50):
        cells = slice(starts[row], starts[row + 1])
        kth = -np.partition(-kept.data[cells], k - 1)[k - 1]  # partition puts NaN last
        is_kept[cells] = ~(kept.data[cells] < kth)
    starts = np.append(0, np.cumsum(is_kept))[starts]
    return sparse.csr_array((kept.data[is_kept], kept.indices[is_kept], starts), kept.shape)


def gather_cells(matrix: sparse.csr_array, row: np.ndarray, column: np.ndarray) -> np.ndarray:
    """Return the entries of `matrix` at (`row`, `column`), or 0 where either is UNKNOWN."""
    is_known = (row != UNKNOWN) & (column != UNKNOWN)
    values = np.zeros(len(row))
    if is_known.any():
        values[is_known] = matrix[row[is_known], column[is_known]]
    return values


def normalise_row_sums(counts: sparse.csr_array) -> sparse.csr_array:
    scaled = counts.astype(np.float64)
    scaled.data /= np.repeat(scaled.sum(axis=1), np.diff(scaled.indptr))
    return scaled


def scale_and_prune(
    matrix: sparse.csr_array, rows: np.ndarray | None = None, columns: np.ndarray | None = None
) -> sparse.csr_array:
    """Apply `scale_matrix`, round to float32, and drop the entries that become 0."""
    result = scale_matrix(matrix.astype(np.float32), rows, columns).astype(np.float32)
    result.eliminate_zeros()
    return result


def prune_below(matrix: sparse.csr_array, threshold: float) -> sparse.csr_array:
    """Drop the entries of `matrix` below `threshold`, in place, and return it."""
    matrix.data[matrix.data < threshold] = 0
    matrix.eliminate_zeros()
    return matrix


def normalise_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    squares = np.bincount(get_row_indices(matrix), matrix.data**2, matrix.shape[0])
    return scale_and_prune(matrix, rows=np.where(squares > 0, squares, 1) ** -0.5)
