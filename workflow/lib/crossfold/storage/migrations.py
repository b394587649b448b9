"""Migrating a saved object's state to the present format. A user's subclass follows its bases."""

from collections.abc import Iterable
from copy import deepcopy
from typing import Any

import numpy as np

from crossfold.core.ids import UNKNOWN, Vocabulary, convert_ids_to_text
from crossfold.storage import format1
from crossfold.storage.registry import get_class, iter_base_ids
from crossfold.storage.state import State, get_fitted_keys, restore_object

DOMAIN_KEYS: State = {"source_domains": {}, "attributes": None, "posts_from_domains": False}
# By the format that added them, and by class id: keys, at values that keep an old model's lists.
ADDED_KEYS: dict[int, dict[str, State]] = {
    2: format1.ADDED_KEYS,
    3: {
        "tagging.STRec": {"effort": None},
        "tagging.FolkRank": {"exact_edges": None},
        "cross_network.Snapshot": {"pool": None, "widening": 1},
    },
    4: {
        "cross_network.Cohort": DOMAIN_KEYS,
        "cross_network.Content": {"variant_topics": []},
        "cross_network.CrossNetworkModel": {"allows_repeats": False},
        "cross_network.History": DOMAIN_KEYS | {"topic_variants": []},
        "cross_network.Ranker": {"objective": "auto", "encoder": None},
        "cross_network.Snapshot": {
            "new_user_quotas": {},
            "term_budget": None,
            "item_vectors": None,
        },
        "cross_network.TBKNN": {"effort": None},
        "cross_network.TextKNN": {"effort": None},
        "cross_network.TopicFactorModel": {"topic_ratio": 1.0},
        "cross_network.Words": {"item_texts": None},
        "topics.TopicModel": {"ratios": [], "variants": []},
        "tagging.Ranker": {"encoder": None, "embeddings": None},
        "tagging.TextbookPITF": {"max_steps": None},
    },
}
# By class id: the keys of formats 1 to 3 that have another name in format 4.
RENAMED_KEYS: dict[str, dict[str, str]] = {
    "cross_network.Cohort": {
        "networks": "network_count",
        "visible": "visible_interactions",
        "released": "release_times",
    },
    "cross_network.ContentMatch": {
        "texts": "catalogue_vectors",
        "chosen": "interaction_profiles",
        "written": "post_vectors",
    },
    "cross_network.CrossNetworkModel": {"networks": "network_count"},
    "cross_network.History": {"released": "release_times"},
    "cross_network.ProposedAsPrinted": {"totals": "topic_totals"},
    "cross_network.Signals": {
        "candidates": "candidate_codes",
        "latest": "latest_items",
        "lately": "recent_interactions",
        "reweighting": "idf_ratios",
    },
    "cross_network.Snapshot": {
        "votes": "item_features",
        "signals": "base_recommenders",
        "pool": "pool_size",
        "widening": "new_user_multiplier",
        "counted": "is_anchor_vote",
        "personal": "anchor_vote_values",
        "matrices": "anchor_matrices",
        "likeness": "voter_similarity",
        "usual_match": "mean_text_match",
        "item_traits": "item_text_features",
    },
    "cross_network.SourceSide": {
        "tastes": "anchor_embeddings",
        "mainstream": "anchor_popularity",
        "known": "training_features",
        "spreads": "centred_norms",
    },
    "cross_network.TargetSide": {
        "whole": "long_profiles",
        "recent": "recent_profiles",
        "late": "post_launch_profiles",
        "traits": "user_statistics",
        "axes": "principal_axes",
        "tastes": "anchor_embeddings",
    },
    "cross_network.TopicTransfer": {"totals": "topic_totals", "times": "time_weights"},
    "cross_network.Unified": {"trained": "is_trained", "first_items": "stage1_item_factors"},
    "cross_network.Votes": {"launched": "item_ages"},
    "cross_network.Writings": {"long": "long_vectors", "short": "short_vectors"},
    "tagging.DiceNetwork": {
        "items_of": "user_items",
        "users_of": "item_users",
        "strongest": "stored_edges",
        "unstored": "max_unstored_weights",
    },
    "tagging.FolkRank": {"inflow": "transitions"},
    "tagging.Network": {"knee": "asinh_scale", "spread": "scale"},
    "tagging.Terms": {"holders": "document_frequencies", "texts": "text_count"},
    "tagging.TextKNN": {"terms": "vectoriser"},
    "tagging.TextMatch": {"spellings": "tag_matcher"},
    "tagging.Timeline": {"moment": "key_ranks"},
}
# Plain records of earlier formats, which have no class any more. Each loads as a dict.
RETIRED_CLASS_IDS = ("cross_network.Records", "cross_network.Rolling")


class FloatVocabulary(Vocabulary):
    """Ids that an earlier format saved from a column of floats, so that `7` finds `7.0`."""

    def encode(self, ids: Iterable[object]) -> np.ndarray:
        texts = convert_ids_to_text(ids)
        codes = super().encode(texts)
        return np.where(codes == UNKNOWN, super().encode(texts + ".0"), codes)


def get_added_keys(cls: type, version: int) -> State:
    """Return the keys, with their values, that an instance of `cls` lacks in format `version`."""
    tables = [table for added_in, table in ADDED_KEYS.items() if added_in > version]
    added = (table.get(class_id, {}) for table in tables for class_id in iter_base_ids(cls))
    return deepcopy({key: value for keys in added for key, value in keys.items()})


def _nest_period_strategy(state: State) -> None:
    """Move the keys of an item ranker of formats 1 to 3 to its `strategy`."""
    cls: Any = get_class("cross_network.PeriodStrategy")
    snapshot, features, scorers = map(state.pop, ["candidates", "features", "scorers"])
    fallbacks = {
        group: {name: weight, "item: votes 7": weight / 1000}
        for group, (name, weight) in state.pop("simple").items()
    }
    state["strategy"] = cls(snapshot, False, features, scorers, fallbacks, {})


def migrate_object(cls: type, state: State, version: int) -> Any:
    """Build an instance of `cls` from its `state` in format `version`."""
    if version > 3:
        return restore_object(cls, get_added_keys(cls, version) | state)
    class_ids, fitted_keys = list(iter_base_ids(cls)), get_fitted_keys(cls)
    names = {old: new for each in class_ids for old, new in RENAMED_KEYS.get(each, {}).items()}
    is_fitted = not fitted_keys or any(names.get(key, key) in fitted_keys for key in state)
    added = get_added_keys(cls, version).items()
    state = {key: value for key, value in added if is_fitted or key not in fitted_keys} | state
    if version == 1 and is_fitted:
        for class_id in filter(format1.STATE_UPGRADES.__contains__, class_ids):
            format1.STATE_UPGRADES[class_id](state)
    if "cross_network.Ranker" in class_ids and is_fitted:
        _nest_period_strategy(state)
    if cls is Vocabulary and len(ids := state["ids"]) and ids.str.endswith(".0").all():
        cls = FloatVocabulary
    return restore_object(cls, {names.get(key, key): value for key, value in state.items()})
