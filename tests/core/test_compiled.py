import importlib.util
import sys

import pytest
from numba.core import caching

from crossfold.core.compiled import KeyedCacheFile
from support import run

SOURCE = (
    "from crossfold.core.compiled import compile_kernel\n"
    "@compile_kernel()\ndef add(x):\n    return x + STEP\n"
)


@pytest.fixture
def import_kernel(tmp_path, monkeypatch):
    """Return a function that imports the kernel as a new process would."""
    monkeypatch.setattr(caching.config, "CACHE_DIR", "")

    def load(step=1):
        path = tmp_path / "kernel.py"
        path.write_text(f"{SOURCE}STEP = {step}\n")
        module = importlib.util.module_from_spec(
            importlib.util.spec_from_file_location("__main__", path)
        )
        exec(compile(path.read_text(), path, "exec"), vars(module))
        return module.add

    return load


def test_compile_kernel_reuses_cache_unless_stale_or_truncated(import_kernel, tmp_path):
    assert import_kernel()(1) == 2
    cached = import_kernel()
    assert (cached(1), len(cached.stats.cache_hits)) == (2, 1)
    assert import_kernel(step=10)(1) == 11
    (file,) = tmp_path.glob("__pycache__/*.nbc")
    file.write_bytes(file.read_bytes()[:100])
    assert import_kernel(step=10)(1) == 11


def test_keyed_cache_file_concurrent_saves(tmp_path, monkeypatch):
    first, second = (KeyedCacheFile(str(tmp_path), "add", "source") for _ in range(2))
    open_for_write = first._open_for_write

    def open_after_other_save(path):
        second.save("for floats", "float code")
        return open_for_write(path)

    monkeypatch.setattr(first, "_open_for_write", open_after_other_save)
    first.save("for integers", "integer code")
    assert second.load("for floats") == "float code"
    assert second.load("for integers") == "integer code"


def test_compile_kernel_without_cache_directory(import_kernel, tmp_path, monkeypatch):
    early = import_kernel()
    (tmp_path / "__pycache__").rmdir()
    (tmp_path / "__pycache__").write_text("a file, so no directory can be created here")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "__pycache__"))
    late = import_kernel()
    assert (early(1), late(1), late.stats.cache_path) == (2, 2, None)


FIT_MODELS = """
from crossfold.data.simulate_tags import TagSimulator
from crossfold.tagging import PITF
from crossfold.topics import TwitterLDA

taggings = TagSimulator(users=15, items=20, tags=15, posts=80).generate_taggings()
print(PITF(epochs=1).fit(taggings).recommend(taggings.head(1), k=3)["tag"].tolist())
print(TwitterLDA(topics=2, sweeps=2).fit(taggings.rename(columns={"tag": "text"})).top_words(3))
"""


def test_compile_kernel_with_numba_disable_jit(tmp_path, monkeypatch):
    command = [sys.executable, "-W", "ignore:overflow", "-c", FIT_MODELS]
    expected = run(command, tmp_path).stdout
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    assert run(command, tmp_path).stdout == expected
