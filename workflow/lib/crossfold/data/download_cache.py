"""The one directory that holds downloads, for studies, the command line and Python."""

import hashlib
import os
import re
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

CACHE_VARIABLE = "CROSSFOLD_CACHE"
DEFAULT_CACHE_DIRECTORY = "resources/downloads"


def get_cache_directory() -> Path:
    return Path(os.environ.get(CACHE_VARIABLE) or DEFAULT_CACHE_DIRECTORY).expanduser()


def is_url(path: str) -> bool:
    return path.startswith(("http://", "https://"))


def get_download_path(url: str) -> Path:
    """Return where the file at `url` is stored. It keeps its name, whose suffix gives its type."""
    name = re.sub(r"[^\w.-]", "_", PurePosixPath(urlsplit(url).path).name) or "data"
    return get_cache_directory() / hashlib.sha256(url.encode()).hexdigest()[:8] / name
