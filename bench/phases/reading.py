"""The phases that only read, on the main server."""

from dataclasses import replace
from statistics import geometric_mean, median
from time import sleep

from bench.engines import ENGINES, run_timed, same_answers
from bench.phase import Phase
from bench.server import DROP_CACHE
from bench.settings import CORES

HOT_LIST_SECONDS = 3  # that the list of cached tables may be behind


def everything(phase: Phase) -> None:
    phase.bench.await_turn()
    phase.measure_engines()


def fill_copy(phase: Phase, schema: str, pages: int) -> None:
    """Inserts the rows of lineitem's first pages into the schema's table of that name."""
    database = phase.database.having("enable_seqscan=off")
    database.on_all_cores(
        f"INSERT INTO {schema}.lineitem SELECT * FROM lineitem WHERE {some}" for some in database.page_ranges(pages)
    )
    tables = database.sql(
        f"SELECT oid::regclass FROM pg_class WHERE relnamespace = '{schema}'::regnamespace AND relkind = 'r'"
    ).split()
    database.on_all_cores(
        f"VACUUM ANALYZE {', '.join(tables[first :: len(CORES)])}" for first in range(min(len(CORES), len(tables)))
    )
    database.sql("CHECKPOINT")


def small_table(phase: Phase) -> None:
    """On a table this small, all cores may not be the fastest for stock."""
    everything(phase)
    flights = phase.bench.suites["flights"]
    for name, ms in phase.results.ms("flights", "gpu_resident").items():
        times = []
        for processes in sorted({min(2**power, len(CORES)) for power in range(len(CORES).bit_length() + 1)}):
            session = replace(ENGINES["stock"], processes=processes).session(phase.database)
            times.append(min(run.ms for run in run_timed(session, [("", flights.query(name))] * 4)))
            phase.figure(f"`{name}`, stock ({processes}), best run", f"{times[-1]:.1f} ms")
        phase.figure(f"`{name}`, gpu_resident against the best of those", f"{min(times) / ms:.1f}×")


def clients(phase: Phase) -> None:
    count = phase.settings.count("CLIENTS", 64)
    protocol = phase.settings.words("CLIENTS_PROTOCOL", "simple", among=("simple", "extended", "prepared"))[0]
    everything(phase)
    totals = {"Pages streamed": "pages_streamed", "Fallbacks": "fallbacks + query_fallbacks"}
    before = {label: phase.database.device_total(column) for label, column in totals.items()}
    options = [f"--client={count}", f"--jobs={(len(CORES) + 3) // 4}", f"--protocol={protocol}"]
    session = phase.engine("gpu_resident").session(phase.database)
    rates = session.pgbench("--file=bench/pgbench/q6.sql", f"--time={phase.settings.count('DURATION', 10)}", *options)
    phase.figure(f"Queries a second, {count} clients, {protocol} protocol", round(rates["tps"]))
    phase.figure("Mean latency", f"{rates['latency average']} ms")
    for label, column in totals.items():
        phase.figure(f"{label} meanwhile", round(phase.database.device_total(column) - before[label]))


