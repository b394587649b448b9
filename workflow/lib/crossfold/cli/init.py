"""`crossfold init`: a study file from the template, or from options that name data and protocol."""

from pathlib import Path
from typing import Any

import yaml

from crossfold.cli.options import parse_table_spec, reject_existing_file
from crossfold.core.files import write_text
from crossfold.errors import InputError
from crossfold.splitting.experiments import COMMON_SETTINGS, Experiment
from crossfold.study.package_paths import WORKFLOW_ROOT, slugify_path
from crossfold.study.validation import validate_study

DATASET_NAME = "data"
DEFAULT_RESULTS = "results/mine"  # as in the template
DEFAULT_METRICS = ["ndcg@10", "recall@10"]
DATASET_KEYS = ("test", "validation", "source", "items", "attributes", "core", "shared_users_below")


def write_study_file(path: Path, options: dict[str, Any]) -> None:
    """`options` are those of the command that were given, by parameter name."""
    reject_existing_file(path, "Give another name.")
    results = DEFAULT_RESULTS if path == Path("study.yaml") else "results-" + slugify_path(path)
    if options:
        study = {"results": results, "tune": not options.get("no_tune")}
        study |= {"cross_network": _build_section(options)}
        validate_study(study)
        text = yaml.safe_dump(study, sort_keys=False, default_flow_style=None, allow_unicode=True)
    else:
        template = (WORKFLOW_ROOT / "config/template.yaml").read_text(encoding="utf-8")
        text = template.replace(DEFAULT_RESULTS, results, 1)
    write_text(text, path)
    next_step = "Next" if options else "Put in your files, then"
    print(f"Wrote {path}. {next_step}: crossfold check {path}")


def _build_section(options: dict[str, Any]) -> dict[str, Any]:
    if "target" not in options:
        name = next(iter(options)).replace("_", "-")
        raise InputError(f"--{name} needs --target, the file of interactions.")
    experiment = {"splitter": "given" if "test" in options else "leave_last_out"}
    keys = "splitter", "test_fraction", "test_from", *COMMON_SETTINGS
    experiment |= {key: options[key] for key in keys if key in options}
    if (experiment["splitter"] == "given") != ("test" in options):
        raise InputError("--splitter given needs --test, and no other splitter reads that file.")
    if "validation" in options and "test" not in options:
        raise InputError("--validation needs --test: other splitters choose their own rows.")
    Experiment.from_entry(experiment, seed=0)  # refuses a setting that the splitter lacks
    metric, *metrics = options.get("metric", DEFAULT_METRICS)
    return {
        "datasets": {DATASET_NAME: _build_dataset(options)},
        "experiments": [experiment],
        **({"models": list(options["model"])} if "model" in options else {}),
        "metric": metric,
        "metrics": metrics,
    }


def _build_dataset(options: dict[str, Any]) -> dict[str, Any]:
    """`--read` applies to the tables of interactions. Held-out ones inherit the target's."""
    dataset: dict[str, Any] = {"target": parse_table_spec(options["target"], options.get("read"))}
    dataset |= {key: options[key] for key in DATASET_KEYS if key in options}
    if paths := options.get("source_domain"):
        dataset["source_domains"] = {
            f"source{number}": parse_table_spec(path, options.get("read"))
            for number, path in enumerate(paths, 1)
        }
    if "min_rating" in options:
        dataset["min_rating"] = _parse_min_rating(options["min_rating"])
    if events := list(options.get("event", ())):
        dataset["events"] = "all" if events == ["all"] else events
    return dataset


def _parse_min_rating(text: str) -> float | str:
    try:
        return text if text == "none" else float(text)
    except ValueError:
        raise InputError(f"--min-rating must be a number or none, not {text!r}.") from None
