"""Which posts are kept, by their column `lang`."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

ENGLISH = ("en",)
ALL_LANGUAGES = "all"
CODE_PATTERNS = {"en": "en|eng|english"}

Languages = Sequence[str]  # codes; or one, such as ALL, as plain text


def to_language_codes(languages: Languages) -> tuple[str, ...]:
    return (languages,) if isinstance(languages, str) else tuple(languages)


def compute_language_mask(posts: pd.DataFrame, languages: Languages) -> np.ndarray:
    """Whether each post is kept. `pt` covers `pt-BR`, and a blank `lang` is always kept."""
    codes = [code.lower() for code in to_language_codes(languages)]
    if "lang" not in posts or ALL_LANGUAGES in codes:
        return np.ones(len(posts), bool)
    names = "|".join(CODE_PATTERNS.get(code, re.escape(code)) for code in codes)
    lang = posts["lang"].astype("str").fillna("")
    return lang.str.fullmatch(rf"\s*({names})([-_].*)?\s*|\s*", case=False).to_numpy(bool)


def list_language_warnings(
    sources: Sequence[pd.DataFrame], languages: Languages, max_dropped_fraction: float = 0.5
) -> list[str]:
    """A sentence for each table that loses more than this `share` of its posts."""
    warnings = []
    for source in sources:
        dropped = ~compute_language_mask(source, languages)
        if dropped.sum() > max_dropped_fraction * len(source):
            warnings.append(
                f"{dropped.sum():,} of {len(source):,} posts are left out for their `lang`, most "
                f"often {source['lang'][dropped].mode().iloc[0]!r}. To keep them, add it to "
                f"`languages` (now {', '.join(to_language_codes(languages))}), or set `languages: "
                f"{ALL_LANGUAGES}`."
            )
    return warnings
