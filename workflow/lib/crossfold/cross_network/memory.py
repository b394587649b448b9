"""The peak memory of a job that tunes or fits an item model, from the shape of its data.

The coefficients are bytes, and `benchmarks/memory.py` checks them against measured peaks.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from crossfold.core.model_config import ModelConfig
from crossfold.cross_network.models import ease, gfcf
from crossfold.cross_network.models.itemknn import AUTO_NEIGHBOURS
from crossfold.cross_network.source_columns import KEYWORD_COUNT
from crossfold.storage.registry import iter_base_ids

PROCESS_BYTES = 350e6  # the libraries, the kernels and a block of scores
HISTORY_BYTES, FOLD_BYTES = 60, 70  # per interaction
LIST_BYTES = 170  # per listed item
MAX_VOCABULARY = 100_000  # assumed of a corpus of any size


class DataShape(NamedTuple):
    users: int
    items: int
    interactions: int
    item_pairs: int  # the sum of each user's number of interactions, squared
    queries: int  # the number of lists
    intervals: int = 1
    networks: int = 0
    posts: int = 0  # with the rows of source domains
    words: int = 0  # in all texts
    source_items: int = 0
    topics: int = 1
    stored_topics: int = 1  # of the topic model and all of its variants


def estimate_job_megabytes(
    config: ModelConfig, shape: dict[str, int], is_tuned: bool, depth: int
) -> tuple[float, bool]:
    """Return the peak over the search space, and whether that includes the model's own arrays."""
    sizes, model = DataShape(**shape), config.build_model(0)
    is_tuned = is_tuned and bool(config.get_search_space())
    estimate = _find_estimator(model)
    settings: dict[str, Any] = {}

    def estimate_at(settings: dict[str, Any]) -> float:
        return estimate(config.build_model(0, settings), sizes) if estimate else 0

    for name, values in config.get_search_space().items() if is_tuned and estimate else ():
        settings = max([settings, *(settings | {name: v} for v in values)], key=estimate_at)
    words = sizes.words * 12 * getattr(model, "needs_words", False)
    data = estimate_history_bytes(sizes, is_tuned) + words * (1 + is_tuned)
    lists = LIST_BYTES * sizes.queries * min(depth, sizes.items)
    return (PROCESS_BYTES + data + lists + estimate_at(settings)) / 1e6, estimate is not None


def estimate_history_bytes(s: DataShape, is_tuned: bool) -> float:
    topics = 4 * s.stored_topics * (s.users * s.intervals * s.networks + s.items)
    return s.interactions * (HISTORY_BYTES + FOLD_BYTES * is_tuned) + topics * (2 + 2 * is_tuned)


def _find_estimator(model: Any) -> Callable[[Any, DataShape], float] | None:
    """A user's class may define `estimate_memory(shape)`, or inherit a built-in model's formula."""
    if hasattr(model, "estimate_memory"):
        return type(model).estimate_memory
    names = [class_id.partition(".")[2] for class_id in iter_base_ids(type(model))]
    return next((ESTIMATORS[name] for name in reversed(names) if name in ESTIMATORS), None)


def _estimate_als(model: Any, s: DataShape) -> float:
    return 90 * s.interactions + 4 * (model.factors + 16) * 3 * (s.users + s.items)


def _estimate_bpr(model: Any, s: DataShape) -> float:
    return 40 * s.interactions + 4 * (model.factors + 16) * 3 * (s.users + s.items)


def _estimate_source_model(model: Any, s: DataShape) -> float:
    keywords = min(KEYWORD_COUNT * s.users, s.words)
    columns = s.source_items + min(keywords, MAX_VOCABULARY)
    both = s._replace(interactions=s.interactions + keywords, items=s.items + columns)
    return 2 * _estimate_als(model, both) + 70 * s.words


def _estimate_similarities(model: Any, s: DataShape) -> float:
    neighbours = AUTO_NEIGHBOURS if model.neighbours == "auto" else model.neighbours
    kept = neighbours or (s.items if model.shrink else 0)
    return 90 * s.interactions + 45 * min(s.items * min(kept, s.items), s.item_pairs)


def _estimate_gfcf(model: Any, s: DataShape) -> float:
    width = min(1.25 * model.factors + 16, s.items)
    stored = 8 * min(s.items**2, gfcf.MAX_STORED_CELLS)
    return 70 * s.interactions + stored + width * (5 * s.users + 24 * s.items)


def _estimate_ease(model: Any, s: DataShape) -> float:
    size = min(s.users, s.items, model.anchors or s.users)
    blocks = 1024 * s.users + 16_000 * size
    return 70 * s.interactions + min(8 * size**2, ease.MAX_BYTES) + blocks


def _estimate_slist(model: Any, s: DataShape) -> float:
    size = min(s.items, model.max_items)
    return 80 * s.interactions + 4 * size**2 + 512 * s.users + 4000 * size


def _estimate_text_model(model: Any, s: DataShape) -> float:
    return 60 * s.interactions + 40 * s.words


def _estimate_unified(model: Any, s: DataShape) -> float:
    topics = s.topics * model.topic_ratio
    return 1.3 * _estimate_als(model, s) + 20 * topics * (s.users * s.networks + s.items)


def _estimate_transfer(model: Any, s: DataShape) -> float:
    topics, cells = s.topics * model.topic_ratio, s.users * s.intervals
    active_cells = min(cells, s.interactions + s.posts + s.users)
    row_bytes = 16 * topics * (s.networks + 1) + 12 * model.factors
    return _estimate_als(model, s) + cells * (4 * topics + 50) + active_cells * row_bytes


def _estimate_as_printed(model: Any, s: DataShape) -> float:
    return 90 * s.interactions + 18 * s.users * s.intervals * s.topics * (s.networks + 1)


def _estimate_ranker(model: Any, s: DataShape) -> float:
    training_lists = min(400e6, 4000 * s.interactions)
    topics = 12 * s.topics * s.users * (s.intervals * s.networks + 4)
    period = 400 * s.interactions + 60 * s.words + training_lists + topics
    fits = min(model.threads, 2) * (60 * min(256 * s.items, s.item_pairs) + 8000 * s.items)
    columns = s.source_items + min(s.words, MAX_VOCABULARY)
    source = 2500 * columns + 25 * min(256 * columns, 50 * s.posts)
    lists = 50_000 * min(s.interactions // 4, max(s.users, 10_000), 30_000)
    holdout = 200 * s.interactions + 60 * s.words + fits + source + lists
    return {"period": period, "auto": max(period, holdout)}.get(model.objective, holdout)


# By the id of a class in `storage.registry`. A subclass inherits its nearest base's.
ESTIMATORS: dict[str, Callable[[Any, DataShape], float]] = {
    "BPR": _estimate_bpr,
    "ContentMatch": _estimate_text_model,
    "EASE": _estimate_ease,
    "GFCF": _estimate_gfcf,
    "IALS": _estimate_als,
    "ItemKNN": _estimate_similarities,
    "ProposedAsPrinted": _estimate_as_printed,
    "RP3beta": _estimate_similarities,
    "Ranker": _estimate_ranker,
    "SLIST": _estimate_slist,
    "SourceFactorModel": _estimate_source_model,
    "TBKNN": lambda model, s: 60 * s.interactions,
    "TextKNN": _estimate_text_model,
    "TimePop": lambda model, s: 20 * s.interactions,
    "TopicTransfer": _estimate_transfer,
    "Unified": _estimate_unified,
}
