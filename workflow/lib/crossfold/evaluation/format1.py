"""Findings that the first release stored, in today's form."""

from typing import Any

import pandas as pd

TAGGING = {"task": "tagging", "title": "Tag recommendation", "metric": {"measure": "f1", "k": 5}}
CROSS_NETWORK = {
    "task": "cross_network",
    "title": "Cross-network recommendation",
    "metric": {"measure": "f1", "k": 10},
}


def upgrade_findings(saved: dict[str, Any]) -> dict[str, Any]:
    if "timed_models" not in saved["outline"]:
        return saved
    is_tagging = "variants" in saved
    saved = saved | {"outline": saved["outline"] | (TAGGING if is_tagging else CROSS_NETWORK)}
    if "leaderboard" not in saved:  # the ablations
        return saved
    setting, other = ("protocol", {"group": "all"}) if is_tagging else ("group", {"protocol": ""})
    paper: dict[str, Any] = {
        name: saved[name] for name in ("curves", "variants", "table2") if name in saved
    }
    if not is_tagging:
        for name in "overlap", "bias", "monthly", "example":
            parts = (found[name].assign(dataset=d) for d, found in saved["descriptions"].items())
            paper[name] = pd.concat(parts, ignore_index=True)
        paper["calendar"] = (
            saved["results"][["dataset", "experiment"]].drop_duplicates().astype("str")
        )
    return saved | {
        "leaderboard": saved["leaderboard"].rename(columns={"setting": setting}).assign(**other),
        "claims": saved["claims"].assign(
            on_hits=~saved["claims"]["claim"].str.contains("diversity")
        ),
        "paper": paper,
    }
