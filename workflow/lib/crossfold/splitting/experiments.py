"""The splitter that an entry of a study's `experiments` stands for."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from crossfold.core.importing import import_reference
from crossfold.errors import InputError

SPLITTERS = {
    "leave_last_out": "crossfold.splitting.by_user:LeaveLastOutSplitter",
    "random_holdout": "crossfold.splitting.by_user:RandomHoldoutSplitter",
    "cold_start_users": "crossfold.splitting.by_user:ColdStartUserSplitter",
    "global_time": "crossfold.splitting.by_time:GlobalTimeSplitter",
    "rolling": "crossfold.splitting.by_time:RollingSplitter",
    "given": "crossfold.splitting.given:GivenSplitter",
}
COMMON_SETTINGS = ("refit", "validation_history", "sampled_negatives", "sampling", "repeat_items")
SAMPLED_LABEL = "sampled"  # in the name of each experiment that has `sampled_negatives`
SPLITTER_SETTINGS = {
    "random_holdout": ["test_fraction"],
    "cold_start_users": ["test_fraction"],
    "global_time": ["test_from"],
    "rolling": ["interval", "test", "cutoffs"],
}


class Experiment(NamedTuple):
    """Plain data, so that planning a study imports no splitter."""

    name: str
    protocol: str
    settings: dict[str, Any]
    splitter: Any = None  # from Python; otherwise `protocol` is a key of SPLITTERS

    @classmethod
    def from_entry(cls, entry: Any, seed: int | None) -> Experiment:
        """`entry` is a protocol, a mapping with `splitter` and its settings, or a splitter."""
        if not isinstance(entry, str | dict):
            splitter = replace(entry, seed=seed) if entry.seed is None else entry
            name = _mark_sampled(entry.protocol, entry.sampled_negatives)
            return cls(name, entry.protocol, {}, splitter)
        settings: dict[str, Any] = {"splitter": entry} if isinstance(entry, str) else dict(entry)
        protocol = settings.pop("splitter", "rolling")
        name = _mark_sampled(settings.pop("name", protocol), settings.get("sampled_negatives"))
        for key in sorted(
            settings.keys() - {*COMMON_SETTINGS, *SPLITTER_SETTINGS.get(protocol, ())}
        ):
            raise InputError(f"The experiment `{name}` sets `{key}`, which `{protocol}` lacks.")
        return cls(name, protocol, {"seed": seed} | settings)

    def create_splitter(self, held_out: Mapping[str, Any] | None = None) -> Any:
        """`held_out` has the tables `test` and `validation`, which only `given` reads."""
        tables = {"test": None, **(held_out or {})} if self.protocol == "given" else {}
        return self.splitter or import_reference(SPLITTERS[self.protocol])(
            **self.settings, **tables
        )


def _mark_sampled(name: str, negative_count: int | None) -> str:
    is_unmarked = negative_count and SAMPLED_LABEL not in name.lower()
    return f"{name}_{SAMPLED_LABEL}" if is_unmarked else name
