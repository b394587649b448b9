import io
import tarfile
import zipfile
from pathlib import Path

import pytest

from crossfold.core.checksum import compute_checksum
from crossfold.data import files
from crossfold.data.datasets import read_taggings
from crossfold.errors import InputError

DATA_DIRECTORY = Path(__file__).parents[3] / "shared" / "data"
HETREC = {
    "user_taggedartists-timestamps.dat": b"userID\tartistID\ttagID\ttimestamp\r\n"
    b"2\t5\t1\t1238536800000\r\n2\t5\t2\t-428720400000\r\n"
    b"3\t5\t3\t1238536800000\r\n3\t5\t4\t1238536800000\r\n",
    "user_taggedartists.dat": b"userID\tartistID\ttagID\tyear\r\n9\t9\t9\t2009\r\n",
    "tags.dat": b'tagID\ttagValue\r\n1\t"caf\xe9\r\n2\tnull\r\n3\tnull\r\n',
}
BIBSONOMY = {
    "tas": b"1\tback\\\\slash\t10\t1\t2007-01-02 00:00:00\t0\n"
    b"1\ttab\\\there\t11\t2\t2007-01-03 00:00:00\t0\n"
    b"2\tweb\t12\t1\t2007-01-04 00:00:00\t0\n"
    b"2\torphan\t13\t1\t2007-01-04 00:00:00\t0\n"
    b"2\tunhashed\t14\t1\t2007-01-04 00:00:00\t0\n",
    "bookmark": b"10\turl1\tline\r\\\n99\\\tbreak\xff\n12\turl1\t\\N\n14\t\\N\t\\N\n",
    "bibtex": b"11\ttitle\\\n\\\t" + b"\t\\N" * 26 + b"\tpaper1\tother\n",
}


def pack_files(members, directory, variant):
    path = directory / f"data.{variant}"
    if variant == "directory":
        path.mkdir()
        for name, content in members.items():
            (path / name).write_bytes(content)
    elif variant == "zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in members.items():
                archive.writestr(f"inner/{name}", content)
    else:
        with tarfile.open(path, "w:gz") as archive:
            for name, content in members.items():
                member = tarfile.TarInfo(f"inner/{name}")
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    return path


@pytest.mark.parametrize("variant", ["directory", "zip", "tgz"])
def test_read_taggings_hetrec(tmp_path, variant):
    frame, _ = read_taggings({"format": "hetrec", "path": pack_files(HETREC, tmp_path, variant)})
    assert frame.to_dict("list") == {
        "user": ["2", "2", "3", "3"],
        "item": ["5"] * 4,
        "tag": ["1", "2", "3", "4"],
        "time": [1238536800, -428720400, 1238536800, 1238536800],
        "label": ['"café', "null", "null", "4"],
    }


def test_read_taggings_hetrec_without_times_or_labels(tmp_path):
    path = pack_files(
        {"user_taggedmovies.dat": b"userID\tmovieID\ttagID\n1\t2\t3\n"}, tmp_path, "zip"
    )
    frame, _ = read_taggings({"format": "hetrec", "path": path})
    assert frame.to_dict("records") == [{"user": "1", "item": "2", "tag": "3", "label": "3"}]


@pytest.mark.parametrize("variant", ["directory", "zip", "tgz"])
def test_read_taggings_bibsonomy_item_hashes_and_escapes(tmp_path, variant):
    frame, counts = read_taggings(
        {"format": "bibsonomy", "path": pack_files(BIBSONOMY, tmp_path, variant)}
    )
    assert frame.to_numpy().tolist() == [
        ["1", "paper1", "tab\there", 1167782400],
        ["1", "url1", "back\\slash", 1167696000],
        ["2", "url1", "web", 1167868800],
    ]
    assert (counts["rows read"], counts["rows with no item"], counts["rows kept"]) == (5, 2, 3)


