"""Each feature through Python and the command line, on a tenth, once and ten times a usual input.

benchmarks/spark.py does the same for Spark.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import pandas as pd

import kmeans_toolkit as kt
from benchmarks.measuring import mixture, show
from benchmarks.reports import run
from kmeans_toolkit.analysis.workbook import write_workbook

SIZES = {"a tenth (s)": 0.1, "usual (s)": 1, "ten times (s)": 10}
AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
Jobs = Iterator[tuple[str, Callable[[], object]]]


def survey(respondents: int) -> pd.DataFrame:
    """Ratings in words and in numbers, with blanks, 99 for no answer, tick boxes and weights."""
    rng = np.random.default_rng(7)
    views = mixture(respondents, 5, 5, seed=7) @ rng.normal(size=(5, 38)) / 5
    views += rng.normal(size=views.shape)
    steps, skipped = (views + 2).round().clip(0, 4).astype(int), rng.random(views.shape) < 0.03
    table = {"respondent_id": np.arange(respondents) + 1}
    for at in range(15):
        table[f"Q1_{at + 1}"] = np.where(skipped[:, at], "", np.take(AGREEMENT, steps[:, at]))
        table[f"Q2_{at + 1}"] = np.where(skipped[:, 15 + at], 99, steps[:, 15 + at] + 1)
    table |= {f"Q3_{at + 1}": np.where(views[:, 30 + at] > 0.5, "x", "") for at in range(8)}
    return pd.DataFrame(table).assign(
        region=rng.choice(["North", "South", "East", "West"], respondents),
        weight=rng.lognormal(0, 0.4, respondents).round(3),
    )


def measurements(columns: int) -> pd.DataFrame:
    """Skewed columns for 3,000 rows, with a few blanks."""
    values = np.exp(mixture(3_000, columns, 6, seed=7) / 2).round(3)
    values[np.random.default_rng(7).random(values.shape) < 0.01] = np.nan
    return pd.DataFrame(values).add_prefix("assay_")


def command(line: str) -> Callable[[], object]:
    return partial(run, ".", "-m", "kmeans_toolkit", *line.split())


def surveys(times: float) -> Jobs:
    survey(int(2_000 * times)).to_csv("survey.csv", index=False)
    yield "`analyze`", partial(kt.analyze, "survey.csv", weight="weight")
    yield "`report`", command("report survey.csv --weight weight --out plain")
    analysis = kt.analyze("survey.csv", weight="weight", k=5, shortlist=8)
    yield "`shortlist(8)`", partial(analysis.shortlist, 8)
    yield "`save`, with a typing tool", partial(analysis.save, "saved")
    yield "`report --shortlist 8`", command("report survey.csv --weight weight --shortlist 8")
    panel = []
    yield "`explore`", lambda: panel.append(kt.explore("survey.csv", weight="weight"))
    yield "explorer: another k", lambda: setattr(panel[0].k, "value", panel[0].k.value + 1)
    yield "explorer: a name", lambda: setattr(panel[0].names.children[0], "value", "Keen")
    columns = panel[0].features
    yield "explorer: fewer columns", lambda: setattr(columns, "value", columns.value[:-5])


def scoring(times: float) -> Jobs:
    model = kt.analyze(survey(2_000), weight="weight", k=5).model
    model.save("model.json")
    survey(int(50_000 * times)).to_csv("new.csv", index=False)
    yield "`predict`", partial(model.predict, "new.csv")
    yield "`score`", command("score model.json new.csv --out scored.csv")
    query = f"CREATE TABLE scored AS {model.to_sql('data')}"
    with duckdb.connect() as database:
        database.execute("CREATE TABLE data AS FROM 'new.csv'")
        yield "its SQL in DuckDB", partial(database.execute, query)


def logs(times: float) -> Jobs:
    kt.example_orders(int(5_000 * times), seed=7).to_csv("orders.csv", index=False)
    yield "`analyze(per=)`", partial(kt.analyze, "orders.csv", per="CustomerID")
    yield "`report --per`", command("report orders.csv --per CustomerID --out log")
    yield "`predict`", lambda: kt.Model.load("log/model.json").predict("orders.csv")
    yield "`score`", command("score log/model.json orders.csv --out scored.csv")


def columns(times: float) -> Jobs:
    analysis = kt.analyze(measurements(int(60 * times)), k=6)
    analysis.model.save("model.json")
    yield "the workbook", partial(write_workbook, analysis, Path("profiles.xlsx"))
    yield "`shortlist(5)`", partial(analysis.shortlist, 5)
    yield "`to_sql`", partial(analysis.model.to_sql, "data")
    yield "`sql`", command("sql model.json")


INPUTS = {
    "2,000 respondents × 40": surveys,
    "50,000 new respondents": scoring,
    "a log of 100,000 lines": logs,
    "60 columns of 3,000 rows": columns,
}


def seconds_of(jobs: Jobs) -> dict[str, float]:
    """Each job runs once, as a second run would find its results kept."""
    found = {}
    with TemporaryDirectory() as folder, chdir(folder):
        for name, job in jobs:
            start = time.perf_counter()
            job()
            found[name] = time.perf_counter() - start
    return found


def main() -> None:
    kt.explore(survey(200), weight="weight", shortlist=3).analysis.shortlist(3)  # imports
    tables = {
        usual: pd.DataFrame({size: seconds_of(jobs(times)) for size, times in SIZES.items()})
        for usual, jobs in INPUTS.items()
    }
    table = pd.concat(tables, names=["usual input", "job"]).reset_index("job")
    show("Each feature, by the size of its input", table)
