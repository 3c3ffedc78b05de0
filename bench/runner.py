"""make bench: loads the suites into a throwaway server once, and then runs each phase on them.

A result is printed and kept as it comes, and a phase that fails does not stop the next.
"""

import configparser
import fcntl
import importlib
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bench import loaders, report
from bench.engines import DuckDB
from bench.phase import Bench, Phase, engines_of
from bench.results import Results
from bench.server import Server, output_of, status_field
from bench.settings import CORES, BenchError, Settings
from bench.suites import Suite, all_suites

USUAL_SUITES = "lineitem flights events tpch star"


@dataclass
class Planned:
    name: str
    definition: dict[str, str]

    def settings(self, table_megabytes: int = 0) -> Settings:
        facts = {"up_to_8_cores": min(8, len(CORES)), "last_core": CORES[-1], "table_megabytes": table_megabytes}
        return Settings(self.name, "", {name: value.format(**facts) for name, value in self.definition.items()})

    def needs(self, suite: Suite) -> bool:
        settings = self.settings()
        return any(suite.selected(settings.of(engine)) for engine in engines_of(settings, suite))

    def added_megabytes(self, suites: dict[str, Suite]) -> int:
        if "lineitem" not in suites:
            return 0
        settings = self.settings()
        # A phase outlasts its DURATION by the runs of stock.
        written = (
            settings.count("APPEND_RATE", 50000) * (settings.count("DURATION", 1) + 10)
            if "writes" in self.definition
            else 0
        )
        return suites["lineitem"].megabytes(
            round(suites["lineitem"].rows * float(self.definition.get("copies", 0))) + written
        )

    def measure(self, phase: Phase) -> None:
        module, function = self.definition.get("measure", "reading.everything").split(".")
        getattr(importlib.import_module(f"bench.phases.{module}"), function)(phase)


def chosen_phases() -> list[Planned]:
    """In the order given, except that those which write come last. It checks their variables."""
    parser = configparser.ConfigParser(interpolation=None)
    parser.optionxform = str  # type: ignore[assignment, method-assign]
    parser.read("bench/phases/phases.ini")
    usual = [name for name in parser.sections() if "named_only" not in parser[name]]
    given = Settings().words("PHASES", "warm" if Settings().text("QUERIES") else "all")
    phases = [
        Planned(name, dict(parser[name]) if name in parser else {})
        for word in given
        for name in (usual if word == "all" else [word])
    ]
    suites = all_suites()
    known = ["all", *suites, *(name for suite in suites.values() for name in [*suite.queries, *suite.extra_queries])]
    Settings().words("DATASETS", among=suites)
    for planned in phases:
        if not re.fullmatch("[a-z][a-z0-9_]*", planned.name):
            raise BenchError(f"PHASES takes names of a-z, 0-9 and _, not '{planned.name}'")
        for engine in engines_of(planned.settings(), suites["lineitem"]):
            settings = planned.settings().of(engine)
            settings.words("QUERIES", among=known)
            for name in "RUNS", "PROCESSES", "DURATION", "RUN_BUDGET", "QUERY_TIMEOUT":
                settings.count(name, 1)
    return sorted(phases, key=lambda planned: "writes" in planned.definition)


def chosen_suites(phases: list[Planned], scratch: Path) -> dict[str, Suite]:
    chosen = {}
    for suite in map(Suite.read, Settings().words("DATASETS", USUAL_SUITES)):
        if not any(planned.needs(suite) for planned in phases):
            continue
        suite.choose_rows()
        try:
            loaders.fetch(suite, scratch)
            chosen[suite.name] = suite
        except BenchError as error:
            print(f"\n!!  Skipping the data set {suite.name} (see docs/benchmark.md): {error}\n", file=sys.stderr)
    if not chosen:
        raise BenchError("there is nothing to measure\nhint: See whether QUERIES and DATASETS agree.")
    return chosen


