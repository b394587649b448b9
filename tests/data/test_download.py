import errno
import gzip
import os
import shutil
import ssl
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from crossfold.data import download as module
from crossfold.data.download import download_file
from crossfold.errors import InputError

CONTENT = bytes(range(256)) * 2000


class RequestHandler(BaseHTTPRequestHandler):
    """Serves `server.content`; each request takes the next of `server.faults`, if there is one."""

    def do_GET(self):
        server = self.server
        fault = server.faults.pop(0) if server.faults else None
        if isinstance(fault, int):
            return self.send_error(fault)
        if isinstance(fault, tuple):
            status, header, value = fault
            self.send_response(status)
            self.send_header(header, value)
            return self.end_headers()
        etag = f'"{hash(server.content)}"'
        if_range = self.headers["If-Range"]
        resumes = (
            server.accepts_ranges and if_range and (if_range == etag or fault == "ignores_if_range")
        )
        start = int(self.headers["Range"].strip("bytes=-")) if resumes else 0
        server.offsets.append(start)
        if start >= len(server.content):
            return self.send_error(416)
        body = server.content[start:][: server.max_range_size if resumes else None]
        self.send_response(206 if resumes else 200)
        if resumes:
            self.send_header(
                "Content-Range", f"bytes {start}-{start + len(body) - 1}/{server.total}"
            )
        length = {} if fault == "no_content_length" else {"Content-Length": len(body)}
        for name, value in {"ETag": etag, **length, **server.extra_headers}.items():
            self.send_header(name, value)
        self.end_headers()
        time.sleep(0.2 if fault == "slow" else 0)
        self.wfile.write(
            body[: len(body) // 2] if fault in ("truncated", "no_content_length") else body
        )

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(module, "BACKOFF_SECONDS", 0)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), RequestHandler) as server:
        vars(server).update(
            content=CONTENT, faults=[], offsets=[], accepts_ranges=True, extra_headers={}
        )
        vars(server).update(max_range_size=None, total="*")
        server.url = f"http://127.0.0.1:{server.server_port}/data.zip"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def destination(tmp_path):
    return tmp_path / "resources" / "data.zip"


def test_download_file_shows_progress_and_removes_temporary_files(server, destination, capsys):
    download_file(server.url, destination)
    assert destination.read_bytes() == CONTENT
    assert list(destination.parent.iterdir()) == [destination]
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("ranges", [True, False])
def test_download_file_resumes_or_restarts_broken_transfer(server, destination, ranges):
    server.faults, server.accepts_ranges = ["truncated", 503], ranges
    download_file(server.url, destination)
    assert destination.read_bytes() == CONTENT
    assert (server.offsets[-1] > 0) == ranges


@pytest.mark.parametrize("later", [CONTENT, CONTENT[::-1]], ids=["same", "changed"])
def test_download_file_later_call_resumes_only_same_content(server, destination, later):
    server.faults = ["truncated"] + [503] * module.MAX_ATTEMPTS
    with pytest.raises(InputError, match="503"):
        download_file(server.url, destination)
    assert not destination.exists()
    server.content = later
    download_file(server.url, destination)
    assert destination.read_bytes() == later
    assert (server.offsets[-1] > 0) == (later == CONTENT)


def test_download_file_recovers_complete_partial_file(server, destination):
    server.faults = ["truncated", 404]
    with pytest.raises(InputError):
        download_file(server.url, destination)
    destination.with_name("data.zip.partial").write_bytes(CONTENT)
    download_file(server.url, destination)
    assert destination.read_bytes() == CONTENT


@pytest.mark.parametrize("total", ["*", len(CONTENT)])
def test_download_file_accepts_several_ranges(server, destination, total):
    server.faults, server.max_range_size, server.total = ["truncated"], 30_000, total
    download_file(server.url, destination)
    assert destination.read_bytes() == CONTENT
    assert (
        server.offsets == sorted(set(server.offsets)) and len(server.offsets) > module.MAX_ATTEMPTS
    )


def test_download_file_truncated_range_is_incomplete(server, destination):
    server.faults = ["truncated", "no_content_length"]
    download_file(server.url, destination)
    assert destination.read_bytes() == CONTENT


def test_download_file_ignores_range_of_changed_content(server, destination):
    server.faults = ["truncated", 404, "ignores_if_range"]
    with pytest.raises(InputError):
        download_file(server.url, destination)
    server.content = CONTENT[::-1]
    download_file(server.url, destination)
    assert destination.read_bytes() == CONTENT[::-1]
    assert server.offsets[1] > 0 == server.offsets[2]


def test_download_file_weak_etag_prevents_resuming(server, destination):
    server.faults, server.extra_headers = (
        ["truncated", "ignores_if_range"],
        {"ETag": 'W/"1"', "Last-Modified": "then"},
    )
    download_file(server.url, destination)
    assert (destination.read_bytes(), server.offsets) == (CONTENT, [0, 0])


