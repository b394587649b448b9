import json
import os
import pickle
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crossfold.cross_network.experiments import COHORT_DAYS
from crossfold.data.catalog import entry as entry_module
from crossfold.data.catalog.entry import CatalogEntry
from crossfold.data.catalog.fetching import fetch_entry
from crossfold.data.catalog.lookup import list_entries
from crossfold.data.recipes import congress, repository, reviews, software
from crossfold.data.recipes.repository import Repository, fetch_repository
from crossfold.data.recipes.tables import Period, Records, Selection, create_tables, mask_text
from crossfold.errors import InputError

PERIOD = Period.from_start("2020-01-01")
START, DAY = PERIOD.start, 86_400


@pytest.fixture
def create_repository(tmp_path):
    """Each commit is (author, time, subject, files). A lone mapping is one commit's files."""

    def create(name, *commits):
        directory, stream = tmp_path / name, b""
        for commit in commits:
            is_files = isinstance(commit, dict)
            author, time, subject, files = ("Ada", START, "Add", commit) if is_files else commit
            stream += f"commit refs/heads/main\ncommitter {author} <> {time} +0000\n".encode()
            stream += f"data {len(subject)}\n{subject}\n".encode()
            for path, content in files.items():
                text = json.dumps(content) if isinstance(content, dict | list) else content
                data = text.encode() if isinstance(text, str) else text
                stream += f"M 644 inline {path}\ndata {len(data)}\n".encode() + data + b"\n"
        repository.run_git(directory, "init", "--bare", "--template=", "--object-format=sha1")
        subprocess.run(
            ["git", f"--git-dir={directory}", "fast-import", "--quiet"], input=stream, check=True
        )
        return Repository(directory, repository.run_git(directory, "rev-parse", "main").strip())

    return create


@pytest.fixture
def create_entry(create_repository, tmp_path, monkeypatch):
    monkeypatch.setenv("CROSSFOLD_CACHE", str(tmp_path / "cache"))
    mail = create_repository(
        "mail",
        ("Ada", START, "Re: queues", {"m": "\nThe queue can overflow\n"}),
        ("Ada", START + 1, "[PATCH] Fix", {"m": "\n+++ b/net/queue.c\n"}),
        ("Ada", START + 2, "[PATCH] After the pin", {"m": "\n+++ b/net/later.c\n"}),
    )
    mail.commit = repository.run_git(mail.directory, "rev-parse", "main~").strip()
    software.extract_patches(PERIOD, mail)

    def create(start="2020-01-01", min_posts=1, **overrides):
        remote = {"url": mail.directory.as_uri(), "commit": mail.commit, "history": True}
        recipe = {
            "function": "crossfold.data.recipes.software:extract_patches",
            "repositories": {"mail": remote | {"sha256": mail.digest.hexdigest()} | overrides},
            "selection": {"min_posts": min_posts},
        }
        fields = {"name": "list", "title": "", "site": "", "terms": "", "citations": []}
        return CatalogEntry(**fields, recipe=recipe, dataset={"start": start})

    return create


def list_masked(posts):
    return [(user, time, mask_text(text)) for user, time, text in posts]


def test_fetch_entry_builds_at_pinned_commit_and_rebuilds_offline(create_entry, tmp_path):
    entry = create_entry()
    fetch_entry(entry)
    tables = {path.name: path.read_bytes() for path in entry.build_directory.iterdir()}
    items = pd.read_parquet(entry.build_directory / "items.parquet")
    assert items["text"].tolist() == ["net queue"]
    shutil.rmtree(tmp_path / "mail")
    shutil.rmtree(entry.build_directory)
    fetch_entry(entry)
    assert {path.name: path.read_bytes() for path in entry.build_directory.iterdir()} == tables


def test_fetch_entry_rejects_other_content(create_entry):
    entry = create_entry(sha256="0" * 64)
    with pytest.raises(InputError, match=f"'list' expects {'0' * 64}"):
        fetch_entry(entry)
    assert not entry.is_available


