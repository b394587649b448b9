"""The examples in docstrings write their files to a temporary directory."""

import pytest

collect_ignore = ["crossfold/cross_network/neural"]  # it has no examples, and imports PyTorch


@pytest.fixture(autouse=True)
def change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
