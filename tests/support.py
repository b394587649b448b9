"""Small simulated studies on disk, and ways to run them."""

import re
import subprocess
import sys
import time
from contextlib import chdir, nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import psutil
import yaml
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from crossfold.api.tasks import BUILTIN_TASKS
from crossfold.core.extras import has_torch
from crossfold.data.simulate import START_SECONDS
from crossfold.data.simulate_networks import NetworkSimulator
from crossfold.data.simulate_tags import TagSimulator
from crossfold.data.times import DAY_SECONDS
from crossfold.evaluation.runs import SectionOutline
from crossfold.evaluation.task import Metric
from crossfold.study.jobs import JobGraph
from crossfold.study.plan import Study

ROOT = Path(__file__).parents[1]
TORCH_MODELS = ("sasrec", "lightgcn")  # `make test-neural` installs PyTorch, and runs their tests
MODELS = {
    task.name: {n: m for n, m in task.models.items() if has_torch() or n not in TORCH_MODELS}
    for task in BUILTIN_TASKS.values()
}
SMALL_STUDY = {
    "results": "out",
    "trials": 2,
    "seeds": 1,
    "tagging": {
        "datasets": {"tags": "tags.csv"},
        "models": ["strec", {"class": "habits.py:Habits", "search": {"item_weight": [0.2, 0.8]}}],
        "protocols": ["random_post"],
        "repeats": 1,
        "claims": [{"model": "habits", "beats": "strec"}],
    },
    "cross_network": {
        "datasets": {
            "nets": {"source": "source.csv", "target": "target.csv", "items": "items.csv"}
        },
        "models": ["proposed"],
        "experiments": [2],
        "topics": {"settings": {"topics": 8, "sweeps": 10}},
    },
}


def small_taggings():
    return TagSimulator(users=60, items=80, tags=60, posts=700).generate_taggings()


def small_texts():
    return TagSimulator().generate_item_texts(small_taggings())


def small_networks():
    return NetworkSimulator(
        users=60, items=120, posts=3000, interactions=2000, themes=6
    ).generate_tables()


def open_networks(users=60, arrival_day=300):
    """Simulate users who join the target late, and items dated before their first user."""
    simulator = NetworkSimulator(users=users, items=200, posts=3000, interactions=2000, themes=6)
    source, target, items = simulator.generate_tables()
    arrival = (
        START_SECONDS + (target["user"].str[1:].astype(int) % 5 == 0) * arrival_day * DAY_SECONDS
    )
    target = target[target["time"] >= arrival].reset_index(drop=True)
    released = target.groupby("item")["time"].min() - 20 * DAY_SECONDS
    return source, target, items.assign(time=items["item"].map(released))


def generate_domain(seed, timed=False):
    """Simulate 80 users, each with 10 of the 15 items of their taste, which is `user % 4`."""
    rng, users = np.random.default_rng(seed), np.repeat(np.arange(80), 10)
    choices = np.concatenate([rng.permutation(15)[:10] for _ in range(80)])
    rows = pd.DataFrame({"user": users, "item": users % 4 * 15 + choices})
    times = START_SECONDS + rng.integers(100 * DAY_SECONDS, size=len(rows))
    return rows.assign(time=times) if timed else rows


def write_documented_models(directory):
    """Write the examples of docs/your-model.md, each of which starts with its file name."""
    text = (ROOT / "docs/your-model.md").read_text()
    for name, code in re.findall(r"```python\n# (\S+\.py)\n(.*?)```", text, re.DOTALL):
        (directory / name).write_text(code)


def write_study(directory, study=SMALL_STUDY, name="study.yaml"):
    (directory / name).write_text(yaml.safe_dump(study, sort_keys=False))


def write_small_study(directory):
    directory.mkdir(parents=True, exist_ok=True)
    small_taggings().to_csv(directory / "tags.csv", index=False)
    for name, table in zip(("source", "target", "items"), small_networks(), strict=True):
        table.to_csv(directory / f"{name}.csv", index=False)
    write_documented_models(directory)
    write_study(directory)
    return directory


def write_blank_figures(figures, directory):
    """Build `figures`, but do not render them, which takes half of a small study's time."""
    Path(directory).mkdir(parents=True, exist_ok=True)
    for name, figure in figures:
        (metadata := PngInfo()).add_text("Description", figure.get_label())
        Image.new("1", (1, 1)).save(Path(directory, f"{name}.png"), pnginfo=metadata)
        Path(directory, f"{name}.pdf").touch()


def run_jobs(directory, study, go_on=False, renders_figures=False):
    """Run the stale jobs of `study` in this process, and return their names."""
    blank = patch("crossfold.study.publish_stage.write_figures", write_blank_figures)
    with chdir(directory), nullcontext() if renders_figures else blank:
        stale = [job for job in JobGraph(Study(study)).values() if job.is_stale]
        for job in stale:
            try:
                job.run()
            except Exception:
                if not (go_on and job.model):
                    raise
                job.write_empty_outputs()
    return [f"{job.rule}/{job.name}" for job in stale]


def outline(kinds):
    """Return the outline of a study of the models a and b."""
    labels, roles = {"a": "A", "b": "B"}, {"a": "user", "b": "user"}
    return SectionOutline(
        task="t", title="T", metric=Metric("f1", 5), seed=1, kinds=kinds, labels=labels, roles=roles
    )


def snakemake_command(*options, home=ROOT, study="study.yaml"):
    command = [sys.executable, "-m", "snakemake", "--configfile", study]
    return [*command, "--cores", "2", "--snakefile", str(home / "Snakefile"), *options]


def run(command, directory, check=True):
    """Run a command, with both of its streams in `stdout`."""
    process = subprocess.run(
        command, cwd=directory, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    assert not (check and process.returncode), process.stdout[-4000:]
    return process


def snakemake(directory, *options, check=True, **keywords):
    return run(snakemake_command(*options, **keywords), directory, check)


def wait_until(condition, timeout=300):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"The condition is false after {timeout} s."
        time.sleep(0.02)


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def contents(directory):
    files = {
        str(p.relative_to(directory)): p.read_bytes() for p in directory.rglob("*") if p.is_file()
    }
    assert files
    return files


def tables_in(results):
    """Read all tables but cost.csv, whose timings differ between runs."""
    return {name: text for name, text in contents(results / "tables").items() if name != "cost.csv"}


def read_csv(path):
    return pd.read_csv(path, dtype={"dataset": "str"})
