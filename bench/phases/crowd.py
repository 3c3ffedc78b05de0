"""Many clients on the queries derived from TPC-H, and a short query beside them."""

import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median, quantiles

from bench.phase import Phase
from bench.phases.writing import trial_of
from bench.server import Database, output_of
from bench.settings import CORES, Settings

NEEDLES_A_SECOND = 50


def needle_times(session: Database, query: str, seconds: int, folder: Path) -> list[float]:
    """The first runs warm the connection. The log has each one's microseconds from when it was due, and its lag."""
    (folder / "needle.sql").write_text(query)
    options = [f"--time={seconds}", f"--rate={NEEDLES_A_SECOND}", "--log", f"--log-prefix={folder}/needles"]
    session.pgbench(f"--file={folder}/needle.sql", *options)
    lines = [line.split() for line in next(folder.glob("needles*")).read_text().splitlines()]
    return [(int(fields[2]) - int(fields[6])) / 1000 for fields in lines[3:]]


def duckdb_rate(phase: Phase, clients: int) -> float | None:
    """Its command-line program has one connection, so this takes its module for Python."""
    suite, duckdb = phase.bench.suites["tpch"], phase.bench.duckdb
    if duckdb.program is None:
        return None
    duckdb.load(suite, phase.database.having(f"search_path={suite.schema},public"))
    python = Settings().text("TPCH_PYTHON", sys.executable)
    command = [python, "bench/duckdb_clients.py", str(duckdb.file_of(suite)), str(clients)]
    version, rate = output_of(command, json.dumps(list(suite.queries.values()))).split()
    phase.figure(f"Queries a second, {clients} clients of DuckDB {version}", f"{float(rate):.1f}")
    return float(rate)


def measure(phase: Phase) -> None:
    clients, seconds = phase.settings.count("CLIENTS", 32), phase.settings.count("DURATION", 10)
    suite = phase.bench.suites["tpch"]
    session = phase.engine("gpu_resident").session(phase.database.having(f"search_path={suite.schema},public"))
    phase.bench.await_turn()
    session.on_all_cores(suite.cache_loads())
    needle = trial_of(phase, "needle") if "lineitem" in phase.bench.suites else None
    if needle is not None:
        needle.warm_up()
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor() as pool:
        folder = Path(name)
        for query in suite.queries:
            (folder / query).write_text(suite.query(query))
        options = [*(f"--file={folder / query}" for query in suite.queries), f"--jobs={(len(CORES) + 3) // 4}"]
        before = session.device_total("fallbacks + query_fallbacks")
        beside = pool.submit(needle_times, needle.session, needle.query, seconds, folder) if needle else None
        rate = session.pgbench(*options, f"--client={clients}", f"--time={seconds}")["tps"]
        times = beside.result() if beside else []
    phase.figure(f"Queries a second, {clients} clients", round(rate))
    phase.figure("Fallbacks meanwhile", round(session.device_total("fallbacks + query_fallbacks") - before))
    if times:
        spread = f"{median(times):.2f}, {quantiles(times, n=100, method='inclusive')[-1]:.2f}, {max(times):.2f} ms"
        phase.figure(f"`needle` beside them, {len(times)} runs: median, 99th percentile, worst", spread)
    if baseline := duckdb_rate(phase, clients):
        phase.figure("Against DuckDB", f"{rate / baseline:.1f}×")
