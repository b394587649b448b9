"""Planning a study with and without PyTorch."""

import re
import sys
import tomllib

import pytest

from crossfold import InputError
from crossfold.core import extras
from crossfold.cross_network import SASRec
from crossfold.cross_network.task import TASK
from crossfold.evaluation.model_entries import parse_model_entries
from support import ROOT, open_networks, run, snakemake, write_study


@pytest.mark.parametrize("name", ["sasrec", "lightgcn"])
def test_model_without_torch_is_refused_only_if_named(name, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert name not in parse_model_entries(TASK, None)
    with pytest.raises(InputError, match=f"`{name}`.*pip install 'torch>="):
        parse_model_entries(TASK, [name])
    with pytest.raises(InputError, match=r"`SASRec`.*pip install"):
        SASRec().fit(open_networks()[1])


def test_install_command_matches_the_extra():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert project["optional-dependencies"]["neural"] == [extras.TORCH_REQUIREMENT]


def test_building_a_model_does_not_import_torch(tmp_path):
    code = "from crossfold.cross_network import LightGCN, SASRec; LightGCN(), SASRec()"
    code += "; import sys; print('torch' in sys.modules)"
    assert run([sys.executable, "-c", code], tmp_path).stdout == "False\n"


@pytest.mark.parametrize("settings", [{"heads": 3}, {"device": "gpu"}, {"dropout": 1}])
def test_sasrec_rejects_invalid_setting(settings):
    [(name, value)] = settings.items()
    with pytest.raises(InputError, match=f"`{name}`.*{value}"):
        SASRec(**settings)


@pytest.mark.skipif(not extras.has_torch(), reason="a study that names them is refused")
@pytest.mark.parametrize(
    ("options", "auto_count"), [([], "0"), (["--resources", "gpu=2"], "1")], ids=["none", "two"]
)
def test_gpu_request_follows_device_and_declared_gpus(options, auto_count, tmp_path):
    open_networks()[1].to_csv(tmp_path / "rows.csv", index=False)
    models = ["lightgcn", {"name": "sasrec", "settings": {"device": "cuda"}}]
    models += [{"name": "on_cpu", "class": "sasrec", "settings": {"device": "cpu"}}]
    section = {"datasets": {"d": {"target": "rows.csv"}}, "experiments": ["leave_last_out"]}
    write_study(tmp_path, {"seeds": 1, "cross_network": section | {"models": models}})
    plan = snakemake(tmp_path, "--dry-run", *options).stdout
    jobs = re.findall(r"rule (tune|fit):\n(?:.+\n)*?.*name=\S+/(\w+)\n(?:.+\n)*?.*gpu=(\d)", plan)
    expected = [("lightgcn", auto_count), ("on_cpu", "0"), ("sasrec", "1")]
    assert sorted(jobs) == [(rule, *job) for rule in ("fit", "tune") for job in expected]
