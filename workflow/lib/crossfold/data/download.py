"""Resumable HTTP downloads of a publisher's file."""

import fcntl
import os
import re
import time
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from ssl import SSLEOFError
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import requests
from requests import Response, exceptions
from tqdm import tqdm
from urllib3.exceptions import HTTPError as TransferError
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from crossfold.errors import InputError

MAX_ATTEMPTS = 4  # in a row that add no bytes to the longest partial file so far
BACKOFF_SECONDS = 1.0  # before the first retry; it doubles for each further one
MAX_RETRY_AFTER_SECONDS = 300
TIMEOUT_SECONDS = 30
BLOCK_SIZE = 2**16
PROGRESS_OPTIONS = {"unit": "B", "unit_scale": True, "mininterval": 1}
RETRY_STATUSES = {408, 429, 500, 502, 503, 504}


class DownloadError(Exception):
    """A failed attempt. `retry_after` is the minimum delay in seconds, or None if it is final."""

    def __init__(self, cause: str, retry_after: float | None = None) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


def download_file(url: str, destination: str | Path) -> None:
    """Download `url`, unless `destination` exists. The file is created atomically.

    An interrupted transfer resumes, in this call or a later one, if the server has a strong
    validator for it. Otherwise it restarts. Concurrent calls for one file are serialised.
    """
    destination = Path(destination)
    if destination.exists():
        return
    lock_path, partial = Path(f"{destination}.lock"), Path(f"{destination}.partial")
    try:
        destination.parent.mkdir(parents=True, exist_ok=True)
        with lock_path.open("a") as lock_file, ExitStack() as stack:
            try:
                fcntl.flock(lock_file, fcntl.LOCK_EX)  # released if this process dies
            except OSError:  # the file system has no locks, so no two calls may share a file
                directory = stack.enter_context(TemporaryDirectory(dir=destination.parent))
                partial = Path(directory, partial.name)
            if not destination.exists():
                _transfer_with_retries(url, partial)
                os.replace(partial, destination)
                Path(f"{partial}.version").unlink()
            lock_path.unlink(missing_ok=True)  # a call that still waits will find the file
    except DownloadError as error:
        advice = f"Run again, or save it yourself as {destination}."
        raise InputError(f"{url} could not be downloaded: {error}. {advice}") from error
    except OSError as error:
        advice = f"Save {url} there yourself."
        raise InputError(f"{destination} cannot be written: {error.strerror}. {advice}") from error


def _transfer_with_retries(url: str, partial: Path) -> None:
    failure_count, max_size = 0, _get_size(partial)
    while True:
        try:
            if _transfer_range(url, partial):
                return
        except DownloadError as error:
            size = _get_size(partial)
            failure_count = 0 if size > max_size else failure_count + 1
            max_size = max(size, max_size)
            if error.retry_after is None or failure_count == MAX_ATTEMPTS:
                raise
            time.sleep(max(error.retry_after, BACKOFF_SECONDS * 2 ** max(failure_count - 1, 0)))


def _transfer_range(url: str, partial: Path) -> bool:
    """Write one response to `partial`, and return whether the file is complete."""
    version = Path(f"{partial}.version")  # identifies the content of which `partial` is a prefix
    text = version.read_text("utf-8", "replace") if version.exists() else ""
    stored_url, validator, length = text.split("\n") if text.count("\n") == 2 else ("", "", "")
    offset = _get_size(partial) if stored_url == url and validator else 0
    headers = {"Range": f"bytes={offset}-", "If-Range": validator} if offset else {}
    with _send_request(url, headers | {"Accept-Encoding": "identity"}) as response:
        if response.status_code == 200:
            if response.headers.get("Content-Type", "").startswith("text/html"):
                raise DownloadError("the server sent a web page (text/html), perhaps to log in")
            partial.write_bytes(b"")
            length = response.headers.get("Content-Length", "")
            version.write_text(f"{url}\n{_get_validator(response.headers)}\n{length}", "utf-8")
            _append_body(response, partial, int(length) if length.isdecimal() else None)
            return True
        if not offset or response.status_code not in (206, 416):
            raise _create_status_error(response)
        if content_range := _parse_content_range(response.headers, validator, length, offset):
            end, total = content_range
            _append_body(response, partial, total)
            if _get_size(partial) == end:
                return end == total  # a server may send less than the requested range
    version.unlink()
    raise DownloadError("the response's Content-Range does not continue the file", 0)


