"""Whether pg_gpu at default settings is ever slower than stock: tables of many shapes and sizes, with filters from one
row to all. sweep.sql does the measuring, and every case is kept in PHASE.tsv."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bench.phase import Phase
from bench.server import Database, in_parallel
from bench.settings import CORES

SHAPES = ("narrow", "partitioned", "wide", "toasted")
INDEXES = {
    "none": "",
    "btree": "CREATE INDEX swept_index ON swept (k);",
    "brin": "CREATE INDEX swept_index ON swept USING brin (at);",
}
FIGURES = """
SELECT 'Cases, and those offloaded when resident', count(*) || ', ' || count(*) FILTER (WHERE resident_node <> 'stock')
FROM results;
SELECT format('Over %s times, %s', bound, state),
       format('%s; the worst is %s', count(*) FILTER (WHERE ratio > bound), round(max(ratio)::numeric, 2))
FROM ratios GROUP BY state, bound ORDER BY state;
SELECT name || ', ' || state, format('%s ms against %s, plan: %s', round(ms::numeric, 3), round(base::numeric, 3), node)
FROM ratios WHERE ratio > bound ORDER BY ratio DESC LIMIT 20;"""


class Swept(NamedTuple):
    shape: str
    rows: int
    indexes: Sequence[str] = tuple(INDEXES)

    @property
    def schema(self) -> str:
        return f"sweep_{self.shape}_{self.rows}"


def sweep(phase: Phase, tables: Sequence[Swept]) -> None:
    shapes = phase.settings.words("SWEEP_SHAPES", " ".join(SHAPES), among=SHAPES)
    tables = [table for table in tables if table.shape in shapes]
    jobs = phase.settings.count("SWEEP_JOBS", (len(CORES) + 3) // 4)

    def within(schema: str = "sweep") -> Database:
        # Otherwise a repeated LIMIT would start where it last stopped, at its match, and so measure nothing.
        return phase.database.having(f"search_path={schema},sweep,public", "synchronize_seqscans=off")

    def measure(table: Swept) -> None:
        for indexes in table.indexes:
            call = f"CALL measure_all('{table.shape}', {table.rows}, '{indexes}', {phase.settings.count('RUNS', 3)});"
            within(table.schema).sql(f"DROP INDEX IF EXISTS swept_index; {INDEXES[indexes]} {call}")
            (phase.bench.results.folder / f"{phase.settings.phase}.tsv").write_text(
                within().sql("COPY results TO STDOUT (HEADER)") + "\n"
            )
        within().sql(f"DROP SCHEMA {table.schema} CASCADE")
        print(f"    {table.shape}, {table.rows} rows: measured")

    within().sql("CREATE SCHEMA sweep;" + Path(__file__).with_suffix(".sql").read_text())
    # No table is measured until all are made, since a running writer keeps later pages from being cached.
    in_parallel(
        (
            partial(within(t.schema).sql, f"CREATE SCHEMA {t.schema}; CALL make_table('{t.shape}', {t.rows});")
            for t in tables
        ),
        jobs,
    )
    in_parallel((partial(within(table.schema).sql, "VACUUM ANALYZE swept") for table in tables), jobs)
    phase.bench.await_turn()
    in_parallel((partial(measure, table) for table in tables), jobs)
    for line in within().sql(FIGURES).splitlines():
        phase.figure(*line.split("|", 1))
    if within().sql("SELECT bool_and(is_right) FROM results") != "t":
        phase.fail("answers")
    within().sql("DROP SCHEMA sweep CASCADE")


def most_rows(phase: Phase) -> int:
    return phase.settings.count("SWEEP_ROWS", phase.bench.suites["lineitem"].rows)


def all_tables(phase: Phase) -> None:
    most = most_rows(phase)
    smaller = [Swept("narrow", 10**power) for power in range(3, 12) if 10**power < most]
    others = [Swept("wide", most // 10 + 1), Swept("toasted", most // 100 + 1, ["none"])]
    sweep(phase, [Swept("narrow", most), Swept("partitioned", most, ["none"]), *smaller, *others])


def large_tables(phase: Phase) -> None:
    """Those few that show what copying pages changes."""
    most = most_rows(phase)
    sweep(phase, [Swept("narrow", most, ["none", "brin"]), Swept("wide", most // 10 + 1, ["none", "brin"])])
