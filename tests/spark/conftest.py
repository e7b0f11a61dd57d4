import pytest
from pyspark.sql import SparkSession

from kmeans_toolkit.spark import table
from kmeans_toolkit.spark.session import connect


@pytest.fixture(scope="module")
def spark(request):
    """A session on the module's MASTER."""
    session = connect(getattr(request.module, "MASTER", "local[2]"))
    yield session
    session.stop()
    assert SparkSession.getActiveSession() is None


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    """So that a table of some thousand rows is large."""
    monkeypatch.setattr(table, "SAMPLE_ROWS", 2_000)