def test_fetch_entry_failure_leaves_no_repository(create_entry, tmp_path):
    entry = create_entry(commit="1" * 40)
    with pytest.raises(InputError, match=r"git clone --bare file://.*mail-11111111-history"):
        fetch_entry(entry)
    assert not [*(tmp_path / "cache" / "repositories").iterdir()]


def test_build_directory_depends_on_sources_settings_and_code(create_entry, monkeypatch):
    changes = {}, {"commit": "1" * 40}, {"min_posts": 2}, {"start": "2020-02-01"}
    directories = {create_entry(**change).build_directory for change in changes}
    assert create_entry().build_directory in directories
    checksum = entry_module.compute_checksum
    for name in "software.py", "tables.py", "repository.py":
        monkeypatch.setattr(
            entry_module,
            "compute_checksum",
            lambda path, name=name: "edited" if path.name == name else checksum(path),
        )
        directories.add(create_entry().build_directory)
    assert len(directories) == 7


def test_fetch_repository_without_history_has_one_commit(create_repository, tmp_path):
    origin = create_repository("origin", {"a": "old"}, {"a": "new"})
    fetch_repository(origin.directory.as_uri(), origin.commit, tmp_path / "copy", False)
    copy = Repository(tmp_path / "copy", origin.commit)
    assert (copy.read_file("a"), len(copy.list_commits())) == (b"new", 1)


def test_run_git_names_missing_program(monkeypatch, tmp_path):
    monkeypatch.setitem(os.environ, "PATH", str(tmp_path))
    with pytest.raises(InputError, match="`git`"):
        repository.run_git(Path("any"), "init")


def test_read_files_skips_large_files(create_repository, monkeypatch):
    monkeypatch.setattr(repository, "MAX_FILE_SIZE", 4)
    source = create_repository("files", {"a": "1234", "b c": "1\n", "d": "", "other": "1"})
    assert dict(source.read_files("[a-d ]+")) == {"b c": b"1\n", "d": b""}
    with pytest.raises(InputError, match="has no file absent"):
        source.read_file("absent")


def generate_rows(values, first, last):
    days = st.integers(first, last).map(lambda day: START + day * DAY)
    return st.lists(st.tuples(st.sampled_from("abc"), days, st.sampled_from(values)), max_size=20)


TEXTS, ITEMS = ["one two three", "four five six", "short"], [*"vwxyz"]


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    generate_rows(TEXTS, -5, 279),
    generate_rows(ITEMS, -5, 279),
    generate_rows(TEXTS, 280, 400),
    generate_rows(ITEMS, 280, 400),
)
def test_create_tables_ignores_later_rows_and_input_order(posts, rows, later_posts, later_rows):
    texts, selection = dict(zip(ITEMS, ITEMS, strict=True)), Selection(2, 3, 0.8)
    expected = create_tables(Records(posts, rows, texts), PERIOD, selection)
    records = Records(later_posts + posts[::-1], later_rows + rows[::-1], texts)
    for name, table in create_tables(records, PERIOD, selection).items():
        assert (table["time"] < "2021-01-01").all()
        earlier = table[table["time"] < pd.Timestamp(PERIOD.selection_end, unit="s", tz="UTC")]
        assert earlier.to_numpy().tolist() == expected[name].to_numpy().tolist()


def test_create_tables_selects_users_and_keeps_first_daily_interaction():
    posts = [("ada", START, TEXTS[0]), ("bob", PERIOD.selection_end, TEXTS[0]), ("eve", START, "")]
    rows = [(user, START + time, "x") for user in ("ada", "bob", "eve") for time in (5, 9, DAY)]
    tables = create_tables(Records(posts, rows, {"x": "text"}), PERIOD, Selection(min_posts=1))
    (user,) = tables["source"]["user"]
    assert "ada" not in user
    assert tables["target"]["user"].tolist() == [user, user]
    assert tables["target"]["time"].dt.second.tolist() == [5, 0]
    assert tables["items"]["time"].tolist() == [tables["target"]["time"][0]]


