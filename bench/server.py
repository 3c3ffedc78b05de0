"""Throwaway PostgreSQL servers, each reachable only through a socket in a private folder.

The programs are those on the PATH. PostgreSQL refuses root, so under root they run as nobody.
"""

import os
import pwd
import shutil
import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from bench.settings import CORES, BenchError, Settings

AS_SERVER_USER = ["setpriv"]
if os.geteuid() == 0:
    AS_SERVER_USER += ["--reuid=nobody", f"--regid={pwd.getpwnam('nobody').pw_gid}", "--clear-groups"]

DROP_CACHE = """SELECT gpu_cache_drop(oid) FROM pg_class WHERE relkind IN ('r', 'p') AND NOT relispartition
    AND relnamespace::regnamespace::name = ANY (current_schemas(false));"""

PREWARM = """SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS pg_prewarm;
SELECT format('SELECT pg_prewarm(%s, %L, ''main'', %s, %s)', oid, mode, first, least(first + 65536, pages) - 1)
FROM (SELECT oid, pg_relation_size(oid) / current_setting('block_size')::int AS pages,
             CASE WHEN sum(pg_relation_size(oid)) OVER () < pg_size_bytes(current_setting('shared_buffers'))
                  THEN 'buffer' ELSE 'read' END AS mode
      FROM pg_class WHERE oid >= 16384 AND relkind IN ('r', 'i', 't')) tables,
     generate_series(0, pages - 1, 65536) first;"""


