"""Plain, compressed or archived files as size-limited streams. Nothing is extracted to disk."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from crossfold.data.raw_table import UNDECODABLE
from crossfold.errors import InputError

type Opener = Callable[[], Any]

MIB = 2**20
MIN_SIZE_LIMIT = 256 * MIB
MAX_SIZE_LIMIT = 16 * 1024 * MIB
MAX_COMPRESSION_RATIO = 200
MAX_MEMBERS = 10_000
# zipfile raises RuntimeError for a password or an unsupported method.
READ_ERRORS = (OSError, EOFError, RuntimeError, zipfile.BadZipFile, tarfile.TarError)
CODEC_ERRORS = (zlib.error, lzma.LZMAError, zstd.ZstdError)

CODECS: dict[str, Callable[[Any], Any]] = {
    "none": lambda stream: stream,
    "gzip": gzip.open,
    "bz2": bz2.open,
    "xz": lzma.open,
    "zstd": zstd.open,
    "lz4": partial(pa.CompressedInputStream, compression="lz4"),
}
CODEC_SUFFIXES = {".gz": "gzip", ".bz2": "bz2", ".xz": "xz", ".zst": "zstd", ".lz4": "lz4"}
ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".tbz2", ".txz", ".tzst")

codecs.register_error("crossfold.mark", lambda error: (UNDECODABLE, error.end))  # type: ignore[attr-defined]


@dataclass
class SizeLimit:
    """Counts the unpacked bytes of the file `name`, and raises above `max_size`."""

    name: str
    max_size: int
    size: int = 0

    def add_bytes(self, count: int) -> None:
        self.size += count
        if self.size > self.max_size:
            raise InputError(
                f"{self.name} unpacks to more than its limit of {self.max_size // MIB:,} MiB. "
                "If it is valid, unpack it yourself, or save Parquet as CSV, and give that path."
            )


@dataclass
class InputFile:
    """A file or an archive member. The suffix of `name` gives its type and default codec."""

    name: str
    opener: Opener
    max_size: int  # when unpacked
    compression: str | None = None

    @classmethod
    def from_path(cls, path: Path, compression: str | None = None) -> InputFile:
        if not path.is_file():
            raise InputError(f"{path} does not exist. Check its `path` and `format`.")
        max_size = _compute_size_limit(path.stat().st_size)
        return cls(str(path), partial(path.open, "rb"), max_size, compression)

    @contextmanager
    def open(self, is_seekable: bool = False) -> Iterator[IO[bytes]]:
        """Yield the unpacked stream. With `is_seekable`, compressed data is unpacked in memory."""
        codec = CODEC_SUFFIXES.get(Path(self.name).suffix.lower(), "none")
        with _translate_errors(self.name), self.opener() as packed:
            stream = CODECS.get(self.compression or codec, CODECS[codec])(packed)
            if is_seekable and stream is not packed:
                buffer, limit = pa.BufferOutputStream(), SizeLimit(self.name, self.max_size)
                while block := stream.read(MIB):
                    limit.add_bytes(buffer.write(block))
                stream = pa.BufferReader(buffer.getvalue())
            yield stream

    def iter_chunks(self, encoding: str | None, newline: str | None = None) -> Iterator[str]:
        """Yield the text in chunks of whole lines, without BOMs. By default lines end in LF."""
        limit = SizeLimit(self.name, self.max_size)
        with self.open() as stream:
            try:
                text = io.TextIOWrapper(stream, encoding or "utf-8", "crossfold.mark", newline)
                while chunk := text.read(MIB) + text.readline(self.max_size):
                    limit.add_bytes(len(chunk))
                    yield chunk.replace("\ufeff", "") + "\n" * (chunk[-1] != "\n")
            except (LookupError, UnicodeError) as error:
                message = f"{self.name} cannot be read with its `encoding`: {error}."
                raise InputError(message) from error


def get_suffix(name: str | Path) -> str:
    """Return the suffix that gives a file's type: `.csv` for `Tags.CSV.gz`."""
    path = Path(str(name).lower())
    return (path.with_suffix("") if path.suffix in CODEC_SUFFIXES else path).suffix


@dataclass
class Archive:
    """The files of an archive or a directory, at any depth."""

    path: Path
    files: list[InputFile]
    max_size: int  # of all files, when unpacked

    def find_file(self, pattern: str) -> InputFile | None:
        """Return the one file whose base name, without a codec's suffix, matches `pattern`."""
        pattern = rf"[/\\]({pattern})({'|'.join(map(re.escape, CODEC_SUFFIXES))})?$"
        matches = [file for file in self.files if re.search(pattern, file.name, re.I)]
        if len(matches) > 1:
            raise InputError(
                f"{self.path} holds more than one dataset: {matches[0].name} and "
                f"{matches[1].name}. Give the path of a directory with just one."
            )
        return matches[0] if matches else None


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    """Open a directory, a zip or a tar archive. Links in an archive are ignored."""
    if path.is_dir():
        paths = [file for file in sorted(path.rglob("*")) if file.is_file()]
        max_size = _compute_size_limit(sum(file.stat().st_size for file in paths))
        yield Archive(path, [*map(InputFile.from_path, paths)], max_size)
        return
    files, limit = [], SizeLimit(str(path), InputFile.from_path(path).max_size)
    with ExitStack() as stack:
        with _translate_errors(str(path)):
            for count, (name, size, opener) in enumerate(_iter_members(path, stack)):
                limit.add_bytes(size)
                if count == MAX_MEMBERS:
                    raise InputError(f"{path} is over the limit of {MAX_MEMBERS:,} members.")
                if opener:
                    files.append(InputFile(f"{path}/{name}", opener, limit.max_size))
        yield Archive(path, files, limit.max_size)


def _iter_members(path: Path, stack: ExitStack) -> Iterator[tuple[str, int, Opener | None]]:
    """Yield each member's name, declared size and, for a regular file, its opener."""
    if zipfile.is_zipfile(path):
        zip_file = stack.enter_context(zipfile.ZipFile(path))
        for entry in zip_file.infolist():
            opener = None if entry.is_dir() else partial(zip_file.open, entry)
            yield entry.filename, entry.file_size, opener
    elif tarfile.is_tarfile(path):
        tar_file = stack.enter_context(tarfile.open(path))  # noqa: SIM115
        for member in tar_file:
            extract = partial(tar_file.extractfile, member) if member.isfile() else None
            yield member.name, member.size, extract
    else:
        raise InputError(f"{path} is not a directory or a whole zip or tar archive. Get it again.")


def _compute_size_limit(packed_size: int) -> int:
    limit = min(MAX_COMPRESSION_RATIO * packed_size, MAX_SIZE_LIMIT)
    return max(packed_size, MIN_SIZE_LIMIT, limit)


@contextmanager
def _translate_errors(name: str) -> Iterator[None]:
    try:
        yield
    except (*READ_ERRORS, *CODEC_ERRORS) as error:
        problem = "is damaged, or not packed as its name or `compression` says"
        raise InputError(f"{name} {problem}: {error}.") from error
