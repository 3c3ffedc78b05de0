"""Keeps results. results.json and report.md are made again after each, so both are whole however a run ends."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path


@dataclass
class Table:
    name: str
    rows: int
    bytes: int
    link_gb_per_second: float | None  # from the host to the first device


@dataclass
class Time:
    table: str
    query: str
    engine: str
    processes: int  # the most that it was allowed
    ms: float
    status: str  # ok, wrong, error, not_offloaded, fell_back, streamed or capped
    kernel_ms: float | None = None
    undecided_rows: float | None = None
    is_whole: bool | None = None  # no node of PostgreSQL's executor handled many more rows than the result has

    def is_trusted(self) -> bool:
        return self.status not in ("wrong", "error")


@dataclass
class PhaseResults:
    name: str
    notes: list[str] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    times: list[Time] = field(default_factory=list)
    figures: dict[str, str] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)

    def ms(self, table: str, engine: str) -> dict[str, float]:
        """The trusted time of each query."""
        return {t.query: t.ms for t in self.times if (t.table, t.engine) == (table, engine) and t.is_trusted()}


class Results:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.phases: list[PhaseResults] = []
        (folder / "explain.txt").unlink(missing_ok=True)

    def save(self, report: str) -> None:
        for name, text in (
            ("results.json", json.dumps([asdict(p) for p in self.phases], indent=1)),
            ("report.md", report),
        ):
            (self.folder / "new").write_text(text)
            (self.folder / "new").replace(self.folder / name)

    @staticmethod
    def read(path: Path) -> list[PhaseResults]:
        return [
            PhaseResults(
                **phase
                | {"tables": [Table(**t) for t in phase["tables"]], "times": [Time(**t) for t in phase["times"]]}
            )
            for phase in json.loads(path.read_text())
        ]
