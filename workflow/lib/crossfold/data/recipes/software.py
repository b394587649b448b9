"""Recipes for software projects: what people write, and the files that they then change."""

import email
import html
import json
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from crossfold.data.recipes.repository import Repository
from crossfold.data.recipes.tables import Period, Records

MAX_COMMIT_FILES = 20  # a larger commit is a mechanical change, and no choice of files
BOT_PATTERN = re.compile(r"\b(ro|syz)?bot\b|github-actions")
MARKDOWN_PATTERN = re.compile(r"(?s:```.*?```|<!--.*?-->)|^>.*|\b[0-9a-f]{7,40}\b", re.MULTILINE)
ZULIP_MARKUP_PATTERN = re.compile(
    r'<(blockquote|pre)\b.*?</\1>|<span class="user-(?:group-)?mention.*?</span>|said</a>:|<[^>]*>',
    re.DOTALL,
)
# A quotation, its attribution, or a trailer such as Reviewed-by.
MAIL_LINE_PATTERN = re.compile(
    r"\s*>|On .*\d|.*(wrote|writes|[eé]crit|schrieb).*:\s*$|([\w-]+-by|From|To|Cc|Date):"
)
MAIL_END_PATTERN = re.compile(r"^(?:--+ ?\r?$|diff --git|-+ ?Original Message)", re.MULTILINE)
DOCSTRING_PATTERN = re.compile(r"/-!(.*?)-/|\A\s*/\*(.*?)(?:\*/|Copyright|Author|\(c\))", re.DOTALL)


def extract_zulip(period: Period, chat: Repository, code: Repository, files: str) -> Records:
    """Messages of a zulip-archive export, and changes to the paths that match `files`."""
    posts = []
    for _, topic in chat.read_files(r"zulip_json/.+/.+\.json"):
        for message in json.loads(topic):
            name, time = message["sender_full_name"].casefold(), message["timestamp"]
            if period.has_time(time) and not BOT_PATTERN.search(name):
                text = ZULIP_MARKUP_PATTERN.sub(" ", message["content"])
                posts.append((name, time, html.unescape(text)))
    return Records(posts, *_extract_changes(period, code, files))


def extract_mailing_list(period: Period, mail: Repository, code: Repository, files: str) -> Records:
    """Replies in a public-inbox archive, and changes to the paths that match `files`."""
    return Records(list(_extract_replies(period, mail)), *_extract_changes(period, code, files))


def extract_patches(period: Period, mail: Repository) -> Records:
    """Replies in a public-inbox archive, and the files that the patches sent there change."""
    interactions = []
    for author, time, content in _read_mails(period, mail, r"\[[^\]]*(patch|net|rfc)"):
        paths = re.findall(rb"\n\+\+\+ b/([\w./,+-]+)\r?\n", content)
        if len(paths) <= MAX_COMMIT_FILES:
            interactions += [(author, time, path.decode()) for path in paths]
    texts = {path: _split_path(path) for _, _, path in interactions}
    return Records(list(_extract_replies(period, mail)), interactions, texts)


def extract_code_reviews(period: Period, metadata: Repository, files: str) -> Records:
    """Comments in a github-metadata-backup's `files`, and the paths that got a review comment."""
    posts, interactions = [], []
    for _, content in metadata.read_files(files):
        thread = json.loads(content)
        for event in thread["events"]:
            if event.get("event") == "commented" and (user := _get_login(event)):
                text = MARKDOWN_PATTERN.sub(" ", event["body"] or "")
                posts.append((user, _parse_time(event["updated_at"]), text))  # the last edit's
        for comment in thread.get("comments", []):
            if user := _get_login(comment):
                interactions.append((user, _parse_time(comment["created_at"]), comment["path"]))
    return Records(posts, interactions, {path: _split_path(path) for _, _, path in interactions})


def _get_login(comment: dict[str, Any]) -> str | None:
    """Return None for a bot, and for `ghost`, who stands for all deleted accounts."""
    login = (comment["user"] or {}).get("login", "ghost")
    return None if login == "ghost" or login.endswith(("Bot", "[bot]")) else login


def _parse_time(text: str) -> int:
    return int(datetime.fromisoformat(text).timestamp())


def _split_path(path: str) -> str:
    return re.sub(r"\.\w+$|[\W_]+", " ", path).strip()


def _read_mails(period: Period, mail: Repository, subject: str) -> Iterator[tuple[str, int, bytes]]:
    """Yield sender, time and content of each mail whose subject starts with the regex `subject`."""
    commits = [
        commit
        for commit in mail.list_commits()
        if period.has_time(commit.author_time)
        and re.match(subject, commit.subject, re.IGNORECASE)
        and not BOT_PATTERN.search(commit.author.casefold())
    ]
    for index, content in mail.read_blobs([f"{commit.id}:m" for commit in commits]):
        yield commits[index].author.casefold(), commits[index].author_time, content


def _extract_replies(period: Period, mail: Repository) -> Iterator[tuple[str, int, str]]:
    """Yield each reply without its quotations. A patch is no post, since it names its files."""
    for author, time, content in _read_mails(period, mail, "re:"):
        parts = email.message_from_bytes(content).walk()
        for part in [part for part in parts if part.get_content_type() == "text/plain"][:1]:
            body = bytes(part.get_payload(decode=True)).decode(errors="replace")  # type: ignore[arg-type]
            lines = MAIL_END_PATTERN.split(body, maxsplit=1)[0].splitlines()
            text = " ".join(line for line in lines if not MAIL_LINE_PATTERN.match(line))
            yield author, time, text


def _extract_changes(
    period: Period, code: Repository, files: str
) -> tuple[list[tuple[str, int, str]], dict[str, str]]:
    """Return who changed which file, and each file's path and docstring at its first change."""
    commits = [commit for commit in code.list_commits() if period.has_time(commit.commit_time)]
    changes, interactions = code.list_changes(commits), []
    first_blobs: dict[str, str] = {}
    for commit in commits:
        if len(changes[commit.id]) <= MAX_COMMIT_FILES:
            for path, blob in changes[commit.id].items():
                if re.fullmatch(files, path):
                    interactions.append((commit.author.casefold(), commit.commit_time, path))
                    first_blobs.setdefault(path, blob)
    paths, texts = list(first_blobs), {}
    for index, content in code.read_blobs(list(first_blobs.values())):
        match = DOCSTRING_PATTERN.search(content.decode(errors="replace"))
        docstring = re.sub(r"SPDX.*|[*#]", " ", match[1] or match[2] or "") if match else ""
        texts[paths[index]] = f"{_split_path(paths[index])}. {docstring}"
    return interactions, texts
