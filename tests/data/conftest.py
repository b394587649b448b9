import pytest

from crossfold.data.datasets import read_table


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    return write


@pytest.fixture
def read(write):
    def read(content, name="table.csv", kind="taggings", **settings):
        return read_table({"path": write(content, name), **settings}, kind)

    return read


@pytest.fixture
def read_rows(read):
    return lambda *arguments, **settings: read(*arguments, **settings)[0].to_numpy().tolist()
