import pytest

from kmeans_toolkit.options import Options
from kmeans_toolkit.reading.table import load_table


@pytest.fixture
def load(tmp_path):
    """Read text or bytes as a file."""

    def load(content, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_table(path, Options.parse(options))

    return load
