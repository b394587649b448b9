"""Time and memory of a whole study at ten times the users, items and interactions."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.studies import PAPER_MODELS, PAPER_SIZE, Cost, run_study, write_networks
from benchmarks.table import Row
from crossfold.data.simulate_tags import TagSimulator

NETWORK_SIZE = PAPER_SIZE | {"posts": 300_000}
TAG_SIZE = {"users": 2000, "items": 12_000, "posts": 70_000}  # like Last.fm's
TAG_MODELS = ["strec", "pitf", {"name": "pitf_textbook", "settings": {"epochs": 20}}]


def write_tagging_study(directory: Path, scale: int) -> dict[str, Any]:
    size = {name: count * scale for name, count in TAG_SIZE.items()}
    TagSimulator(**size, tags=10_000).generate_taggings().to_parquet(directory / "tags.parquet")
    section = {"datasets": {"simulated": "tags.parquet"}, "models": TAG_MODELS}
    return {"tagging": section | {"protocols": ["random_post"], "repeats": 1}}


def write_cross_network_study(directory: Path, scale: int) -> dict[str, Any]:
    datasets = write_networks(
        directory, {name: count * scale for name, count in NETWORK_SIZE.items()}
    )
    return {"cross_network": {"datasets": datasets, "models": PAPER_MODELS, "experiments": [2]}}


def run_benchmark(data: Path | None) -> Iterator[Row]:
    studies = {"FoldCons": write_tagging_study, "Cross-network": write_cross_network_study}
    for paper, write_study in studies.items():
        costs: list[Cost] = []
        for scale in 1, 10:
            with TemporaryDirectory() as directory:
                costs.append(run_study(Path(directory), write_study(Path(directory), scale)))
        for attribute, unit in ("seconds", "s"), ("megabytes", "MB"):
            small, large = (getattr(cost, attribute) for cost in costs)
            yield Row(
                f"{paper} paper at 10× (simulated), {'time' if unit == 's' else 'largest job'}",
                f"{large:.0f} {unit}",
                f"{small:.0f} {unit} at 1×",
                large / small,
            )
