"""One phase of a run: what it has to work with, and timing queries on data that nobody is changing."""

import json
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median
from typing import Any

from bench import report
from bench.engines import ENGINES, DuckDB, Engine, Run, run_timed, same_answers
from bench.results import PhaseResults, Results, Table, Time
from bench.server import Database, Server
from bench.settings import BenchError, Settings
from bench.suites import Suite

MOST_WARM_UPS = 6


@dataclass(frozen=True)
class Answer:
    text: str
    is_exact: bool = True


@dataclass
class Bench:
    """What lasts from phase to phase."""

    scratch: Path
    server: Server
    suites: dict[str, Suite]
    results: Results
    duckdb: DuckDB
    await_turn: Callable[[], None]
    # By whose rows and by query. None if stock was stopped at its suite's cap, and no other engine has run yet.
    answers: dict[tuple[str, str], Answer | None] = field(default_factory=dict)
    known_times: dict[str, Time] = field(default_factory=dict)  # by all that they depend on


def engines_of(settings: Settings, suite: Suite) -> list[str]:
    """A suite that does not list DuckDB has types or functions that it lacks."""
    usual = suite.engines or list(ENGINES)
    named = settings.words("ENGINES", " ".join(usual), among=ENGINES)
    return [name for name in named if name != "duckdb" or name in usual]


class CappedError(BenchError):
    """Stock has run for as long as its suite allows."""


def runs_whole(node: dict[str, Any], result_rows: float) -> bool:
    if node["Node Type"] == "Function Scan":  # a generated input
        return True
    rows = node["Actual Rows"] * node["Actual Loops"]
    below = all(runs_whole(child, result_rows) for child in node.get("Plans", []))
    is_stock_scan = "Relation Name" in node and "Custom Plan Provider" not in node
    return below and not is_stock_scan and "Fallback" not in node and rows <= 2 * result_rows + 2


class Phase:
    def __init__(self, bench: Bench, settings: Settings) -> None:
        self.bench = bench
        self.settings = settings
        self.database = bench.server.database.having(*settings.text("SESSION_SETTINGS").split())
        self.results = PhaseResults(settings.phase)
        bench.results.phases.append(self.results)

    def save(self) -> None:
        self.bench.results.save(report.markdown(self.bench.results.phases))

    def figure(self, name: str, value: object) -> None:
        print(f"{name:62} {value}")
        self.results.figures[name] = str(value)
        self.save()

    def fail(self, what: str, why: object = "") -> None:
        print(f"FAILED: {self.settings.phase}/{what} {why}", file=sys.stderr)
        self.results.failures.append(f"{self.settings.phase}/{what}")
        self.save()

    def keep_plan(self, title: str, session: Database, query: str) -> None:
        if self.settings.is_on("EXPLAIN"):
            plan = run_timed(session, [("", f"EXPLAIN (ANALYZE, BUFFERS) {query}")] * 2)[-1].answer
            with (self.bench.results.folder / "explain.txt").open("a") as file:
                file.write(f"== {self.settings.phase}: {title}\n{plan}\n")

    def engine(self, name: str) -> Engine:
        return ENGINES[name].under(self.settings)

    def measure_engines(self) -> None:
        for suite in self.bench.suites.values():
            self.measure_suite(suite)

    def measure_suite(self, suite: Suite, copy: str = "", has_same_rows: bool = True) -> None:
        """`copy` is a schema that has another table of the same name as the suite's."""
        engines = [name for name in engines_of(self.settings, suite) if suite.selected(self.settings.of(name))]
        database = self.database.having(f"search_path={copy or suite.schema},public")
        label = f"{copy}.{suite.name}" if copy else suite.name
        if engines:
            rows = suite.rows if has_same_rows else int(database.sql(f"SELECT count(*) FROM {suite.table}"))
            link = float(database.bandwidth().split()[0]) if database.bandwidth() else None
            self.results.tables.append(Table(label, rows, database.bytes_with_toast(suite.table), link))
        for name in engines:
            engine = self.engine(name)
            if name == "duckdb" and self.bench.duckdb.program is None:
                print("DuckDB is left out: there is no such program. Set DUCKDB to include it.")
                continue
            if name == "duckdb":
                self.bench.duckdb.load(suite, database)
                self.results.notes.append(f"DuckDB {self.bench.duckdb.sql(suite, 'SELECT version();')}")
            if engine.is_resident and suite.is_preloaded:
                database.on_all_cores(suite.cache_loads())
            for query in suite.selected(self.settings.of(name)):
                trial = Trial(self, suite, query, engine, database, suite.name if has_same_rows else label)
                self.record(trial, label)

    def record(self, trial: "Trial", label: str) -> None:
        """A time of stock or DuckDB is measured once."""
        key = repr((label, trial.name, trial.engine, trial.database, self.bench.server.started_as))
        time = self.bench.known_times.get(key) if not trial.engine.uses_device else None
        details = "measured earlier"
        if time is None:
            time = Time(label, trial.name, trial.engine.name, trial.engine.processes, 0, "error")
            try:
                time, details = trial.observe(time)
            except CappedError:
                time, details = replace(time, ms=1000 * (trial.cap or 0), status="capped"), "stopped"
            except BenchError as error:
                details = str(error)
            self.bench.known_times[key] = time
        print(f"{time.engine:12} {time.query:14} {time.ms:9.2f} ms ({time.processes:2}) {time.status} ({details})")
        self.results.times.append(time)
        if time.is_trusted():
            self.save()
        else:
            self.fail(f"{time.engine}/{time.query}")