def test_read_taggings_tagrec(tmp_path):
    path = tmp_path / "posts.txt"
    path.write_text(
        '"007";"a";"1425463200";"rock,a;b";"";"a "loose" title"\n\n'
        '"8";"b";"1425463201";"";""\n9;c;1425463202;jazz\n'
    )
    frame, counts = read_taggings({"format": "tagrec", "path": path})
    assert frame.to_numpy().tolist() == [
        ["007", "a", "a;b", 1425463200],
        ["007", "a", "rock", 1425463200],
        ["9", "c", "jazz", 1425463202],
    ]
    assert counts["rows with no tag"] == 1
    path.write_text('"1";"a";"";"rock"\n\n"1";"b"\n')
    with pytest.raises(InputError, match=r"row 3: .* is not a TagRec post"):
        read_taggings({"format": "tagrec", "path": path})


@pytest.mark.parametrize(
    ("layout", "members", "message"),
    [
        ("hetrec", BIBSONOMY, "not a HetRec dataset"),
        ("bibsonomy", {"tas": BIBSONOMY["tas"]}, "no file `bookmark`"),
        ("bibsonomy", BIBSONOMY | {"test/tas": b""}, "more than one dataset"),
        ("bibsonomy", BIBSONOMY | {"bibtex": b"11\tshort\n"}, "bibtex, row 1 .* 29"),
        ("bibsonomy", BIBSONOMY | {"tas": b"1\tt\t10\t3\t2007-01-02\n"}, "row 1, column `type`"),
        ("bibsonomy", BIBSONOMY | {"tas": b""}, "no complete row"),
    ],
)
def test_read_taggings_wrong_layout_is_rejected(tmp_path, layout, members, message):
    with pytest.raises(InputError, match=message):
        read_taggings({"format": layout, "path": pack_files(members, tmp_path, "zip")})


@pytest.mark.parametrize("variant", ["zip", "tgz"])
def test_read_taggings_archive_members_are_not_extracted(tmp_path, monkeypatch, variant):
    directory = tmp_path / "a" / "b"
    directory.mkdir(parents=True)
    monkeypatch.chdir(directory)
    path = pack_files(
        {f"../../{name}": content for name, content in HETREC.items()}, directory, variant
    )
    assert len(read_taggings({"format": "hetrec", "path": path})[0]) == 4
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == [path]


@pytest.mark.parametrize("variant", ["zip", "tgz"])
def test_read_taggings_oversized_or_truncated_archive_is_rejected(tmp_path, monkeypatch, variant):
    monkeypatch.setattr(files, "MIN_SIZE_LIMIT", files.MIB)
    path = pack_files({"padding": bytes(4 * files.MIB), **HETREC}, tmp_path, variant)
    with pytest.raises(InputError, match="unpacks to more than"):
        read_taggings({"format": "hetrec", "path": path})
    path.write_bytes(pack_files(HETREC, tmp_path, variant).read_bytes()[:-80])
    with pytest.raises(InputError, match=r"damaged|whole zip"):
        read_taggings({"format": "hetrec", "path": path})


def test_compute_checksum_depends_on_names_and_content(tmp_path):
    directory = pack_files({"a": b"abc", "b": b""}, tmp_path, "directory")
    assert compute_checksum(directory / "a").startswith("ba7816bf8f01cfea")
    before = compute_checksum(directory)
    (directory / ".DS_Store").touch()
    directory = directory.rename(tmp_path / "moved")
    assert compute_checksum(directory) == before
    (directory / "b").rename(directory / "c")
    renamed = compute_checksum(directory)
    (directory / "c").write_text("x")
    assert len({before, renamed, compute_checksum(directory)}) == 3


@pytest.mark.skipif(not DATA_DIRECTORY.is_dir(), reason="needs the real datasets")
@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("hetrec2011-lastfm-2k", [186_479, 1_892, 12_523, 9_749]),
        ("hetrec2011-movielens-2k", [47_957, 2_113, 5_908, 9_079]),
    ],
)
def test_read_taggings_real_hetrec_has_published_size(name, sizes):
    frame, _ = read_taggings({"format": "hetrec", "path": DATA_DIRECTORY / name})
    assert [len(frame), *frame[["user", "item", "tag"]].nunique()] == sizes
    assert "time" in frame