def output_of(command: Sequence[str | Path], script: str = "", env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, input=script, env=env, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise BenchError(f"{command[0]} failed: {done.stderr.strip()[-2000:]}")
    return done.stdout.removesuffix("\n")


def in_parallel(work: Iterable[Callable[[], object]], jobs: int = len(CORES)) -> None:
    with ThreadPoolExecutor(jobs) as pool:
        for future in [pool.submit(one) for one in work]:
            future.result()


def give_to_server_user(folder: Path) -> Path:
    folder.mkdir(mode=0o700, exist_ok=True)
    if os.geteuid() == 0:
        shutil.chown(folder, "nobody")
    return folder


@dataclass(frozen=True)
class Database:
    """How to connect to a server, and the settings of each session."""

    host: Path
    settings: tuple[str, ...] = ()

    def having(self, *settings: str) -> "Database":
        return replace(self, settings=self.settings + settings)

    def environment(self) -> dict[str, str]:
        options = " ".join(f"-c {setting}" for setting in self.settings)
        own = {"PGHOST": str(self.host), "PGUSER": "postgres", "PGOPTIONS": options, "PGCLIENTENCODING": "UTF8"}
        return {**os.environ, **own, "LC_ALL": "C"}

    def sql(self, script: str, **variables: object) -> str:
        """Runs a psql script to its first error, and returns its bare values."""
        command = ["psql", "-XAtq", "-vON_ERROR_STOP=1", "-Pnull=\\N", *(f"-v{k}={v}" for k, v in variables.items())]
        return output_of(command, script, self.environment())

    def number(self, query: str) -> float:
        return float(self.sql(query))

    def on_all_cores(self, statements: Iterable[str]) -> None:
        in_parallel(lambda one=one: self.sql(one) for one in statements)  # type: ignore[misc]

    def pgbench(self, *options: str, cores: Sequence[int] = CORES) -> dict[str, float]:
        """Returns its "tps" and its "latency average"."""
        command = ["taskset", "-c", ",".join(map(str, cores)), "pgbench", "--no-vacuum", *options]
        lines = [line.split(" = ") for line in output_of(command, env=self.environment()).splitlines()]
        return {line[0]: float(line[1].split()[0]) for line in lines if line[0] in ("tps", "latency average")}

    def device_total(self, column: str) -> float:
        return self.number(f"SELECT sum({column}) FROM pg_stat_gpu")

    def cache_total(self, column: str, table: str) -> float:
        return self.number(
            f"SELECT coalesce(sum({column}), 0) FROM pg_stat_gpu_cache WHERE relid = '{table}'::regclass"
        )

    def heap_bytes(self, table: str) -> int:
        whole = f"coalesce(sum(pg_relation_size(relid)), pg_relation_size('{table}'))"
        return int(self.sql(f"SELECT {whole} FROM pg_partition_tree('{table}')"))

    def bytes_with_toast(self, table: str) -> int:
        size = "coalesce(pg_relation_size(reltoastrelid), 0)"
        return self.heap_bytes(table) + int(self.sql(f"SELECT {size} FROM pg_class WHERE oid = '{table}'::regclass"))

    def heap_pages(self, table: str) -> int:
        return self.heap_bytes(table) // 8192

    def page_ranges(self, pages: int) -> list[str]:
        """Conditions that divide so many pages of a table among the cores."""
        size = pages // (2 * len(CORES)) + 1
        return [f"ctid >= '({at},0)' AND ctid < '({min(at + size, pages)},0)'" for at in range(0, pages, size)]

    def device_names(self) -> str:
        name = "name || CASE state WHEN 'ready' THEN '' ELSE ' (' || state || ')' END"
        return self.sql(f"SELECT string_agg({name}, ', ' ORDER BY device_id) FROM pg_stat_gpu")

    def bandwidth(self) -> str:
        """Such as "38.6 GB/s", or nothing for the CPU device."""
        return self.sql("SELECT value FROM gpu_info() WHERE attribute = 'host-to-device bandwidth' LIMIT 1")


class Server:
    def __init__(self, folder: Path, log: Path) -> None:
        self.folder = give_to_server_user(folder)
        self.log = log
        self.database = Database(folder)
        self.process: subprocess.Popen[bytes] | None = None
        self.started_as: tuple[Sequence[str], Sequence[str]] = ((), ())
        self.is_prewarmed = False
        initdb: list[str | Path] = [
            "initdb",
            "-D",
            folder / "data",
            "-U",
            "postgres",
            "--auth=trust",
            "--no-sync",
            "--encoding=UTF8",
        ]
        output_of([*AS_SERVER_USER, "env", "-C", "/", "TZ=UTC", *initdb, "--locale=C.UTF-8", "--lc-messages=C"])
        log.write_text("")

    def start(self, settings: Sequence[str], wrapper: Sequence[str] = (), with_gpu: bool = True) -> "Server":
        """Does nothing if it already runs so."""
        if self.process is not None and self.process.poll() is None and self.started_as == (settings, wrapper):
            return self
        self.stop()
        self.started_as = (settings, wrapper)
        self.is_prewarmed = False
        # The spare workers cover the two that pg_gpu takes, and the locks cover every process in every partition.
        # No vacuum, checkpoint or load of the cache may start by itself, unless a phase asks for that.
        workers = len(CORES) + 8
        every = f"""listen_addresses= fsync=off max_worker_processes={workers} max_parallel_workers={workers}
            autovacuum=off checkpoint_timeout=1d max_wal_size=16GB wal_buffers=64MB full_page_writes=off
            synchronous_commit=off max_locks_per_transaction=512""".split()
        if with_gpu:
            every += ["shared_preload_libraries=pg_gpu", f"pg_gpu.devices={Settings().text('PG_GPU_DEVICES', 'auto')}"]
            every.append("pg_gpu.auto_fill=off")
        options = [f"--{setting}" for setting in [*every, *settings]]
        # The death signal ends the server even if the benchmark is killed outright. Its own session keeps Ctrl-C from
        # starting a checkpoint of data that is about to be deleted.
        start: list[str | Path] = [
            *AS_SERVER_USER,
            "--pdeathsig=QUIT",
            "env",
            "-C",
            self.folder,
            f"HOME={self.folder}",
            *wrapper,
        ]
        postgres: list[str | Path] = [
            shutil.which("postgres") or "postgres",
            "-D",
            self.folder / "data",
            "-k",
            self.folder,
            *options,
        ]
        with self.log.open("a") as log:
            self.process = subprocess.Popen([*start, *postgres], stdout=log, stderr=log, start_new_session=True)
        ready = ["pg_isready", "-q", "-h", str(self.folder)]
        self.wait_to("accept connections", lambda: subprocess.run(ready, check=False).returncode == 0)
        if with_gpu:
            self.database.sql("SET client_min_messages = warning; CREATE EXTENSION IF NOT EXISTS pg_gpu")
            started = "SELECT bool_and(state <> 'starting') FROM pg_stat_gpu"
            self.wait_to("start its devices", lambda: self.database.sql(started) == "t")
        return self

    def wait_to(self, what: str, has_done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + Settings().count("START_TIMEOUT", 180)
        while not has_done():
            if self.process is None or self.process.poll() is not None or time.monotonic() > deadline:
                end = "\n".join(self.log.read_text().splitlines()[-30:])
                raise BenchError(f"the server did not {what}. Its log ends:\n{end}")
            time.sleep(0.1)

    def stop(self, mode: str = "fast") -> None:
        if self.process is not None and self.process.poll() is None:
            output_of(
                [*AS_SERVER_USER, "env", "-C", "/", "pg_ctl", "stop", "-D", self.folder / "data", "-m", mode, "-t300"]
            )
            self.process.wait()
        self.process = None

    def remove(self) -> None:
        self.stop("immediate")
        shutil.rmtree(self.folder)

    def prewarm(self) -> None:
        """Reads every table into shared buffers or, if they do not all fit, into the system's page cache."""
        if not self.is_prewarmed:
            self.database.on_all_cores(self.database.sql(PREWARM).splitlines())
        self.is_prewarmed = True

    def check_gpu_in_use(self) -> None:
        """Says what to do if the machine has a card that the server does not use. It fails under REQUIRE_GPU."""
        script = (
            "source scripts/lib/common.sh; export PGHOST=$1 PGUSER=postgres; SCRATCH=$1 SERVER_LOG=$2; check_gpu_in_use"
        )
        if subprocess.run(["bash", "-c", script, "bash", self.folder, self.log], check=False).returncode != 0:
            raise BenchError("REQUIRE_GPU is set, and no GPU is in use")

    def threads(self) -> list[Path]:
        """The folder under /proc of each thread of each of its processes."""
        parents = {}
        for status in Path("/proc").glob("[0-9]*/status"):
            parents[status.parent.name] = status_field(status, "PPid")
        family = [(self.folder / "data" / "postmaster.pid").read_text().split()[0]]
        for member in family:
            family += [child for child, parent in parents.items() if parent == member]
        return [thread for member in family for thread in Path("/proc").glob(f"{member}/task/*")]


def status_field(status: Path, name: str) -> str:
    """Of a process's status under /proc. It is empty once the process has ended."""
    try:
        return next((line.split()[1] for line in status.read_text().splitlines() if line.startswith(f"{name}:")), "")
    except (FileNotFoundError, ProcessLookupError):
        return ""
