"""The benchmark's variables, which a prefix can narrow to a phase or an engine."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

CORES = sorted(os.sched_getaffinity(0))


class BenchError(Exception):
    """Something that the user can read and act on."""


@dataclass(frozen=True)
class Settings:
    """A phase's `defaults` are keyed by variable. One whose name ends in "?" yields to the plain variable."""

    phase: str = ""
    engine: str = ""
    defaults: Mapping[str, str] = field(default_factory=dict)

    def of(self, engine: str) -> "Settings":
        return replace(self, engine=engine)

    def text(self, name: str, default: str = "") -> str:
        def given(*prefixes: str) -> str | None:
            return os.environ.get("_".join([*prefixes, name]).upper()) if all(prefixes) else None

        own = given(self.phase, self.engine) or given(self.phase) or self.defaults.get(name)
        return own or given(self.engine) or given() or self.defaults.get(f"{name}?") or default

    def words(self, name: str, default: str = "", among: Collection[str] | None = None) -> list[str]:
        words = self.text(name, default).replace(",", " ").split()
        for word in words:
            if among is not None and word not in among:
                raise BenchError(f"{name} names '{word}', which does not exist\nhint: It takes: {' '.join(among)}")
        return words

    def count(self, name: str, default: int) -> int:
        text = self.text(name, str(default))
        if not (text.isascii() and text.isdigit() and int(text) > 0):
            raise BenchError(f"{name} must be a positive whole number, not '{text}'")
        return int(text)

    def is_on(self, name: str) -> bool:
        return self.text(name, "0") != "0"