@dataclass
class Trial:
    """One query on one engine."""

    phase: Phase
    suite: Suite
    name: str
    engine: Engine
    database: Database
    rows_of: str  # the table whose known answers hold for it

    @property
    def query(self) -> str:
        return self.suite.query(self.name)

    @property
    def cap(self) -> int | None:
        return None if self.engine.baselines else self.suite.stock_cap

    @property
    def session(self) -> Database:
        return self.engine.session(self.database, self.cap)

    def run(self, count: int) -> list[Run]:
        if self.engine.name == "duckdb":
            query = self.suite.duckdb_queries.get(self.name, self.query)
            return self.phase.bench.duckdb.run(self.suite, query, self.engine.processes, count)
        try:
            return run_timed(self.session, [(self.engine.before_run, self.query)] * count)
        except BenchError as error:
            if self.cap is None or "statement timeout" not in str(error):
                raise
            self.phase.bench.answers.setdefault((self.rows_of, self.name), None)
            raise CappedError from error

    def plan(self) -> str:
        return self.session.sql(f"{self.engine.before_run} EXPLAIN (COSTS OFF) {self.query}")

    def warm_up(self) -> list[Run]:
        """Until a run changes neither the plan nor the cache, and at least twice."""
        runs: list[Run] = []
        states = [""]
        while len(runs) < MOST_WARM_UPS and (len(states) < 2 or states[-1] != states[-2]):
            runs += self.run(1)
            cache = self.database.sql("SELECT sum(pages_resident), sum(cardinality(columns)) FROM pg_stat_gpu_cache")
            states.append(self.plan() + cache)
        return runs

    def is_right(self, runs: list[Run]) -> bool:
        """A query that no stock engine has run yet gets an untimed run. Failing that, the first answer stands."""
        if self.engine.name == "duckdb" and self.name in self.suite.rounded_by_duckdb:
            return True
        answers = self.phase.bench.answers
        key = (self.rows_of, self.name)
        if key not in answers and self.engine.baselines and not self.phase.settings.is_on("WITHOUT_STOCK"):
            with suppress(CappedError):
                answers[key] = Answer(replace(self, engine=ENGINES["stock"]).run(1)[0].answer)
        is_exact = self.engine.name != "duckdb"
        expected = answers[key] = answers.get(key) or Answer(runs[0].answer, is_exact)
        for found in {run.answer for run in runs}:
            if not same_answers(self.suite.is_ordered(self.name), expected.text, found, is_exact and expected.is_exact):
                for label, text in ("expected", expected.text), (self.engine.name, found):
                    (self.phase.bench.results.folder / f"{self.name}.{label}.txt").write_text(text)
                return False
        return True

    def counters(self) -> list[float]:
        totals = "sum(fallbacks + query_fallbacks), sum(pages_streamed), sum(kernel_time), sum(rows_rechecked)"
        return [float(value) for value in self.database.sql(f"SELECT {totals} FROM pg_stat_gpu").split("|")]

    def observe(self, time: Time) -> tuple[Time, str]:
        engine = self.engine
        count = engine.runs
        warm_ups = self.warm_up() if engine.is_resident else []
        is_offloaded = engine.uses_device and "(Gpu" in self.plan()
        if engine.uses_device and not is_offloaded:
            count = 1
        elif warm_ups:
            count = min(
                count, 1 + int(1000 * self.phase.settings.of(engine.name).count("RUN_BUDGET", 2) / warm_ups[-1].ms)
            )
        before = self.counters()
        # A single run stands alone; more follow one that warms their connection. A new DuckDB has read nothing yet.
        runs = self.run(count + (count > 1 or engine.name == "duckdb"))
        growth = [now - then for now, then in zip(self.counters(), before, strict=True)]
        fallbacks, streamed, kernel_ms, undecided = growth
        times = [run.ms for run in runs[-count:]]
        time = replace(time, ms=median(times), status="ok")
        details = f"{count} runs, {min(times)} to {max(times)}"
        if not self.is_right(warm_ups + runs):
            time.status = "wrong"
        elif engine.uses_device and not is_offloaded:
            time.status = "not_offloaded"
        elif engine.uses_device and (fallbacks or (engine.is_resident and streamed)):
            time.status = "fell_back" if fallbacks else "streamed"
        if engine.is_resident:
            time.kernel_ms = kernel_ms / len(runs)
            time.undecided_rows = undecided / len(runs)
            time.is_whole = is_offloaded and self.is_whole()
            details += f"; kernel {time.kernel_ms:.3f}; warm-up {' '.join(str(run.ms) for run in warm_ups)}"
        if is_offloaded:
            self.phase.keep_plan(f"{engine.name} {time.table} {self.name}", self.session, self.query)
        return time, details

    def is_whole(self) -> bool:
        top = json.loads(self.session.sql(f"EXPLAIN (ANALYZE, TIMING OFF, FORMAT JSON) {self.query}"))[0]["Plan"]
        return runs_whole(top, top["Actual Rows"])
