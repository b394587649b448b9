"""Checksums of input data, for provenance."""

import hashlib
from pathlib import Path

from crossfold.errors import InputError


def compute_checksum(path: str | Path) -> str:
    """Return the SHA-256 of a file, or of a directory's relative file names and checksums."""
    path = Path(path)
    if path.is_dir():
        names = sorted(f.relative_to(path).as_posix() for f in path.rglob("*") if f.is_file())
        names = [name for name in names if "/." not in f"/{name}"]  # tools leave hidden files
        listing = "".join(f"{compute_checksum(path / name)}  {name}\n" for name in names)
        return hashlib.sha256(listing.encode(errors="surrogateescape")).hexdigest()
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
