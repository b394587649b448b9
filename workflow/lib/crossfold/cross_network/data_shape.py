"""The sizes of a dataset, from which planning estimates each model's memory."""

from typing import Any

import numpy as np

from crossfold.cross_network.data import load_files, load_simulator
from crossfold.cross_network.intervals import compute_edges_between

CHARACTERS_PER_WORD = 7  # with its space, and without stop words
SIMULATED_POST_WORDS, SIMULATED_INTERVALS = 14, 27


def measure_shape(spec: dict[str, Any]) -> dict[str, int]:
    """Return the fields of `memory.DataShape` that the data decides, with held-out rows too."""
    if spec.get("format") == "simulated":
        simulator = load_simulator(spec)
        shape = {name: getattr(simulator, name) for name in ("users", "items", "interactions")}
        shape |= {"posts": simulator.posts, "words": SIMULATED_POST_WORDS * simulator.posts}
        return shape | {"networks": 1, "intervals": SIMULATED_INTERVALS, "item_pairs": 2**62}
    dataset = load_files(spec).create_dataset()
    rows, domains = dataset.interactions, dataset.source_domains.values()
    lengths, domain_rows = rows["user"].value_counts(), sum(map(len, domains))
    texts = [t["text"] for t in (dataset.posts, dataset.items) if t is not None and "text" in t]
    attribute_count = 0 if dataset.attributes is None else len(dataset.attributes)
    word_count = sum(text.str.len().sum() for text in texts) // CHARACTERS_PER_WORD
    times = rows["time"] if dataset.has_times else np.zeros(1, np.int64)
    intervals = len(compute_edges_between(int(times.min()), int(times.max()) + 1, 14)) - 1
    shape = {
        "users": len(lengths.index.union(dataset.source_users, sort=False)),
        "items": max(rows["item"].nunique(), 0 if dataset.items is None else len(dataset.items)),
        "interactions": len(rows),
        "item_pairs": (lengths**2).sum(),
        "intervals": intervals,
        "networks": dataset.network_count or len(domains),
        "posts": domain_rows + (0 if dataset.posts is None else len(dataset.posts)),
        "words": word_count + domain_rows + attribute_count,
        "source_items": sum(table["item"].nunique() for table in domains),
    }
    return {name: int(size) for name, size in shape.items()}
