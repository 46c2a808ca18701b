import pytest


@pytest.fixture
def file(tmp_path):
    def write(text, name="rows.txt", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write
