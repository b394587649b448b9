import os

import pytest

from crossfold.core.extras import has_encoder_extra
from crossfold.core.sentence_encoder import SentenceEncoder


@pytest.fixture(scope="session")
def hub_encoder():
    """A real model. The hub's own cache keeps its files between runs."""
    if not has_encoder_extra():
        pytest.skip("needs the extra `encoder`; `make test-encoder` installs it")
    return SentenceEncoder.from_name("Xenova/all-MiniLM-L6-v2")


@pytest.fixture(autouse=True)
def vector_cache(tmp_path, monkeypatch):
    """Keep vectors out of the user's cache. The hub has read its own location by then."""
    monkeypatch.setenv("XDG_CACHE_HOME", os.fspath(tmp_path / "cache"))
    return tmp_path / "cache/crossfold/vectors"
