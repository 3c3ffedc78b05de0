"""The phases that time queries on lineitem while pgbench writes.

Known answers no longer hold, so pg_gpu and stock are compared inside one snapshot.
"""

import subprocess
import time
from collections.abc import Callable, Sequence
from statistics import median

from bench.engines import run_timed, same_answers
from bench.phase import Phase, Trial
from bench.server import DROP_CACHE
from bench.settings import CORES, BenchError

APPEND_BATCH = 1000
WRITERS = "FROM pg_stat_activity WHERE application_name = 'writer'"
Writer = Sequence[str]  # pgbench's options


def trial_of(phase: Phase, name: str) -> Trial:
    return Trial(phase, phase.bench.suites["lineitem"], name, phase.engine("gpu_resident"), phase.database, "")


def trials(phase: Phase) -> list[Trial]:
    return [
        trial_of(phase, name) for name in phase.bench.suites["lineitem"].selected(phase.settings.of("gpu_resident"))
    ]


def compare_in_snapshot(trial: Trial) -> tuple[float, float]:
    """Returns the times of pg_gpu and then of stock."""
    phase = trial.phase
    steps = [("BEGIN ISOLATION LEVEL REPEATABLE READ;", f"EXPLAIN (COSTS OFF) {trial.query}"), ("", trial.query)]
    plan, ours, *stock = run_timed(
        trial.session, steps + [("SET pg_gpu.enabled = off;", trial.query)] * phase.engine("stock").runs
    )
    verdict = "the same answer" + ("" if "(Gpu" in plan.answer else ", but the plan has no Gpu node")
    if not same_answers(trial.suite.is_ordered(trial.name), stock[0].answer, ours.answer):
        verdict = "**WRONG**"
        phase.fail(f"gpu_resident/{trial.name}")
    phase.figure(f"`{trial.name}` against stock in one snapshot", verdict)
    return ours.ms, median(run.ms for run in stock)


def record_against_stock(trial: Trial, stock_ms: float, times: dict[str, float]) -> None:
    trial.phase.figure(
        f"`{trial.name}`, stock ({trial.engine.processes}) beside the same writers", f"{stock_ms:.1f} ms"
    )
    for label, ms in times.items():
        trial.phase.figure(f"`{trial.name}`, {label}", f"{ms:.2f} ms, {stock_ms / ms:.1f}× stock")


def measure_series(trial: Trial) -> None:
    """A run each second. Slow runs make the series shorter, not longer, and the first only warms the connection."""
    seconds = trial.phase.settings.count("DURATION", 60)
    pause = f"""SELECT extract(epoch FROM now()) >= {time.time() + seconds + 1} AS is_over \\gset
        \\if :is_over \\quit \\endif
        SELECT pg_sleep(1 - extract(epoch FROM clock_timestamp()) % 1);"""
    times = [run.ms for run in run_timed(trial.session, [(pause, trial.query)] * (seconds + 1))]
    times = times[1:] or times
    print(f"{trial.name}, each second, ms: {' '.join(f'{ms:.1f}' for ms in times)}")
    trial.phase.keep_plan(f"{trial.name}, after the series", trial.session, trial.query)
    quarter = (len(times) + 3) // 4
    summary = {f"median of {len(times)}": median(times), "worst": max(times)}
    summary |= {
        "median of the first quarter": median(times[:quarter]),
        "median of the last quarter": median(times[-quarter:]),
    }
    record_against_stock(trial, compare_in_snapshot(trial)[1], summary)


def beside(
    phase: Phase,
    writers: Sequence[Writer],
    measure: Callable[[Trial], None] = measure_series,
    is_first_open: bool = False,
) -> None:
    """Warms the cache, starts the writers, measures each query, and reports how much was really written meanwhile."""
    database = phase.database

    def totals() -> list[float]:
        query = "SELECT extract(epoch FROM now()), sum(n_tup_upd), sum(n_tup_ins) FROM pg_stat_user_tables"
        return [float(value) for value in database.sql(query).split("|")]

    phase.bench.await_turn()
    for trial in trials(phase):
        trial.warm_up()
    before = totals()
    running = []
    try:
        for options in writers:
            environment = database.environment() | {"PGAPPNAME": "writer"}
            running.append(
                subprocess.Popen(
                    ["pgbench", "-n", "--time=86400", *options], env=environment, stdout=subprocess.DEVNULL
                )
            )
            if is_first_open:
                phase.bench.server.wait_to(
                    "open the transaction", lambda: database.number(f"SELECT count(backend_xid) {WRITERS}") > 0
                )
        for trial in trials(phase):
            measure(trial)
        # Its answer turns on one written row in fifty, and it needs no column that needle does not.
        compare_in_snapshot(trial_of(phase, "low_suppliers"))
        if any(writer.poll() is not None for writer in running):
            raise BenchError("a writer ended early")
    finally:
        for writer in running:
            writer.terminate()
            writer.wait()
    phase.bench.server.wait_to("end the writers' sessions", lambda: database.number(f"SELECT count(*) {WRITERS}") == 0)
    seconds, updated, inserted = (now - then for now, then in zip(totals(), before, strict=True))
    phase.figure("Rows written a second", f"{updated / seconds:.0f} updated, {inserted / seconds:.0f} inserted")


