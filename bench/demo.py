"""make demo: loads a table, and shows one query's plan and its time beside stock PostgreSQL's."""

import textwrap
from pathlib import Path

from bench import loaders
from bench.engines import ENGINES, run_timed, same_answers
from bench.server import Server
from bench.settings import CORES, BenchError, Settings
from bench.suites import Suite, rows_that_fit


def run(scratch: Path, logs: Path) -> None:
    suite = Suite.read("lineitem")
    chosen = Settings().words("QUERY", "q6", among=suite.queries | suite.extra_queries)[0]
    query = suite.query(chosen)
    suite.rows = Settings().count("ROWS", rows_that_fit(20_000_000, 1_500_000, 4 * suite.bytes_for_a_row))
    print(f"==> Starting a throwaway cluster in {scratch}")
    server = Server(scratch / "cluster", logs / "server.log").start([f"shared_buffers={suite.megabytes() + 256}MB"])
    database = server.database
    print(f"    pg_gpu runs on: {database.device_names()}")
    server.check_gpu_in_use()
    loaders.load(suite, database)
    server.prewarm()

    print(f"==> The query\n{textwrap.fill(query, 100)}")
    print(f"==> Its plan\n{ENGINES['gpu_resident'].session(database).sql(f'EXPLAIN (COSTS OFF) {query}')}")
    print("==> Running it twice on stock PostgreSQL, and twice with pg_gpu")
    stock, ours = (run_timed(ENGINES[name].session(database), [("", query)] * 2) for name in ("stock", "gpu_resident"))
    if not all(same_answers(suite.is_ordered(chosen), stock[0].answer, one.answer) for one in ours):
        raise BenchError("pg_gpu's answer differs from stock's")
    print("Both give the same answer:", *ours[0].answer.splitlines()[:1], end="\n\n")
    print(f"{'':18} {'processes':>10} {'first run':>14} {'repeated run':>14}")
    for label, runs in ("Stock PostgreSQL", stock), ("pg_gpu", ours):
        print(f"{label:18} {len(CORES):10} {runs[0].ms:11.1f} ms {runs[1].ms:11.1f} ms")
    print(f"{'Speed-up':18} {'':10} {stock[0].ms / ours[0].ms:12.1f} x {stock[1].ms / ours[1].ms:12.1f} x\n")
    print(f"pg_gpu ran on: {database.device_names()}")
    server.check_gpu_in_use()