def scaling(phase: Phase) -> None:
    database = phase.database
    lineitem = phase.bench.suites["lineitem"]
    database.sql("CREATE SCHEMA tenth; CREATE TABLE tenth.lineitem (LIKE lineitem) WITH (parallel_workers = 1024)")
    fill_copy(phase, "tenth", (database.heap_pages("lineitem") + 9) // 10)
    phase.bench.await_turn()
    phase.measure_suite(lineitem)
    phase.measure_suite(lineitem, "tenth", has_same_rows=False)
    tenth = phase.results.ms("tenth.lineitem", "gpu_resident")
    for name, ms in phase.results.ms("lineitem", "gpu_resident").items():
        if name in tenth:
            phase.figure(f"`{name}`, time for ten times the rows", f"{ms / tenth[name]:.2f}×")
    # Both tables get the columns that either has, since earlier phases added some and dropped others.
    database.sql("""SELECT coalesce(array_agg(DISTINCT name), '{l_orderkey}') AS columns
        FROM pg_stat_gpu_cache, unnest(columns) name
        WHERE relid IN ('lineitem'::regclass, 'tenth.lineitem'::regclass) \\gset
        SELECT gpu_cache_load('lineitem', :'columns'), gpu_cache_load('tenth.lineitem', :'columns');""")
    growth = database.cache_total("bytes", "lineitem") / database.cache_total("bytes", "tenth.lineitem")
    phase.figure("Cache memory for ten times the rows", f"{growth:.2f}×")
    database.sql("DROP SCHEMA tenth CASCADE")


def untended(phase: Phase) -> None:
    """The passes share a connection. Their answers are compared with those from a cache that was loaded by hand."""
    server = phase.bench.server
    count = phase.settings.count("PASSES", 5)
    phase.bench.await_turn()
    for suite in phase.bench.suites.values():
        names = suite.selected(phase.settings.of("gpu_resident"))
        if not names:
            continue
        database = phase.database.having(f"search_path={suite.schema},public")
        session = phase.engine("gpu_resident").session(database)
        steps = [("", suite.query(name)) for name in names] * count
        database.sql(DROP_CACHE)
        series = {"from an empty cache": run_timed(session, steps)}
        sleep(HOT_LIST_SECONDS)
        server.stop()
        server.start(*server.started_as)
        series["after a restart"] = run_timed(session, steps)
        database.on_all_cores(suite.cache_loads())
        loaded = run_timed(session, steps)[-len(names) :]
        resident = geometric_mean(run.ms for run in loaded)
        phase.figure(f"{suite.name}, loaded by hand", f"{resident:.2f} ms")
        for label, runs in series.items():
            passes = [runs[first : first + len(names)] for first in range(0, len(runs), len(names))]
            ratios = [geometric_mean(run.ms for run in one) / resident for one in passes]
            phase.figure(f"{suite.name}, each pass {label}", ", ".join(f"{ratio:.2f}×" for ratio in ratios))
            for name, run, expected in zip(names * count, runs, loaded * count, strict=True):
                if not same_answers(suite.is_ordered(name), expected.answer, run.answer):
                    phase.fail(f"{label}/{name}")


def indexed(phase: Phase) -> None:
    """An approximate index may miss rows, so the answers are compared by the share of the exact ones that they have."""
    phase.bench.await_turn()
    for suite in phase.bench.suites.values():
        names = suite.selected(phase.settings.of("stock"))
        statements = suite.statements("indexes.sql")
        if not names or not statements:
            continue
        database = phase.database.having(f"search_path={suite.schema},public")
        session = phase.engine("stock").session(database)
        known = {name: phase.bench.answers.get((suite.name, name)) for name in names}
        exact = {name: answer.text if answer else session.sql(suite.query(name)) for name, answer in known.items()}
        builder = database.having("maintenance_work_mem=8GB", f"max_parallel_maintenance_workers={len(CORES) - 1}")
        indexes = [statement.split()[2] for statement in statements]
        for index, statement in zip(indexes, statements, strict=True):
            seconds = run_timed(builder, [("", statement)])[0].ms / 1000
            size = int(database.sql(f"SELECT pg_relation_size('{index}')"))
            phase.figure(f"`{index}`, on {suite.rows:,} rows", f"built in {seconds:.0f} s, {size >> 20} MB")
        for name in names:
            plan = session.sql(f"EXPLAIN {suite.query(name)}")
            used = [f"`{index}`" for index in indexes if index in plan]
            if not used:
                phase.figure(f"`{name}`, stock", "uses no index")
                continue
            runs = run_timed(session, [("", suite.query(name))] * 4)[1:]
            wanted = set(exact[name].splitlines())
            recall = len(wanted & set(runs[0].answer.splitlines())) / len(wanted)
            result = f"{median(run.ms for run in runs):.2f} ms, recall {recall:.0%}"
            phase.figure(f"`{name}`, stock with {', '.join(used)}", result)
        database.sql(f"DROP INDEX {', '.join(indexes)}")


def all_columns(phase: Phase) -> None:
    database = phase.database
    phase.bench.await_turn()
    ms = run_timed(database, [(DROP_CACHE, "SELECT gpu_cache_load('lineitem');")])[0].ms
    cached, heap = database.cache_total("bytes", "lineitem"), database.heap_bytes("lineitem")
    phase.figure("Time of `gpu_cache_load`", f"{ms / 1000:.1f} s")
    columns = "SELECT max(cardinality(columns)) FROM pg_stat_gpu_cache WHERE relid = 'lineitem'::regclass"
    phase.figure("Columns resident", database.sql(columns))
    phase.figure(
        "Pages resident",
        f"{database.cache_total('pages_resident', 'lineitem'):.0f} of {database.heap_pages('lineitem')}",
    )
    phase.figure("Size in the cache", f"{cached / 2**20:.0f} MB, {cached / heap:.1%} of a heap of {heap >> 20} MB")
    database.sql(DROP_CACHE)


def partitions(phase: Phase) -> None:
    count = phase.settings.count("PARTITIONS", 365)
    script = """CREATE SCHEMA partitioned;
        CREATE TABLE partitioned.lineitem (LIKE lineitem) PARTITION BY RANGE (l_shipdate);
        BEGIN;
        SELECT format('CREATE TABLE partitioned.lineitem_%s PARTITION OF partitioned.lineitem
                       FOR VALUES FROM (%L) TO (%L) WITH (parallel_workers = 1024)',
                      n, date '1992-01-02' + 2526 * n / :count, date '1992-01-02' + 2526 * (n + 1) / :count)
        FROM generate_series(0, :count - 1) n \\gexec
        COMMIT;"""
    phase.database.sql(script, count=count)
    fill_copy(phase, "partitioned", phase.database.heap_pages("lineitem"))
    phase.results.notes.append(f"{count} partitions")
    phase.bench.await_turn()
    phase.measure_suite(phase.bench.suites["lineitem"], "partitioned")
    phase.database.sql("DROP SCHEMA partitioned CASCADE")
