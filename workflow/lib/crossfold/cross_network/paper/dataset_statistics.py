"""Descriptive statistics of a dataset, which need no recommender."""

from collections.abc import Iterator
from copy import copy
from typing import Any

import numpy as np
import pandas as pd

from crossfold.cross_network.content import EncodedContent
from crossfold.cross_network.paper.analysis import compute_section3_tables, find_used_topics
from crossfold.cross_network.paper.claims import SECTION_3_CLAIMS
from crossfold.evaluation.jackknife import CONFIDENCE_LEVEL
from crossfold.topics.coherence import coherence
from crossfold.topics.text import Tokens

RESAMPLE_COUNT = 2000


def compute_dataset_statistics(
    data: dict[str, Any], content: EncodedContent
) -> dict[str, pd.DataFrame]:
    """Return Section 3's tables, and the top words and coherence of the non-empty topics."""
    model, words = copy(content.topic_model), content.post_words
    model.word_topics = model.word_topics * find_used_topics(model)
    topics = pd.DataFrame({"words": map(", ".join, model.top_words(8))}).reset_index(names="topic")
    topics["coherence"] = coherence(model, Tokens(model.lexicon.words, words.indices, words.indptr))
    return compute_section3_tables(data["cohort"], content, data["held"]) | {"topics": topics}


def compute_biased_topic_shares(bias: pd.DataFrame) -> dict[str, float]:
    """Section 3.3: the shares of non-empty topics with a `bias` of at least 80% and 70%."""
    values = bias["bias"].dropna()
    return {f"topics_{n}_biased": float((values >= n / 100).mean()) for n in (80, 70)}


def iter_descriptive_claims(tables: dict[str, pd.DataFrame], seed: int) -> Iterator[dict[str, Any]]:
    """Yield Section 3's statistics. The paper's data is not public, so none is comparable."""
    rng = np.random.default_rng(seed)
    levels = [(1 - CONFIDENCE_LEVEL) / 2, (1 + CONFIDENCE_LEVEL) / 2]

    def estimate_statistic(column: str, statistic: Any) -> tuple[float, ...]:
        if not len(values := tables["overlap"][column].dropna().to_numpy()):
            return (np.nan,)
        resampled = [statistic(rng.choice(values, len(values))) for _ in range(RESAMPLE_COUNT)]
        return statistic(values), *np.quantile(resampled, levels)

    estimates = {
        "overlap": estimate_statistic("overlap", np.mean),
        "overlap_80th_percentile": estimate_statistic("overlap", lambda x: np.quantile(x, 0.8)),
        "overlap_20th_percentile": estimate_statistic("overlap", lambda x: np.quantile(x, 0.2)),
        "consecutive_overlap": estimate_statistic("consecutive", np.mean),
    } | {name: (share,) for name, share in compute_biased_topic_shares(tables["bias"]).items()}
    for name, (statement, published) in SECTION_3_CLAIMS.items():
        row = {"claim": name, "statement": statement, "published": published}
        row |= {"verdict": "not comparable", "note": "describes other data than the paper's"}
        yield row | dict(zip(("measured", "low", "high"), estimates[name], strict=False))


def iter_bias_ranges(data: dict[str, Any], content: EncodedContent) -> Iterator[dict[str, Any]]:
    """Yield the mean and range of the biased shares over the numbers of topics, if several ran."""
    if not (variants := list(content.iter_variants())):
        return
    shares = pd.DataFrame.from_dict(
        {
            each.topic_model.topics: compute_biased_topic_shares(
                compute_section3_tables(data["cohort"], each, data["held"])["bias"]
            )
            for each in (content, *variants)
        },
        orient="index",
    )
    note = f"the range is over {', '.join(map(str, sorted(shares.index)))} topics, and no interval"
    for name, values in shares.items():
        statement, published = SECTION_3_CLAIMS[str(name)]
        row = {"claim": f"{name}_across_counts", "published": published, "note": note}
        row |= {"statement": f"{statement}, across numbers of topics", "verdict": "not comparable"}
        yield row | {"measured": values.mean(), "low": values.min(), "high": values.max()}