def _get_validator(headers: Mapping[str, str], default: str = "") -> str:
    """Return the ETag or else Last-Modified, or "" if a transfer cannot resume by it."""
    value = headers.get("ETag", headers.get("Last-Modified", default))
    return "" if value.startswith("W/") or "Content-Encoding" in headers else value


def _send_request(url: str, headers: dict[str, str]) -> Response:
    try:
        return requests.get(url, headers=headers, stream=True, timeout=TIMEOUT_SECONDS)
    except exceptions.SSLError as error:
        raise DownloadError(
            f"TLS failed ({_get_root_cause(error)}). If your network has its own certificate "
            "authority, set REQUESTS_CA_BUNDLE to its PEM file",
            0 if isinstance(_get_root_cause(error), SSLEOFError) else None,
        ) from error
    except (exceptions.ConnectionError, exceptions.Timeout) as error:
        peer = "proxy" if isinstance(error, exceptions.ProxyError) else "server"
        cause = f"the connection to the {peer} failed ({_get_root_cause(error)})"
        raise DownloadError(cause, 0) from error
    except (OSError, ValueError) as error:
        cause = str(error).rstrip(".")  # such as a redirect loop or a missing CA bundle
        if "SOCKS support" in cause:
            cause = "the SOCKS proxy needs PySocks: install it with `pip install pysocks`"
        elif urlsplit(url).scheme not in ("http", "https"):
            cause = "it is not an http or https URL"
        raise DownloadError(cause) from error


def _get_root_cause(error: BaseException) -> BaseException:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return error


def _create_status_error(response: Response) -> DownloadError:
    cause, delay = f"the server answered {response.status_code} {response.reason}", 0.0
    if response.status_code not in RETRY_STATUSES:
        return DownloadError(cause)
    with suppress(InvalidHeader):
        delay = Retry().get_retry_after(response.raw) or 0
    if delay > MAX_RETRY_AFTER_SECONDS:
        return DownloadError(f"{cause} with Retry-After: {response.headers['Retry-After']}")
    return DownloadError(cause, delay)


def _parse_content_range(
    headers: Mapping[str, str], validator: str, length: str, offset: int
) -> tuple[int, int] | None:
    """Return the end offsets of a response and of the file, if it continues at `offset`."""
    match = re.fullmatch(r"bytes (\d+)-(\d+)/(\d+|\*)", headers.get("Content-Range", ""))
    default = validator if validator.endswith("GMT") else ""  # a 206 may omit Last-Modified
    if not match or _get_validator(headers, default) != validator:
        return None
    totals = {int(total) for total in (match[3], length) if total.isdecimal()}
    start, end = int(match[1]), int(match[2]) + 1
    return (end, max(totals)) if len(totals) == 1 and offset == start < end <= max(totals) else None


def _append_body(response: Response, partial: Path, total: int | None) -> None:
    # Some servers send a .gz file with Content-Encoding: gzip. It must stay compressed.
    decode = not urlsplit((*response.history, response)[0].url).path.lower().endswith("gz")
    progress = tqdm(desc=partial.stem, total=total, initial=_get_size(partial), **PROGRESS_OPTIONS)
    with partial.open("ab") as file, progress:
        try:
            for block in response.raw.stream(BLOCK_SIZE, decode_content=decode):
                progress.update(file.write(block))
        except TransferError as error:
            raise DownloadError(f"the connection broke ({_get_root_cause(error)})", 0) from error
        file.flush()
        os.fsync(file.fileno())


def _get_size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0