def updater(phase: Phase) -> Writer:
    rate, pages = phase.settings.count("UPDATE_RATE", 1000), phase.database.heap_pages("lineitem")
    return [
        "--file=bench/pgbench/update.sql",
        "--protocol=prepared",
        "--client=4",
        f"--rate={rate}",
        f"--define=pages={pages}",
    ]


def appender(phase: Phase) -> Writer:
    lineitem = phase.bench.suites["lineitem"]
    script = phase.bench.scratch / "append.sql"
    numbers = (
        f"\\set first random({lineitem.rows + 1}, {lineitem.rows + 10**9})\n\\set last :first + {APPEND_BATCH - 1}\n"
    )
    script.write_text(numbers + lineitem.file("load.sql"))
    return [f"--file={script}", "--client=4", f"--rate={phase.settings.count('APPEND_RATE', 50000) / APPEND_BATCH}"]


def updates(phase: Phase) -> None:
    beside(phase, [updater(phase)])


def appends(phase: Phase) -> None:
    beside(phase, [appender(phase)])


def idle(phase: Phase) -> None:
    def measure_first(trial: Trial) -> None:
        seconds = phase.settings.count("DURATION", 60)
        time.sleep(seconds)
        ours, stock = compare_in_snapshot(trial)
        record_against_stock(trial, stock, {f"first after {seconds} s": ours})

    beside(phase, [updater(phase), appender(phase)], measure_first)


def bulk_load(phase: Phase) -> None:
    loaders = phase.settings.count("BULK_LOADERS", (len(CORES) + 3) // 4)
    file = phase.database.host / "bulk.copy"
    tables = "".join(f"CREATE TABLE bulk.loader_{number} (LIKE lineitem);" for number in range(loaders))
    phase.database.sql(f"CREATE SCHEMA bulk; {tables} COPY (SELECT * FROM lineitem LIMIT 100000) TO '{file}';")
    beside(phase, [["--file=bench/pgbench/bulk_load.sql", f"--client={loaders}", f"--define=file='{file}'"]])
    phase.database.sql("DROP SCHEMA bulk CASCADE")


def open_transaction(phase: Phase) -> None:
    beside(phase, [["--file=bench/pgbench/open_transaction.sql"], updater(phase)], is_first_open=True)


def write_throughput(phase: Phase) -> None:
    """The two states take turns to go first, so that a drift favours neither."""
    database = phase.database
    clients = phase.settings.count("WRITE_CLIENTS", len(CORES))
    options = [
        "--protocol=prepared",
        f"--time={phase.settings.count('DURATION', 3)}",
        f"--client={clients}",
        f"--jobs={(clients + 1) // 2}",
    ]
    phase.bench.await_turn()
    for statement in "update", "insert":
        rates: dict[str, list[float]] = {"uncached": [], "cached": []}
        for number in range(phase.settings.count("WRITE_ROUNDS", 4)):
            for state in sorted(rates, reverse=number % 2 == 1):
                if state == "uncached":
                    database.sql(DROP_CACHE)
                elif (
                    not [trial.run(1) for trial in trials(phase)]
                    or database.cache_total("pages_resident", "lineitem") == 0
                ):
                    raise BenchError("the queries left lineitem uncached")
                pages = f"--define=pages={database.heap_pages('lineitem')}"
                rates[state].append(database.pgbench(f"--file=bench/pgbench/{statement}.sql", pages, *options)["tps"])
        for state, own in rates.items():
            phase.figure(
                f"{statement.upper()} a second, {state}, {clients} clients",
                f"{median(own):.0f} ({min(own):.0f} to {max(own):.0f})",
            )
        phase.figure(
            f"{statement.upper()}, cached against uncached",
            f"{median(rates['cached']) / median(rates['uncached']) - 1:+.1%}",
        )
