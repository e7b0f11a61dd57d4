"""The queries on a PostgreSQL server of the test's own, which listens only on a private socket."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
import psycopg
import pytest
from psycopg.sql import Identifier

from tests.sql.cases import CASES, check, check_filter, filled

TYPES = {"b": "boolean", "i": "integer", "f": "double precision"}


@pytest.fixture(scope="module")
def connection():
    debians = os.pathsep.join(map(str, Path("/usr/lib/postgresql").glob("*/bin")))
    initdb = shutil.which("initdb") or shutil.which("initdb", path=debians)
    assert initdb, "Install PostgreSQL's server, as .ci/run does."
    programs, user = Path(initdb).resolve().parent, "nobody" if os.geteuid() == 0 else None
    # The server refuses to run as root, and pytest's folders are too deep for a socket.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, check=True, user=user, cwd=folder, timeout=120)

        run("initdb", "--username=test", "--auth=trust", "--encoding=UTF8", "--no-locale", "-N")
        settings = f"-c listen_addresses= -c fsync=off -k {folder} -p 5432"
        run("pg_ctl", "start", "--wait", "--log", f"{folder}/log", "-o", settings)
        try:
            place = {"host": folder, "port": 5432, "user": "test", "dbname": "postgres"}
            with psycopg.connect(**place, autocommit=True) as opened:
                yield opened
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")


@pytest.fixture
def on_postgres(connection):
    def run(frame, query):
        columns = ", ".join(
            f"{Identifier(name).as_string()} {TYPES.get(cells.dtype.kind, 'text')}"
            for name, cells in frame.items()
        )
        connection.execute(f'CREATE TABLE "order lines" ({columns})')
        with connection.cursor().copy('COPY "order lines" FROM STDIN') as copy:
            for row in frame.astype(object).where(frame.notna(), None).to_numpy().tolist():
                copy.write_row(row)
        found = connection.execute(query)
        return pd.DataFrame(found.fetchall(), columns=[c.name for c in found.description])

    yield run
    connection.execute('DROP TABLE IF EXISTS "order lines" CASCADE')


@pytest.mark.parametrize("name", CASES)
def test_the_query_gives_pythons_labels(name, on_postgres):
    check(name, "postgres", on_postgres)


def test_the_query_can_be_filtered_by_cluster(on_postgres):
    check_filter("postgres", on_postgres)


def test_a_wide_model_scores_a_view_of_an_analysed_table(connection, on_postgres):
    """Statistics change the plan: under them, lateral joins passed the limit on columns."""
    model, frame = filled(columns=100, k=3)
    frame = pd.concat([frame[:10]] * 30, ignore_index=True)
    on_postgres(frame, "SELECT 1")
    connection.execute('ANALYZE; CREATE VIEW recent AS SELECT * FROM "order lines"')
    found = connection.execute(model.to_sql("recent", "postgres")).fetchall()
    assert [row[-2] or 0 for row in found] == model.predict(frame).fillna(0).tolist()