def test_download_file_concurrent_calls_download_once(server, destination):
    server.faults = ["slow"]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(download_file, [server.url] * 3, [destination] * 3))
    download_file(server.url, destination)
    assert (destination.read_bytes(), server.offsets) == (CONTENT, [0])
    assert list(destination.parent.iterdir()) == [destination]


def test_download_file_status_404_is_not_retried(server, destination):
    server.faults = [404]
    with pytest.raises(InputError, match=r"answered 404.*save it yourself"):
        download_file(server.url, destination)
    assert not destination.exists()


def test_download_file_rejects_html(server, destination):
    server.extra_headers = {"Content-Type": "text/html; charset=utf-8"}
    with pytest.raises(InputError, match="text/html"):
        download_file(server.url, destination)
    assert not destination.exists()


def test_download_file_decodes_content_encoding_unless_gz(server, destination):
    server.content, server.extra_headers = gzip.compress(CONTENT), {"Content-Encoding": "gzip"}
    download_file(server.url, destination)
    assert destination.read_bytes() == CONTENT
    destination.unlink()
    download_file(server.url + ".gz", destination)
    assert destination.read_bytes() == server.content


def test_download_file_rejects_non_http_url(destination):
    with pytest.raises(InputError, match="not an http"):
        download_file("data.zip", destination)


@pytest.fixture
def delays(monkeypatch):
    recorded = []
    monkeypatch.setattr(module, "time", SimpleNamespace(sleep=recorded.append))
    return recorded


@pytest.fixture
def certificate(server, tmp_path):
    """Makes `server` use TLS, with this self-signed certificate."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    path, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    options = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = ["openssl", *options.split(), "-keyout", key, "-out", path]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path, key)
    accept = server.socket.accept

    def accept_tls():
        connection, address = accept()
        return context.wrap_socket(connection, server_side=True), address

    server.get_request = accept_tls
    server.url = server.url.replace("http:", "https:")
    return path


def test_download_file_needs_trusted_certificate(
    server, certificate, destination, monkeypatch, delays
):
    with pytest.raises(InputError, match=r"CERTIFICATE_VERIFY_FAILED.*REQUESTS_CA_BUNDLE"):
        download_file(server.url, destination)
    assert not delays
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    download_file(server.url, destination)
    assert destination.read_bytes() == CONTENT


@pytest.mark.parametrize(
    ("name", "expected"), [("absent.pem", r"CA .*absent\.pem"), ("key.pem", "NO_CERTIFICATE")]
)
def test_download_file_reports_invalid_ca_bundle(
    server, certificate, destination, monkeypatch, name, expected
):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate.with_name(name)))
    with pytest.raises(InputError, match=expected):
        download_file(server.url, destination)


def test_download_file_reports_redirect_loop(server, destination):
    server.faults = [(302, "Location", server.url)] * 40
    with pytest.raises(InputError, match="redirects"):
        download_file(server.url, destination)


@pytest.mark.skipif(bool(find_spec("socks")), reason="needs an environment without PySocks")
def test_download_file_socks_proxy_needs_pysocks(server, destination, monkeypatch):
    monkeypatch.delenv("no_proxy")
    monkeypatch.setenv("http_proxy", f"socks5://127.0.0.1:{server.server_port}")
    with pytest.raises(InputError, match="pip install pysocks"):
        download_file(server.url, destination)


@pytest.mark.parametrize(
    ("value", "expected"), [("7", 7), ("invalid", 0), ("Wed, 21 Oct 2015 07:28:00 GMT", 0)]
)
def test_download_file_retry_after_sets_delay(server, destination, delays, value, expected):
    server.faults = [(429, "Retry-After", value)]
    download_file(server.url, destination)
    assert delays == [expected]


def test_download_file_long_retry_after_is_not_retried(server, destination, delays):
    server.faults = [(503, "Retry-After", "3600")]
    with pytest.raises(InputError, match="Retry-After: 3600"):
        download_file(server.url, destination)
    assert not delays


def test_download_file_backoff_doubles(server, destination, delays, monkeypatch):
    monkeypatch.setattr(module, "BACKOFF_SECONDS", 1)
    server.faults = [503] * 3
    download_file(server.url, destination)
    assert delays == [1, 2, 4]


def test_download_file_progress_resets_attempt_count(server, destination):
    server.faults = ["truncated", 503, 503] * 3
    download_file(server.url, destination)
    assert destination.read_bytes() == CONTENT


def test_download_file_restart_is_not_progress(server, destination):
    server.faults, server.accepts_ranges = ["truncated"] * 20, False
    with pytest.raises(InputError, match="IncompleteRead"):
        download_file(server.url, destination)
    assert len(server.offsets) == 1 + module.MAX_ATTEMPTS


def test_download_file_concurrent_calls_need_no_flock(server, destination, monkeypatch):
    monkeypatch.setattr(module.fcntl, "flock", Mock(side_effect=OSError(errno.ENOLCK, "No locks")))
    server.faults = ["slow", "truncated", "slow"]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(download_file, [server.url] * 3, [destination] * 3))
    assert destination.read_bytes() == CONTENT
    assert list(destination.parent.iterdir()) == [destination]
