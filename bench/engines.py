"""The ways of running a query that are compared."""

import math
import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bench.server import DROP_CACHE, Database, give_to_server_user, output_of
from bench.settings import CORES, Settings
from bench.suites import Suite


@dataclass(frozen=True)
class Engine:
    name: str
    baselines: tuple[str, ...] = ()  # that its speed-ups are measured against
    runs: int = 5
    processes: int = len(CORES)
    is_serial: bool = False  # whatever PROCESSES says
    settings: tuple[str, ...] = ()
    before_run: str = ""  # SQL that is not timed
    uses_device: bool = True
    streams: bool = False  # every run sends the whole table to the device
    is_resident: bool = False

    def under(self, settings: Settings) -> "Engine":
        own = settings.of(self.name)
        # Stock is slow, so a plain RUNS leaves it alone.
        runs = own.count("RUNS", self.runs)
        if (
            not self.baselines
            and own.text("RUNS") == Settings().text("RUNS")
            and not Settings().text(f"{self.name}_RUNS")
        ):
            runs = self.runs
        return replace(self, runs=runs, processes=1 if self.is_serial else own.count("PROCESSES", self.processes))

    def session(self, database: Database, cap: int | None = None) -> Database:
        timeout = cap or Settings().count("QUERY_TIMEOUT", 600)
        return database.having(
            f"max_parallel_workers_per_gather={self.processes - 1}", f"statement_timeout={timeout}s", *self.settings
        )


_STOCK = Engine("stock", runs=1, settings=("pg_gpu.enabled=off",), uses_device=False)
_STREAMED = Engine(
    "gpu_streamed", ("stock",), processes=min(8, len(CORES)), settings=("pg_gpu.enable_cache=off",), streams=True
)
ENGINES = {
    engine.name: engine
    for engine in (
        _STOCK,
        Engine("gpu_resident", ("stock", "duckdb"), runs=25, is_resident=True),
        Engine("duckdb", ("stock",), runs=3, uses_device=False),
        _STREAMED,
        replace(_STREAMED, name="gpu_first", baselines=("stock", "gpu_streamed"), settings=(), before_run=DROP_CACHE),
        replace(_STREAMED, name="gpu_serial", baselines=("stock_serial",), is_serial=True),
        replace(_STOCK, name="stock_serial", is_serial=True),
    )
}


@dataclass(frozen=True)
class Run:
    ms: float
    answer: str


def run_timed(database: Database, steps: Sequence[tuple[str, str]]) -> list[Run]:
    """On one connection, runs each step's untimed script and then its query, with the time that the client sees."""
    with tempfile.TemporaryDirectory() as folder:
        script = "".join(
            f"\\o /dev/null\n{before}\n\\o '{folder}/{number}'\n\\timing on\n{query}\n\\timing off\n"
            for number, (before, query) in enumerate(steps)
        )
        Path(folder, "script").write_text(script)
        times = re.findall(r"^Time: ([\d.]+)", database.sql(f"\\i '{folder}/script'"), re.MULTILINE)
        return [Run(float(ms), Path(folder, str(number)).read_text()) for number, ms in enumerate(times)]


def same_answers(is_ordered: bool, expected: str, found: str, is_exact: bool = True) -> bool:
    """DuckDB's averages are doubles, and it has no char(n), so its answers are not exact."""

    def rows(answer: str) -> list[str]:
        lines = answer.splitlines() if is_exact else [re.sub(r" +(\||$)", r"\1", line) for line in answer.splitlines()]
        return lines if is_ordered else sorted(lines)

    def are_close(a: str, b: str) -> bool:
        are_numbers = all(re.fullmatch(r"-?\d+(\.\d+)?", value) for value in (a, b))
        return a == b or (are_numbers and math.isclose(float(a), float(b), rel_tol=1e-12))

    if is_exact:
        return rows(expected) == rows(found)
    values = ["|".join(rows(answer)).split("|") for answer in (expected, found)]
    return len(values[0]) == len(values[1]) and all(map(are_close, *values))


class DuckDB:
    """Its command-line program, on its own copy of the tables and by its own timer."""

    def __init__(self, scratch: Path) -> None:
        self.program = shutil.which(Settings().text("DUCKDB", "duckdb"))
        self.scratch = scratch

    def file_of(self, suite: Suite) -> Path:
        return self.scratch / f"{suite.name}_copy.duckdb"

    def sql(self, suite: Suite, script: str) -> str:
        options = ["-init", "/dev/null", "-batch", "-bail", "-list", "-noheader", "-nullvalue", "\\N"]
        return output_of([str(self.program), *options, self.file_of(suite)], script)

    def load(self, suite: Suite, database: Database) -> None:
        """Through CSV files: the loader's, or some that all cores write. char(n) loses its padding."""
        if self.file_of(suite).exists():
            return
        folder = give_to_server_user(database.host / suite.name)
        for table in suite.tables():
            columns = database.sql(f"""SELECT attname, replace(format_type(atttypid, atttypmod), 'jsonb', 'json')
                FROM pg_attribute WHERE attrelid = '{table}'::regclass AND attnum > 0 ORDER BY attnum""")
            types = dict(line.split("|") for line in columns.splitlines())
            if not any(folder.glob(f"{table}.*")):
                values = ", ".join(
                    f"{name}::text" if kind.startswith("character(") else name for name, kind in types.items()
                )
                database.having("pg_gpu.enabled=off").on_all_cores(
                    f"COPY (SELECT {values} FROM {table} WHERE {pages}) TO '{folder}/{table}.{n:04}.csv' (FORMAT csv)"
                    for n, pages in enumerate(database.page_ranges(database.heap_pages(table)))
                )
            options = f"columns = {types}, auto_detect = false, header = false, quote = '\"', escape = '\"'"
            options += ", allow_quoted_nulls = false"  # "" is the empty string
            self.sql(suite, f"CREATE TABLE {table} AS FROM read_csv('{folder}/{table}.*.csv', {options});")
        shutil.rmtree(folder)

    def run(self, suite: Suite, query: str, threads: int, count: int) -> list[Run]:
        """Its timer counts whole milliseconds."""
        with tempfile.TemporaryDirectory() as folder:
            script = "".join(f".output '{folder}/{number}'\n{query}\n" for number in range(count))
            script = f"SET threads = {threads}; {suite.duckdb_settings}\n.timer on\n{script}"
            times = re.findall(r"real ([\d.]+)", self.sql(suite, script))
            return [Run(max(float(s) * 1000, 0.5), Path(folder, str(n)).read_text()) for n, s in enumerate(times)]
