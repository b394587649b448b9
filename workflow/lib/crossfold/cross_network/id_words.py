"""Attributes and source-domain items as words, so that every model of text can read them."""

from collections.abc import Mapping
from hashlib import blake2b

import numpy as np
import pandas as pd


def convert_ids_to_words(ids: pd.Series, namespace: str) -> pd.Index:
    """Return a digest of each id, which the tokeniser keeps whole and no text contains."""
    codes, distinct = ids.factorize()
    digests = (blake2b(f"{namespace} {id}".encode(), digest_size=8) for id in distinct)
    return pd.Index([f"id{digest.hexdigest()}" for digest in digests], "str").take(codes)


def append_attributes(texts: pd.Series, attributes: pd.DataFrame | None) -> pd.Series:
    """Add each attribute to its item's text, as a sentence of one word. `texts` is by item."""
    if attributes is None:
        return texts
    words = pd.Series(convert_ids_to_words(attributes["attribute"], ""), attributes["item"])
    lines = words.sort_values().groupby("item").agg("\n".join).astype("str")
    return texts + "\n" + lines.reindex(texts.index, fill_value="")


def convert_domains_to_posts(
    domains: Mapping[str, pd.DataFrame], start: int, end: int
) -> pd.DataFrame:
    """Return each row of `domains` as a post of one word, its item. Each domain is a network.

    Rows without a time are dated just before `end`, as current interests. If another domain has
    times they are dated at `start`, so that they precede every cut-off.
    """
    time = start if any("time" in table for table in domains.values()) else end - 1
    parts = (
        table[["user"]].assign(
            time=table.get("time", time),
            text=convert_ids_to_words(table["item"], name),
            network=np.int16(network),
        )
        for network, (name, table) in enumerate(sorted(domains.items()))
    )
    return pd.concat(parts, ignore_index=True)
