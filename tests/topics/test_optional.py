import json
import sys

import pandas as pd
import pytest

from crossfold.errors import InputError
from crossfold.topics import LDA
from crossfold.topics.optional import format_install_command


def test_require_gensim_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "gensim", None)
    with pytest.raises(InputError, match=r"`lda`.*gensim") as raised:
        LDA().fit(pd.DataFrame({"user": ["u"], "text": ["word"]}))
    assert format_install_command() in str(raised.value)


@pytest.mark.parametrize(
    ("origin", "expected"),
    [
        ({"url": "file:///clone", "dir_info": {"editable": True}}, "file:///clone"),
        ({"url": "file:///a&b.whl", "archive_info": {}}, "'file:///a&b.whl'"),
        ({"url": "file:///x", "vcs_info": {"vcs": "git", "commit_id": "c"}}, "git+file:///x@c"),
    ],
)
def test_format_install_command_origin(origin, expected, tmp_path, monkeypatch):
    (tmp_path / "crossfold-1.dist-info").mkdir()
    (tmp_path / "crossfold-1.dist-info/direct_url.json").write_text(json.dumps(origin))
    monkeypatch.syspath_prepend(tmp_path)
    assert format_install_command().endswith(f"pip install {expected}")
