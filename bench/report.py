"""Turns results into Markdown tables."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from bench.engines import ENGINES
from bench.results import PhaseResults, Table

MARKS = {
    "not_offloaded": ("†", "The plan has no Gpu node."),
    "fell_back": ("‡", "The host took over some of the device's work."),
    "streamed": ("§", "Some pages were streamed."),
    "capped": ("¶", "Stock was stopped at this time, so the query's answers were not compared with its own."),
}


def rounded(number: float) -> str:
    return f"{number:,.{0 if number >= 100 else 1 if number >= 10 else 2}f}"


@dataclass
class Column:
    heading: str
    values: dict[str, float]  # by query
    unit: str = ""
    suffix_of: Callable[[str], str] = lambda _: ""

    def cell(self, query: str) -> str:
        return (rounded(self.values[query]) + self.unit if query in self.values else "") + self.suffix_of(query)

    def mean(self, queries: int) -> str:
        positive = [value for value in self.values.values() if value > 0]
        if not positive:
            return ""
        return (
            rounded(geometric_mean(positive))
            + self.unit
            + (f" (of {len(positive)})" if len(positive) < queries else "")
        )


def grid(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> list[str]:
    lines = ["| " + " | ".join(row) + " |" for row in [headings, *rows]]
    return [lines[0], "|---" + "|---:" * (len(headings) - 1) + "|", *lines[1:], ""]


def engine_columns(phase: PhaseResults, table: Table, name: str) -> list[Column]:
    times = {time.query: time for time in phase.times if (time.table, time.engine) == (table.name, name)}
    ms = phase.ms(table.name, name)

    def mark(query: str) -> str:
        status = times[query].status if query in times else "ok"
        return f"**{status.upper()}**" if status in ("wrong", "error") else MARKS.get(status, [""])[0]

    columns = [Column(f"{name} ({next(iter(times.values())).processes})", ms, suffix_of=mark)]
    columns.append(Column("kernel", {query: time.kernel_ms for query, time in times.items() if time.kernel_ms}))
    undecided = {query: time.undecided_rows for query, time in times.items() if time.undecided_rows}
    columns.append(Column("rows undecided", undecided))
    for baseline in ENGINES[name].baselines:
        others = phase.ms(table.name, baseline)
        columns.append(
            Column(f"vs {baseline}", {query: others[query] / ms[query] for query in ms if query in others}, "×")
        )
    if ENGINES[name].streams and table.link_gb_per_second:
        link = table.link_gb_per_second * 1e6
        columns.append(
            Column("of the link", {query: 100 * table.bytes / time / link for query, time in ms.items()}, "%")
        )
    return columns[:1] + [column for column in columns[1:] if column.values]


def table_lines(phase: PhaseResults, table: Table) -> list[str]:
    times = [time for time in phase.times if time.table == table.name]
    if not times:
        return []
    queries = list(dict.fromkeys(time.query for time in times))
    columns = [
        column for name in dict.fromkeys(time.engine for time in times) for column in engine_columns(phase, table, name)
    ]
    rows = [[f"`{query}`", *(column.cell(query) for column in columns)] for query in queries]
    if len(queries) > 1:
        rows.append(["Geometric mean", *(column.mean(len(queries)) for column in columns)])
    lines = [
        f"`{table.name}`: {table.rows:,} rows, {table.bytes >> 20:,} MB. Times in ms; process limits in brackets.",
        "",
    ]
    lines += grid(["Query", *(column.heading for column in columns)], rows)
    judged = [time for time in times if time.is_whole is not None]
    if judged:
        others = ", ".join(f"`{time.query}`" for time in judged if not time.is_whole)
        lines += [
            f"{sum(bool(time.is_whole) for time in judged)} of {len(judged)} run whole"
            + (f"; not {others}." if others else "."),
            "",
        ]
    used = [
        f"{mark} {meaning}" for status, (mark, meaning) in MARKS.items() if any(time.status == status for time in times)
    ]
    return lines + ([" ".join(used), ""] if used else [])


def markdown(phases: Iterable[PhaseResults]) -> str:
    lines = []
    for phase in phases:
        lines += [f"## {phase.name}", "", *(f"- {note}" for note in dict.fromkeys(phase.notes)), ""]
        for table in phase.tables:
            lines += table_lines(phase, table)
        if phase.figures:
            lines += grid(["Figure", "Value"], phase.figures.items())
        if phase.failures:
            lines += [f"**FAILED:** {', '.join(phase.failures)}", ""]
    return "\n".join(lines)