def test_create_tables_samples_rows_and_shuffles_ties():
    posts = [("ada", START + index, TEXTS[0]) for index in range(1000)]
    rows = [("ada", START, f"{index:04}") for index in range(1000)]
    records = Records(posts, rows, {item: item for _, _, item in rows})
    tables = create_tables(records, PERIOD, Selection(max_posts=200, item_fraction=0.5))
    assert len(tables["source"]) == pytest.approx(200, abs=40)
    assert len(tables["target"]) == pytest.approx(500, abs=50)
    items = tables["target"]["item"]
    original_ids = items.map(tables["items"].set_index("item")["text"])
    ranks = pd.DataFrame({"row": items.index, "id": items.rank(), "original": original_ids.rank()})
    assert ranks.corr().to_numpy()[[0, 0, 1], [1, 2, 2]] == pytest.approx(0, abs=0.15)


def test_mask_text_removes_links_addresses_and_mentions():
    text = "Ask .@ada or <bob@example.org>\n\tat (https://example.org/a) www.example.org today"
    assert mask_text(text) == "Ask or at ( today"


def test_extract_zulip(create_repository):
    quote = (
        '<span class="user-mention">@Bob Li</span> <a href="#">said</a>:<blockquote>no</blockquote>'
    )
    messages = [
        {"sender_full_name": name, "timestamp": START, "content": f"{quote}<p>a &lt; b</p>"}
        for name in ("Ada Ng", "Merge Bot")
    ]
    chat = create_repository("chat", {"zulip_json/general/topic.json": messages})
    code = create_repository(
        "code",
        ("Bob Li", START - 1, "Too early", {"src/old.lean": ""}),
        ("ADA NG", START, "Add", {"src/ring_hom.lean": "/-! # Rings -/", "README": ""}),
        ("Bob Li", START + 1, "Edit", {"src/ring_hom.lean": "/-! Later text -/"}),
        ("Bob Li", START + 2, "Sweep", {f"src/{index}.lean": "" for index in range(21)}),
    )
    posts, interactions, texts = software.extract_zulip(PERIOD, chat, code, r"src/.*\.lean")
    path = "src/ring_hom.lean"
    assert list_masked(posts) == [("ada ng", START, "a < b")]
    assert interactions == [("ada ng", START, path), ("bob li", START + 1, path)]
    assert [*map(mask_text, texts.values())] == ["src ring hom. Rings"]


def test_extract_mailing_list(create_repository):
    reply = (
        "Content-Transfer-Encoding: quoted-printable\n\nOn Monday, Bob wrote:\n> Quoted\n"
        "A na=C3=AFve fix\nReviewed-by: Ada\n-- \nSignature\n"
    )
    mail = create_repository(
        "mail", ("Bob", START, "[PATCH]", {"m": "\nText"}), ("Ada", START, "RE: Fix", {"m": reply})
    )
    code = create_repository("code", {"hw/timer.c": "/*\n * A timer\n * Copyright Ada\n */"})
    posts, interactions, texts = software.extract_mailing_list(PERIOD, mail, code, ".*")
    assert list_masked(posts) == [("ada", START, "A naïve fix")]
    assert interactions == [("ada", START, "hw/timer.c")]
    assert mask_text(texts["hw/timer.c"]) == "hw timer. A timer"


def test_extract_code_reviews_dates_post_by_last_edit(create_repository):
    fields = {
        "event": "commented",
        "body": "> Quoted\nTested 12ab34cd\n```\nlog\n```",
        "path": "src/wallet.cpp",
        "created_at": "2020-01-01T00:00:00Z",
        "updated_at": "2020-01-02T00:00:00Z",
    }
    comments = [fields | {"user": user} for user in ({"login": "ada"}, {"login": "aBot"}, None)]
    source = create_repository("pulls", {"1.json": {"events": comments, "comments": comments}})
    posts, interactions, texts = software.extract_code_reviews(PERIOD, source, ".*")
    assert list_masked(posts) == [("ada", START + DAY, "Tested")]
    assert interactions == [("ada", START, "src/wallet.cpp")]
    assert texts == {"src/wallet.cpp": "src wallet"}


