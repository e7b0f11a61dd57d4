"""Whatever the bytes, the reader gives a table or its own error."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.reading.numerals import TEXT
from kmeans_toolkit.reading.table import load_table, read_table

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
STARTS = [b"", b"\x1f\x8b", b"PK\x03\x04", b"PAR1", b"\x93NUMPY", b"\xff\xfe", b'{"', b"sep="]
PIECES = [*',,,;\t| "\r\n\n\n.-%$(#é', "1", "0", "25", "1.5", "1,234", "NA", "a", "Total", "1e999"]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "data.csv"


@seeded
@given(
    st.builds(bytes.__add__, st.sampled_from(STARTS), st.binary(max_size=100))
    | st.lists(st.sampled_from(PIECES), max_size=60).map("".join).map(str.encode)
)
def test_any_bytes_give_a_table_or_one_line(path, content):
    path.write_bytes(content)
    try:
        table = load_table(path)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert not table.frame.empty and table.frame.columns.is_unique
        assert table.as_given().shape == table.frame.shape


@seeded
@given(
    rows=st.lists(
        st.tuples(
            st.sampled_from(["Ann Lee", "a, b", "x;y", 'say "hi"', "Émile", "a|b"]),
            st.integers(-(10**12), 10**12),
            st.integers(-(10**8), 10**8).map(lambda cents: cents / 100),
        ),
        min_size=1,
        max_size=4,
    ),
    repeats=st.sampled_from([1, 210]),
    sep=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_a_saved_table_comes_back(path, rows, repeats, sep, decimal, line_end):
    frame = pd.DataFrame(rows * repeats, columns=["who", "count", "amount"]).astype({"who": TEXT})
    frame.to_csv(path, index=False, sep=sep, decimal=decimal, lineterminator=line_end)
    pd.testing.assert_frame_equal(read_table(path), frame)
