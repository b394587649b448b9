"""Loading one of a study's item datasets: read, simulated, or passed from Python."""

from collections.abc import Mapping
from typing import Any

from crossfold.cross_network.user_selection import select_cohort
from crossfold.data.dataset import Dataset
from crossfold.data.feedback import describe_feedback
from crossfold.data.k_core import describe_core
from crossfold.data.loading import DatasetFiles, read_dataset_files
from crossfold.data.simulate import START_DATE
from crossfold.data.simulate_networks import NetworkSimulator
from crossfold.evaluation.records import Data
from crossfold.splitting.experiments import Experiment

NON_SIMULATOR_KEYS = ("format", "end", "protocols")


def load_files(spec: Mapping[str, Any]) -> DatasetFiles:
    if spec.get("format") != "simulated":
        needs_time = "paper" in spec.get("protocols", ())
        return read_dataset_files(spec, "target" if needs_time else "interactions")
    posts, target, items = load_simulator(spec).generate_tables()
    window = {"start": START_DATE, "end": spec.get("end")}
    return DatasetFiles({"interactions": target, "items": items, "posts": posts} | window)


def load_simulator(spec: Mapping[str, Any]) -> NetworkSimulator:
    return NetworkSimulator(**{k: v for k, v in spec.items() if k not in NON_SIMULATOR_KEYS})


def read_dataset(spec: dict[str, Any]) -> Data:
    """`protocols` says which forms are needed: the `paper`'s cohort, or the `open` dataset."""
    dataset, files = _load_dataset(spec)
    content: dict[str, Any] = {"notes": files.notes}
    counts, warnings = dict(files.counts), list(files.warnings)
    if "open" in spec["protocols"]:
        content |= {"dataset": dataset, "held_out": files.held_out}
        counts, warnings = counts | dataset.counts, warnings + dataset.warnings
    if "paper" in spec["protocols"]:
        has_end = dataset.end is not None and files.tables  # the paper's calendar ignores `end`
        cohort, posts, rows = select_cohort(files.create_dataset(end=None) if has_end else dataset)
        prefix = "the paper's experiments: " * ("dataset" in content)
        content |= {"cohort": cohort, "posts": posts, "held": rows}
        counts |= {prefix + label: count for label, count in cohort.counts.items()}
        warnings += cohort.warnings
    return Data(content, counts, list(dict.fromkeys(warnings)))


def inspect_target(spec: dict[str, Any], experiments: list[Experiment]) -> dict[str, Any]:
    """Return what planning needs of the data: its columns, and each experiment's splits."""
    needs_source = any(experiment.protocol == "cold_start_users" for experiment in experiments)
    unused = ["items", "attributes"] + ["source", "source_domains", "shared_users_below"] * (
        not needs_source
    )
    if spec.get("format") != "simulated":
        spec = {key: value for key, value in spec.items() if key not in unused}
    dataset, files = _load_dataset(spec)
    descriptions = {}
    for experiment in experiments:
        splitter = experiment.create_splitter(files.held_out)
        labels = splitter.label_splits(dataset)
        descriptions[experiment.name] = {
            "labels": labels,
            "groups": splitter.groups,
            "tested": " ".join([splitter.describe_test(labels), *splitter.describe_ranking()]),
            "validated": splitter.describe_validation(),
        }
    has_text = dataset.has_item_text
    return {"timed": dataset.has_times, "has_text": has_text, "experiments": descriptions}


def _load_dataset(spec: Mapping[str, Any]) -> tuple[Dataset, DatasetFiles]:
    if (dataset := spec.get("dataset")) is None:
        return (files := load_files(spec)).create_dataset(), files
    notes = describe_feedback([dataset.interactions], dataset.min_rating, dataset.events)
    return dataset, DatasetFiles(notes=notes + describe_core(dataset.core))