@contextmanager
def turns() -> Iterator[Callable[[], None]]:
    """Gives the function that waits for this run's turn. Runs share the lock on TURNS only while they load."""
    if not Settings().text("TURNS"):
        yield lambda: None
        return
    with Path(Settings().text("TURNS")).open("a") as file:
        fcntl.flock(file, fcntl.LOCK_SH)

        @cache
        def await_turn() -> None:
            fcntl.flock(file, fcntl.LOCK_UN)
            print("==> Waiting for the other runs")
            fcntl.flock(file, fcntl.LOCK_EX)

        yield await_turn


@contextmanager
def watching_memory(phase: Phase) -> Iterator[None]:
    """The kernel's own peak would count the shared buffers that the service maps."""
    status = Path(f"/proc/{phase.database.sql('SELECT max(service_pid) FROM pg_stat_gpu')}/status")
    samples = [0]
    has_ended = threading.Event()

    def watch() -> None:
        while not has_ended.wait(0.25):
            samples.append(int(status_field(status, "RssAnon") or 0))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        has_ended.set()
        phase.results.notes.append(f"Peak anonymous memory of the service: {max(samples) >> 10} MB")


def start_server(server: Server, settings: Settings, megabytes: int) -> None:
    buffers = settings.text("SHARED_BUFFERS", f"{megabytes}MB")
    own = ["pg_gpu.auto_fill=on"] * settings.is_on("AUTO_FILL") + settings.text("SERVER_SETTINGS").split()
    server.start(
        ([] if buffers == "default" else [f"shared_buffers={buffers}"]) + own, settings.text("SERVER_WRAPPER").split()
    )
    if "pg_gpu.devices=cpu" not in own:
        server.check_gpu_in_use()


def describe_server(phase: Phase) -> None:
    settings, database = phase.settings, phase.database
    facts = [f"{output_of(['postgres', '--version']).removeprefix('postgres ')} on {len(CORES)} cores"]
    facts += [
        f"shared_buffers = {database.sql('SHOW shared_buffers')}",
        settings.text("SERVER_SETTINGS"),
        settings.text("SESSION_SETTINGS"),
    ]
    facts += [f"under {settings.text('SERVER_WRAPPER')}"] if settings.text("SERVER_WRAPPER") else []
    facts += ["answers not compared with stock's"] if settings.is_on("WITHOUT_STOCK") else []
    link = f"; measured host-to-device bandwidth {database.bandwidth()}" if database.bandwidth() else ""
    phase.results.notes += [", ".join(filter(None, facts)), f"Device: {database.device_names()}{link}"]


def run(scratch: Path, logs: Path) -> None:
    start = time.monotonic()
    phases = chosen_phases()
    suites = chosen_suites(phases, scratch)
    phases = [planned for planned in phases if any(map(planned.needs, suites.values()))]
    # Room for what the phases add, so that they can share one server.
    megabytes = (
        256
        + sum(suite.megabytes() for suite in suites.values())
        + sum(planned.added_megabytes(suites) for planned in phases)
    )
    server = Server(scratch / "cluster", logs / "server.log")
    with turns() as await_turn:
        bench = Bench(scratch, server, suites, Results(logs), DuckDB(scratch), await_turn)
        start_server(server, Settings(), megabytes)
        for suite in suites.values():
            loaders.load(suite, server.database)
        for planned in phases:
            print(f"==> Phase {planned.name}, {time.monotonic() - start:.0f} s into the run")
            phase = Phase(bench, planned.settings(megabytes))
            try:
                start_server(server, phase.settings, megabytes)
                server.prewarm()
                describe_server(phase)
                with watching_memory(phase):
                    planned.measure(phase)
            except BenchError as error:
                phase.fail("all", error)
            phase.save()
        # Within the turn, since giving back its memory would disturb the next run.
        server.stop("immediate")
    print(f"\n{report.markdown(bench.results.phases)}")
    print(f"==> Done in {time.monotonic() - start:.0f} s. The results, the report and the logs are in {logs}")
    if failures := [failure for phase in bench.results.phases for failure in phase.failures]:
        raise BenchError(f"wrong answers or errors: {' '.join(failures)}")
