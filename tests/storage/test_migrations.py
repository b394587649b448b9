import json
import zipfile

import pytest

from crossfold import storage
from crossfold.core.ids import UNKNOWN, Vocabulary
from crossfold.storage.archive import CONTENTS


def save_as_version(value, path, version):
    storage.save(value, path)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[CONTENTS] = json.dumps(json.loads(members[CONTENTS]) | {"format": version})
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.mark.parametrize("others", [[], ["2.0"], ["unknown"]])
def test_encode_is_independent_of_other_queried_ids(others):
    assert Vocabulary.from_ids(["1.0", "2.0"]).encode(["1", *others])[0] == UNKNOWN


@pytest.mark.parametrize("version", [1, 3])
def test_load_old_float_ids_matches_both_spellings(version, tmp_path):
    save_as_version(Vocabulary.from_ids(["1.0", "2.0"]), tmp_path / "old", version)
    storage.save(storage.load(tmp_path / "old"), tmp_path / "new")
    for name in "old", "new":
        assert storage.load(tmp_path / name).encode(["1", "2.0", "3"]).tolist() == [0, 1, UNKNOWN]
