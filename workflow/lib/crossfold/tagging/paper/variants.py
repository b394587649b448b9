"""The FoldCons variants that a study reports, computed from one count of the PCM."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from crossfold.tagging.foldcons import PCM_SIDES, FoldCons, ListEntries

# Each variant's `pcm` and `adapt`.
VARIANTS = {
    "foldcons": ("both", "none"),
    "adapted": ("both", "user"),
    "adapted_item": ("both", "item"),
    "adapted_both": ("both", "both"),
    "users_only": ("users", "none"),
    "items_only": ("items", "none"),
}
ONE_SIDED_VARIANTS = {f"adapted_{side}_only": (side, "user") for side in ("users", "items")}
# Controls, which replace the PCM.
CONTROL_VARIANTS = {"noise_adapted": ("noise", "user"), "own_tags": ("own", "none")}

RAW_VARIANTS = {"raw": ("raw", "none"), "adapted_raw": ("raw", "user")}
RAW_DEPTH = 50
UNREPORTED_VARIANTS = (*ONE_SIDED_VARIANTS, "adapted_raw")  # only robustness checks use them


def iter_variant_rankings(
    train: pd.DataFrame, lists: pd.DataFrame, scale: str, ks: Iterable[int]
) -> Iterator[tuple[str, int, np.ndarray]]:
    """Yield (variant, k, queries × k row indices of `lists`, padded with -1).

    `lists` is sorted by user, item and rank. Log scores also get `RAW_VARIANTS`, which multiply
    the top `RAW_DEPTH` scores without exponentiating them.
    """
    ks = list(ks)
    max_k, entries = max(ks), ListEntries.from_lists(lists, scale)
    candidates = entries.find_candidate_rows(max_k)  # those of a smaller k are among them
    raw = np.flatnonzero((entries.rank <= RAW_DEPTH) & (scale == "log"))
    is_needed = np.zeros(len(lists), bool)
    is_needed[candidates] = is_needed[raw] = True
    support = FoldCons().fit(train).compute_support(lists, entries, np.flatnonzero(is_needed))
    original = entries.select_top_rows(entries.weight, candidates, max_k)
    boosts = {pcm: support.compute_boost(pcm) for pcm in PCM_SIDES}
    boosts["noise"] = 1 + np.random.default_rng(0).random(len(lists))
    boosts["own"] = 1 + support.in_profile["user"]
    select = partial(entries.select_top_rows, k=max_k)
    tops = {pcm: select(entries.weight * boost, candidates) for pcm, boost in boosts.items()}
    variants = VARIANTS | ONE_SIDED_VARIANTS | CONTROL_VARIANTS
    if scale == "log":
        tops["raw"] = select(lists["score"].to_numpy() * boosts["both"], raw)
        variants |= RAW_VARIANTS
    for variant, (pcm, adapt) in variants.items():
        for k in ks:
            new, old = tops[pcm][:, :k], original[:, :k]
            yield variant, k, np.where(support.is_improvement(new, old, adapt)[:, None], new, old)


def count_inexact_lists(entries: ListEntries, k: int, depth: int) -> int:
    """Count the lists that were truncated at `depth` while their tags were still candidates."""
    is_truncated = np.bincount(entries.query) == depth
    rows = entries.find_candidate_rows(k)
    return int(is_truncated[entries.query[rows[entries.rank[rows] == depth]]].sum())
