"""Omikuji, the classifier trees behind Annif, as a tag recommender that a study can use."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

import numpy as np
import omikuji
import pandas as pd
from scipy import sparse

from crossfold.tagging.folksonomy import POST_COLUMNS, Folksonomy, encode_one_hot
from crossfold.tagging.text.tf_idf import TfIdfVectoriser
from crossfold.tagging.text.tokenised_texts import TokenisedTexts

# Bonsai's wide and shallow trees, as Omikuji's own documentation sets them.
BONSAI = {"cluster_balanced": False, "cluster_k": 100, "max_depth": 3}


class Omikuji:
    """A post is the TF-IDF vector that `text_knn` uses, followed by its user's id."""

    needs_text = True

    def __init__(self, bonsai: bool = False, user_weight: float = 0.6) -> None:
        self.settings, self.user_weight = BONSAI if bonsai else {}, user_weight

    def fit(self, taggings: pd.DataFrame, items: pd.DataFrame) -> Self:
        data = Folksonomy.from_taggings(taggings, items)
        texts = TokenisedTexts.from_texts(data.item_texts())
        self.users, self.tags = data.users, data.tags
        self.vectoriser = TfIdfVectoriser.from_texts(texts)
        posts = self._build_features(self.vectoriser.transform_texts(texts)[data.item], data.user)
        settings = omikuji.Model.default_hyper_param()
        for name, value in self.settings.items():
            setattr(settings, name, value)
        with TemporaryDirectory() as directory, _suppress_output():
            path = Path(directory, "posts.txt")
            path.write_text("\n".join(_format_lines(posts, data.post_tags)))
            self.model = omikuji.Model.train_on_data(str(path), settings, n_threads=1)
        self.model.init_prediction_thread_pool(1)
        return self

    def recommend(self, queries: pd.DataFrame, k: int) -> pd.DataFrame:
        vectors = self.vectoriser.transform_texts(
            TokenisedTexts.from_texts(pd.Index(queries["text"]))
        )
        posts = self._build_features(vectors, self.users.encode(queries["user"]))
        predictions = [
            (row, rank, tag, score)
            for row, post in enumerate(_iter_rows(posts))
            for rank, (tag, score) in enumerate(self.model.predict(post, top_k=k), start=1)
        ]
        row, rank, tag, score = map(np.array, zip(*predictions, strict=True))
        lists = queries[POST_COLUMNS].take(row).reset_index(drop=True)
        return lists.assign(rank=rank, tag=self.tags.decode(tag), score=score)

    def _build_features(self, vectors: sparse.csr_array, users: np.ndarray) -> sparse.csr_array:
        return sparse.hstack(
            [vectors, self.user_weight * encode_one_hot(users, len(self.users))], "csr"
        )


def _iter_rows(matrix: sparse.csr_array) -> Iterator[list[tuple[int, float]]]:
    lists = matrix.tolil()
    return (list(zip(*row, strict=True)) for row in zip(lists.rows, lists.data, strict=True))


def _format_lines(posts: sparse.csr_array, tags: sparse.csr_array) -> Iterator[str]:
    """Yield lines in the format of the Extreme Classification Repository."""
    yield f"{posts.shape[0]} {posts.shape[1]} {tags.shape[1]}"
    for post, codes in zip(_iter_rows(posts), tags.tolil().rows, strict=True):
        yield " ".join(
            [",".join(map(str, codes)), *(f"{index}:{value:.5f}" for index, value in post)]
        )


@contextmanager
def _suppress_output() -> Iterator[None]:
    """Omikuji writes its log and its progress bars directly to stdout and stderr."""
    sys.stdout.flush()
    descriptors = {stream: os.dup(stream) for stream in (1, 2)}
    with open(os.devnull, "w") as null_file:
        for stream in descriptors:
            os.dup2(null_file.fileno(), stream)
    try:
        yield
    finally:
        for stream, duplicate in descriptors.items():
            os.dup2(duplicate, stream)
            os.close(duplicate)
