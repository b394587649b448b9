"""What each part of the tag ranker adds on Shadertoy, and what the encoder does to weak texts."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd

from benchmarks.table import Row
from benchmarks.tagging import HETREC, LASTFM
from benchmarks.text import ENCODER, load_text_dataset, measure_model
from crossfold.core.sentence_encoder import SentenceEncoder
from crossfold.tagging import Ranker
from crossfold.tagging.data import load_tags
from crossfold.tagging.model_adapter import build_training_data
from crossfold.tagging.ranker.embeddings import EMBEDDING_FEATURE_GROUPS
from crossfold.tagging.ranker.text_features import TEXT_FEATURE_GROUPS

TEXT_FILES = {LASTFM: "lastfm.parquet", "MovieLens": "movielens.parquet"}


def run_benchmark(data: Path | None) -> Iterator[Row]:
    """Every figure is F1@5 on the first split of the case `text`."""
    taggings, items = load_text_dataset(data)
    measure = partial(_measure_f1, taggings, items)
    plain, encoded = measure(), measure(encoder=ENCODER)
    yield _compare_f1(f"The encoder, {'Shadertoy' if data else 'simulated tags'}", encoded, plain)
    yield _compare_f1("… with seed 2", measure(encoder=ENCODER, seed=2), measure(seed=2))
    with _shuffle_vectors(items["text"]):
        placebo = measure(encoder=ENCODER)
    yield _compare_f1("… with its vectors shuffled among the items", placebo, plain)
    for group in EMBEDDING_FEATURE_GROUPS:
        yield _compare_f1(f"`{group}`", encoded, measure(encoder=ENCODER, without=[group]))
    for group in TEXT_FEATURE_GROUPS:
        yield _compare_f1(f"`{group}`", plain, measure(without=[group]))
    yield _compare_f1("All five groups of text", plain, measure(without=list(TEXT_FEATURE_GROUPS)))
    for name, file in TEXT_FILES.items() if data else ():
        measure = partial(_measure_f1, *_load_hetrec_dataset(data, name, file))
        yield _compare_f1(f"The encoder, {name}", measure(encoder=ENCODER), measure())


def _measure_f1(taggings: pd.DataFrame, items: pd.DataFrame, **settings: Any) -> float:
    return measure_model(Ranker(**settings), taggings, items, 0)["f1"]


def _compare_f1(case: str, with_part: float, without_part: float) -> Row:
    return Row(case, f"{with_part:.4f}", f"without {without_part:.4f}", with_part / without_part)


def _shuffle_vectors(item_texts: pd.Series) -> AbstractContextManager[object]:
    """Within this context, each of `item_texts` gets the vector of another."""
    distinct, encode_texts = item_texts.unique().tolist(), SentenceEncoder.encode_texts
    order = np.random.default_rng(0).permutation(len(distinct))
    substitutes = {text: distinct[index] for text, index in zip(distinct, order, strict=True)}

    def encode_substitutes(self: SentenceEncoder, texts: Iterable[str], threads: int = 1) -> Any:
        return encode_texts(self, [substitutes.get(text, text) for text in texts], threads)

    return mock.patch.object(SentenceEncoder, "encode_texts", encode_substitutes)


def _load_hetrec_dataset(data: Any, name: str, file: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    tags = load_tags({"format": "hetrec", "path": str(data / HETREC[name])})
    items = pd.read_parquet(data / "hetrec-item-texts" / file)
    return build_training_data(tags.taggings, tags.labels, None)["taggings"], items
