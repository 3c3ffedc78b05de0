"""Draws one table of results as SVG: a row for each query, and a mark for each engine on a logarithmic axis.

The background is transparent and every colour is a mid tone, so one file suits light and dark pages. The marks differ
in shape too.
"""

import math
from collections.abc import Sequence
from html import escape
from statistics import geometric_mean
from typing import NamedTuple

from bench.report import rounded
from bench.results import PhaseResults
from bench.settings import BenchError


class Style(NamedTuple):
    label: str
    colour: str
    shape: str


STYLES = {
    "gpu_resident": Style("pg_gpu", "#2a9d4b", "m-6 0a6 6 0 1 0 12 0a6 6 0 1 0-12 0"),
    "duckdb": Style("DuckDB", "#c27c0e", "m0-7l7 7-7 7-7-7z"),
    "stock": Style("PostgreSQL", "#3f83d6", "m-5-5h10v10h-10z"),
}
INK = "#777e87"
WIDTH, LEFT, RIGHT, TOP, ROW = 800, 130, 670, 64, 24
MEAN = "geometric mean"
BOLD = ' font-weight="bold"'


def text(x: float, y: float, anchor: str, words: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"{style}>{escape(words)}</text>'


def line(x1: float, y1: float, x2: float, y2: float) -> str:
    return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{INK}" stroke-opacity=".3"/>'


def mark(engine: str, x: float, y: float) -> str:
    return f'<path d="M{x:.1f} {y:.1f}{STYLES[engine].shape}" fill="{STYLES[engine].colour}"/>'


def svg(phases: Sequence[PhaseResults], phase_name: str, table: str) -> str:
    phase = next((one for one in phases if one.name == phase_name), PhaseResults(phase_name))
    ms = {engine: times for engine in STYLES if (times := phase.ms(table, engine))}
    if not ms:
        raise BenchError(f"the results have no times for {table} in the phase {phase_name}")
    queries = list(dict.fromkeys(query for times in ms.values() for query in times))
    decades = [math.floor(math.log10(time)) for times in ms.values() for time in times.values()]
    first, last = min(decades), max(decades) + 1
    for times in ms.values():
        if len(times) == len(queries):
            times[MEAN] = geometric_mean(times.values())
    bottom = TOP + (len(queries) + 1) * ROW

    def x_of(time: float) -> float:
        return LEFT + (RIGHT - LEFT) * (math.log10(time) - first) / (last - first)

    rows = next(one.rows for one in phase.tables if one.name == table)
    title = f"Query time on {rows / 1e6:.3g} million rows, log scale: further left is faster"
    size = f'width="{WIDTH}" height="{bottom + 28}" viewBox="0 0 {WIDTH} {bottom + 28}"'
    font = f'font-family="Helvetica, Arial, sans-serif" font-size="14" fill="{INK}"'
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" {size} role="img" {font}>', f"<title>{title}</title>"]
    baseline = "duckdb" if "duckdb" in ms and "stock" not in ms else "stock"
    parts += [text(WIDTH / 2, 17, "middle", title, BOLD), text(WIDTH - 8, 45, "end", f"vs {STYLES[baseline].label}")]
    for index, engine in enumerate(ms):
        cores = next(time.processes for time in phase.times if time.engine == engine)
        label = STYLES[engine].label + (", resident" if engine == "gpu_resident" else f", {cores} cores")
        parts += [mark(engine, LEFT + 175 * index, 40), text(LEFT + 175 * index + 12, 45, "start", label)]
    for decade in range(first, last + 1):
        time = 10.0**decade
        label = f"{time:g} ms" if time < 1000 else f"{time / 1000:g} s"
        parts += [line(x_of(time), TOP - 4, x_of(time), bottom), text(x_of(time), bottom + 18, "middle", label)]
    for index, query in enumerate([*queries, MEAN]):
        y = TOP + (index + 0.5) * ROW
        parts += [text(LEFT - 14, y + 5, "end", query, BOLD if query == MEAN else ""), line(LEFT, y, RIGHT, y)]
        parts += [mark(engine, x_of(ms[engine][query]), y) for engine in reversed(ms) if query in ms[engine]]
        if query in ms.get(baseline, {}) and query in ms.get("gpu_resident", {}):
            gain = rounded(ms[baseline][query] / ms["gpu_resident"][query]) + "×"
            parts.append(text(WIDTH - 8, y + 5, "end", gain, f'{BOLD} fill="{STYLES["gpu_resident"].colour}"'))
    return "\n".join([*parts, "</svg>"])
