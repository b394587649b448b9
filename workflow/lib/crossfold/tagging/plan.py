"""The splits of a tag dataset, and the paper's output names."""

from typing import Any

from crossfold.core.seeds import derive_seed
from crossfold.evaluation.dataset_config import DatasetConfig
from crossfold.evaluation.runs import Schedule, SkipRecord, Split

NO_TIMES = "It has no times."
NO_TEXT = "It has no `items` with text."
TIMED_PROTOCOLS = ("latest_post", "by_date")


def plan_splits(data: DatasetConfig, section: dict[str, Any], seed: int) -> Schedule:
    timed = data.kind == "simulated" or data.call_cached("crossfold.tagging.data:has_times")
    has_text = data.kind != "simulated" and "items" in data.spec
    repeats = section.get("repeats", 5)
    protocols = section.get("protocols", ["random_post", "latest_post"])
    if "test" in data.spec:
        counts, reasons = {"given": repeats}, {}
    else:
        reasons = {"given": "It has no `test` file."}
        reasons |= {} if timed else dict.fromkeys(TIMED_PROTOCOLS, NO_TIMES)
        counts = {"random_post": repeats, "latest_post": 1, "by_date": 1}
        counts = {p: n for p, n in counts.items() if p in protocols and p not in reasons}
    return Schedule(
        [_build_split(data, name, i, seed) for name, n in counts.items() for i in range(n)],
        [SkipRecord(data.name, name, why) for name, why in reasons.items() if name in protocols],
        ({} if timed else {"needs_time": NO_TIMES}) | ({} if has_text else {"needs_text": NO_TEXT}),
    )


def list_paper_outputs(
    section: dict[str, Any], datasets: list[DatasetConfig]
) -> tuple[list[str], list[str]]:
    figures = ["foldcons_variants", *(f"{data.name}-foldcons" for data in datasets)]
    return [*figures, "tagging_datasets"], figures


def _build_split(data: DatasetConfig, protocol: str, repeat: int, seed: int) -> Split:
    name = f"{protocol}-{repeat}"
    return Split(
        task=data.task,
        dataset=data.name,
        name=name,
        protocol=protocol,
        draw=repeat,
        columns={"protocol": protocol, "repeat": repeat},
        repeats="given-0" if protocol == "given" else "",
        settings={"date": data.plan_settings.get("test_from")} if protocol == "by_date" else {},
        seed=derive_seed(seed, name),
        tuning_seed=derive_seed(seed, "validation", name),
        model_seed=derive_seed(seed, "model", name),
    )
