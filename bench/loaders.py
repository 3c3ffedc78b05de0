"""Fills a suite's tables."""

import json
import re
import shutil
import sys
import time
from functools import partial
from pathlib import Path

from bench.server import Database, give_to_server_user, in_parallel, output_of
from bench.settings import CORES, BenchError, Settings
from bench.suites import Suite

FLIGHTS_PACKAGE = "vega-datasets@3.2.1"
FLIGHTS_PARQUET = "package/data/flights-3m.parquet"


def flights_file() -> Path:
    return Path(Settings().text("FLIGHTS_FILE", f"{Settings().text('BUILD', 'build')}/data/flights-3m.csv.bz2"))


def fetch_flights(scratch: Path) -> None:
    target = flights_file()
    if target.exists():
        return
    duckdb = Settings().text("DUCKDB", "duckdb")
    if target.suffix != ".bz2" or not all(map(shutil.which, ["npm", duckdb, "bzip2"])):
        raise BenchError(f"{target} does not exist, and making a .bz2 needs npm, bzip2 and DuckDB")
    print(f"==> Downloading {FLIGHTS_PACKAGE} with npm to make {target}")
    package = output_of(["env", "-C", scratch, "npm", "pack", "--loglevel=error", "--fetch-retries=0", FLIGHTS_PACKAGE])
    output_of(["tar", "-C", scratch, "-xzf", scratch / package, FLIGHTS_PARQUET])
    rows = f"SELECT date, delay, distance, origin, destination FROM '{scratch / FLIGHTS_PARQUET}'"
    output_of([duckdb, "-c", f"COPY ({rows}) TO '{scratch}/flights.csv' (HEADER false)"])
    output_of(["bzip2", scratch / "flights.csv"])
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(scratch / "flights.csv.bz2", target)


def dbgen(*arguments: object) -> str:
    return output_of([Settings().text("TPCH_PYTHON", sys.executable), "bench/dbgen.py", *map(str, arguments)])


def fetch(suite: Suite, scratch: Path) -> None:
    """Gets what is not in the repository, or raises an error that says why it cannot."""
    if suite.loader == "flights":
        fetch_flights(scratch)
    elif suite.loader == "dbgen":
        texts = dict(zip(suite.queries, json.loads(dbgen("queries", "tpch")), strict=True))
        # The share of the stock that counts as important falls as the data grows.
        fraction = f"{0.0001 / suite.scale():.10f}"
        suite.queries = {name: re.sub(r"0\.0001000000", fraction, text).strip() for name, text in texts.items()}
    elif suite.loader == "dsdgen":
        texts = dict(zip(suite.queries, json.loads(dbgen("queries", "tpcds")), strict=True))
        texts["ds90"] = texts["ds90"].replace(") AT,", ') "at",')  # a reserved word in later versions of DuckDB
        suite.queries = {name: text.strip().removesuffix(";") + ";" for name, text in texts.items()}
        suite.generated_files["schema.sql"] = dbgen("tpcds-schema")


def load_ranges(suite: Suite, database: Database) -> None:
    size = suite.rows // (10 * len(CORES)) + 1  # several a core, so that all cores finish together
    ranges = [(first, min(first + size - 1, suite.rows)) for first in range(1, suite.rows + 1, size)]
    in_parallel(partial(database.sql, suite.file("load.sql"), first=a, last=b, rows=suite.rows) for a, b in ranges)


def load_flights(suite: Suite, database: Database) -> None:
    """One COPY, which keeps the rows in their order of time."""
    reader = {".bz2": "bzip2 -dc", ".gz": "gzip -dc", ".xz": "xz -dc"}.get(flights_file().suffix, "cat")
    script = f"{reader} < \"$1\" | head -n $2 | psql -Xq -vON_ERROR_STOP=1 -c 'COPY flights FROM STDIN (FORMAT csv)'"
    output_of(["sh", "-c", script, "sh", flights_file(), str(suite.rows)], env=database.environment())


def copy_from(file: Path) -> str:
    return f"COPY {file.name.split('.')[0]} FROM '{file}' (FORMAT csv);"


def load_dbgen(suite: Suite, database: Database) -> None:
    """The files of this loader and the next stay, for DuckDB, unless they would crowd the disk."""
    folder = give_to_server_user(database.host / suite.name)
    is_large = suite.scale() > 10
    parts = (4 if is_large else 2) * len(CORES)

    def load_part(part: int) -> None:
        dbgen("tpch", suite.scale(), parts, part, folder)
        files = sorted(folder.glob(f"*.{part:04}.csv"))
        database.sql("".join(map(copy_from, files)))
        for file in files if is_large else []:
            file.unlink()

    in_parallel(partial(load_part, part) for part in range(parts))


def load_dsdgen(suite: Suite, database: Database) -> None:
    folder = give_to_server_user(database.host / suite.name)
    dbgen("tpcds", suite.scale(), folder)
    database.on_all_cores(map(copy_from, sorted(folder.iterdir(), key=lambda file: -file.stat().st_size)))


LOADERS = {"ranges": load_ranges, "flights": load_flights, "dbgen": load_dbgen, "dsdgen": load_dsdgen}


def load(suite: Suite, database: Database) -> None:
    print(f"==> Loading {suite.name}: {suite.rows} rows")
    start = time.monotonic()
    database = database.having(f"search_path={suite.schema},public", "client_min_messages=warning")
    database.sql(f"CREATE SCHEMA IF NOT EXISTS {suite.schema}; {suite.file('schema.sql')}", rows=suite.rows)
    LOADERS[suite.loader](suite, database)
    # Left alone, the planner grants workers by the logarithm of a table's size. With this, each engine's
    # max_parallel_workers_per_gather decides.
    database.sql(f"ALTER TABLE {suite.table} SET (parallel_workers = 1024)")
    database.having("maintenance_work_mem=1GB").on_all_cores(suite.statements("finish.sql"))
    database.on_all_cores(f"VACUUM ANALYZE {table}" for table in suite.tables())
    database.sql("CHECKPOINT")  # which keeps writes out of the timings
    size = database.bytes_with_toast(suite.table)
    print(f"    {size >> 20} MB loaded and vacuumed in {time.monotonic() - start:.0f} s")
