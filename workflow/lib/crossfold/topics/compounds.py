"""The words inside identifiers, hashtags and compounds, such as `tensor` in `TensorProduct`."""

from collections.abc import Iterable
from math import inf, log

import numpy as np
import pandas as pd
from scipy import sparse

from crossfold.topics.stop_words import STOP_WORDS

MIN_PART_LENGTH, MAX_WORD_LENGTH = 3, 40  # in characters
STOP_WORD_COSTS = dict.fromkeys(STOP_WORDS, 7.0)  # stop words may occur between parts
SUFFIXES = (("ies", "y"), ("s", ""), ("es", ""), ("ing", ""), ("ing", "e"), ("ed", ""), ("ed", "e"))


def build_parts_matrix(
    words: Iterable[str], known: pd.Index, frequencies: np.ndarray
) -> sparse.csr_array:
    """Return words × known, with a 1 for the word itself, its stem and each of its parts.

    `frequencies` counts the known words in the corpus. A word is split only into words that are
    more frequent than it, so `carpet` stays whole unless `car` and `pet` both are.
    """
    codes = {word: code for code, word in enumerate(known.tolist())}
    word_costs = (log(max(frequencies.sum(), 1)) - np.log(frequencies)).tolist()
    costs = STOP_WORD_COSTS | {
        word: word_costs[code] for word, code in codes.items() if len(word) >= MIN_PART_LENGTH
    }
    part_sets = ({word, _find_stem(word, costs), *_split_compound(word, costs)} for word in words)
    rows = [sorted(codes[part] for part in parts if part in codes) for parts in part_sets]
    starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    columns = np.array([code for row in rows for code in row], np.int32)
    ones = np.ones(len(columns), np.float32)
    return sparse.csr_array((ones, columns, starts), (len(rows), len(known)))


def _find_stem(word: str, costs: dict[str, float]) -> str:
    """Remove an English suffix from `word`, if the result is in `costs`."""
    stems = (word.removesuffix(old) + new for old, new in SUFFIXES if word.endswith(old))
    return next((stem for stem in stems if len(stem) >= MIN_PART_LENGTH and stem in costs), word)


def _split_compound(word: str, costs: dict[str, float]) -> tuple[str, ...]:
    """Find the most probable segmentation of `word` into more frequent words, if any."""
    if not 2 * MIN_PART_LENGTH <= len(word) <= MAX_WORD_LENGTH or word in STOP_WORD_COSTS:
        return ()
    limit = costs.get(word, inf)
    best: dict[int, tuple[float, tuple[str, ...]]] = {0: (0.0, ())}
    for start in range(len(word)):
        if start not in best:
            continue
        prefix_cost, parts = best[start]
        for end in range(start + 2, len(word) + 1):
            cost = costs.get(word[start:end], inf)
            if cost < limit and prefix_cost + cost < best.get(end, (inf,))[0]:
                best[end] = prefix_cost + cost, (*parts, word[start:end])
    return best.get(len(word), (inf, ()))[1]