def test_extract_congress(create_repository):
    rows = [
        (7, '"Farms &amp;\nroads"', "en"),
        (7, "RT @a", "en"),
        (7, "Hola", "es"),
        (8, "a", "en"),
    ]
    lines = [f"{user}|Wed Jan 01 00:00:00 +0000 2020|{text}|{lang}" for user, text, lang in rows]
    bill = """<billStatus><bill><introducedDate>2020-01-01</introducedDate>
      <sponsors><item><bioguideId>A1</bioguideId></item></sponsors>
      <cosponsors><item>
        <bioguideId>B2</bioguideId><sponsorshipDate>2020-01-02</sponsorshipDate>
      </item></cosponsors>
      <titles><item><titleType>Display Title</titleType><title>Amended</title></item>
        <item><titleType>Official Title as Introduced</titleType><title>Original</title></item>
      </titles></bill></billStatus>"""
    files = {
        "data/a.csv": "\n".join(["user|created_at|text|lang", *lines]),
        "data/hr1/fdsys_billstatus.xml": bill,
        "legislators-social-media.yaml": [{"id": {"bioguide": "A1"}, "social": {"twitter_id": 7}}],
    }
    assert congress.extract_congress(PERIOD, *[create_repository("congress", files)] * 3) == (
        [("A1", START, "Farms &\nroads")],
        [("A1", START, "hr1"), ("B2", START + DAY, "hr1")],
        {"hr1": "Original"},
    )


def test_extract_amazon(create_repository):
    files = {
        "data/food-kitchen/text_A.pkl": pickle.dumps({"F": "Tea"}),
        "data/food-kitchen/text_B.pkl": pickle.dumps({"K": "Pots &amp; pans"}),
        "data/afk/map_item_50.txt": {"F": [1, 0], "K": [2, 1]},
        "data/afk/afk_50_preprocessed.txt": "9 1|100 2|200\n",
    }
    posts, rows, texts = reviews.extract_amazon(PERIOD, *[create_repository("shop", files)] * 2, 0)
    assert (posts, rows, texts["F"]) == ([("9", 200, "Pots & pans")], [("9", 100, "F")], "Tea")


def test_extract_amazon_rejects_pickle_with_class(create_repository):
    source = create_repository("shop", {"data/food-kitchen/text_A.pkl": pickle.dumps(range(3))})
    with pytest.raises(InputError, match=r"builtins\.range"):
        reviews.extract_amazon(PERIOD, source, source, 0)


def test_extract_steam(create_repository):
    files, times = {}, {"timestamp_created": START, "timestamp_updated": START + DAY}
    for game, genre in (1, "Action"), (2, "Puzzle"):
        row = times | {"author": {"steamid": "7"}, "language": "english", "review": "[b]Fun[/b]"}
        files[f"review_{game}.json"] = {"reviews": {"1": row}}
        details = {"name": genre, "short_description": "Hard", "genres": [{"description": genre}]}
        files[f"appdetails/appID_{game}.json"] = details
    source = create_repository("steam", files)
    posts, interactions, texts = reviews.extract_steam(PERIOD, source, source, "Action")
    assert list_masked(posts) == [("7", START + DAY, "Fun")]
    assert (interactions, texts["2"]) == ([("7", START, "2")], "Puzzle. Hard")


def test_recipe_entries_are_pinned_stand_ins():
    entries = [entry for entry in list_entries() if entry.recipe and entry.recipe.repositories]
    entries = [entry for entry in entries if entry.task == "cross_network"]
    assert len({entry.site for entry in entries}) >= 3
    for entry in entries:
        assert all(len(source.sha256) == 64 for source in entry.sources)
        assert entry.dataset["stand_in"]
        assert set(entry.counts) == {"source", "target", "items"}


def test_recipes_select_users_on_the_days_of_the_paper_cohort():
    assert PERIOD.selection_end == START + COHORT_DAYS * DAY
