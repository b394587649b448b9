"""A git repository at a pinned commit, read without a work tree."""

import hashlib
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any, NamedTuple

from crossfold.errors import InputError

MAX_FILE_SIZE = 2**22  # files of this size and more are no part of any recipe


class Commit(NamedTuple):
    id: str
    author: str
    author_time: int
    commit_time: int
    subject: str


@dataclass
class Repository:
    """A bare repository in `directory`. `digest` is the SHA-256 of all that has been read."""

    directory: Path
    commit: str
    digest: Any = field(default_factory=hashlib.sha256)

    def read_files(self, pattern: str) -> Iterator[tuple[str, bytes]]:
        """Yield the path and content of each file whose path matches the regex `pattern`."""
        listing = run_git(self.directory, "ls-tree", "-r", "-z", self.commit)
        entries = re.findall(r"\d+ blob (\w+)\t([^\0]*)\0", listing)
        paths = [(blob, path) for blob, path in entries if re.fullmatch(pattern, path)]
        for index, content in self.read_blobs([blob for blob, _ in paths]):
            self.digest.update(paths[index][1].encode())
            yield paths[index][1], content

    def read_file(self, path: str) -> bytes:
        for _, content in self.read_files(re.escape(path)):
            return content
        raise InputError(f"Commit {self.commit} in {self.directory} has no file {path}.")

    def read_blobs(self, names: Sequence[str]) -> Iterator[tuple[int, bytes]]:
        """Yield the index in `names` and the content of each blob under `MAX_FILE_SIZE`."""
        with TemporaryFile() as requests:
            requests.write("".join(f"{name}\n" for name in names).encode())
            requests.seek(0)
            command = ["git", f"--git-dir={self.directory}", "cat-file", "--batch", "--buffer"]
            with subprocess.Popen(
                command, stdin=requests, stdout=subprocess.PIPE, env=_get_environment()
            ) as process:
                assert process.stdout
                for index, header in enumerate(process.stdout):
                    size = header.split()[-1]
                    if size != b"missing":  # the digest reveals a blob that should be there
                        content = process.stdout.read(int(size) + 1)[:-1]
                        if len(content) < MAX_FILE_SIZE:
                            self.digest.update(content)
                            yield index, content

    def list_commits(self) -> list[Commit]:
        """Return the commits that are no merges, sorted by commit time and id."""
        options = "--no-merges", "--encoding=UTF-8", "--format=%an%x00%at%x00%ct%x00%s"
        log = run_git(self.directory, "rev-list", *options, self.commit)
        rows = re.findall(r"commit (\w+)\n([^\0]*)\0(\d+)\0(\d+)\0([^\n]*)\n", log)
        commits = [Commit(row[0], row[1], int(row[2]), int(row[3]), row[4]) for row in rows]
        commits.sort(key=lambda commit: (commit.commit_time, commit.id))
        self.digest.update("".join(commit.id for commit in commits).encode())
        return commits

    def list_changes(self, commits: Sequence[Commit]) -> dict[str, dict[str, str]]:
        """Return, by commit id, the path and new blob id of each added or modified file."""
        options = "--stdin", "--root", "-r", "-z", "--no-renames", "--diff-filter=AM"
        requests = "".join(f"{commit.id}\n" for commit in commits)
        output = run_git(self.directory, "diff-tree", *options, stdin=requests)
        changes: dict[str, dict[str, str]] = {commit.id: {} for commit in commits}
        fields = iter(output.split("\0")[:-1])
        for value in fields:
            if value in changes:
                files = changes[value]
            else:
                files[next(fields)] = value.split()[3]
        return changes


def fetch_repository(url: str, commit: str, directory: Path, has_history: bool) -> None:
    """Create `directory` atomically as a bare repository with `commit`, unless it exists."""
    if directory.exists():
        return
    print(f"Fetching {url} at {commit}", file=sys.stderr)
    directory.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=directory.parent, prefix=".partial-") as parent:
        temporary, depth = Path(parent, directory.name), [] if has_history else ["--depth=1"]
        try:
            run_git(temporary, "init", "--bare", "--object-format=sha1")
            run_git(temporary, "fetch", "--no-auto-gc", *depth, url, f"{commit}:refs/heads/pinned")
        except InputError as error:
            advice = f"Run again, or create it yourself: git clone --bare {url} {directory}"
            raise InputError(f"{url} could not be fetched. {error} {advice}") from error
        try:
            temporary.rename(directory)
        except OSError:
            if not directory.exists():  # otherwise a concurrent call has created it
                raise


def run_git(directory: Path, *arguments: str, stdin: str = "") -> str:
    command = ["git", f"--git-dir={directory}", *arguments]
    try:
        result = subprocess.run(
            command, input=stdin.encode(), capture_output=True, env=_get_environment(), check=False
        )
    except FileNotFoundError as error:
        raise InputError("A recipe needs `git`, which is not on PATH: install it.") from error
    if result.returncode:
        cause = result.stderr.decode(errors="replace").strip().partition("\n")[0].rstrip(".")
        raise InputError(f"`git {arguments[0]}` failed in {directory}: {cause}.")
    return result.stdout.decode(errors="replace")


def _get_environment() -> dict[str, str]:
    return {**os.environ, "GIT_TERMINAL_PROMPT": "0"}  # a removed repository asks for a login
