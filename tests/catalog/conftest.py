import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from crossfold.data.catalog import lookup


class RecordingHandler(SimpleHTTPRequestHandler):
    def log_request(self, *arguments):
        self.server.requests.append(self.path)


@pytest.fixture(autouse=True)
def change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves the files of `server.directory` on the loopback interface."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (directory := tmp_path / "served").mkdir()
    handler = partial(RecordingHandler, directory=directory)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.directory, server.requests = directory, []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def add_entry(server, monkeypatch):
    """Return a function that adds an entry whose files, given as texts by name, are served."""

    def add(name, texts, has_checksums=True, **fields):
        files = {}
        for file_name, text in texts.items():
            (server.directory / file_name).write_text(text)
            checksum = hashlib.sha256(text.encode()).hexdigest() if has_checksums else None
            url = f"http://127.0.0.1:{server.server_port}/{file_name}"
            files[file_name] = {"url": url, "sha256": checksum}
        citation = {"text": "Doe (2020).", "bibtex": "@misc{doe2020}"}
        common = {"title": "Invented", "site": "shop", "terms": "Any.", "citations": [citation]}
        monkeypatch.setitem(lookup.read_definitions(), name, common | {"files": files} | fields)
        return lookup.get_entry(name)

    return add


@pytest.fixture
def add_sequences(add_entry):
    """Return a function that adds `toy`: a benchmark of 40 simulated users with 6 items each."""
    generator = np.random.default_rng(0)
    lines = [[f"u{user}", *generator.permutation(30)[:6]] for user in range(40)]
    return partial(
        add_entry,
        "toy",
        {"toy.txt": "".join(" ".join(map(str, line)) + "\n" for line in lines)},
        dataset={"target": {"path": "toy.txt", "format": "sequences"}},
        counts={"target": {"rows": 240, "users": 40, "items": 30}},
        experiment={"splitter": "leave_last_out", "refit": False},
        metrics=["ndcg@10", "hit_rate@7"],
        published=[
            {"model": "popular", "source": "A", "scores": {"ndcg@10": 0.1, "hit_rate@7": 0.2}},
            {"model": "Rival", "source": "B", "scores": {"ndcg@10": 0.3}},
        ],
    )
