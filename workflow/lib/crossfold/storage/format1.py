"""The migration from saved format 1, which named a class by its module and saved all attributes."""

from collections.abc import Callable
from typing import Any

import numpy as np

from crossfold.storage.state import HOOK_KEY, State

# By class id: the keys that format 2 added, at the values that keep an old model's lists.
ADDED_KEYS: dict[str, State] = {
    "cross_network.EASE": {"ridge": None},
    "cross_network.ItemKNN": {"normalise": 1, "shrink": 0, "neighbours": None, "weighting": "none"},
    "cross_network.Cohort": {"released": None, "timed": True, "has_text": True, "warnings": []},
    "cross_network.History": {"released": None, "timed": True, "has_text": True},
    "cross_network.Snapshot": {"signals": None},
    "topics.Lexicon": {"uses": None},
    "tagging.Folksonomy": {"labels": None, "texts": None},
    "tagging.Ranker": {"new_words": 0},
}

TAG_FEATURES = {
    "counts": "user_count item_count user_share user_brief item_share item_brief user_posts "
    "item_posts user_length user_vocabulary",
    "time": "user_recent user_lately user_near user_nearest user_before user_after user_near_alike "
    "user_session user_days user_close_peak user_close_ceiling user_near_peak user_near_ceiling "
    "last_post next_post session_posts item_recent item_before item_close_peak item_close_ceiling "
    "trend",
    "similar_items": "alike most_alike loosely_alike fitting same_audience same_fame alike_peak "
    "alike_ceiling fitting_peak fitting_ceiling same_audience_peak same_audience_ceiling",
    "similar_users": "kindred most_kindred familiar novices conventional agreeing fellows "
    "kindred_peak kindred_ceiling familiar_peak familiar_ceiling agreeing_peak agreeing_ceiling "
    "item_familiar taggers_habit",
    "adoption": "user_adopts user_declined user_invented user_taste user_near_taste taggers_adopt "
    "taggers_withheld taggers_invented taggers_lift user_reuse user_echo user_shared item_echo",
    "association": "with_user_tags with_item_tags posted_with_item_tags posted_with_likeliest "
    "user_with_likeliest user_company",
    "tag": "tag_posts tag_users tag_weight tag_posts_a_user tag_posts_an_item tag_echo tag_reuse "
    "tag_company",
}
ITEM_FEATURES = (
    "all,votes 3,votes 7,votes 14,votes 60,launch,late,late 3,late 7,late 30,very late 30,days 7,"
    "days 30,single 14,light 14,light late 30,age,activity,recent activity,mainstream,"
    "since launch,buzz,rise,similar items,cohesion"
)


def derive_class_id(module: str, name: str) -> str:
    """Return the id of the class that format 1 saved as `module` and `name`."""
    return f"{module.split('.')[1] if module.count('.') == 2 else 'core'}.{name}"


def _upgrade_pitf(state: State) -> None:
    """A PITF inside a ranker has no vocabularies in format 1, and does not read them."""
    if "users" not in state:
        state.update(users=None, items=None, tags=None, end_of_training=None)


def _upgrade_statistics(state: State) -> None:
    for name in set(state) - {"data"}:
        del state[name]
    state[HOOK_KEY] = None


def _upgrade_tag_ranker(state: State) -> None:
    state["statistics"] = state.pop("history")
    without = [*state["without"], *(() if state["statistics"].data.timed else ["time"])]
    kept = (names for group, names in TAG_FEATURES.items() if group not in without)
    state["features"] = " ".join(["prior prior_relative prior_rank", *kept]).split()


def _upgrade_item_ranker(state: State) -> None:
    def combine_names(kinds: str, names: str, prefix: str = "") -> list[str]:
        return [f"{prefix}{kind}: {name}" for kind in kinds.split(",") for name in names.split(",")]

    def list_features(
        traits: str = "", neighbours: str = "", words: str = "", topics: str = ""
    ) -> Any:
        votes = "all,votes 7,votes 60,late 30,late,launch"
        return [
            *combine_names("item", ITEM_FEATURES),
            *combine_names("user", f"words,nearest text,mainstream from text{traits}"),
            *combine_names(f"text ridge,text,taste from text{neighbours}", votes),
            *combine_names(f"posts,recent posts{words}", "match,lift", "words of "),
            *combine_names(f"posts{topics}", "match", "topics of "),
        ]

    existing = list_features(
        traits=",activity,recent activity,mainstream,lateness",
        neighbours=",history ridge,history,recent history,late history,taste",
        words=",history,recent history",
        topics=",history",
    )
    features = {"new": list_features(), "existing": existing}
    state.update(candidates=state.pop("snapshot"), features=features, simple={})


def _upgrade_ease(state: State) -> None:
    """Format 1 has the user-based solution only, without the indices of its users."""
    empty = np.empty(0, int)
    state.update(rows=empty, columns=empty, weights=np.empty((0, 0)), total_ridge=0.0, caveat="")


def _upgrade_as_printed(state: State) -> None:
    if state["diverged"]:
        for name in "mean_time", "user_factors", "source_transfer", "item_factors":
            state.setdefault(name, np.empty(0))


# By class id: what else changes in a fitted object's state, in place.
STATE_UPGRADES: dict[str, Callable[[State], None]] = {
    "tagging.TagModel": lambda state: state.update(precedence=None),  # ties by id
    "tagging.PITF": _upgrade_pitf,
    "tagging.History": _upgrade_statistics,
    "tagging.Ranker": _upgrade_tag_ranker,
    "cross_network.EASE": _upgrade_ease,
    "cross_network.ItemKNN": lambda state: state.update(similarity=None),
    "cross_network.TextKNN": lambda state: state.update(caveat=""),
    "cross_network.Ranker": _upgrade_item_ranker,
    "cross_network.Writings": lambda state: state.update(
        counts=np.zeros((len(state["topics"]), 2))
    ),
    "cross_network.ProposedAsPrinted": _upgrade_as_printed,
}
