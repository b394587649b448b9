import errno
import os
from pathlib import Path

import pandas as pd
import pytest

from crossfold import storage
from crossfold.core.files import write_parquet, write_text


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize(
    ("write", "value"),
    [(write_text, "text"), (write_parquet, pd.DataFrame({"a": [1]})), (storage.save, {"a": 1})],
)
def test_write_atomically_on_full_disk_names_path_and_keeps_previous_file(write, value, tmp_path):
    path = tmp_path / "output"
    path.write_text("previous")
    Path(tmp_path, ".output.partial").symlink_to("/dev/full")
    with pytest.raises(OSError) as raised:
        write(value, path)
    assert (raised.value.errno, raised.value.filename) == (errno.ENOSPC, str(path))
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "previous"
